#include "tools/analysis/print/printer.h"

#include "base/text.h"
#include "tools/analysis/print/order.h"

static enum type_role role_of(const struct jfr_type *type)
{
    static const char *const prefixes[] = { "java.lang.", "jdk.types.", "com.oracle.jfr.types." };
    static const char *const names[] = {
        [ROLE_THREAD] = "Thread",        [ROLE_CLASS] = "Class",      [ROLE_LOADER] = "ClassLoader",
        [ROLE_METHOD] = "Method",        [ROLE_FRAME] = "StackFrame", [ROLE_STACK] = "StackTrace",
        [ROLE_OLD_OBJECT] = "OldObject",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        for (size_t role = ROLE_THREAD; role < COUNT_OF(names); role++)
            if (text_starts_with(type->name, prefixes[i]) &&
                text_equal(type->name + strlen(prefixes[i]), names[role]))
                return (enum type_role)role;
    return ROLE_PLAIN;
}

static struct jfr_text make_label(struct printed_chunk *from, const char *name,
                                  void (*add)(struct buffer *, const char *))
{
    enum { LONGEST_NAME = 1024 };
    char cut[LONGEST_NAME + 1];
    text_copy(cut, sizeof cut, name);
    struct buffer text = { 0 };
    add(&text, cut);
    const char *copy = text.failed ? NULL : arena_copy(&from->arena, text.data, text.size);
    struct jfr_text label = { copy, copy ? text.size : 0 };
    from->chunk.out_of_memory |= !copy;
    buffer_free(&text);
    return label;
}

static bool has_content_type(const struct jfr_types *types, const struct jfr_field *field)
{
    for (uint32_t i = 0; i < field->element->child_count; i++) {
        const struct jfr_type *type = jfr_element_type(types, &field->element->children[i]);
        if (type && jfr_annotation_named(types, type->element, "jdk.jfr.ContentType"))
            return true;
    }
    return false;
}

/* The JDK heeds a unit only if it is declared as a content type, which async-profiler 2 omits. */
static enum value_unit printed_unit(const struct printer *printer, const struct jfr_field *field)
{
    const struct jfr_types *types = &printer->from->chunk.types;
    if (printer->options->format == PRINT_TEXT && has_content_type(types, field))
        return value_unit_of(types, field);
    return field->time == JFR_NOT_TIME ? UNIT_NONE : UNIT_ISO_TIME;
}

static NOINLINE struct type_plan *make_plan(struct printer *printer, const struct jfr_type *type)
{
    struct printed_chunk *from = printer->from;
    struct type_plan *plan =
        arena_alloc(&from->arena, sizeof *plan + type->field_count * sizeof *plan->fields);
    from->chunk.out_of_memory |= !plan;
    if (!plan)
        return NULL;
    plan->role = role_of(type);
    if (plan->role == ROLE_STACK)
        plan->stack_fields = jfr_stack_fields_of(&(struct jfr_field){ .type = type });
    plan->label = make_label(from, type->name, printer->syntax->add_type_label);
    plan->duration = jfr_field_named(type, "duration");
    plan->thread = jfr_field_named(type, "eventThread");
    plan->stack = jfr_field_named(type, "stackTrace");
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct jfr_field *field = &type->fields[i];
        plan->fields[i] = (struct field_plan){
            .label = make_label(from, field->name, printer->syntax->add_field_label),
            .unit = printed_unit(printer, field),
            .is_integer = field->type && !field->pooled && !field->array &&
                          (field->type->kind == JFR_KIND_INT || field->type->kind == JFR_KIND_LONG),
            .contextual = field_is_contextual(&from->chunk.types, field),
        };
        plan->contextual |= plan->fields[i].contextual;
    }
    return plan;
}

const struct type_plan *printer_plan(struct printer *printer, const struct jfr_type *type)
{
    struct type_plan **plan = &printer->from->plans[type->index];
    if (unlikely(!*plan))
        *plan = make_plan(printer, type);
    return *plan;
}

enum type_role printer_role(struct printer *printer, const struct jfr_type *type)
{
    const struct type_plan *plan = type && type->field_count ? printer_plan(printer, type) : NULL;
    return plan ? plan->role : ROLE_PLAIN;
}

void printer_cut_event(struct printer *printer)
{
    struct jfr_chunk *chunk = &printer->from->chunk;
    if (!printer->event_is_cut)
        jfr_chunk_warn(chunk,
                       "left out the rest of the event at byte %zu, which is too large or deep",
                       jfr_file_offset(chunk, printer->event.at));
    printer->event_is_cut = true;
}

struct jfr_items printer_items(struct printer *printer, struct jfr_value array)
{
    struct jfr_items items = jfr_items_of(array);
    if (printer_role(printer, array.type) == ROLE_FRAME)
        items.left = MIN(items.left, printer->options->stack_depth);
    return items;
}

struct jfr_text printer_string(struct printer *printer, struct jfr_value string)
{
    enum { LONGEST = MAX_EVENT_BYTES / 4 };
    struct jfr_text text = jfr_string_start(string, LONGEST, &printer->scratch);
    if (text.size == LONGEST)
        printer_cut_event(printer);
    return text;
}

