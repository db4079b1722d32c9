#include "tools/launcher/record_settings.h"

#include "base/text.h"
#include "base/ticks.h"
#include "event_types/builtin.h"
#include "proc/affinity.h"
#include "settings/jfc.h"
#include "subject/capture.h"
#include "tools/cli/message.h"

/* The kernel passes on no variable of more than 128 kB, and quotes have yet to be added. */
#define MAX_WORD_BYTES (96 * KIB)

struct wishes {
    const struct command *command;
    struct buffer sources; /* const char * */
    struct buffer words;   /* struct jfc_word */
    struct arena keys;
};

static void add_word(struct wishes *wishes, const char *key, const char *value)
{
    buffer_add(&wishes->words, &(struct jfc_word){ key, value }, sizeof(struct jfc_word));
    wishes->words.failed |= !key;
}

static bool wants_only_execution_samples(const struct arguments *arguments)
{
    const char *const key = "sample-events=";
    bool wants = false;
    for (const struct given_option *at = arguments->given;
         at < arguments->given + arguments->given_count; at++)
        if (at->index == RECORD_SET && text_starts_with(at->value, key))
            wants = text_is_word(at->value + strlen(key), "execution");
    return wants;
}

/* That event has a period, and no throttle. */
static int add_execution_sampling(struct wishes *wishes, const char *cpu)
{
    uint64_t period_ns;
    if (text_is_word(cpu, "off"))
        add_word(wishes, "jdk.ExecutionSample#enabled", "false");
    else if (!timespan_parse(cpu, &period_ns, NULL) && period_ns)
        add_word(wishes, "jdk.ExecutionSample#period", cpu);
    else
        return command_refuse(wishes->command,
                              "--cpu cannot be '%s': with sample-events=execution it takes a "
                              "period such as 10ms, or off",
                              cpu);
    return STATUS_OK;
}

static int add_sampling(struct wishes *wishes, const char *cpu)
{
    struct event_settings settings = { 0 };
    if (setting_parse(&settings, CPU_SAMPLE_EVENT, SETTING_THROTTLE, cpu, NULL) ||
        (!throttle_period_ns(settings.throttle, 1) && !text_is_word(cpu, "off")))
        return command_refuse(
            &record_command,
            "--cpu cannot be '%s': it takes a period such as 10ms, a rate such as 500/s, or off",
            cpu);
    add_word(wishes, CPU_SAMPLE_EVENT "#enabled", "true");
    add_word(wishes, CPU_SAMPLE_EVENT "#throttle", cpu);
    return STATUS_OK;
}

static int add_wall_sampling(struct wishes *wishes, const char *wall)
{
    uint64_t period_ns;
    bool is_off = text_is_word(wall, "off");
    if (!is_off && (timespan_parse(wall, &period_ns, NULL) || period_ns < NS_PER_MS))
        return command_refuse(wishes->command,
                              "--wall cannot be '%s': it takes a period of at least 1ms, or off",
                              wall);
    add_word(wishes, WALL_SAMPLE_EVENT "#enabled", is_off ? "false" : "true");
    if (!is_off)
        add_word(wishes, WALL_SAMPLE_EVENT "#period", wall);
    return STATUS_OK;
}

/* Also for a JVM's settings, which have the live blocks off. */
static int add_allocation_sampling(struct wishes *wishes, const char *interval)
{
    add_word(wishes, ALLOCATION_EVENT "#enabled", "true");
    add_word(wishes, LIVE_BLOCK_EVENT "#enabled", "true");
    if (!interval)
        return STATUS_OK;
    if (setting_parse(&(struct event_settings){ 0 }, ALLOCATION_EVENT, SETTING_INTERVAL, interval,
                      NULL))
        return command_refuse(wishes->command,
                              "--alloc-interval cannot be '%s': it takes a size up to 1G, such as "
                              "512k, or 0 for every call",
                              interval);
    add_word(wishes, ALLOCATION_EVENT "#interval", interval);
    return STATUS_OK;
}

static int add_setting(struct wishes *wishes, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return command_refuse(wishes->command,
                              "--set cannot be '%s': it takes EVENT#SETTING=VALUE, such as "
                              "shop.Request#threshold=5ms, or OPTION=VALUE",
                              text);
    add_word(wishes, arena_copy(&wishes->keys, text, (size_t)(equals - text)), equals + 1);
    return STATUS_OK;
}

