#include "tools/analysis/profile/processes.h"

#include "base/clock.h"
#include "base/text.h"
#include "libc/libc.h"
#include "tools/analysis/profile/functions.h"
#include "tools/analysis/profile/selection.h"
#include "tools/analysis/text/value_text.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>

/* Two reports of one start differ by less. */
#define SAME_START_NS (100 * NS_PER_MS)

struct reading {
    struct process_list *list;
    size_t part;
    int64_t own_pid; /* Of events that name none. */
    int64_t chunk_start_ns, chunk_end_ns;
    struct buffer scratch;
    bool has_failed;
};

static struct dict_entry *intern(struct reading *reading, struct dict *dict,
                                 struct jfr_value string)
{
    struct jfr_text text = jfr_string_start(string, MAX_NAME_BYTES, &reading->scratch);
    struct dict_entry *entry = dict_intern(dict, text.size ? text.data : "", text.size);
    reading->has_failed |= !entry;
    return entry;
}

static const char *text_of(struct reading *reading, struct jfr_value event, const char *name)
{
    const struct dict_entry *entry =
        intern(reading, &reading->list->texts, value_member(event, name));
    return entry ? entry->key : "";
}

static int64_t pid_of(const struct reading *reading, struct jfr_value event)
{
    int64_t pid = jfr_integer(value_member(event, "pid"));
    pid = pid ? pid : jfr_integer(value_member(event, "processId"));
    pid = pid ? pid : jfr_integer(value_member(value_member(event, "eventThread"), "processId"));
    return pid ? pid : reading->own_pid;
}

static bool is_other(const struct recorded_process *known, int64_t started_ns)
{
    if (started_ns == INT64_MIN || known->first_ns == INT64_MAX)
        return false;
    return started_ns > time_after(known->first_ns, SAME_START_NS) ||
           known->first_ns > time_after(started_ns, SAME_START_NS);
}

static bool is_full(const struct process_list *list)
{
    return list->most_bytes && list->all.size + dict_footprint(&list->places) +
                                       dict_footprint(&list->texts) + list->programs.footprint >
                                   list->most_bytes;
}

/* A full list takes only the command, and processes that crashed. */
static bool has_room_for(struct process_list *list, int64_t pid)
{
    bool has_room = !is_full(list) || dict_find(&list->places, &pid, sizeof pid);
    list->has_left_out |= !has_room;
    return has_room;
}

/* A pid with another start is another process. `started_ns` is INT64_MIN if it is not known. */
static struct recorded_process *process_of(struct reading *reading, int64_t pid, int64_t started_ns)
{
    struct process_list *list = reading->list;
    struct dict_entry *place = dict_intern(&list->places, &pid, sizeof pid);
    if (!place || !buffer_reserve(&list->all, sizeof(struct recorded_process))) {
        reading->has_failed = true;
        return NULL;
    }
    if (!place->value || is_other(&PROCESSES(list)[place->value - 1], started_ns)) {
        struct recorded_process fresh = { pid,
                                          .first_part = reading->part,
                                          .name = "",
                                          .first_ns = INT64_MAX,
                                          .last_ns = INT64_MIN,
                                          .recorded_ns = INT64_MAX };
        buffer_add(&list->all, &fresh, sizeof fresh);
        place->value = PROCESS_COUNT(list);
    }
    struct recorded_process *process = &PROCESSES(list)[place->value - 1];
    process->last_part = reading->part;
    process->recorded_ns = MIN(process->recorded_ns, reading->chunk_start_ns);
    return process;
}

/* The first word, unless the line has the file's own name, for a path may hold blanks. A server may
 * have put a colon after it, and a login a dash before. */
static const char *called_name(struct reading *reading, const struct recorded_program *program)
{
    const char *line = program->command_line;
    const char *file = program->file_name;
    const char *at = *file ? strstr(line, file) : NULL;
    if (!*line || (at && at > line && at[-1] == '/' && strchr(" ", at[strlen(file)]) &&
                   !memchr(line, '-', (size_t)(at - line))))
        return file;
    size_t size = strcspn(line, " :");
    const struct dict_entry *word = dict_intern(&reading->list->texts, line, size);
    const char *name = word ? text_base_name(word->key) : file;
    return name + (*name == '-');
}