static void descend(struct printer *printer, const struct jfr_value *stored, enum value_unit unit,
                    value_printer *print)
{
    struct jfr_value value = jfr_resolve(*stored);
    const uint8_t *constant = stored->pooled && !stored->array && value.type ? value.at : NULL;
    for (uint32_t i = 0; constant && i < printer->depth; i++)
        if (printer->path[i] == constant)
            value = (struct jfr_value){ 0 };
    if (printer->depth == MAX_PRINT_DEPTH)
        printer_cut_event(printer);
    if (!printer_has_room(printer)) {
        print(printer, stored, &(struct jfr_value){ 0 }, unit);
        return;
    }
    printer->path[printer->depth++] = constant;
    print(printer, stored, &value, unit);
    printer->depth--;
}

/* All that the text of a constant depends on. */
struct memo_key {
    uint64_t key, chunk;
    const struct jfr_field *field;
    value_printer *print;
    uint64_t indent;
};

struct memo_item {
    struct memo_key key;
    size_t size; /* Of the text, which follows. */
};

static uint64_t memo_hash(const struct printed_chunk *from, const struct jfr_field *field,
                          uint64_t key, uint64_t indent)
{
    return hash_word(key ^ from->chunk.types.salt) + (uintptr_t)field + (indent << 48) +
           (from->serial << 32);
}

/* In two steps, some events apart: the slot of the table, then the text that it leads to. */
void printer_expect(struct printer *printer, const struct printed_chunk *from,
                    const struct jfr_value *event)
{
    enum { EVENT_INDENT = 2, TEXT_LINES = 4, LINE_BYTES = 64 };
    const struct map *map = &printer->memo_offsets;
    const struct type_plan *plan = from->plans[event->type->index];
    if (!plan || !plan->stack || !plan->stack->pooled || !map->capacity)
        return;
    struct jfr_cursor in = { event->at, event->end, from->chunk.body.compressed, false };
    for (size_t i = 0; &event->type->fields[i] < plan->stack && !in.failed; i++)
        jfr_take_long(&in); /* Times and a thread, as a rule. A wrong guess does no harm. */

    uint64_t *hash = &printer->expected[printer->expected_count++ % COUNT_OF(printer->expected)];
    uint64_t text_at = map_get(map, *hash);
    for (size_t line = 0; text_at && line <= TEXT_LINES; line++)
        __builtin_prefetch(
            printer->memo.data +
            MIN(text_at - sizeof(struct memo_item) + line * LINE_BYTES, printer->memo.size));
    *hash = memo_hash(from, plan->stack, jfr_take_long(&in), EVENT_INDENT);
    __builtin_prefetch(&map->slots[hash_word(*hash) & (map->capacity - 1)]);
}

static bool recall(struct printer *printer, const struct memo_key *key, uint64_t hash)
{
    uint64_t text_at = map_get(&printer->memo_offsets, hash);
    if (!text_at)
        return false;
    struct memo_item item;
    memcpy(&item, printer->memo.data + text_at - sizeof item, sizeof item);
    if (item.key.key != key->key || item.key.chunk != key->chunk || item.key.field != key->field ||
        item.key.print != key->print || item.key.indent != key->indent)
        return false;
    buffer_add(&printer->sink.out, printer->memo.data + text_at, item.size);
    return true;
}

static void remember(struct printer *printer, const struct memo_key *key, uint64_t hash,
                     size_t start)
{
    struct memo_item item = { *key, printer->sink.out.size - start };
    if (!item.size || item.size > MEMO_ITEM_BYTES || printer->event_is_cut)
        return;
    if (printer->memo.size > MEMO_BYTES) {
        map_free(&printer->memo_offsets);
        buffer_clear(&printer->memo);
    }
    if (!buffer_reserve(&printer->memo, sizeof item + item.size))
        return;
    buffer_add(&printer->memo, &item, sizeof item);
    map_put(&printer->memo_offsets, hash, printer->memo.size);
    buffer_add(&printer->memo, printer->sink.out.data + start, item.size);
}

/* A constant is known by its key, and a frame of up to eight bytes by those. */
static bool identify(struct printer *printer, const struct jfr_value *stored, uint64_t *key)
{
    if (stored->array || stored->type->kind == JFR_KIND_STRING)
        return false;
    if (stored->pooled) {
        *key = value_key(*stored);
        return true;
    }
    if ((size_t)(stored->end - stored->at) > sizeof *key ||
        printer_role(printer, stored->type) != ROLE_FRAME)
        return false;
    *key = 0;
    for (const uint8_t *at = stored->end; at > stored->at;)
        *key = *key << 8 | *--at;
    return true;
}

void printer_visit(struct printer *printer, const struct jfr_value *stored, enum value_unit unit,
                   value_printer *print)
{
    if (!stored->type || (!stored->pooled && !stored->array && !stored->type->field_count)) {
        print(printer, stored, stored, unit);
        return;
    }
    uint64_t identity;
    if (!identify(printer, stored, &identity)) {
        descend(printer, stored, unit, print);
        return;
    }
    const struct printed_chunk *from = printer->from;
    struct memo_key key = { identity, from->serial, stored->field, print, printer->indent };
    uint64_t hash = memo_hash(from, key.field, key.key, key.indent);
    size_t start = printer->sink.out.size;
    if (!recall(printer, &key, hash)) {
        descend(printer, stored, unit, print);
        remember(printer, &key, hash, start);
    }
}
