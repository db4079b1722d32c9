/* The view that a lone file gives. */
#include "base/text.h"
#include "base/units.h"
#include "tools/analysis/profile/crash_site.h"
#include "tools/analysis/view/process_view.h"
#include "tools/analysis/view/time_views.h"

#include <inttypes.h>

enum { FUNCTIONS_SHOWN = 10, ROWS_SHOWN = 5, LONGEST_COMMAND = 200 };

static void add_printable(struct buffer *out, const char *text)
{
    size_t size = strnlen(text, LONGEST_COMMAND);
    text_add_printable(out, text, size);
    buffer_add_text(out, text[size] ? "..." : "");
}

static const char *first_command(const struct recorded_process *process)
{
    const struct recorded_program *program = process_first_program(process);
    return *program->command_line ? program->command_line : program->name;
}

static uint64_t selected_length(const struct selection *selection)
{
    int64_t first_ns = MAX(selection->first_ns, selection->begin_ns);
    int64_t last_ns = MIN(selection->last_ns, selection->end_ns);
    return first_ns < last_ns ? (uint64_t)last_ns - (uint64_t)first_ns : 0;
}

static void add_crash(struct page *page, const struct recorded_process *process)
{
    struct buffer site = { 0 };
    if (crash_site_add(&site, page->input, process)) {
        buffer_add_text(page->notes, "         in ");
        add_printable(page->notes, buffer_text(&site));
        buffer_add_byte(page->notes, '\n');
    }
    buffer_free(&site);
}

static void add_run_as_table(struct page *page, const struct recorded_process *first)
{
    static const struct text_column columns[] = {
        { .label = "Length" }, { .label = "Command" }, { .label = "Process" },
        { .label = "Ending" }, { .label = "Crash" },
    };
    struct text_table table = { .columns = columns, .column_count = first ? COUNT_OF(columns) : 1 };
    text_table_add_time(&table, selected_length(page->selection), false);
    if (first) {
        buffer_add_text(&table.cell, first_command(first));
        text_table_next(&table);
        text_table_next_number(&table, (double)first->pid);
        add_process_ending(&table.cell, first);
        text_table_next(&table);
        crash_site_add(&table.cell, page->input, first);
        text_table_next(&table);
    }
    text_table_finish(&table, "Run", &page->style, page->out);
}

static void add_run(struct page *page, const struct process_list *list)
{
    const struct selection *selection = page->selection;
    const struct recorded_process *first = process_list_first(list, selection->process);
    struct buffer *out = page->notes;
    char size[UNITS_TEXT_SIZE];
    if (page->style.is_json) {
        add_run_as_table(page, first);
        return;
    }
    buffer_add_text(out, "\nLength:  ");
    add_duration(out, selected_length(selection));
    buffer_add_byte(out, '\n');
    const struct dict_entry *trigger = list->triggers.first;
    for (size_t shown = 0; trigger && shown < ROWS_SHOWN; trigger = trigger->next, shown++) {
        buffer_add_text(out, "Trigger: ");
        text_add_printable(out, trigger->key, trigger->size);
        buffer_add_byte(out, '\n');
    }
    if (trigger)
        buffer_printf(out, "Trigger: %zu more\n", list->triggers.count - ROWS_SHOWN);
    if (!first)
        return;
    buffer_add_text(out, "Command: ");
    add_printable(out, first_command(first));
    buffer_printf(out, " (process %" PRId64 ")\nEnding:  ", first->pid);
    add_process_ending(out, first);
    buffer_add_byte(out, '\n');
    add_crash(page, first);
    const struct recorded_process *largest = first;
    size_t killed = 0;
    for (size_t i = 0; i < PROCESS_COUNT(list); i++) {
        const struct recorded_process *each = &PROCESSES(list)[i];
        if (!process_matches(each, selection->process))
            continue;
        largest = each->peak_bytes > largest->peak_bytes ? each : largest;
        if (each == first || each->ending != ENDING_KILLED || killed++ >= ROWS_SHOWN)
            continue;
        buffer_add_text(out, "Killed:  ");
        add_printable(out, each->name);
        buffer_printf(out, " (process %" PRId64 "), by ", each->pid);
        add_process_ending(out, each);
        buffer_add_byte(out, '\n');
        add_crash(page, each);
    }
    if (killed > ROWS_SHOWN)
        buffer_printf(out, "Killed:  %zu more\n", killed - ROWS_SHOWN);
    if (!largest->peak_bytes)
        return;
    buffer_printf(out, "Memory:  %s at most, in ", size_format(largest->peak_bytes, " ", size));
    add_printable(out, largest->name);
    buffer_add_byte(out, '\n');
}

static void add_notices(struct page *page, const struct process_list *list)
{
    for (const struct dict_entry *notice = list->notices.first; notice; notice = notice->next) {
        buffer_add_text(page->notes, notice == list->notices.first ? "\nNotice: " : "Notice: ");
        text_add_printable(page->notes, notice->key, notice->size);
        buffer_add_byte(page->notes, '\n');
    }
}

int add_overview(struct page *page)
{
    struct process_list list = { 0 };
    size_t limit = page->style.limit;
    bool do_waits_lead = false, grows = false;
    int failure = process_list_read(&list, page->input, page->error);
    page->style.limit = limit ? limit : ROWS_SHOWN;
    if (!failure) {
        add_run(page, &list);
        failure = add_main_growth(page, &grows);
    }
    if (!failure) {
        if (PROCESS_COUNT(&list) > 1 || page->style.is_json ||
            (PROCESS_COUNT(&list) &&
             (PROCESSES(&list)->is_unrecorded || !PROCESSES(&list)->program)))
            add_process_table(page, &list);
        failure = add_main_waits(page, &do_waits_lead);
    }
    page->style.limit = limit ? limit : FUNCTIONS_SHOWN;
    if (!failure)
        failure = add_functions_view(page);
    add_notices(page, &list);
    const char *next = grows               ? "leaks"
                       : do_waits_lead     ? "waits"
                       : page->has_profile ? "functions"
                                           : "wall";
    if (page->pid)
        buffer_printf(page->notes, "\nFor more: flyrec cmd %d JFR.view %s\n", page->pid, next);
    else
        buffer_printf(page->notes, "\nFor more: flyrec view %s %s\n", next, page->files);
    process_list_free(&list);
    return failure;
}