static void add_program(struct reading *reading, struct recorded_process *process,
                        struct recorded_program program)
{
    if (process->program && process->program->command_line == program.command_line)
        return;
    program.name = program.name ? program.name : called_name(reading, &program);
    /* A process with several keepers may have its chunks out of order. */
    if (process->program && program.seen_ns < process->program->seen_ns) {
        struct recorded_program later = *process->program;
        program.earlier = later.earlier;
        later.earlier = (void *)arena_copy(&reading->list->programs, &program, sizeof program);
        program = later;
    } else {
        program.earlier = process->program;
    }
    process->program = (void *)arena_copy(&reading->list->programs, &program, sizeof program);
    process->name = program.name;
    reading->has_failed |= !process->program;
}

static void take_start(struct reading *reading, struct jfr_value event, const char *kind)
{
    bool is_jvm = text_equal(kind, "jdk.JVMInformation");
    if (is_full(reading->list)) {
        reading->list->has_left_out = true;
        return;
    }
    bool is_unrecorded = text_equal(kind, "flyrec.UnrecordedProgram");
    int64_t now_ns = jfr_nanoseconds(value_member(event, "startTime"));
    int64_t started_ns =
        is_unrecorded
            ? INT64_MIN
            : jfr_nanoseconds(value_member(event, is_jvm ? "jvmStartTime" : "processStartTime"));
    struct recorded_process *process = process_of(reading, pid_of(reading, event), started_ns);
    if (!process)
        return;
    if (!is_unrecorded)
        reading->own_pid = process->pid;
    process->parent_pid = jfr_integer(value_member(event, "parentPid"));
    process->first_ns = MIN(process->first_ns, is_unrecorded ? now_ns : started_ns);
    if (process->is_unrecorded && !is_unrecorded)
        return;
    process->is_unrecorded = is_unrecorded;
    add_program(reading, process,
                (struct recorded_program){
                    is_jvm ? "java" : NULL, text_base_name(text_of(reading, event, "executable")),
                    text_of(reading, event, is_jvm ? "javaArguments" : "commandLine"), NULL, is_jvm,
                    now_ns });
    if (!process->ending)
        process->last_ns = MAX(process->last_ns, is_unrecorded ? now_ns : reading->chunk_end_ns);
}

static void take_end(struct recorded_process *process, struct jfr_value event, int64_t signal)
{
    if (process->ending == ENDING_KILLED && !signal)
        return;
    if (!process->ending)
        process->last_ns = jfr_nanoseconds(value_member(event, "startTime"));
    process->ending = signal ? ENDING_KILLED : ENDING_EXITED;
    process->code = (int)(signal ? signal : jfr_integer(value_member(event, "status")));
}

static uint64_t cpu_time_in(struct jfr_value event)
{
    uint64_t ns = amount_named(event, "userTime");
    add_saturating(&ns, amount_named(event, "systemTime"));
    return ns;
}

enum kind {
    OTHER,
    START,
    SAMPLE,
    USAGE,
    MEMORY,
    END,
    REAPED,
    CRASH,
    EXIT,
    JVM_OPTIONS,
    NOTICE,
    TRIGGER
};

static enum kind kind_of(const struct jfr_type *type)
{
    static const struct {
        const char *name;
        enum kind kind;
    } kinds[] = {
        { "flyrec.Process", START },       { "flyrec.UnrecordedProgram", START },
        { "jdk.JVMInformation", START },   { "flyrec.CPUTimeUsage", USAGE },
        { "jdk.ResidentSetSize", MEMORY }, { "flyrec.ProcessEnd", END },
        { "flyrec.ChildEnd", REAPED },     { "flyrec.Crash", CRASH },
        { "flyrec.Exit", EXIT },           { "flyrec.Notice", NOTICE },
        { "jdk.CPUTimeSample", SAMPLE },   { DUMP_TRIGGER_EVENT, TRIGGER },
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(type->name, kinds[i].name))
            return kinds[i].kind;
    return OTHER;
}

