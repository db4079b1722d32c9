#include "tools/analysis/export/dictionary.h"

/* Field numbers. In OTLP an entry has no id, but is known by its place. */
static const struct dialect_fields {
    unsigned string, mapping, location, function, attribute;
    unsigned id;
    unsigned mapping_limit, mapping_file;
    unsigned location_mapping, location_address, location_line;
    unsigned function_name, function_file;
} dialects[] = {
    [DIALECT_PPROF] = { 6, 3, 4, 5, 0, 1, 3, 5, 2, 3, 4, 2, 4 },
    [DIALECT_OTLP] = { 5, 1, 2, 3, 6, 0, 2, 4, 1, 2, 3, 1, 3 },
};

enum { TYPE_NAME = 1, TYPE_UNIT };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { PPROF_MAPPING_BUILD_ID = 6, PPROF_MAPPING_HAS_FUNCTIONS };
enum {
    OTLP_MAPPING_ATTRIBUTES = 5,
    OTLP_ATTRIBUTE_KEY = 1,
    OTLP_ATTRIBUTE_VALUE = 2,
    OTLP_VALUE_TEXT = 1
};

uint64_t dictionary_number(struct dictionary *dictionary, struct dict *table, const void *key,
                           size_t size, bool *is_new)
{
    struct dict_entry *entry = dict_intern(table, key, size);
    dictionary->out.failed |= !entry;
    *is_new = entry && !entry->value;
    if (*is_new)
        entry->value = table->count;
    return entry ? entry->value : 0;
}

void dictionary_open(struct dictionary *dictionary, const struct stack_table *table,
                     enum dialect dialect)
{
    const struct dialect_fields *fields = &dialects[dialect];
    *dictionary = (struct dictionary){ table, .fields = fields };
    const unsigned with_empty_entry[] = { fields->string, fields->mapping, fields->location,
                                          fields->function, fields->attribute };
    for (size_t i = 0; i < (fields->id ? 1 : COUNT_OF(with_empty_entry)); i++)
        protobuf_add_bytes(&dictionary->out, with_empty_entry[i], NULL, 0);
}

void dictionary_add_string(struct dictionary *dictionary, struct buffer *out, unsigned field,
                           const char *text)
{
    bool is_new = false;
    uint64_t number =
        *text ? dictionary_number(dictionary, &dictionary->strings, text, strlen(text), &is_new)
              : 0;
    if (is_new)
        protobuf_add_text(&dictionary->out, dictionary->fields->string, text);
    protobuf_add_number(out, field, number);
}

void dictionary_add_type(struct dictionary *dictionary, struct buffer *out, unsigned field,
                         const char *name, const char *unit)
{
    dictionary_add_string(dictionary, &dictionary->inner, TYPE_NAME, name);
    dictionary_add_string(dictionary, &dictionary->inner, TYPE_UNIT, unit);
    protobuf_move(out, field, &dictionary->inner);
}

static struct buffer *begin_entry(struct dictionary *dictionary, uint64_t number)
{
    if (dictionary->fields->id)
        protobuf_add_number(&dictionary->message, dictionary->fields->id, number);
    return &dictionary->message;
}

static uint64_t build_id_attribute(struct dictionary *dictionary, const char *build_id)
{
    bool is_new;
    uint64_t number =
        dictionary_number(dictionary, &dictionary->build_ids, build_id, strlen(build_id), &is_new);
    if (is_new) {
        dictionary_add_string(dictionary, &dictionary->message, OTLP_ATTRIBUTE_KEY,
                              "process.executable.build_id.gnu");
        protobuf_add_text(&dictionary->inner, OTLP_VALUE_TEXT, build_id);
        protobuf_move(&dictionary->message, OTLP_ATTRIBUTE_VALUE, &dictionary->inner);
        protobuf_move(&dictionary->out, dictionary->fields->attribute, &dictionary->message);
    }
    return number;
}

