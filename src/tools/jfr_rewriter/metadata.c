/* A draft's metadata: the elements of its chunks, with new ids, less what the JDK would refuse. */
#include "base/text.h"
#include "jfr/encode.h"
#include "tools/jfr_rewriter/plan.h"
#include "tools/jfr_rewriter/schema.h"

/* jfr/metadata.h has these too, but its names clash with the reader's. */
#define EVENT_SUPER_TYPE "jdk.jfr.Event"

static void add_string(struct jfr_draft *draft, struct buffer *out, const char *text)
{
    struct dict_entry *entry = dict_intern(&draft->strings, text, strlen(text));
    if (entry && !entry->value)
        entry->value = draft->strings.count;
    out->failed |= !entry;
    jfr_add_varint(out, entry ? entry->value - 1 : 0);
}

static void add_pair(struct jfr_draft *draft, const char *key, const char *value)
{
    add_string(draft, &draft->classes, key);
    add_string(draft, &draft->classes, value);
}

static void add_id(struct jfr_draft *draft, const char *key, uint32_t id)
{
    char text[12] = "";
    text_append_number(text, sizeof text, id);
    add_pair(draft, key, text);
}

static void open_element(struct jfr_draft *draft, const char *name, size_t attribute_count)
{
    add_string(draft, &draft->classes, name);
    jfr_add_varint(&draft->classes, attribute_count);
}

static uint32_t id_named(const struct jfr_copy *copy, const char *name)
{
    const struct jfr_type *type = jfr_type_named(&copy->chunk->types, name);
    return type ? copy->types[type->index].id : 0;
}

/* The new id of the type that a field, setting or annotation refers to; 0 if it is undeclared. */
static uint32_t class_id(const struct jfr_copy *copy, const struct jfr_element *element)
{
    const struct jfr_type *type = jfr_element_type(&copy->chunk->types, element);
    return type ? copy->types[type->index].id : 0;
}

static void add_member(struct jfr_copy *copy, const struct jfr_element *element);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than JFR_MAX_ELEMENT_DEPTH.
static void add_members(struct jfr_copy *copy, const struct jfr_element *parent, size_t more)
{
    size_t count = more;
    for (uint32_t i = 0; i < parent->child_count; i++)
        count += class_id(copy, &parent->children[i]) != 0;
    jfr_add_varint(&copy->draft->classes, count);
    for (uint32_t i = 0; i < parent->child_count; i++)
        if (class_id(copy, &parent->children[i]))
            add_member(copy, &parent->children[i]);
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
static void add_member(struct jfr_copy *copy, const struct jfr_element *element)
{
    open_element(copy->draft, element->name, element->attribute_count);
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        const struct jfr_attribute *attribute = &element->attributes[i];
        if (text_equal(attribute->key, "class"))
            add_id(copy->draft, "class", class_id(copy, element));
        else
            add_pair(copy->draft, attribute->key, attribute->value);
    }
    add_members(copy, element, 0);
}

static void open_field(struct jfr_draft *draft, const char *name, uint32_t id, size_t annotations)
{
    open_element(draft, "field", 2);
    add_pair(draft, "name", name);
    add_id(draft, "class", id);
    jfr_add_varint(&draft->classes, annotations);
}

/* One name that is not made of Java identifiers makes the JDK refuse the whole file. */
static const char *lawful_name(const char *name, struct buffer *out)
{
    buffer_clear(out);
    for (char before = '.';; before = *name++) {
        char c = *name;
        if (before == '.' && (text_is_digit(c) || c == '.' || !c))
            buffer_add_byte(out, '_');
        if (!c)
            return buffer_text(out);
        bool is_letter = (c | ' ') >= 'a' && (c | ' ') <= 'z';
        bool lawful = is_letter || text_is_digit(c) || c == '.' || c == '$' || c & 0x80;
        buffer_add_byte(out, lawful ? (uint8_t)c : '_');
    }
}

static struct jfr_element in_order(struct jfr_copy *copy, const struct copied_type *plan)
{
    struct jfr_element element = *plan->type->element;
    size_t size = element.child_count * sizeof *element.children;
    void *children = plan->order ? arena_alloc(&copy->arena, size) : NULL;
    copy->failed |= plan->order && !children;
    if (!children)
        return element;
    element.children = memcpy(children, element.children, size);
    const struct jfr_field *fields = plan->type->fields;
    for (uint32_t i = 0; i < plan->step_count; i++)
        element.children[fields[i].element - plan->type->element->children] =
            *fields[plan->order[i]].element;
    return element;
}

static void add_class(struct jfr_copy *copy, const struct copied_type *plan)
{
    struct jfr_draft *draft = copy->draft;
    const struct jfr_type *type = plan->type;
    /* What cannot be decoded has no values. It stays as a bare name, for those that refer to it. */
    const char *super = type->decodable ? jfr_element_text(type->element, "superType") : NULL;
    bool simple = type->decodable && type->simple;
    open_element(draft, "class", (size_t)2 + !!super + simple);
    add_pair(draft, "name", lawful_name(type->name, &copy->scratch));
    add_id(draft, "id", plan->id);
    if (super)
        add_pair(draft, "superType", super);
    if (simple)
        add_pair(draft, "simpleType", "true");
    struct jfr_element members = type->decodable ? in_order(copy, plan) : (struct jfr_element){ 0 };
    add_members(copy, &members, plan->gains_process);
    if (plan->gains_process)
        open_field(draft, PROCESS_FIELD, id_named(copy, "long"), 0);
}