static int gather(const struct arguments *arguments, struct wishes *wishes)
{
    static const char *const fallback = "profile";
    const char *cpu = arguments->values[RECORD_CPU];
    int status = STATUS_OK;
    if (cpu)
        status = wants_only_execution_samples(arguments) ? add_execution_sampling(wishes, cpu)
                                                         : add_sampling(wishes, cpu);
    if (!status && arguments->values[RECORD_WALL])
        status = add_wall_sampling(wishes, arguments->values[RECORD_WALL]);
    if (!status && record_wants_allocations(arguments))
        status = add_allocation_sampling(wishes, arguments->values[RECORD_ALLOC_INTERVAL]);
    for (size_t i = 0; i < arguments->given_count && !status; i++) {
        const char *value = arguments->given[i].value;
        if (arguments->given[i].index == RECORD_SETTINGS)
            buffer_add(&wishes->sources, (const void *)&value, sizeof value);
        else if (arguments->given[i].index == RECORD_SET)
            status = add_setting(wishes, value);
    }
    if (!wishes->sources.size)
        buffer_add(&wishes->sources, (const void *)&fallback, sizeof(const char *));
    if (!status && (wishes->sources.failed || wishes->words.failed))
        return fail_with(STATUS_FAILED, "out of memory");
    return status;
}

static void work_out_capture(const struct arguments *arguments, const struct setting_list *list,
                             struct buffer *text)
{
    static struct config config;
    static struct capture_settings capture;
    config_set_defaults(&config);
    config.raw_stacks = arguments->values[RECORD_RAW_STACKS];
    uint64_t delay_ns = 0;
    if (arguments->values[RECORD_DELAY])
        timespan_parse(arguments->values[RECORD_DELAY], &delay_ns, NULL);

    bool is_whole = capture_work_out(&capture, &(struct wanted_settings){ list, NULL }, &config,
                                     affinity_of_thread(0));
    uint64_t period_ns = capture.sample_period_ns;
    if (delay_ns)
        capture_work_out(&capture, NULL, &config, 1);
    capture.will_sample = period_ns;
    capture.mount_namespace = process_mount_namespace();
    ticks_init();
    capture.ticks_are_counters = tick_source.are_counters;
    if (is_whole)
        capture_settings_format(&capture, text);
}

static int resolve(const struct arguments *arguments, const struct wishes *wishes,
                   struct buffer *words, struct buffer *capture)
{
    const struct jfc_request request = {
        .sources = BUFFER_ITEMS(&wishes->sources, const char *),
        .source_count = BUFFER_COUNT(&wishes->sources, const char *),
        .folder = ".",
        .words = BUFFER_ITEMS(&wishes->words, struct jfc_word),
        .word_count = BUFFER_COUNT(&wishes->words, struct jfc_word),
        .before_main = true,
        .events = builtin_types_as_known(),
    };
    struct setting_list list = { 0 };
    struct buffer warnings = { 0 };
    struct error error;
    int failure = jfc_resolve(&request, &list, &warnings, &error);
    const char *text = buffer_text(&warnings);
    for (size_t at = 0; at < warnings.size; at += strlen(text + at) + 1)
        say("Warning! %s", text + at);
    jfc_spell_out(&list, request.events, words);
    work_out_capture(arguments, &list, capture);
    buffer_free(&warnings);
    setting_list_free(&list);
    if (failure)
        return command_refuse(wishes->command, "%s", error.text);
    if (words->size > MAX_WORD_BYTES)
        return fail_with(STATUS_FAILED, "the settings take more than the 96 kB that the "
                                        "environment has room for; leave out some events");
    return words->failed ? fail_with(STATUS_FAILED, "out of memory") : STATUS_OK;
}

int record_settings_read(const struct arguments *arguments, struct buffer *words,
                         struct buffer *capture)
{
    struct wishes wishes = { .command = arguments->command };
    int status = gather(arguments, &wishes);
    if (!status)
        status = resolve(arguments, &wishes, words, capture);
    buffer_free(&wishes.sources);
    buffer_free(&wishes.words);
    arena_free(&wishes.keys);
    return status;
}