static void take_fact(struct reading *reading, struct jfr_value event, enum kind kind)
{
    int64_t pid = pid_of(reading, event);
    /* The launcher reaps too, and is not among them. */
    int64_t reaper = kind == REAPED ? jfr_integer(value_member(event, "processId")) : pid;
    struct recorded_process *process =
        reaper != pid && dict_find(&reading->list->places, &reaper, sizeof reaper)
            ? process_of(reading, reaper, INT64_MIN)
            : NULL;
    if (process)
        add_saturating(&process->children_ns, cpu_time_in(event));
    if ((kind < CRASH && !has_room_for(reading->list, pid)) ||
        !(process = process_of(reading, pid, INT64_MIN)))
        return;
    process->is_command |= kind == EXIT;
    process->has_crashed |= kind == CRASH;
    process->is_in_reaped |= kind == REAPED && reaper != pid;
    if (kind == REAPED)
        process->reaped_ns = cpu_time_in(event);
    process->has_samples |= kind == SAMPLE;
    add_saturating(&process->recorder_ns, kind == USAGE ? amount_named(event, "recorder") : 0);
    if (kind == USAGE && !process->has_own_total)
        add_saturating(&process->cpu_ns, amount_named(event, "used"));
    if (kind == USAGE && !process->ending)
        process->last_ns = MAX(process->last_ns, jfr_nanoseconds(value_member(event, "startTime")));
    if (kind == END)
        process->cpu_ns = cpu_time_in(event);
    uint64_t peak_bytes = amount_named(event, kind == MEMORY ? "peak" : "peakResidentSize");
    if (kind != REAPED || !process->has_own_total)
        process->peak_bytes = MAX(process->peak_bytes, peak_bytes);
    process->has_own_total |= kind == END;
    if (kind >= END)
        take_end(process, event,
                 jfr_integer(value_member(event, kind == CRASH ? "number" : "signal")));
}

static void take_trigger(struct reading *reading, struct jfr_value event)
{
    struct buffer text = { 0 };
    const char *trace = text_of(reading, event, TRACE_ID_FIELD);
    const char *remark = text_of(reading, event, "remark");
    buffer_printf(&text, "%s (%s", text_of(reading, event, "cause"),
                  text_of(reading, event, "trigger"));
    if (amount_named(event, "count") > 1)
        buffer_printf(&text, ", the first of %" PRIu64, amount_named(event, "count"));
    buffer_printf(&text, ")%s%s%s%s", *trace ? ", in trace " : "", trace, *remark ? "; " : "",
                  remark);
    reading->has_failed |=
        text.failed || !dict_intern(&reading->list->triggers, text.data, text.size);
    buffer_free(&text);
}

/* Of the samples, the first of each thread is enough. */
static void find_facts(struct jfr_chunk *chunk, struct buffer *kinds, struct buffer *facts)
{
    const struct jfr_field *thread =
        jfr_field_named(jfr_type_named(&chunk->types, "jdk.CPUTimeSample"), "eventThread");
    struct map sampled = { 0 };
    for (uint32_t i = 0; i < chunk->types.count; i++)
        buffer_add_byte(kinds, kind_of(&chunk->types.all[i]));
    /* flyrec's own event says more of a JVM's process. */
    const struct jfr_type *jvm = jfr_type_named(&chunk->types, "jdk.JVMInformation");
    if (jvm && kinds->data && !kinds->failed && jfr_type_named(&chunk->types, "flyrec.Process"))
        kinds->data[jvm->index] = JVM_OPTIONS;
    struct jfr_event event;
    size_t released = 0;
    for (struct jfr_events events = jfr_events_of(chunk);
         kinds->data && !kinds->failed && jfr_next_event(&events, &event);) {
        release_as_read(chunk, (size_t)(event.value.at - chunk->body.at), &released);
        enum kind kind = kinds->data[event.value.type->index];
        size_t index;
        if (kind == SAMPLE && (!jfr_constant_index(jfr_get(event.value, thread), &index) ||
                               map_get(&sampled, index) || !map_put(&sampled, index, true)))
            continue;
        if (kind)
            buffer_add(facts, &event.value, sizeof event.value);
    }
    map_free(&sampled);
}

static int read_chunk(struct chunk_job *job)
{
    const struct jfr_header *header = &job->chunk.header;
    struct reading reading = { job->context, job->part, .chunk_start_ns = (int64_t)header->start_ns,
                               .chunk_end_ns =
                                   time_after((int64_t)header->start_ns, header->duration_ns) };
    struct buffer kinds = { 0 };
    struct buffer facts = { 0 }; /* struct jfr_value */
    find_facts(&job->chunk, &kinds, &facts);
    int failure = job_take_turn(job);
    const struct jfr_value *all = BUFFER_ITEMS(&facts, struct jfr_value);
    size_t count = failure || !kinds.data ? 0 : BUFFER_COUNT(&facts, struct jfr_value);
    /* Starts go first, since they say whose the other events are. */
    for (size_t i = 0; i < count; i++)
        if (kinds.data[all[i].type->index] == START)
            take_start(&reading, all[i], all[i].type->name);
    for (size_t i = 0; i < count; i++) {
        enum kind kind = kinds.data[all[i].type->index];
        if (kind == NOTICE)
            intern(&reading, &reading.list->notices, value_member(all[i], "message"));
        else if (kind == TRIGGER)
            take_trigger(&reading, all[i]);
        else if (kind == JVM_OPTIONS)
            reading.list->has_coarse_jvm |=
                !strstr(text_of(&reading, all[i], "jvmArguments"), "+DebugNonSafepoints");
        else if (kind != START)
            take_fact(&reading, all[i], kind);
    }
    if (!failure && (reading.has_failed || kinds.failed || facts.failed))
        failure = error_set(&job->error, ENOMEM, "out of memory");
    buffer_free(&kinds);
    buffer_free(&facts);
    buffer_free(&reading.scratch);
    return failure;
}

