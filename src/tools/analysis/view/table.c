#include "tools/analysis/view/table.h"

#include "base/utf8.h"
#include "tools/analysis/text/escape.h"
#include "tools/analysis/text/numerals.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

enum { NARROW_WIDTH = 40, USUAL_WIDTH = 80, WIDE_WIDTH = 120 };
enum { GAP = 1, DOTS = 3 };

/* A piece of one line. */
struct run {
    const char *at, *end;
    size_t width;
};

static locale_t utf8_locale;

static void open_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Asks libc, but in a fixed locale, so that the user's changes nothing. */
static size_t width_of(wchar_t character)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_locale);
    locale_t before = uselocale(utf8_locale);
    int width = wcwidth(character);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

/* The longest start of the line at `text` that is no wider than `room`. */
static struct run run_within(const char *text, size_t room)
{
    struct run run = { text, text, 0 };
    while (*run.end && *run.end != '\n') {
        size_t size = 1, width = 1;
        if (unlikely((uint8_t)*run.end >= 0x80)) {
            size = MAX(utf8_char_size(run.end, strnlen(run.end, 4)), 1);
            wchar_t character = (uint8_t)*run.end & (0x7f >> size);
            for (size_t i = 1; i < size; i++)
                character = character << 6 | (run.end[i] & 0x3f);
            width = width_of(character);
        }
        if (width > room - run.width)
            break;
        run.end += size;
        run.width += width;
    }
    return run;
}

size_t table_text_width(const char *text)
{
    return run_within(text, SIZE_MAX).width;
}

/* The longest end of a line that is no wider than `room`. */
static struct run end_within(struct run line, size_t room)
{
    if (line.width <= room)
        return line;
    struct run dropped = run_within(line.at, line.width - room);
    if (line.width - dropped.width > room)
        dropped = run_within(line.at, line.width - room + 1);
    return (struct run){ dropped.end, line.end, line.width - dropped.width };
}

static void add_run(struct buffer *out, struct run run)
{
    buffer_add(out, run.at, (size_t)(run.end - run.at));
}

/* What is left to show of a cell. */
struct rest {
    const char *text, *brief; /* NULL when done. */
    bool wraps;
    size_t leading_dots;
};

static struct rest start_cell(const struct table_column *column, struct table_cell cell)
{
    struct rest rest = { cell.text, cell.brief, column->height > 1 && !strchr(cell.text, '\n'), 0 };
    if (!rest.wraps)
        return rest;
    size_t room = column->width * column->height;
    struct run whole = run_within(rest.text, SIZE_MAX);
    if (whole.width > room)
        whole = run_within(rest.brief, SIZE_MAX);
    if (whole.width > room && column->keeps_end) {
        rest.leading_dots = MIN(DOTS, column->width);
        whole = end_within(whole, room - rest.leading_dots);
    }
    rest.text = rest.brief = whole.at;
    return rest;
}

static void add_fitted(struct buffer *out, const struct table_column *column, struct run line,
                       bool keeps_end)
{
    size_t dots = line.width > column->width ? MIN(DOTS, column->width) : 0;
    if (dots)
        line = keeps_end ? end_within(line, column->width - dots)
                         : run_within(line.at, column->width - dots);
    size_t padding = column->width - dots - line.width;
    add_repeated(out, ' ', column->right_aligned ? padding : 0);
    add_repeated(out, '.', keeps_end ? dots : 0);
    add_run(out, line);
    add_repeated(out, '.', keeps_end ? 0 : dots);
    add_repeated(out, ' ', column->right_aligned ? 0 : padding);
}

static const char *next_line(const char *text)
{
    const char *end = strchr(text, '\n');
    return end ? end + 1 : NULL;
}

static void add_cell_line(struct buffer *out, const struct table_column *column, struct rest *rest,
                          bool is_last)
{
    if (!rest->text) {
        add_repeated(out, ' ', column->width);
        return;
    }
    if (rest->wraps && !is_last) {
        struct run piece = run_within(rest->text, column->width - rest->leading_dots);
        if (*piece.end) {
            add_repeated(out, '.', rest->leading_dots);
            add_run(out, piece);
            add_repeated(out, ' ', column->width - rest->leading_dots - piece.width);
            *rest = (struct rest){ piece.end, piece.end, true, 0 };
            return;
        }
    }
    struct run line = run_within(rest->text, SIZE_MAX);
    if (line.width > column->width && rest->brief)
        line = run_within(rest->brief, SIZE_MAX);
    add_fitted(out, column, line, column->keeps_end);
    rest->text = is_last ? NULL : next_line(rest->text);
    rest->brief = rest->text && rest->brief ? next_line(rest->brief) : NULL;
}

static void add_json_text(struct buffer *out, const char *before, const char *text)
{
    buffer_add_text(out, before);
    add_json_string(out, text, strlen(text));
}

static void add_json_row(const struct table *table, const char *title,
                         const struct table_cell *cells, struct buffer *out)
{
    add_json_text(out, "{\"table\":", title);
    for (size_t i = 0; i < table->column_count; i++) {
        add_json_text(out, ",", table->columns[i].label);
        if (cells[i].json)
            buffer_printf(out, ":%s", cells[i].json);
        else
            add_json_text(out, ":", cells[i].text);
    }
    buffer_add_text(out, "}\n");
}

