/* What web/data.js reads: one line of JSON, then columns of LEB128 numbers, which deflate well.
 *
 *     for the tree     each node's distance from its parent; each node's frame; and for each,
 *                      its enum frame_showing + 3 * (the function it was inlined into + 1, or 0)
 *     for each type    a column for each member of `enum column`; the listed events come first.
 *                      Only wall-clock samples have the last two. */
#include "base/heap.h"
#include "jfr/encode.h"
#include "tools/analysis/diff/comparison.h"
#include "tools/analysis/profile/frame_roles.h"
#include "tools/analysis/profile/short_name.h"
#include "tools/analysis/profile/shown_frames.h"
#include "tools/analysis/profile/wait_events.h"
#include "tools/analysis/report/parts.h"
#include "tools/analysis/text/escape.h"

#include <inttypes.h>

enum column {
    COLUMN_START, /* Microseconds after the row before, zigzag. */
    COLUMN_THREAD,
    COLUMN_NODE,
    COLUMN_WEIGHTS, /* One for each measure. */
    COLUMN_STATE = COLUMN_WEIGHTS + MEASURES,
    COLUMN_SPAN,
    COLUMNS,
};

/* JavaScript counts exactly up to here, and below it JFR's varints are LEB128. */
#define MAX_EXACT ((UINT64_C(1) << 53) - 1)

static void add_string(struct buffer *out, const char *before, const char *text)
{
    buffer_add_text(out, before);
    add_json_string(out, text, strlen(text));
}

/* Each item of a list has a comma after it, and JSON wants none after the last. */
static void end_list(struct buffer *out, const char *bracket)
{
    if (out->size && out->data[out->size - 1] == ',')
        out->size--;
    buffer_add_text(out, bracket);
}

static void add_gauge(struct buffer *out, const char *name, const struct gauge *gauge)
{
    const struct gauge_value *all = BUFFER_ITEMS(&gauge->all, struct gauge_value);
    buffer_printf(out, ",\"%s\":[", name);
    for (size_t i = 0; i < BUFFER_COUNT(&gauge->all, struct gauge_value); i++)
        buffer_printf(out, "[%" PRId64 ",%" PRId64 ",%" PRIu64 ",%" PRIu64 "],", all[i].ns,
                      all[i].process, all[i].amounts[0], all[i].amounts[1]);
    end_list(out, "]");
}

static void add_program(struct buffer *out, const char *key, const struct recorded_program *program)
{
    buffer_printf(out, ",\"%s\":", key);
    add_string(out, "{\"name\":", program->name);
    add_string(out, ",\"commandLine\":", program->command_line);
    buffer_add_byte(out, '}');
}

static void add_process(struct buffer *out, const struct recorded_process *process,
                        int64_t origin_ns)
{
    const struct recorded_program *first = process_first_program(process);
    buffer_printf(out,
                  "{\"pid\":%" PRId64 ",\"start\":%" PRId64 ",\"isCommand\":%d,\"hasCrashed\":%d",
                  process->pid, process->first_ns, process->is_command, process->has_crashed);
    if (first && process->ending)
        buffer_printf(out, ",\"life\":[%.0f,%.0f],\"cpu\":%" PRIu64 ",\"peak\":%" PRIu64,
                      (double)((long double)process->first_ns - origin_ns),
                      (double)((long double)process->last_ns - origin_ns), process->cpu_ns,
                      process->peak_bytes);
    if (first)
        add_program(out, "first", first);
    if (first != process->program)
        add_program(out, "last", process->program);
    if (process->ending == ENDING_EXITED)
        buffer_printf(out, ",\"status\":%d", process->code);
    if (process->ending == ENDING_KILLED) {
        buffer_add_text(out, ",\"signal\":\"");
        add_process_ending(out, process);
        buffer_add_byte(out, '"');
    }
    buffer_add_text(out, "},");
}

static void add_facts(struct buffer *out, const struct report_facts *facts, int64_t origin_ns)
{
    buffer_printf(out,
                  ",\"lostSamples\":%" PRIu64 ",\"lostBytes\":%" PRIu64 ",\"used\":%" PRIu64
                  ",\"damagedPlaces\":%" PRIu64 ",\"zoneSeconds\":%d",
                  facts->lost_samples, facts->lost_bytes, facts->used_ns, facts->damaged_places,
                  facts->zone_seconds);
    add_gauge(out, "loads", &facts->loads);
    add_gauge(out, "memory", &facts->memory);
    buffer_add_text(out, ",\"processes\":[");
    for (size_t i = 0; i < PROCESS_COUNT(&facts->processes); i++) {
        const struct recorded_process *process = &PROCESSES(&facts->processes)[i];
        if (!process->program || !process->program->is_jvm)
            add_process(out, process, origin_ns);
    }
    end_list(out, "],\"facts\":[");
    for (const struct dict_entry *event = facts->events.first; event; event = event->next)
        buffer_printf(out, "%s,", event->key);
    end_list(out, "],\"factCounts\":{");
    for (const struct dict_entry *type = facts->seen.first; type; type = type->next)
        buffer_printf(out, "\"%s\":%" PRIu64 ",", type->key, type->value);
    end_list(out, "}");
}