/* A parent that is recorded from outside reports no children, but its own figure includes them. */
static void pass_time_up(struct process_list *list, const struct recorded_process *process)
{
    enum { MOST_GENERATIONS = 64 };
    uint64_t ns = process->cpu_ns + process->children_ns;
    for (int i = 0; i < MOST_GENERATIONS && !process->is_in_reaped; i++) {
        const struct dict_entry *place =
            dict_find(&list->places, &process->parent_pid, sizeof process->parent_pid);
        struct recorded_process *parent = place ? &PROCESSES(list)[place->value - 1] : NULL;
        if (!parent || parent == process)
            return;
        if (parent->is_in_reaped)
            parent->reaped_ns -= MIN(ns, parent->reaped_ns);
        process = parent;
    }
}

int process_list_read(struct process_list *list, struct input *input, struct error *error)
{
    int failure = pass_run(input, 0, read_chunk, list, error);
    for (size_t i = 0; i < PROCESS_COUNT(list); i++)
        pass_time_up(list, &PROCESSES(list)[i]);
    /* One that did not exit has not reported its last time. */
    for (size_t i = 0; i < PROCESS_COUNT(list); i++) {
        struct recorded_process *process = &PROCESSES(list)[i];
        if (!process->has_own_total && process->reaped_ns > process->children_ns)
            process->cpu_ns = MAX(process->cpu_ns, process->reaped_ns - process->children_ns);
    }
    return failure;
}

void process_list_free(struct process_list *list)
{
    buffer_free(&list->all);
    dict_free(&list->notices);
    dict_free(&list->triggers);
    dict_free(&list->texts);
    dict_free(&list->places);
    arena_free(&list->programs);
}

bool process_matches(const struct recorded_process *process, const char *pattern)
{
    const char *digits = pattern;
    uint64_t pid;
    if (pattern && text_read_number(&digits, &pid) && !*digits)
        return pid == (uint64_t)process->pid;
    const struct recorded_program *each = process->program;
    while (pattern && each && fnmatch(pattern, each->name, 0) &&
           fnmatch(pattern, each->file_name, 0) && fnmatch(pattern, each->command_line, 0))
        each = each->earlier;
    return !pattern || each;
}

const struct recorded_program *process_first_program(const struct recorded_process *process)
{
    const struct recorded_program *program = process->program;
    while (program && program->earlier)
        program = program->earlier;
    return program;
}

void add_process_ending(struct buffer *out, const struct recorded_process *process)
{
    const char *signal = process->ending == ENDING_KILLED ? libc_signal_name(process->code) : NULL;
    if (signal)
        buffer_printf(out, "SIG%s", signal);
    else if (process->ending && process->code < 0)
        buffer_add_text(out, "ended");
    else if (process->ending)
        buffer_printf(out, "%s %d", process->ending == ENDING_KILLED ? "signal" : "exit",
                      process->code);
    else
        buffer_add_text(out, "no end recorded");
}

const struct recorded_process *process_list_first(const struct process_list *list,
                                                  const char *pattern)
{
    const struct recorded_process *first = NULL;
    for (size_t i = 0; i < PROCESS_COUNT(list); i++) {
        const struct recorded_process *each = &PROCESSES(list)[i];
        if (process_matches(each, pattern) && *each->name &&
            (!first || each->first_ns < first->first_ns))
            first = each;
    }
    return first;
}

const char *process_list_name(const struct process_list *list, const char *pattern)
{
    const struct recorded_process *first = process_list_first(list, pattern);
    return first ? first->name : "";
}

bool signal_is_violent(int64_t signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS || signal == SIGKILL;
}
