#include "tools/jfr_rewriter/schema.h"

#include "base/text.h"
#include "tools/jfr_rewriter/plan.h"

enum { FIRST_ID = JFR_CHECKPOINT_EVENT + 1, NUMBER_TEXT_SIZE = 24 };

/* The types of one chunk on their way into a schema. */
struct addition {
    struct jfr_schema *schema;
    const struct jfr_types *types;
    bool failed;
};

static const char *keep(struct addition *addition, const char *text)
{
    const char *copy = arena_copy_text(&addition->schema->arena, text);
    addition->failed |= !copy;
    return copy ? copy : "";
}

static void *allocate(struct addition *addition, size_t count, size_t size)
{
    void *items = arena_alloc(&addition->schema->arena, (count + 1) * size);
    addition->failed |= !items;
    return items;
}

static size_t number_of(const struct jfr_schema *schema, const char *name)
{
    const struct dict_entry *entry = dict_find(&schema->numbers, name, strlen(name));
    return entry ? entry->value : 0;
}

static const char *id_of(struct addition *addition, const struct jfr_type *type)
{
    char text[NUMBER_TEXT_SIZE] = "";
    size_t number = type ? number_of(addition->schema, type->name) : 0;
    text_append_number(text, sizeof text, number ? FIRST_ID + number - 1 : 0);
    return keep(addition, text);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than JFR_MAX_ELEMENT_DEPTH.
static struct jfr_element copy_element(struct addition *addition, const struct jfr_element *from)
{
    struct jfr_element to = { keep(addition, from->name),
                              allocate(addition, from->attribute_count, sizeof *to.attributes),
                              .children =
                                  allocate(addition, from->child_count, sizeof *to.children) };
    for (; !addition->failed && to.attribute_count < from->attribute_count; to.attribute_count++) {
        struct jfr_attribute each = from->attributes[to.attribute_count];
        uint64_t id;
        bool is_id = text_equal(each.key, text_equal(from->name, "class") ? "id" : "class") &&
                     jfr_element_number(from, each.key, &id);
        to.attributes[to.attribute_count] =
            (struct jfr_attribute){ keep(addition, each.key),
                                    is_id ? id_of(addition, jfr_type_by_id(addition->types, id))
                                          : keep(addition, each.value) };
    }
    for (; !addition->failed && to.child_count < from->child_count; to.child_count++)
        to.children[to.child_count] = copy_element(addition, &from->children[to.child_count]);
    return to;
}

static bool has_field(const struct jfr_element *class, const char *name)
{
    for (uint32_t i = 0; i < class->child_count; i++) {
        const char *its = jfr_element_text(&class->children[i], "name");
        if (its && text_equal(its, name) && text_equal(class->children[i].name, "field"))
            return true;
    }
    return false;
}

/* A field whose name is taken by one of another form gets underscores after it. */
static void add_field(struct addition *addition, struct jfr_element *class,
                      const struct jfr_element *field)
{
    struct jfr_element copy = copy_element(addition, field);
    struct jfr_element *children = allocate(addition, class->child_count, sizeof *children);
    if (addition->failed)
        return;
    for (struct jfr_attribute *at = copy.attributes; at < copy.attributes + copy.attribute_count;
         at++) {
        if (!text_equal(at->key, "name"))
            continue;
        struct buffer name = { 0 };
        for (buffer_add_text(&name, at->value);
             !name.failed && has_field(class, buffer_text(&name));)
            buffer_add_byte(&name, '_');
        at->value = keep(addition, buffer_text(&name));
        addition->failed |= name.failed;
        buffer_free(&name);
    }
    class->children = memcpy(children, class->children, class->child_count * sizeof *children);
    class->children[class->child_count++] = copy;
    addition->schema->has_grown = true;
}

static void add_process_field(struct addition *addition, struct jfr_element *class,
                              const struct jfr_type *type)
{
    const struct jfr_type *number = jfr_type_named(addition->types, "long");
    bool needs_one = type->is_event
                         ? !has_field(class, "eventThread") && !has_field(class, "sampledThread")
                         : text_equal(type->name, "java.lang.Thread");
    if (!number || !needs_one || has_field(class, PROCESS_FIELD))
        return;
    struct jfr_attribute attributes[] = { { "name", PROCESS_FIELD },
                                          { "class", jfr_element_text(number->element, "id") } };
    add_field(
        addition, class,
        &(struct jfr_element){ "field", attributes, .attribute_count = COUNT_OF(attributes) });
}

/* Only spans of time can be brought from one unit to another. */
static bool has_same_form(const struct jfr_field *a, const struct jfr_field *b)
{
    return text_equal(a->type->name, b->type->name) && a->pooled == b->pooled &&
           a->array == b->array && a->time == b->time &&
           (a->unit_ns == b->unit_ns ||
            (a->time == JFR_IS_SPAN && a->type->kind == JFR_KIND_LONG && !a->pooled));
}

const struct jfr_field *schema_counterpart(const struct jfr_type *model,
                                           const struct jfr_field *field)
{
    const struct jfr_field *namesake = jfr_field_named(model, field->name);
    if (namesake && has_same_form(namesake, field))
        return namesake;
    size_t size = strlen(field->name);
    for (const struct jfr_field *each = model->fields; each < model->fields + model->field_count;
         each++)
        if (text_starts_with(each->name, field->name) &&
            !each->name[size + strspn(each->name + size, "_")] && has_same_form(each, field))
            return each;
    return NULL;
}

struct copied_type *schema_model_of(const struct jfr_schema *schema, const struct jfr_type *type)
{
    size_t number = number_of(schema, type->name);
    return number && number <= schema->chunk.types.count ? &schema->copy.types[number - 1] : NULL;
}

static void add_type(struct addition *addition, const struct jfr_type *type)
{
    struct jfr_schema *schema = addition->schema;
    struct jfr_element *class =
        &BUFFER_ITEMS(&schema->classes, struct jfr_element)[number_of(schema, type->name) - 1];
    const struct copied_type *model = schema_model_of(schema, type);
    if (!model || (!model->type->decodable && type->decodable)) {
        *class = copy_element(addition, type->element);
        add_process_field(addition, class, type);
        schema->has_grown = true;
        return;
    }
    for (uint32_t i = 0; type->decodable && i < type->field_count; i++)
        if (!schema_counterpart(model->type, &type->fields[i]))
            add_field(addition, class, type->fields[i].element);
}

static void forget_types(struct jfr_schema *schema)
{
    jfr_copy_free(&schema->copy);
    jfr_pools_free(&schema->chunk);
    jfr_types_free(&schema->chunk.types);
}

static bool make_types(struct jfr_schema *schema)
{
    forget_types(schema);
    schema->parts[0] =
        (struct jfr_element){ "metadata",
                              .children = BUFFER_ITEMS(&schema->classes, struct jfr_element),
                              .child_count = (uint32_t)schema->numbers.count };
    struct jfr_element root = { "root", .children = schema->parts,
                                .child_count = COUNT_OF(schema->parts) };
    schema->chunk = (struct jfr_chunk){ .body.compressed = true, .incomplete = true };
    schema->copy = (struct jfr_copy){ .chunk = &schema->chunk };
    schema->has_grown = false;
    return !jfr_types_make(&schema->chunk.types, root, NULL) && jfr_copy_prepare(&schema->copy);
}

static bool add_types(struct jfr_schema *schema, const struct jfr_types *types, bool *has_namesakes)
{
    struct addition addition = { schema, .types = types };
    size_t known = schema->numbers.count;
    for (const struct jfr_type *type = types->all; type < types->all + types->count; type++) {
        struct dict_entry *entry = dict_intern(&schema->numbers, type->name, strlen(type->name));
        *has_namesakes |= entry && entry->value > known;
        if (entry && !entry->value) {
            entry->value = schema->numbers.count;
            buffer_add(&schema->classes, &(struct jfr_element){ 0 }, sizeof(struct jfr_element));
        }
        if (!entry || schema->classes.failed)
            return false;
    }
    for (uint32_t i = 0; i < types->count && !addition.failed; i++)
        add_type(&addition, &types->all[i]);
    const struct jfr_element *region = jfr_element_child(&types->root, "region");
    if (schema->has_grown)
        schema->parts[1] =
            region ? copy_element(&addition, region) : (struct jfr_element){ .name = "" };
    return !addition.failed && (!schema->has_grown || make_types(schema));
}

bool jfr_schema_add(struct jfr_schema *schema, const struct jfr_types *types)
{
    /* Of two new types with one name, the later is the model. A second pass adds the other's
     * fields. */
    bool has_namesakes = false;
    return add_types(schema, types, &has_namesakes) &&
           (!has_namesakes || add_types(schema, types, &has_namesakes));
}

void jfr_schema_free(struct jfr_schema *schema)
{
    forget_types(schema);
    dict_free(&schema->numbers);
    buffer_free(&schema->classes);
    arena_free(&schema->arena);
}
