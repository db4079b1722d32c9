#include "tools/analysis/profile/stacks_table.h"

#include "jfr/class_name.h"

/* Gives the entry of a key, whose value is 1 + the index of its item in `items`. For a new key that
 * is the next index, for which there is then room. NULL when out of memory. */
static struct dict_entry *number_key(struct dict *numbers, const void *key, size_t size,
                                     struct buffer *items, size_t item_size, bool *is_new)
{
    struct dict_entry *entry =
        buffer_reserve(items, item_size) ? dict_intern(numbers, key, size) : NULL;
    *is_new = entry && !entry->value;
    if (*is_new)
        entry->value = numbers->count;
    return entry;
}

/* Gives a number + 1, or zero when out of memory. */
static uint64_t number_frame(struct stack_table *table, struct stack_frame frame)
{
    if (!table->keeps_places)
        frame.line = frame.address = frame.file = 0;
    bool is_new;
    struct dict_entry *entry = number_key(&table->frame_numbers, &frame, sizeof frame,
                                          &table->frames, sizeof frame, &is_new);
    if (is_new)
        buffer_add(&table->frames, &frame, sizeof frame);
    return entry ? entry->value : 0;
}

uint64_t stack_table_number_stack(struct stack_table *table, const struct stack_reader *reader)
{
    const struct stack_frame *frames = BUFFER_ITEMS(&reader->frames, struct stack_frame);
    uint32_t depth = (uint32_t)BUFFER_COUNT(&reader->frames, struct stack_frame);
    buffer_clear(&table->key);
    for (uint32_t i = 0; i < depth; i++) {
        uint64_t number = number_frame(table, frames[i]);
        if (!number)
            return 0;
        buffer_add(&table->key, &(uint32_t){ (uint32_t)number - 1 }, sizeof(uint32_t));
    }
    buffer_add_byte(&table->key, reader->truncated);
    if (table->key.failed)
        return 0;
    bool is_new;
    struct named_stack stack = { .depth = depth, .truncated = reader->truncated };
    struct dict_entry *entry = number_key(&table->stack_numbers, table->key.data, table->key.size,
                                          &table->stacks, sizeof stack, &is_new);
    if (is_new) {
        stack.frames = (const void *)entry->key;
        buffer_add(&table->stacks, &stack, sizeof stack);
    }
    return entry ? entry->value : 0;
}

uint64_t stack_table_number_stack_at(struct stack_table *table, struct stack_reader *reader,
                                     struct map *known, struct jfr_chunk *chunk,
                                     const struct jfr_field *field, size_t index)
{
    bool has_stack = index != SIZE_MAX;
    uint64_t key = has_stack ? (uint64_t)field->type->index << 32 | index : UINT64_MAX;
    uint64_t number = map_get(known, key);
    if (number)
        return number;
    struct jfr_value stack = has_stack ? jfr_constant_at(chunk, field->type, index)
                                       : (struct jfr_value){ .chunk = chunk };
    if (stack_reader_read(reader, chunk, field, stack))
        number = stack_table_number_stack(table, reader);
    return number && map_put(known, key, number) ? number : 0;
}

uint64_t stack_table_number_stack_of(struct stack_table *table, struct stack_reader *reader,
                                     struct map *known, struct jfr_value event,
                                     const struct jfr_field *field)
{
    size_t index;
    bool has_stack = jfr_constant_index(jfr_get(event, field), &index);
    return stack_table_number_stack_at(table, reader, known, event.chunk, field,
                                       has_stack ? index : SIZE_MAX);
}

static uint64_t number_thread(struct stack_table *table, const struct chunk_thread *known)
{
    struct named_thread thread = { 0 };
    if (known)
        thread.identity = known->identity;
    if (known && table->keeps_spans)
        thread.context = known->context;
    buffer_clear(&table->key);
    buffer_add(&table->key, &thread.identity, sizeof thread.identity);
    buffer_add(&table->key, &thread.context, sizeof thread.context);
    buffer_add_text(&table->key, known ? known->name : "");
    if (table->key.failed)
        return 0;
    bool is_new;
    struct dict_entry *entry = number_key(&table->thread_numbers, table->key.data, table->key.size,
                                          &table->threads, sizeof thread, &is_new);
    if (is_new) {
        thread.name = entry->key + sizeof thread.identity + sizeof thread.context;
        buffer_add(&table->threads, &thread, sizeof thread);
    }
    return entry ? entry->value : 0;
}

