/* The views `functions` and `lines`. */
#include "base/text.h"
#include "tools/analysis/profile/source_text.h"
#include "tools/analysis/view/view_profile.h"

#include <stdlib.h>

enum { USUAL_ROWS = 25 };

struct place_row {
    struct shown_frame place;
    uint64_t self, total;
    const struct named_stack *last; /* That was added to its total, so recursion counts once. */
};

static int heavier_first(const void *left, const void *right)
{
    const struct place_row *a = left;
    const struct place_row *b = right;
    if (a->self != b->self)
        return a->self > b->self ? -1 : 1;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    return memcmp(&a->place, &b->place, sizeof a->place);
}

/* Fills `rows` with struct place_row. False when out of memory. */
static bool sum_places(struct view_profile *profile, struct buffer *rows)
{
    struct dict numbers = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < TABLE_COUNT(&profile->table, stacks); i++) {
        const struct named_stack *stack = &TABLE_ITEMS(&profile->table, stacks)[i];
        uint64_t weight = stack->weight.of[profile->measure];
        size_t depth = view_profile_frames(profile, stack);
        for (size_t at = 0; ok && at < depth; at++) {
            struct place_row fresh = { BUFFER_ITEMS(&profile->frames, struct shown_frame)[at],
                                       .self = 0 };
            struct dict_entry *number = dict_intern(&numbers, &fresh.place, sizeof fresh.place);
            if (number && !number->value) {
                buffer_add(rows, &fresh, sizeof fresh);
                number->value = numbers.count;
            }
            ok = number && rows->data && !rows->failed;
            if (!ok)
                break;
            struct place_row *row = &BUFFER_ITEMS(rows, struct place_row)[number->value - 1];
            add_saturating(&row->self, at ? 0 : weight);
            add_saturating(&row->total, row->last == stack ? 0 : weight);
            row->last = stack;
        }
    }
    dict_free(&numbers);
    if (ok && rows->size)
        qsort(rows->data, BUFFER_COUNT(rows, struct place_row), sizeof(struct place_row),
              heavier_first);
    return ok && !profile->frames.failed;
}

static void add_weights(const struct view_profile *profile, struct text_table *table,
                        const struct place_row *row)
{
    view_profile_add_weight(profile, table, row->self);
    text_table_add_share(table, row->self, profile->total);
    view_profile_add_weight(profile, table, row->total);
    text_table_add_share(table, row->total, profile->total);
}

static void add_function_rows(const struct view_profile *profile, const struct buffer *rows,
                              struct page *page)
{
    static const struct text_column columns[] = {
        { "Self", .is_number = true },   { "Self %", .is_number = true },
        { "Total", .is_number = true },  { "Total %", .is_number = true },
        { "Function", .is_long = true }, { "Module", .is_long = true },
    };
    struct text_table table = { .columns = columns,
                                .column_count = COUNT_OF(columns),
                                .usual_limit = USUAL_ROWS };
    for (size_t i = 0; i < BUFFER_COUNT(rows, struct place_row); i++) {
        const struct place_row *row = &BUFFER_ITEMS(rows, struct place_row)[i];
        const struct function_name *name = function_at(&profile->table.functions, row->place.host);
        add_weights(profile, &table, row);
        view_profile_add_name(profile, &table, &row->place);
        buffer_add_text(&table.cell, name->is_java ? "" : name->class_name);
        text_table_next(&table);
    }
    text_table_finish(&table, "Functions", &page->style, page->out);
}

static void add_line_rows(const struct view_profile *profile, const struct buffer *rows,
                          struct page *page)
{
    static const struct text_column columns[] = {
        { "Self", .is_number = true },  { "Self %", .is_number = true },
        { "Total", .is_number = true }, { "Total %", .is_number = true },
        { "Line", .is_long = true },    { "Function", .is_long = true },
        { "Source", .is_long = true },
    };
    struct text_table table = { .columns = columns,
                                .column_count = COUNT_OF(columns),
                                .usual_limit = USUAL_ROWS };
    uint64_t lineless = 0;
    for (size_t i = 0, shown = 0; i < BUFFER_COUNT(rows, struct place_row); i++) {
        const struct place_row *row = &BUFFER_ITEMS(rows, struct place_row)[i];
        bool could_have_line =
            !is_in_kernel(function_at(&profile->table.functions, row->place.function));
        add_saturating(&lineless, row->place.line || !could_have_line ? 0 : row->self);
        if (!row->place.line)
            continue;
        char room[PATH_MAX];
        const char *path =
            source_path_of(&profile->table.functions, row->place.function, row->place.file, room);
        add_weights(profile, &table, row);
        buffer_printf(&table.cell, "%s%s%u", page->style.is_json ? path : text_base_name(path),
                      *path ? ":" : "", row->place.line);
        text_table_next(&table);
        view_profile_add_name(profile, &table, &row->place);
        if (shown++ < (page->style.limit ? page->style.limit : USUAL_ROWS))
            add_source_line(&table.cell, path, row->place.line);
        text_table_next(&table);
    }
    text_table_finish(&table, "Lines", &page->style, page->out);
    if (lineless && profile->has_hidden_frames)
        buffer_printf(
            page->notes,
            "\n%.1f%% has no line. Not all runtimes tell lines, and some only a function's first;\n"
            "'flyrec view functions' has it all.\n",
            100.0 * (double)lineless / (double)profile->total);
    else if (lineless)
        buffer_printf(page->notes,
                      "\n%.1f%% is in code without lines. Build it with -g, or install its debug "
                      "information;\nthe recording need not be made again.\n",
                      100.0 * (double)lineless / (double)profile->total);
}

static int add_places(struct page *page, bool by_line)
{
    struct view_profile profile = { .table.keeps_places = by_line };
    struct buffer rows = { 0 };
    int failure = view_profile_read(&profile, page);
    if (!failure && sum_places(&profile, &rows)) {
        (by_line ? add_line_rows : add_function_rows)(&profile, &rows, page);
        view_profile_add_remarks(&profile, page);
    } else {
        page->out->failed |= !failure;
    }
    buffer_free(&rows);
    view_profile_free(&profile);
    return failure;
}

int add_functions_view(struct page *page)
{
    return add_places(page, false);
}

int add_lines_view(struct page *page)
{
    return add_places(page, true);
}
