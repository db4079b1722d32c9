#include "tools/analysis/view/view_profile.h"

#include "base/units.h"
#include "tools/analysis/memory/heap_profile.h"
#include "tools/analysis/profile/frame_roles.h"
#include "tools/analysis/profile/short_name.h"

#include <inttypes.h>

/* A plain sum would count a live block once for each chunk. */
static int read_stacks(struct stack_table *table, struct page *page)
{
    struct heap_profile heap = { .table = *table };
    enum heap_amount amount;
    int failure = heap_is_named(page->selection->events, &amount) && amount == AMOUNT_LIVE
                      ? heap_profile_read(&heap, page->input, page->selection, page->error)
                      : 0;
    if (!failure && heap.sets.listed_count) {
        page->out->failed |= !heap_profile_weigh(&heap, AMOUNT_LIVE);
        *table = heap.table;
        heap.table = (struct stack_table){ 0 };
    } else if (!failure) {
        failure = stack_table_read(table, page->input, page->selection, page->error);
    }
    heap_profile_free(&heap);
    return failure;
}

int view_profile_read(struct view_profile *profile, struct page *page)
{
    struct stack_table *table = &profile->table;
    table->marks_gaps = true;
    int failure = read_stacks(table, page);
    profile->measure = stack_table_measure(table);
    profile->total = table->total.of[profile->measure];
    if (!failure && !page->has_all_frames)
        page->out->failed |= !frame_roles_catch_up(&profile->roles, &table->functions);
    page->has_profile = profile->total;
    return failure;
}

void view_profile_free(struct view_profile *profile)
{
    stack_table_free(&profile->table);
    buffer_free(&profile->roles);
    buffer_free(&profile->frames);
}

size_t view_profile_frames(struct view_profile *profile, const struct named_stack *stack)
{
    size_t count = shown_frames_of(&profile->table, stack, &profile->roles, &profile->frames);
    profile->has_hidden_frames |= count < stack->depth;
    return count;
}

void view_profile_add_weight(const struct view_profile *profile, struct text_table *table,
                             uint64_t weight)
{
    if (profile->measure == MEASURE_TIME) {
        text_table_add_time(table, weight, false);
    } else if (profile->measure == MEASURE_BYTES) {
        text_table_add_size(table, weight);
    } else {
        buffer_printf(&table->cell, "%" PRIu64, weight);
        text_table_next_number(table, (double)weight);
    }
}

void view_profile_add_name(const struct view_profile *profile, struct text_table *table,
                           const struct shown_frame *frame)
{
    const char *name = function_at(&profile->table.functions, frame->function)->shown;
    add_short_name(&table->cell, name, strlen(name));
    if (frame->host != frame->function) {
        name = function_at(&profile->table.functions, frame->host)->shown;
        buffer_add_text(&table->cell, " in ");
        add_short_name(&table->cell, name, strlen(name));
    }
    text_table_next(table);
}

void view_profile_add_remarks(const struct view_profile *profile, struct page *page)
{
    const struct profile_gaps *gaps = &profile->table.gaps;
    char size[UNITS_TEXT_SIZE];
    if (!profile->total && selection_narrows(page->selection))
        buffer_add_text(page->notes,
                        "\nThe selection holds no samples, or other events with stacks.\n");
    else if (!profile->total)
        buffer_add_text(
            page->notes,
            "\nThe recording has no CPU samples. 'flyrec record --cpu 1ms' takes them even "
            "of a short program;\nif it only waited, 'flyrec view waits' shows where.\n");
    if (profile->has_hidden_frames)
        buffer_add_text(page->notes,
                        "\nNative code counts for the Java, Python or JavaScript function "
                        "that called it; --all-frames shows it.\n");
    bool is_all_cpu = !selection_narrows(page->selection) && profile->measure == MEASURE_TIME;
    if (is_all_cpu && profile->total && profile->total < gaps->used_ns / 10 * 9)
        buffer_printf(page->notes,
                      "\nSamples stand for only %.0f%% of the CPU time used; short processes and "
                      "threads get none.\n",
                      100.0 * (double)profile->total / (double)gaps->used_ns);
    uint64_t truncated = stack_table_truncated(&profile->table, profile->measure);
    if (truncated > profile->total / 20)
        buffer_printf(page->notes,
                      "\n%.0f%% is in stacks that do not reach their root, so their callers' "
                      "totals are too low.\n",
                      100.0 * (double)truncated / (double)profile->total);
    if (gaps->lost_samples)
        buffer_printf(page->notes, "\nThe recording lost %" PRIu64 " samples.\n",
                      gaps->lost_samples);
    if (gaps->lost_bytes)
        buffer_printf(page->notes, "\nThe recording lost %s of events.\n",
                      size_format(gaps->lost_bytes, " ", size));
}