void table_add_row(const struct table *table, const struct table_cell *cells, struct buffer *out)
{
    if (table->json_title) {
        add_json_row(table, table->json_title, cells, out);
        return;
    }
    struct rest rests[MAX_TABLE_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        rests[i] = start_cell(&table->columns[i], cells[i]);
    bool more = true;
    for (unsigned line = 1; more; line++) {
        more = false;
        for (size_t i = 0; i < table->column_count; i++) {
            add_cell_line(out, &table->columns[i], &rests[i], line >= table->columns[i].height);
            buffer_add_byte(out, i + 1 < table->column_count ? ' ' : '\n');
            more |= rests[i].text != NULL;
        }
    }
}

enum claim { CLAIM_NEEDED, CLAIM_STRETCH, CLAIM_ANY };

static bool claims(const struct table_column *column, enum claim claim)
{
    return claim == CLAIM_NEEDED ? column->width < column->widest
                                 : claim == CLAIM_ANY || column->stretches;
}

/* Hands out room in rounds. A round is always completed, as in the JDK, so a table can pass its
 * width by less than one character for each column. Gives the width reached. */
static size_t share_out(struct table *table, size_t width)
{
    size_t used = table->column_count * (1 + GAP);
    for (enum claim claim = CLAIM_NEEDED; claim <= CLAIM_ANY; claim++) {
        for (size_t before = 0; used < width && used != before;) {
            before = used;
            for (size_t i = 0; i < table->column_count; i++) {
                bool grows = claims(&table->columns[i], claim);
                table->columns[i].width += grows;
                used += grows;
            }
        }
    }
    return used;
}

/* Gives the width that suits the table. */
static size_t apply_style(struct table *table, const struct table_style *style)
{
    size_t needed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        struct table_column *column = &table->columns[i];
        column->width = 1;
        column->height = style->cell_height ? style->cell_height : column->height;
        column->keeps_end = style->keep ? style->keep == KEEP_END : column->keeps_end;
        column->widest = MAX(column->widest, table_text_width(column->label));
        if (style->verbose)
            column->widest = MAX(column->widest, table_text_width(column->origin));
        needed += column->widest + GAP;
    }
    if (style->width)
        return style->width;
    if (needed < NARROW_WIDTH && table->column_count < 3)
        return NARROW_WIDTH;
    return MAX(MIN(MAX(needed, USUAL_WIDTH), WIDE_WIDTH), table->column_count * (1 + GAP));
}

static void add_heads(const struct table *table, bool origins, struct buffer *out)
{
    struct table_cell cells[MAX_TABLE_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++) {
        const char *text = origins ? table->columns[i].origin : table->columns[i].label;
        cells[i] = (struct table_cell){ text, text, NULL };
    }
    table_add_row(table, cells, out);
}

bool table_begin(struct table *table, const char *title, const struct table_style *style,
                 struct buffer *out)
{
    table->json_title = style->is_json ? title : NULL;
    if (style->is_json)
        return true;
    size_t width = apply_style(table, style);
    if (width < table->column_count * (1 + GAP)) {
        buffer_add_text(out, "\nToo many columns to fit width.\n");
        return false;
    }
    width = share_out(table, width);
    buffer_add_byte(out, '\n');
    add_repeated(out, ' ', (width - MIN(width, table_text_width(title))) / 2);
    buffer_printf(out, "%s\n\n", title);
    add_heads(table, false, out);
    if (style->verbose)
        add_heads(table, true, out);
    for (size_t i = 0; i < table->column_count; i++) {
        add_repeated(out, '-', table->columns[i].width);
        buffer_add_byte(out, i + 1 < table->column_count ? ' ' : '\n');
    }
    return true;
}

void table_add_form(const struct table *table, const char *title, const struct table_cell *cells,
                    const struct table_style *style, struct buffer *out)
{
    if (style->is_json) {
        add_json_row(table, title, cells, out);
        return;
    }
    size_t width = style->width ? style->width : USUAL_WIDTH;
    buffer_printf(out, "\n%s\n", title);
    add_repeated(out, '-', table_text_width(title));
    buffer_add_byte(out, '\n');
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        size_t indent = table_text_width(column->label) + strlen(": ");
        size_t room = width > indent + 2 * GAP ? width - indent - GAP : SIZE_MAX;
        buffer_printf(out, "\n%s: ", column->label);
        for (struct run piece = { .end = cells[i].text };; add_repeated(out, ' ', indent)) {
            piece = run_within(piece.end, room);
            add_run(out, piece);
            buffer_add_byte(out, '\n');
            if (!*piece.end || *piece.end == '\n')
                break;
        }
        if (style->verbose)
            buffer_printf(out, "%*s%s\n", (int)indent, "", column->origin);
    }
}

void table_add_rest(const char *title, uint64_t count, const struct table_style *style,
                    struct buffer *out)
{
    if (count && style->is_json)
        add_json_text(out, "{\"rowsLeftOutOf\":", title);
    if (count)
        buffer_printf(out, style->is_json ? ",\"count\":%llu}\n" : "and %llu more\n",
                      (unsigned long long)count);
}

void table_add_nothing(const char *title, const struct table_style *style, struct buffer *out)
{
    if (style->was_empty)
        *style->was_empty = true;
    if (!style->is_json)
        buffer_printf(out, "\nNo events found for '%s'.\n", title);
}