static void add_threads(struct buffer *out, const struct report *report)
{
    buffer_add_text(out, ",\"threads\":[");
    const struct report_thread *threads = BUFFER_ITEMS(&report->thread_list, struct report_thread);
    for (size_t i = 0; i < BUFFER_COUNT(&report->thread_list, struct report_thread); i++) {
        add_string(out, "[", threads[i].name);
        buffer_printf(out, ",%" PRId64 ",%" PRId64 "],", threads[i].identity.id,
                      threads[i].identity.process);
    }
    end_list(out, "]");
}

/* Each is its class, its method, whether it is Java's, and its short name if that differs. */
static void add_functions(struct buffer *out, const struct report *report)
{
    struct buffer text = { 0 }, lasting = { 0 };
    buffer_add_text(out, ",\"functions\":[");
    for (uint32_t i = 0; i < FUNCTION_COUNT(&report->functions); i++) {
        const struct function_name *name = function_at(&report->functions, i);
        const char *method = name->is_java ? name->method : name->shown;
        buffer_clear(&lasting);
        if (report->baseline_title)
            add_lasting_name(&lasting, method);
        method = report->baseline_title ? buffer_text(&lasting) : method;
        add_string(out, "[", name->class_name);
        add_string(out, ",", method);
        buffer_printf(out, ",%d", name->is_java);
        buffer_clear(&text);
        add_short_name(&text, method, strlen(method));
        add_string(out, ",", text.size < strlen(method) ? buffer_text(&text) : "");
        buffer_add_text(out, "],");
    }
    end_list(out, "]");
    buffer_free(&text);
    buffer_free(&lasting);
}

/* The page has one colour for each of these. */
static const char *wait_class(enum wait_kind kind)
{
    return kind == WAIT_LOCK ? "lock" : kind == WAIT_IDLE || kind == WAIT_SLEEP ? "idle" : "io";
}

static void add_type(struct buffer *out, const struct report_type *type)
{
    add_string(out, "{\"name\":", type->name);
    add_string(out, ",\"label\":", type->label);
    const struct wait_event *wait = wait_event_named(type->name);
    if (wait)
        add_string(out, ",\"wait\":", wait_class(wait->kind));
    buffer_printf(out, ",\"isWall\":%d,\"isDerived\":%d", type->is_wall, type->is_derived);
    buffer_printf(out,
                  ",\"inBaseline\":%d,\"isCpu\":%d,\"isSample\":%d,\"isEstimated\":%d"
                  ",\"hasStacks\":%d,\"measure\":\"%s\",\"repeats\":%" PRIu64
                  ",\"mergedWithin\":%" PRIu64 ",\"length\":%zu,\"listed\":[",
                  type->in_baseline, type->is_cpu, type->is_sample, type->is_estimated,
                  type->has_stacks, measure_names[type->natural], type->repeats, type->merged_ns,
                  TYPE_LISTED_COUNT(type) + TYPE_ROW_COUNT(type));
    for (size_t i = 0; i < TYPE_LISTED_COUNT(type); i++)
        buffer_printf(out, "%s,", TYPE_LISTED(type)[i].fields);
    end_list(out, "]},");
}

/* What has met its limit, in words that follow "too many". */
static void add_excesses(struct buffer *out, const struct report *report)
{
    const struct {
        bool is_met;
        const char *words;
    } limits[] = {
        { dict_footprint(&report->functions.names) > REPORT_TEXT_BYTES,
          "functions, so later ones are " THINNED_FUNCTION },
        { report->threads.count > REPORT_THREADS, "threads, so later ones count as one" },
        { report->facts.processes.has_left_out, "processes, so later ones have no command line" },
        { dict_footprint(&report->line_times) >= REPORT_TEXT_BYTES,
          "source lines, so later ones are not listed" },
        { report->facts.loads.shift || report->facts.memory.shift,
          "readings of load and memory, so only some are drawn" },
    };
    buffer_add_text(out, ",\"excesses\":[");
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].is_met)
            buffer_printf(out, "\"%s\",", limits[i].words);
    end_list(out, "]");
}

