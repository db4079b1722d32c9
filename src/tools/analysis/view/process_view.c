#include "tools/analysis/view/process_view.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_ROWS = 25 };

/* The processes that ran one program: a run of the sorted list. */
struct command_row {
    const struct recorded_process *first;
    size_t count;
    uint64_t cpu_ns, wall_ns, peak_bytes;
};

/* The worst ending comes first. */
static int compare_endings(const struct recorded_process *a, const struct recorded_process *b)
{
    return a->ending != b->ending ? (int)b->ending - (int)a->ending
                                  : (b->code > a->code) - (b->code < a->code);
}

static int by_name_and_ending(const void *left, const void *right)
{
    const struct recorded_process *a = left;
    const struct recorded_process *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : compare_endings(a, b);
}

static int busier_first(const void *left, const void *right)
{
    const struct command_row *a = left;
    const struct command_row *b = right;
    return a->cpu_ns != b->cpu_ns ? (a->cpu_ns > b->cpu_ns ? -1 : 1)
                                  : strcmp(a->first->name, b->first->name);
}

/* Over the same time as its CPU time, which without a total of its own is only what was recorded.
 */
static uint64_t wall_ns_of(const struct recorded_process *process)
{
    bool came_late = !process->has_own_total &&
                     process->recorded_ns > time_after(process->first_ns, NS_PER_S / 2);
    int64_t first_ns = came_late ? process->recorded_ns : process->first_ns;
    return first_ns < process->last_ns ? (uint64_t)process->last_ns - (uint64_t)first_ns : 0;
}

static void group_by_command(struct buffer *chosen, struct buffer *rows)
{
    struct recorded_process *all = BUFFER_ITEMS(chosen, struct recorded_process);
    size_t count = BUFFER_COUNT(chosen, struct recorded_process);
    if (!count)
        return;
    qsort(all, count, sizeof *all, by_name_and_ending);
    for (size_t i = 0; i < count;) {
        struct command_row row = { .first = &all[i] };
        for (; i < count && text_equal(all[i].name, row.first->name); i++, row.count++) {
            add_saturating(&row.cpu_ns, all[i].cpu_ns);
            add_saturating(&row.wall_ns, wall_ns_of(&all[i]));
            row.peak_bytes = MAX(row.peak_bytes, all[i].peak_bytes);
        }
        buffer_add(rows, &row, sizeof row);
    }
    if (rows->size)
        qsort(rows->data, BUFFER_COUNT(rows, struct command_row), sizeof(struct command_row),
              busier_first);
}

static void add_endings(struct buffer *out, const struct command_row *row)
{
    for (size_t i = 0, same; i < row->count; i += same) {
        for (same = 1;
             i + same < row->count && !compare_endings(&row->first[i], &row->first[i + same]);)
            same++;
        buffer_add_text(out, i ? ", " : "");
        add_process_ending(out, &row->first[i]);
        if (row->count > 1)
            buffer_printf(out, " (%zu)", same);
    }
}

static bool is_selected(const struct recorded_process *process, const struct selection *selection)
{
    return process_matches(process, selection->process) &&
           !(selection->begin && process->last_ns < selection->begin_ns) &&
           !(selection->end && process->first_ns >= selection->end_ns);
}

void add_process_table(struct page *page, const struct process_list *list)
{
    static const struct text_column columns[] = {
        { "Count", .is_number = true }, { "CPU", .is_number = true },
        { "Wall", .is_number = true },  { "Peak memory", .is_number = true },
        { "Command", .is_long = true }, { "Endings", .is_long = true },
    };
    struct text_table table = { .columns = columns,
                                .column_count = COUNT_OF(columns),
                                .usual_limit = USUAL_ROWS };
    struct buffer chosen = { 0 };
    struct buffer rows = { 0 };
    for (size_t i = 0; i < PROCESS_COUNT(list); i++)
        if (is_selected(&PROCESSES(list)[i], page->selection))
            buffer_add(&chosen, &PROCESSES(list)[i], sizeof(struct recorded_process));
    group_by_command(&chosen, &rows);
    for (size_t i = 0; i < BUFFER_COUNT(&rows, struct command_row); i++) {
        const struct command_row *row = &BUFFER_ITEMS(&rows, struct command_row)[i];
        buffer_printf(&table.cell, "%zu", row->count);
        text_table_next_number(&table, (double)row->count);
        text_table_add_time(&table, row->cpu_ns, false);
        text_table_add_time(&table, row->wall_ns, false);
        text_table_add_size(&table, row->peak_bytes);
        buffer_add_text(&table.cell, *row->first->name ? row->first->name : "[not named]");
        buffer_add_text(&table.cell, row->first->is_unrecorded ? " (not recorded)" : "");
        text_table_next(&table);
        add_endings(&table.cell, row);
        text_table_next(&table);
    }
    text_table_finish(&table, "Processes", &page->style, page->out);
    if (!chosen.size)
        buffer_add_text(page->notes,
                        PROCESS_COUNT(list)
                            ? "\nThe selection holds none of the recording's processes.\n"
                            : "\nThe recording does not describe its process. 'flyrec record' "
                              "does, and so does the JDK with jdk.JVMInformation.\n");
    page->out->failed |= chosen.failed || rows.failed;
    buffer_free(&chosen);
    buffer_free(&rows);
}

int add_processes_view(struct page *page)
{
    struct process_list list = { 0 };
    int failure = process_list_read(&list, page->input, page->error);
    if (!failure)
        add_process_table(page, &list);
    process_list_free(&list);
    return failure;
}
