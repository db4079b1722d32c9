#include "tools/jfr_reader/types.h"

#include "base/text.h"
#include "tools/jfr_reader/skip.h"

#include <errno.h>
#include <sys/auxv.h>

static enum jfr_kind kind_named(const char *name)
{
    static const char *const names[] = {
        [JFR_KIND_BOOLEAN] = "boolean",
        [JFR_KIND_BYTE] = "byte",
        [JFR_KIND_CHAR] = "char",
        [JFR_KIND_SHORT] = "short",
        [JFR_KIND_INT] = "int",
        [JFR_KIND_LONG] = "long",
        [JFR_KIND_FLOAT] = "float",
        [JFR_KIND_DOUBLE] = "double",
        [JFR_KIND_STRING] = "java.lang.String",
    };
    for (size_t kind = JFR_KIND_BOOLEAN; kind < COUNT_OF(names); kind++)
        if (text_equal(name, names[kind]))
            return (enum jfr_kind)kind;
    return JFR_KIND_STRUCT;
}

static uint32_t count_children(const struct jfr_element *element, const char *name)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < element->child_count; i++)
        count += text_equal(element->children[i].name, name);
    return count;
}

const struct jfr_type *jfr_element_type(const struct jfr_types *types,
                                        const struct jfr_element *element)
{
    uint64_t id;
    return jfr_element_number(element, "class", &id) ? jfr_type_by_id(types, id) : NULL;
}

static bool has_flag(const struct jfr_element *element, const char *key)
{
    /* The JDK takes even "false" for true, so no file that it reads can mean otherwise. */
    return jfr_element_text(element, key) != NULL;
}

static void read_time_unit(const struct jfr_types *types, struct jfr_field *field)
{
    static const struct {
        const char *prefix; /* A timestamp's unit goes on with _SINCE_EPOCH. */
        uint32_t ns;
    } units[] = {
        { "TICKS", 0 },
        { "NANOSECONDS", 1 },
        { "MICROSECONDS", 1000 },
        { "MILLISECONDS", 1000000 },
        { "SECONDS", 1000000000 },
    };
    const struct jfr_element *span =
        jfr_annotation_named(types, field->element, "jdk.jfr.Timespan");
    const struct jfr_element *stamp =
        jfr_annotation_named(types, field->element, "jdk.jfr.Timestamp");
    if (!span && !stamp)
        return;
    const char *unit = jfr_element_text(span ? span : stamp, "value");
    if (!unit)
        unit = span ? "NANOSECONDS" : "MILLISECONDS"; /* The annotations' defaults. */
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text_starts_with(unit, units[i].prefix)) {
            field->time = span ? JFR_IS_SPAN : JFR_IS_INSTANT;
            field->unit_ns = units[i].ns;
        }
    }
}

static bool read_fields(struct jfr_types *types, struct jfr_type *type)
{
    size_t count = count_children(type->element, "field");
    type->fields = arena_alloc(&types->arena, count * sizeof *type->fields);
    type->steps = arena_alloc(&types->arena, MAX(count, 1) * sizeof *type->steps);
    if (!type->fields || !type->steps)
        return false;
    for (uint32_t i = 0; i < type->element->child_count; i++) {
        const struct jfr_element *element = &type->element->children[i];
        if (!text_equal(element->name, "field"))
            continue;
        const char *name = jfr_element_text(element, "name");
        uint64_t dimension;
        struct jfr_field *field = &type->fields[type->field_count++];
        *field = (struct jfr_field){
            .name = name ? name : "",
            .owner = type,
            .type = jfr_element_type(types, element),
            .element = element,
            .pooled = has_flag(element, "constantPool"),
            .array = jfr_element_number(element, "dimension", &dimension) && dimension,
            .is_unsigned = jfr_annotation_named(types, element, "jdk.jfr.Unsigned") != NULL,
        };
        read_time_unit(types, field);
    }
    type->simple = type->kind == JFR_KIND_STRUCT && type->field_count == 1 &&
                   has_flag(type->element, "simpleType");
    return true;
}