/* Addresses are relative to their module, so each mapping starts at zero. */
uint64_t dictionary_mapping(struct dictionary *dictionary, const struct function_name *name)
{
    const struct dialect_fields *fields = dictionary->fields;
    const char *module = name->class_name;
    if (name->is_java || !*module)
        return 0;
    bool is_new;
    uint64_t number =
        dictionary_number(dictionary, &dictionary->mappings, module, strlen(module), &is_new);
    if (!is_new)
        return number;
    const struct module_note *note = stack_table_module(dictionary->table, module);
    const char *build_id = note ? note->build_id : "";
    uint64_t attribute =
        fields->attribute && *build_id ? build_id_attribute(dictionary, build_id) : 0;
    struct buffer *mapping = begin_entry(dictionary, number);
    protobuf_add_number(mapping, fields->mapping_limit, UINT32_MAX);
    dictionary_add_string(dictionary, mapping, fields->mapping_file,
                          note && *note->path ? note->path : module);
    if (attribute) {
        protobuf_add_varint(&dictionary->inner, attribute);
        protobuf_move(mapping, OTLP_MAPPING_ATTRIBUTES, &dictionary->inner);
    } else if (!fields->attribute) {
        dictionary_add_string(dictionary, mapping, PPROF_MAPPING_BUILD_ID, build_id);
        protobuf_add_number(mapping, PPROF_MAPPING_HAS_FUNCTIONS, true);
    }
    protobuf_move(&dictionary->out, fields->mapping, mapping);
    return number;
}

/* The file is kept with the function, so one that has lines in two files is written twice. */
static uint64_t function_number(struct dictionary *dictionary, const struct stack_frame *frame)
{
    const uint32_t key[] = { frame->function, frame->file };
    bool is_new;
    uint64_t number =
        dictionary_number(dictionary, &dictionary->functions, key, sizeof key, &is_new);
    if (!is_new)
        return number;
    const struct function_list *list = &dictionary->table->functions;
    const struct function_name *name = function_at(list, frame->function);
    /* pprof would take a binary for the source. */
    const char *stand_in =
        stack_table_module(dictionary->table, name->class_name) ? "" : name->class_name;
    struct buffer *function = begin_entry(dictionary, number);
    dictionary_add_string(dictionary, function, dictionary->fields->function_name, name->shown);
    dictionary_add_string(dictionary, function, dictionary->fields->function_file,
                          frame->file ? file_at(list, frame->file) : stand_in);
    protobuf_move(&dictionary->out, dictionary->fields->function, function);
    return number;
}

static void write_location(struct dictionary *dictionary, uint64_t number, const uint32_t *numbers,
                           size_t count)
{
    const struct dialect_fields *fields = dictionary->fields;
    const struct stack_frame *frames = TABLE_ITEMS(dictionary->table, frames);
    const struct stack_frame *host = &frames[numbers[count - 1]];
    uint64_t mapping =
        dictionary_mapping(dictionary, function_at(&dictionary->table->functions, host->function));
    /* New functions are written first, since they need the same buffer. */
    for (size_t i = 0; i < count; i++)
        function_number(dictionary, &frames[numbers[i]]);
    struct buffer *location = begin_entry(dictionary, number);
    protobuf_add_number(location, fields->location_mapping, mapping);
    protobuf_add_number(location, fields->location_address, mapping ? host->address : 0);
    for (size_t i = 0; i < count; i++) {
        protobuf_add_number(&dictionary->inner, LINE_FUNCTION,
                            function_number(dictionary, &frames[numbers[i]]));
        protobuf_add_number(&dictionary->inner, LINE_NUMBER, frames[numbers[i]].line);
        protobuf_move(location, fields->location_line, &dictionary->inner);
    }
    protobuf_move(&dictionary->out, fields->location, location);
}

/* A location is a frame with the native functions that were inlined there. */
void dictionary_add_locations(struct dictionary *dictionary, struct buffer *list, uint32_t stack)
{
    const struct stack_table *table = dictionary->table;
    const struct named_stack *named = &TABLE_ITEMS(table, stacks)[stack];
    for (uint32_t first = 0, i = 0; i < named->depth; i++) {
        if (i + 1 < named->depth &&
            is_inlined_native(&table->functions, &TABLE_ITEMS(table, frames)[named->frames[i]]))
            continue;
        size_t count = i + 1 - first;
        bool is_new;
        uint64_t number =
            dictionary_number(dictionary, &dictionary->locations, named->frames + first,
                              count * sizeof(uint32_t), &is_new);
        if (is_new)
            write_location(dictionary, number, named->frames + first, count);
        protobuf_add_varint(list, number);
        first = i + 1;
    }
}

void dictionary_free(struct dictionary *dictionary)
{
    buffer_free(&dictionary->out);
    buffer_free(&dictionary->message);
    buffer_free(&dictionary->inner);
    dict_free(&dictionary->strings);
    dict_free(&dictionary->mappings);
    dict_free(&dictionary->functions);
    dict_free(&dictionary->locations);
    dict_free(&dictionary->build_ids);
}
