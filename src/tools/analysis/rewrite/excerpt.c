#include "tools/analysis/rewrite/excerpt.h"

#include "base/clock.h"
#include "settings/setting.h"
#include "tools/analysis/lines/chunk_modules.h"
#include "tools/analysis/rewrite/stack_trimmer.h"

enum need { NEEDED_IF_SELECTED, NEEDED_IN_TIME, NEEDED_UNTIL_END, NEEDED_ALWAYS };

/* Periods, names and lines come from these. */
static const char *const facts[] = {
    "jdk.ActiveSetting",
    "jdk.ActiveRecording",
    "jdk.OSInformation",
    "jdk.CPUInformation",
    "jdk.JVMInformation",
    "jdk.NativeLibrary",
    "jdk.ContainerConfiguration",
    "flyrec.Process",
    "flyrec.Module",
    SOURCE_FILE_EVENT,
    FUNCTION_SOURCE_EVENT,
    "flyrec.Notice",
    "datadog.DatadogProfilerConfig",
};

/* Without these, a part would seem complete, or its processes still alive. */
static const char *const losses[] = { "jdk.DataLoss", "jdk.CPUTimeSamplesLost" };
static const char *const endings[] = { "flyrec.Exit", "flyrec.ProcessEnd", "flyrec.ChildEnd",
                                       "flyrec.Crash" };

/* Live blocks count only with the event that ends their list. */
static const char *const lists[] = { LIVE_SET_EVENT };

struct type_plan {
    enum need need;
    bool is_of_one_process;
    const struct jfr_field *span; /* Of a wall-clock sample. */
};

struct sieve {
    struct selector selector;
    struct type_plan *plans; /* By type index. */
};

static void plan_need(struct sieve *sieve, const char *const *names, size_t count, enum need need,
                      bool is_of_one_process)
{
    for (size_t i = 0; i < count; i++) {
        const struct jfr_type *type = jdk_type_named(sieve->selector.chunk, names[i]);
        if (type) {
            sieve->plans[type->index].need = need;
            sieve->plans[type->index].is_of_one_process = is_of_one_process;
        }
    }
}

/* False when out of memory. Close its selector either way. */
static bool sieve_open(struct sieve *sieve, const struct selection *selection,
                       struct chunk_job *job)
{
    const struct jfr_types *types = &job->chunk.types;
    if (selector_open(&sieve->selector, selection, job))
        return false;
    sieve->plans = arena_alloc(&sieve->selector.arena, (types->count + 1) * sizeof *sieve->plans);
    if (!sieve->plans)
        return false;
    struct sampling sampling = sampling_of(&job->chunk);
    for (uint32_t i = 0; i < types->count; i++)
        sieve->plans[i].span = scale_of(&sampling, &types->all[i]).span;
    plan_need(sieve, facts, COUNT_OF(facts), NEEDED_ALWAYS, false);
    plan_need(sieve, losses, COUNT_OF(losses), NEEDED_IN_TIME, false);
    plan_need(sieve, endings, COUNT_OF(endings), NEEDED_UNTIL_END, true);
    const struct jfr_type *block = jfr_type_named(types, LIVE_BLOCK_EVENT);
    if (block && sieve->selector.types[block->index].is_selected)
        plan_need(sieve, lists, COUNT_OF(lists), NEEDED_IN_TIME, true);
    return true;
}

/* Settings, modules and the machine's facts may have been written once for all processes. */
static bool is_of_other_process(struct sieve *sieve, struct jfr_value event)
{
    struct selector *selector = &sieve->selector;
    const struct jfr_field *pid = jfr_field_named(event.type, "pid");
    if (pid)
        return !map_get(&selector->pids, (uint64_t)jfr_integer(jfr_get(event, pid)));
    return sieve->plans[event.type->index].is_of_one_process &&
           !selector_has_process(selector, event);
}

static bool is_selected(struct sieve *sieve, struct jfr_value event)
{
    struct selector *selector = &sieve->selector;
    /* A parent tells of its child's end, and would bring that child in. */
    if (selector->selection->process && sieve->plans[event.type->index].need == NEEDED_UNTIL_END &&
        is_of_other_process(sieve, event))
        return false;
    uint64_t span_ns = amount_of(event, sieve->plans[event.type->index].span);
    if (!span_ns)
        return selector_keeps(selector, event);
    return selector->types[event.type->index].is_selected &&
           selector_share(selector, event, selector_start(selector, event), span_ns) > 0;
}