static int declare(struct jfr_types *types, const struct jfr_element *element, struct error *error)
{
    const char *name = jfr_element_text(element, "name");
    const char *super = jfr_element_text(element, "superType");
    uint64_t id;
    if (!name || !jfr_element_number(element, "id", &id))
        return error_set(error, EBADMSG, "its metadata has a type without a name or an id");
    struct jfr_type *type = &types->all[types->count];
    *type = (struct jfr_type){
        .name = name,
        .id = id,
        .index = types->count++,
        .kind = kind_named(name),
        .is_event = super && text_equal(super, "jdk.jfr.Event"),
        .element = element,
    };
    if (type->kind == JFR_KIND_STRING)
        types->string = type;
    if (!map_put(&types->by_id, id ^ types->salt, types->count))
        return error_set(error, ENOMEM, "out of memory");
    return 0;
}

static int read_classes(struct jfr_types *types, struct error *error)
{
    const struct jfr_element *list = jfr_element_child(&types->root, "metadata");
    if (!list)
        return error_set(error, EBADMSG, "its metadata declares no types");
    types->all = arena_alloc(&types->arena, count_children(list, "class") * sizeof *types->all);
    if (!types->all)
        return error_set(error, ENOMEM, "out of memory");
    for (uint32_t i = 0; i < list->child_count; i++) {
        const struct jfr_element *element = &list->children[i];
        int result = text_equal(element->name, "class") ? declare(types, element, error) : 0;
        if (result < 0)
            return result;
    }
    for (uint32_t i = 0; i < types->count; i++)
        if (!read_fields(types, &types->all[i]))
            return error_set(error, ENOMEM, "out of memory");
    return 0;
}

static int interpret(struct jfr_types *types, bool compressed, struct error *error)
{
    /* The kernel puts those bytes on the first stack, whose address it chooses at random. */
    types->salt = hash_word(getauxval(AT_RANDOM));
    int result = read_classes(types, error);
    if (result == 0)
        jfr_plan_skips(types, compressed);
    else
        jfr_types_free(types);
    return result;
}

int jfr_types_read(struct jfr_types *types, struct jfr_cursor in, struct error *error)
{
    *types = (struct jfr_types){ 0 };
    int result = jfr_elements_read(&types->root, in, &types->arena, error);
    if (result == 0)
        return interpret(types, in.compressed, error);
    jfr_types_free(types);
    return result;
}

int jfr_types_make(struct jfr_types *types, struct jfr_element root, struct error *error)
{
    *types = (struct jfr_types){ .root = root };
    return interpret(types, true, error);
}

void jfr_types_free(struct jfr_types *types)
{
    map_free(&types->by_id);
    arena_free(&types->arena);
    *types = (struct jfr_types){ 0 };
}

const struct jfr_type *jfr_type_named(const struct jfr_types *types, const char *name)
{
    for (uint32_t i = 0; i < types->count; i++)
        if (text_equal(types->all[i].name, name))
            return &types->all[i];
    return NULL;
}

const struct jfr_field *jfr_field_named(const struct jfr_type *type, const char *name)
{
    for (uint32_t i = 0; type && i < type->field_count; i++)
        if (text_equal(type->fields[i].name, name))
            return &type->fields[i];
    return NULL;
}

const struct jfr_field *jfr_field_within(const struct jfr_field *field, const char *name)
{
    return field ? jfr_field_named(field->type, name) : NULL;
}

const struct jfr_element *jfr_annotation_named(const struct jfr_types *types,
                                               const struct jfr_element *of, const char *name)
{
    for (uint32_t i = 0; of && i < of->child_count; i++) {
        const struct jfr_element *child = &of->children[i];
        const struct jfr_type *type =
            text_equal(child->name, "annotation") ? jfr_element_type(types, child) : NULL;
        if (type && text_equal(type->name, name))
            return child;
    }
    return NULL;
}