static uint32_t add_pool(struct jfr_copy *copy, uint32_t id)
{
    struct jfr_draft *draft = copy->draft;
    struct jfr_pool_writer pool = { .type = id };
    buffer_add(&draft->pools, &pool, sizeof pool);
    size_t count = BUFFER_COUNT(&draft->pools, struct jfr_pool_writer);
    copy->failed |= draft->pools.failed || !map_put(&draft->declared, id, count);
    return (uint32_t)count - 1;
}

uint32_t draft_declare(struct jfr_copy *copy, const struct copied_type *type)
{
    uint64_t known = map_get(&copy->draft->declared, type->id);
    if (known)
        return (uint32_t)known - 1;
    const char *name = type->type->name;
    struct dict_entry *layout = dict_intern(&copy->draft->layouts, name, strlen(name));
    if (layout)
        layout->value = type->layout;
    add_class(copy, type);
    copy->failed |= !layout || copy->scratch.failed;
    return add_pool(copy, type->id);
}

static void add_field_of_ticks(struct jfr_copy *copy, const char *name, const char *annotation)
{
    struct jfr_draft *draft = copy->draft;
    uint32_t id = id_named(copy, annotation);
    open_field(draft, name, id_named(copy, "long"), id != 0);
    if (!id)
        return;
    open_element(draft, "annotation", 2);
    add_id(draft, "class", id);
    add_pair(draft, "value", "TICKS");
    jfr_add_varint(&draft->classes, 0);
}

void draft_declare_note(struct jfr_copy *copy, const struct jfr_note_type *type, uint32_t id)
{
    struct jfr_draft *draft = copy->draft;
    if (map_get(&draft->declared, id))
        return;
    add_pool(copy, id);
    open_element(draft, "class", 3);
    add_pair(draft, "name", type->name);
    add_id(draft, "id", id);
    add_pair(draft, "superType", EVENT_SUPER_TYPE);
    jfr_add_varint(&draft->classes, 1 + type->has_duration + type->field_count);
    add_field_of_ticks(copy, "startTime", "jdk.jfr.Timestamp");
    if (type->has_duration)
        add_field_of_ticks(copy, "duration", "jdk.jfr.Timespan");
    for (size_t i = 0; i < type->field_count; i++)
        open_field(draft, type->fields[i],
                   id_named(copy, i < type->number_count ? "long" : "java.lang.String"), 0);
}

void draft_take_region(struct jfr_copy *copy)
{
    static const struct jfr_attribute defaults[] = { { "locale", "en" },
                                                     { "gmtOffset", "0" },
                                                     { "dst", "0" } };
    struct jfr_draft *draft = copy->draft;
    const struct jfr_chunk *chunk = copy->schema ? &copy->schema->chunk : copy->chunk;
    const struct jfr_element *region = jfr_element_child(&chunk->types.root, "region");
    add_string(draft, &draft->region, "region");
    jfr_add_varint(&draft->region, COUNT_OF(defaults));
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        const char *value = jfr_element_text(region, defaults[i].key);
        add_string(draft, &draft->region, defaults[i].key);
        add_string(draft, &draft->region, value ? value : defaults[i].value);
    }
    jfr_add_varint(&draft->region, 0);
}

static void add_parent(struct jfr_draft *draft, struct buffer *out, const char *name, size_t count)
{
    add_string(draft, out, name);
    jfr_add_varint(out, 0);
    jfr_add_varint(out, count);
}

void draft_add_metadata(struct jfr_draft *draft)
{
    struct jfr_header *header = &draft->writer.header;
    struct buffer root = { .failed = draft->classes.failed || draft->region.failed };
    add_parent(draft, &root, "root", 2);
    add_parent(draft, &root, "metadata", BUFFER_COUNT(&draft->pools, struct jfr_pool_writer));
    buffer_add(&root, draft->classes.data, draft->classes.size);
    buffer_add(&root, draft->region.data, draft->region.size);

    /* Only a new id makes the JDK take up a chunk's types and its clock. */
    uint64_t id = hash_pair(hash_pair(draft->serial, header->start_ns), root.size);
    struct buffer body = { .failed = root.failed };
    jfr_add_varint(&body, JFR_METADATA_EVENT);
    jfr_add_varint(&body, header->start_ticks);
    jfr_add_varint(&body, 0);
    jfr_add_varint(&body, id >> 8);
    jfr_add_varint(&body, draft->strings.count);
    for (const struct dict_entry *entry = draft->strings.first; entry; entry = entry->next)
        jfr_add_string(&body, entry->key, entry->size);
    buffer_add(&body, root.data, root.size);
    header->metadata = jfr_chunk_position(&draft->writer);
    jfr_add_event(&draft->writer.pending, &body);
    buffer_free(&root);
    buffer_free(&body);
}