static void add_head(struct buffer *out, const struct report *report, const struct buffer *firsts)
{
    add_string(out, "{\"title\":", report->title);
    add_string(out, ",\"selection\":", report->selection_text);
    if (report->baseline_title)
        add_string(out, ",\"baselineTitle\":", report->baseline_title);
    buffer_printf(out,
                  ",\"origin\":%" PRId64 ",\"begin\":%" PRId64 ",\"end\":%" PRId64
                  ",\"nodeCount\":%zu,\"thinnedStacks\":%zu",
                  report->origin_ns, report->begin_ns, report->end_ns,
                  TREE_NODE_COUNT(&report->tree), report->tree.thinned_stacks);
    buffer_printf(out, ",\"noiseVariances\":%g", USUAL_NOISE);
    add_excesses(out, report);
    add_facts(out, &report->facts, report->origin_ns);
    add_threads(out, report);
    add_functions(out, report);
    buffer_add_text(out, ",\"lines\":[");
    report_add_line_times(out, report, firsts);
    end_list(out, "],\"states\":[\"\",");
    for (size_t kind = 0; kind < WAIT_KINDS; kind++)
        buffer_printf(out, "\"%s\",", wait_kind_names[kind]);
    end_list(out, "],\"types\":[");
    for (size_t i = 0; i < REPORT_TYPE_COUNT(report); i++)
        add_type(out, &REPORT_TYPES(report)[i]);
    end_list(out, "]}\n");
}

static void add_tree(struct buffer *out, const struct report *report, const struct buffer *firsts)
{
    const struct tree_node *nodes = TREE_NODES(&report->tree);
    size_t count = TREE_NODE_COUNT(&report->tree);
    struct showing_walk *walks = heap_alloc((count + 1) * sizeof *walks);
    out->failed |= !walks;
    for (size_t i = 0; i < count; i++)
        jfr_add_varint(out, i + 1 - nodes[i].parent);
    for (size_t i = 0; i < count; i++) {
        struct stack_frame frame = node_frame(&nodes[i]);
        jfr_add_varint(out, (uint64_t)first_namesake(firsts, frame.function) * REPORT_FRAME_KINDS +
                                frame.kind);
    }
    for (size_t i = 0; walks && i < count; i++) {
        struct stack_frame frame = node_frame(&nodes[i]);
        struct showing_walk *walk = &walks[i + 1];
        *walk = walks[nodes[i].parent];
        enum frame_showing showing =
            showing_step(walk, &report->functions, &frame,
                         role_is_guest(BUFFER_ITEMS(&report->roles, uint16_t)[frame.function]));
        uint64_t host =
            walk->host == frame.function ? 0 : (uint64_t)first_namesake(firsts, walk->host) + 1;
        jfr_add_varint(out, showing + 3 * host);
    }
    heap_free(walks);
}

static uint64_t zigzag(int64_t number)
{
    return number < 0 ? (uint64_t)-number * 2 - 1 : (uint64_t)number * 2;
}

static void add_column(struct buffer *out, const struct report_type *type, enum column column)
{
    if (column >= COLUMN_STATE && !type->is_wall)
        return;
    size_t listed = TYPE_LISTED_COUNT(type);
    int64_t last_us = 0;
    for (size_t i = 0; i < listed + TYPE_ROW_COUNT(type); i++) {
        const struct report_row *row =
            i < listed ? &TYPE_LISTED(type)[i].row : &TYPE_ROWS(type)[i - listed];
        if (column == COLUMN_START) {
            int64_t us = row->start_ns / 1000;
            jfr_add_varint(out, zigzag(us - last_us));
            last_us = us;
        } else if (column == COLUMN_THREAD) {
            jfr_add_varint(out, row->thread);
        } else if (column == COLUMN_NODE) {
            jfr_add_varint(out, row->stack);
        } else if (column == COLUMN_STATE) {
            jfr_add_varint(out, row->state);
        } else if (column == COLUMN_SPAN) {
            jfr_add_varint(out, row->span_ms);
        } else {
            jfr_add_varint(out, MIN(row->weight.of[column - COLUMN_WEIGHTS], MAX_EXACT));
        }
    }
}

bool report_encode(struct report *report, struct buffer *out)
{
    struct dict names = { 0 };
    struct buffer firsts = { 0 };
    bool ok = report_tree_prune(report) &&
              frame_roles_catch_up(&report->roles, &report->functions) &&
              (!report->baseline_title ||
               function_list_join_namesakes(&report->functions, &names, &firsts));
    dict_free(&names);
    if (ok) {
        add_head(out, report, &firsts);
        add_tree(out, report, &firsts);
        report_tree_free(&report->tree);
        for (size_t i = 0; i < REPORT_TYPE_COUNT(report); i++) {
            for (enum column column = 0; column < COLUMNS; column++)
                add_column(out, &REPORT_TYPES(report)[i], column);
            buffer_free(&REPORT_TYPES(report)[i].rows);
        }
    }
    buffer_free(&firsts);
    return ok && !out->failed;
}