static bool is_needed(struct sieve *sieve, struct jfr_value event)
{
    enum need need = sieve->plans[event.type->index].need;
    const struct selection *selection = sieve->selector.selection;
    if (need == NEEDED_IF_SELECTED)
        return false;
    if (selection->process && is_of_other_process(sieve, event))
        return false;
    const struct jfr_field *born = jfr_field_named(event.type, "processStartTime");
    if (born)
        return jfr_nanoseconds(jfr_get(event, born)) < selection->end_ns;
    int64_t start_ns = selector_start(&sieve->selector, event);
    return need == NEEDED_ALWAYS || (start_ns < selection->end_ns &&
                                     (need == NEEDED_UNTIL_END || start_ns >= selection->begin_ns));
}

static int64_t start_of(const struct jfr_header *header)
{
    return time_after(0, header->start_ns);
}

static int64_t end_of(const struct jfr_header *header)
{
    return time_after(start_of(header), header->duration_ns);
}

static bool takes_chunk(struct rewrite *rewrite, struct chunk_job *job)
{
    const struct selection *selection = ((struct excerpt *)rewrite->context)->selection;
    struct jfr_chunk *chunk = &job->chunk;
    if (start_of(&chunk->header) < selection->end_ns &&
        end_of(&chunk->header) >= selection->begin_ns)
        return true;
    /* async-profiler states its settings only in a run's first chunk. */
    if (jfr_type_named(&chunk->types, "profiler.Log") && !sampling_of(chunk).has_inherited)
        return true;

    /* An event lies in the chunk in which it ended. Lack of memory is left for the copy to tell. */
    struct sieve sieve;
    bool takes = !sieve_open(&sieve, selection, job);
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(chunk);
         !takes && jfr_next_event(&events, &event);)
        takes = is_selected(&sieve, event.value);
    selector_close(&sieve.selector);
    return takes;
}

/* Readers take a recording's start and length from the headers. */
static void narrow_header(struct jfr_header *header, const struct selection *selection)
{
    int64_t start_ns = start_of(header);
    int64_t first_ns = MIN(MAX(start_ns, selection->begin_ns), selection->end_ns);
    int64_t last_ns = MAX(MIN(end_of(header), selection->end_ns), first_ns);
    __int128_t shift_ns = (__int128_t)first_ns - start_ns;
    header->start_ticks += (uint64_t)(shift_ns * header->ticks_per_second / NS_PER_S);
    header->start_ns = (uint64_t)first_ns;
    header->duration_ns = (uint64_t)last_ns - (uint64_t)first_ns;
}

static bool copy_events(struct rewrite *rewrite, struct jfr_copy *copy)
{
    struct excerpt *excerpt = rewrite->context;
    const struct selection *selection = excerpt->selection;
    const char *filter = selection->filter;
    struct stack_trimmer trimmer = { .rule = { 0, SIZE_MAX, filter,
                                               .filter_size = filter ? strlen(filter) : 0 } };
    struct sieve sieve;
    bool ok = sieve_open(&sieve, selection, copy->context);
    copy->context = &trimmer;
    size_t count = 0;
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(copy->chunk);
         ok && jfr_next_event(&events, &event);) {
        bool selected = is_selected(&sieve, event.value);
        if (selected || is_needed(&sieve, event.value))
            count += jfr_copy_event(copy, &event, filter) && selected;
    }
    copy->context = NULL;
    for (size_t i = 0; i < excerpt->note_count && copy->draft->serial == 1; i++)
        jfr_copy_add_note(copy, &rewrite->rewriter, excerpt->note_type, &excerpt->notes[i]);
    if (selection->begin || selection->end)
        narrow_header(&copy->draft->writer.header, selection);
    excerpt->selected_events += count;
    if (trimmer.changed_stacks)
        SELECTION_HIT(excerpt->selection, filter);
    selector_close(&sieve.selector);
    stack_trimmer_free(&trimmer);
    return ok && !trimmer.failed;
}

static struct rewrite rewrite_of(struct excerpt *excerpt)
{
    return (struct rewrite){ .takes_chunk = takes_chunk,
                             .copy_events = copy_events,
                             .edit_stack = excerpt->selection->filter ? stack_trimmer_edit : NULL,
                             .one_at_a_time = excerpt->note_count,
                             .context = excerpt };
}

int rewrite_excerpt(struct excerpt *excerpt, struct input *input, const char *path,
                    struct error *error)
{
    struct rewrite rewrite = rewrite_of(excerpt);
    return rewrite_to_file(&rewrite, input, path, error);
}

int rewrite_excerpt_to_output(struct excerpt *excerpt, struct input *input, struct output *output,
                              struct error *error)
{
    struct rewrite rewrite = rewrite_of(excerpt);
    return rewrite_to_output(&rewrite, input, output, error);
}
