#include "tools/analysis/profile/crash_site.h"

#include "base/text.h"
#include "libc/libc.h"
#include "tools/analysis/profile/short_name.h"
#include "tools/analysis/profile/stacks.h"

enum { FRAMES_SHOWN = 6 };

static const struct function_name *name_at(const struct stack_table *table,
                                           const struct named_stack *stack, uint32_t depth)
{
    return function_at(&table->functions,
                       TABLE_ITEMS(table, frames)[stack->frames[depth]].function);
}

static bool is_in_libc(const struct function_name *name)
{
    return text_starts_with(name->class_name, LIBC_FILE_PREFIX);
}

/* Of libc's frames, only the one that the program called says anything. */
static void add_top(struct buffer *out, const struct stack_table *table,
                    const struct named_stack *stack)
{
    uint32_t top = 0;
    while (top + 1 < stack->depth && is_in_libc(name_at(table, stack, top)) &&
           is_in_libc(name_at(table, stack, top + 1)))
        top++;
    for (uint32_t at = top; at < MIN(stack->depth, top + FRAMES_SHOWN); at++) {
        const char *name = name_at(table, stack, at)->shown;
        buffer_add_text(out, at > top ? " < " : "");
        add_short_name(out, name, strlen(name));
    }
}

static bool read_crash(struct stack_table *table, struct input *input,
                       const struct recorded_process *process)
{
    struct selection selection = { .events = "flyrec.Crash" };
    struct error error;
    bool is_read = !selection_prepare(&selection, input, &error) &&
                   selection_set_process(&selection, process) &&
                   !stack_table_read(table, input, &selection, &error);
    selection_free(&selection);
    return is_read;
}

bool crash_site_add(struct buffer *out, struct input *input, const struct recorded_process *process)
{
    struct stack_table table = { 0 };
    bool is_known = process->has_crashed && read_crash(&table, input, process) &&
                    TABLE_COUNT(&table, stacks) && TABLE_ITEMS(&table, stacks)->depth;
    if (is_known)
        add_top(out, &table, TABLE_ITEMS(&table, stacks));
    stack_table_free(&table);
    return is_known;
}
