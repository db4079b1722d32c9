#include "tools/analysis/view/text_table.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "tools/analysis/text/numerals.h"

#include <math.h>
#include <stdio.h>

enum { GAP = 2, LEAST_WIDTH = 8, USUAL_LONG_WIDTH = 100 };

void text_table_next_number(struct text_table *table, double number)
{
    buffer_add(&table->numbers, &number, sizeof number);
    text_add_printable(&table->cells, buffer_text(&table->cell), table->cell.size);
    buffer_add_byte(&table->cells, '\0');
    table->cells.failed |= table->cell.failed;
    buffer_clear(&table->cell);
}

void text_table_next(struct text_table *table)
{
    text_table_next_number(table, NAN);
}

void add_duration(struct buffer *out, uint64_t ns)
{
    double ms = (double)ns / (double)NS_PER_MS;
    if (ns >= 3600 * NS_PER_S)
        buffer_printf(out, "%.2f h", ms / 3600e3);
    else if (ms >= 999.5)
        buffer_printf(out, "%.2f s", ms / 1000);
    else
        buffer_printf(out, "%.*f ms", ms < 10 && ns ? 2 : 0, ms);
}

void text_table_add_time(struct text_table *table, uint64_t ns, bool is_lower_bound)
{
    buffer_add_text(&table->cell, !ns ? "-" : is_lower_bound ? ">" : "");
    if (ns)
        add_duration(&table->cell, ns);
    text_table_next_number(table, (double)ns);
}

void text_table_add_size(struct text_table *table, uint64_t bytes)
{
    char text[UNITS_TEXT_SIZE];
    buffer_add_text(&table->cell, bytes ? size_format(bytes, " ", text) : "-");
    text_table_next_number(table, (double)bytes);
}

void text_table_add_share(struct text_table *table, uint64_t part, uint64_t whole)
{
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    buffer_printf(&table->cell, part ? "%.1f%%" : "-", percent);
    text_table_next_number(table, percent);
}

/* Takes from the widest of the long columns, so that short texts stay whole. */
static void narrow(const struct text_table *table, size_t *widths, size_t room)
{
    size_t total = GAP * (table->column_count - 1);
    for (size_t i = 0; i < table->column_count; i++)
        total += widths[i];
    for (; total > room; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].is_long && widths[i] > (widest ? *widest : LEAST_WIDTH))
                widest = &widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

/* Adds as many characters as fit beside "...", and gives the width of it all. */
static size_t add_cut(struct buffer *out, const char *text, size_t width, bool keeps_end)
{
    size_t all = table_text_width(text), room = width - strlen("..."), passed = 0;
    const char *at = text;
    while (*at) {
        char letter[5] = { *at };
        for (size_t i = 1; i < 4 && (at[i] & 0xc0) == 0x80; i++)
            letter[i] = at[i];
        size_t more = table_text_width(letter);
        if (keeps_end ? passed + room >= all : passed + more > room)
            break;
        passed += more;
        at += strlen(letter);
    }
    if (keeps_end)
        buffer_printf(out, "...%s", at);
    else
        buffer_printf(out, "%.*s...", (int)(at - text), text);
    return (keeps_end ? all - passed : passed) + strlen("...");
}

static void add_cell(const struct text_table *table, size_t column, const char *text, size_t width,
                     const struct table_style *style, struct buffer *out)
{
    size_t used = table_text_width(text);
    if (table->columns[column].is_number) {
        add_blanks(out, width - used);
        used = width;
    }
    if (used > width)
        used = add_cut(out, text, width, style->keep == KEEP_END);
    else
        buffer_add_text(out, text);
    add_blanks(out, width - MIN(used, width) + GAP);
    if (column + 1 < table->column_count)
        return;
    while (out->size && out->data[out->size - 1] == ' ')
        out->size--;
    buffer_add_byte(out, '\n');
}

static void lay_out(const struct text_table *table, const struct table_style *style,
                    struct buffer *out)
{
    const char *first = (const char *)table->cells.data, *end = first + table->cells.size;
    size_t widths[MAX_TABLE_COLUMNS] = { 0 }, count = table->column_count, column = 0;
    for (size_t i = 0; i < count; i++)
        widths[i] = strlen(table->columns[i].label);
    for (const char *at = first; at < end; at += strlen(at) + 1) {
        widths[column] = MAX(widths[column], table_text_width(at));
        column = column + 1 < count ? column + 1 : 0;
    }
    for (size_t i = 0; i < count; i++)
        widths[i] = MIN(widths[i], style->width ? MAX_TABLE_WIDTH : USUAL_LONG_WIDTH);
    if (style->width)
        narrow(table, widths, style->width);

    for (size_t i = 0; i < count; i++)
        add_cell(table, i, table->columns[i].label, widths[i], style, out);
    for (const char *at = first; at < end; at += strlen(at) + 1) {
        add_cell(table, column, at, widths[column], style, out);
        column = column + 1 < count ? column + 1 : 0;
    }
}

static void add_json(const struct text_table *table, const char *title, struct buffer *out)
{
    struct table json = { .column_count = table->column_count, .json_title = title };
    struct table_cell cells[MAX_TABLE_COLUMNS];
    char digits[MAX_TABLE_COLUMNS][32];
    const double *number = BUFFER_ITEMS(&table->numbers, double);
    for (const char *at = (const char *)table->cells.data, *end = at + table->cells.size;
         at < end;) {
        for (size_t i = 0; i < table->column_count; i++, number++, at += strlen(at) + 1) {
            json.columns[i].label = table->columns[i].label;
            snprintf(digits[i], sizeof digits[i], "%.15g", *number);
            cells[i] = (struct table_cell){ at, at, isnan(*number) ? NULL : digits[i] };
        }
        table_add_row(&json, cells, out);
    }
}

/* Gives how many rows it has dropped. */
static size_t apply_limit(struct text_table *table, size_t limit)
{
    size_t rows = BUFFER_COUNT(&table->numbers, double) / table->column_count;
    if (!limit || rows <= limit)
        return 0;
    table->cells.size = 0;
    for (size_t i = 0; i < limit * table->column_count; i++)
        table->cells.size += strlen((const char *)table->cells.data + table->cells.size) + 1;
    return rows - limit;
}

void text_table_finish(struct text_table *table, const char *title, const struct table_style *style,
                       struct buffer *out)
{
    out->failed |= table->cells.failed || table->numbers.failed;
    if (table->cells.size && !out->failed) {
        size_t dropped = apply_limit(table, style->limit ? style->limit : table->usual_limit);
        if (style->is_json) {
            add_json(table, title, out);
        } else {
            buffer_printf(out, "\n%s\n\n", title);
            lay_out(table, style, out);
        }
        table_add_rest(title, dropped, style, out);
    }
    buffer_free(&table->numbers);
    buffer_free(&table->cell);
    buffer_free(&table->cells);
}
