#include "tools/analysis/profile/recent.h"

#include "base/text.h"
#include "tools/analysis/profile/stacks.h"
#include "tools/analysis/profile/wait_events.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool add(struct recent *recent, enum ranking ranking, struct buffer *name,
                const struct weight *weight)
{
    struct buffer *list = &recent->rankings[ranking];
    struct dict_entry *entry =
        name->failed ? NULL : dict_intern(&recent->names[ranking], name->data, name->size);
    buffer_clear(name);
    if (!entry || !buffer_reserve(list, sizeof(struct ranked)))
        return false;
    if (!entry->value) {
        buffer_add(list, &(struct ranked){ .name = entry->key }, sizeof(struct ranked));
        entry->value = BUFFER_COUNT(list, struct ranked);
    }
    struct ranked *ranked = &BUFFER_ITEMS(list, struct ranked)[entry->value - 1];
    ranked->ns += weight->of[MEASURE_TIME];
    ranked->count += weight->of[MEASURE_COUNT];
    return true;
}

static void add_top_function(struct buffer *name, const struct stack_table *table,
                             const struct stack_row *row)
{
    const struct named_stack *stack = &TABLE_ITEMS(table, stacks)[row->stack];
    if (stack->depth)
        buffer_add_text(name, function_at(&table->functions,
                                          TABLE_ITEMS(table, frames)[stack->frames[0]].function)
                                  ->shown);
    else
        buffer_add_text(name, "[no stack]");
}

/* `wait_word` is NULL for CPU samples. */
static bool add_rows(struct recent *recent, const struct stack_table *table, const char *wait_word)
{
    struct buffer name = { 0 };
    bool fits = true;
    for (size_t i = 0; fits && i < TABLE_COUNT(table, rows); i++) {
        const struct stack_row *row = &TABLE_ITEMS(table, rows)[i];
        const struct named_thread *thread = &TABLE_ITEMS(table, threads)[row->thread];
        if (wait_word)
            buffer_printf(&name, "%-7s", wait_word);
        add_top_function(&name, table, row);
        fits = add(recent, wait_word ? RANK_WAITS : RANK_FUNCTIONS, &name, &row->weight);
        if (wait_word || !fits)
            continue;
        buffer_printf(&name, "%s (%" PRId64 ")", thread->name, thread->identity.id);
        fits = add(recent, RANK_THREADS, &name, &row->weight);
        recent->cpu_ns += row->weight.of[MEASURE_TIME];
    }
    buffer_free(&name);
    return fits;
}

static int add_events(struct recent *recent, struct input *input, const struct selection *selection,
                      const char *wait_word, struct error *error)
{
    struct stack_table table = { 0 };
    int failure = stack_table_read(&table, input, selection, error);
    if (!failure && !add_rows(recent, &table, wait_word))
        failure = error_set(error, ENOMEM, "out of memory");
    stack_table_free(&table);
    return failure;
}

/* One reading for each word. */
static int add_waits(struct recent *recent, struct input *input, struct selection selection,
                     struct error *error)
{
    int failure = 0;
    for (const struct wait_event *each = wait_events; each->name && !failure;) {
        const char *word = each->word;
        char names[256] = "";
        for (; each->name && text_equal(each->word, word); each++) {
            text_append(names, sizeof names, *names ? "," : "");
            text_append(names, sizeof names, each->name);
        }
        selection.events = names;
        selection.keeps_ongoing = true;
        failure = add_events(recent, input, &selection, word, error);
    }
    return failure;
}

static int most_time_first(const void *a, const void *b)
{
    const struct ranked *left = a;
    const struct ranked *right = b;
    if (left->ns != right->ns)
        return left->ns > right->ns ? -1 : 1;
    return strcmp(left->name, right->name);
}

int recent_take(struct recent *recent, struct input *input, unsigned seconds, struct error *error)
{
    char begin[16];
    snprintf(begin, sizeof begin, "-%us", seconds);
    *recent = (struct recent){ 0 };
    struct selection selection = { .begin = begin };
    int failure = selection_prepare(&selection, input, error);
    if (!failure)
        failure = add_events(recent, input, &selection, NULL, error);
    if (!failure)
        failure = add_waits(recent, input, selection, error);
    recent->window_ns = (uint64_t)(selection.last_ns - MAX(selection.begin_ns, selection.first_ns));
    selection_free(&selection);
    for (struct buffer *list = recent->rankings; list < recent->rankings + RANKINGS; list++)
        if (list->size)
            qsort(list->data, BUFFER_COUNT(list, struct ranked), sizeof(struct ranked),
                  most_time_first);
    return failure;
}

void recent_free(struct recent *recent)
{
    for (size_t i = 0; i < RANKINGS; i++) {
        buffer_free(&recent->rankings[i]);
        dict_free(&recent->names[i]);
    }
}