uint64_t stack_table_number_thread(struct stack_table *table, struct map *known,
                                   const struct chunk_thread *thread)
{
    uint64_t key = thread ? thread->number : 0;
    uint64_t number = map_get(known, key);
    if (number)
        return number;
    number = number_thread(table, thread);
    return number && map_put(known, key, number) ? number : 0;
}

bool stack_table_add_row(struct stack_table *table, uint64_t stack, uint64_t thread,
                         const struct weight *weight)
{
    if (!stack || !thread)
        return false;
    uint64_t key = stack << 32 | thread;
    uint64_t number = map_get(&table->row_numbers, key);
    if (!number) {
        struct stack_row row = { .stack = (uint32_t)stack - 1, .thread = (uint32_t)thread - 1 };
        buffer_add(&table->rows, &row, sizeof row);
        number = TABLE_COUNT(table, rows);
        if (table->rows.failed || !map_put(&table->row_numbers, key, number))
            return false;
    }
    weight_add(&TABLE_ITEMS(table, rows)[number - 1].weight, weight);
    weight_add(&TABLE_ITEMS(table, stacks)[stack - 1].weight, weight);
    weight_add(&table->total, weight);
    return true;
}

static struct jfr_text text_of(struct stack_table *table, struct jfr_value event, const char *field)
{
    struct jfr_text text =
        jfr_string_start(jfr_get_named(event, field), MAX_NAME_BYTES, &table->key);
    return text.data ? text : (struct jfr_text){ "", 0 };
}

bool stack_table_note_module(struct stack_table *table, struct jfr_value event)
{
    struct arena *arena = &table->module_notes.arena;
    struct jfr_text text = text_of(table, event, "name");
    struct buffer class_name = { 0 };
    jfr_add_class_name(&class_name, text.data, text.size);
    struct module_note note;
    bool is_new;
    struct dict_entry *entry =
        class_name.failed ? NULL
                          : number_key(&table->module_notes, buffer_text(&class_name),
                                       class_name.size, &table->modules, sizeof note, &is_new);
    buffer_free(&class_name);
    if (!entry)
        return false;
    text = text_of(table, event, "buildId");
    if (!is_new) {
        struct module_note *known =
            &BUFFER_ITEMS(&table->modules, struct module_note)[entry->value - 1];
        if (!jfr_text_is(text, known->build_id))
            *known = (struct module_note){ entry->key, "" };
        return true;
    }
    note.build_id = arena_copy(arena, text.data, text.size);
    text = text_of(table, event, "path");
    note.path = arena_copy(arena, text.data, text.size);
    buffer_add(&table->modules, &note, sizeof note);
    return note.build_id && note.path;
}

void stack_table_free(struct stack_table *table)
{
    struct buffer *buffers[] = { &table->frames, &table->stacks, &table->threads,
                                 &table->rows,   &table->key,    &table->modules };
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    function_list_free(&table->functions);
    dict_free(&table->frame_numbers);
    dict_free(&table->stack_numbers);
    dict_free(&table->thread_numbers);
    dict_free(&table->module_notes);
    map_free(&table->row_numbers);
}

uint64_t stack_table_truncated(const struct stack_table *table, enum measure measure)
{
    const struct named_stack *stacks = TABLE_ITEMS(table, stacks);
    uint64_t sum = 0;
    for (size_t i = 0; i < TABLE_COUNT(table, stacks); i++)
        add_saturating(&sum, stacks[i].truncated ? stacks[i].weight.of[measure] : 0);
    return sum;
}

enum measure stack_table_measure(const struct stack_table *table)
{
    for (enum measure measure = MEASURE_TIME; measure < MEASURES; measure++)
        if (table->natural_measures == 1U << measure && table->total.of[measure])
            return measure;
    return MEASURE_COUNT;
}

const struct module_note *stack_table_module(const struct stack_table *table,
                                             const char *class_name)
{
    const struct dict_entry *entry =
        dict_find(&table->module_notes, class_name, strlen(class_name));
    return entry ? &BUFFER_ITEMS(&table->modules, struct module_note)[entry->value - 1] : NULL;
}
