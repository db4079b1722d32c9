#include "tools/analysis/profile/functions.h"

#include "base/heap.h"
#include "jfr/class_name.h"
#include "jfr/metadata.h"
#include "symbols/demangle.h"
#include "tools/jfr_reader/limits.h"
#include "tools/jfr_rewriter/rewriter.h"

/* HotSpot calls Java's own native methods "Native" too. They differ in having a package. */
enum naming { AS_JAVA, BY_PACKAGE, NEVER_JAVA, NAMINGS };

static enum naming naming_of(enum frame_kind kind)
{
    return kind < FRAME_NATIVE ? AS_JAVA : kind == FRAME_NATIVE ? BY_PACKAGE : NEVER_JAVA;
}

static enum frame_kind kind_of(struct jfr_value frame_type, struct buffer *scratch)
{
    static const struct {
        const char *name;
        enum frame_kind kind;
    } kinds[] = {
        { "JIT compiled", FRAME_COMPILED }, { "C1 compiled", FRAME_COMPILED },
        { "AOT compiled", FRAME_COMPILED }, { "Inlined", FRAME_INLINED },
        { "Native", FRAME_NATIVE },         { "C++", FRAME_CPP },
        { "Kernel", FRAME_KERNEL },
    };
    struct jfr_text text = jfr_string_start(frame_type, MAX_NAME_BYTES, scratch);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (jfr_text_is(text, kinds[i].name))
            return kinds[i].kind;
    return FRAME_INTERPRETED;
}

bool function_finder_init(struct function_finder *finder, struct dict *names,
                          struct jfr_chunk *chunk, const struct jfr_stack_fields *fields)
{
    const struct jfr_type *frame_type = fields->frame_type ? fields->frame_type->type : NULL;
    const struct jfr_pool *kinds = jfr_pool_of(chunk, frame_type);
    const struct jfr_pool *methods =
        jfr_pool_of(chunk, fields->method ? fields->method->type : NULL);
    *finder = (struct function_finder){
        .names = names,
        .fields = fields,
        .methods = methods,
        .frame_types = kinds,
        .by_method = heap_alloc((methods->count + 1) * NAMINGS * sizeof *finder->by_method),
        .kinds = heap_alloc(kinds->count + 1),
    };
    if (!finder->by_method || !finder->kinds)
        return false;
    for (size_t i = 0; i < kinds->count; i++)
        finder->kinds[i] = kind_of(jfr_constant_at(chunk, frame_type, i), &finder->scratch);
    return true;
}

void function_finder_free(struct function_finder *finder)
{
    heap_free(finder->by_method);
    heap_free(finder->kinds);
    buffer_free(&finder->key);
    buffer_free(&finder->scratch);
}

struct jfr_text read_function_name(struct jfr_value name, struct buffer *scratch)
{
    struct jfr_text text = jfr_string_start(name, JFR_MAX_FUNCTION_BYTES, scratch);
    if (text.size > MAX_NAME_BYTES)
        name.chunk->walked += text.size;
    return text;
}

static struct jfr_text up_to_nul(struct jfr_text text, const char *if_null)
{
    if (!text.data)
        return (struct jfr_text){ if_null, strlen(if_null) };
    return (struct jfr_text){ text.data, strnlen(text.data, text.size) };
}

const char *keep_name(struct arena *arena, struct jfr_value name, struct buffer *scratch)
{
    struct jfr_text text = jfr_string_start(name, MAX_NAME_BYTES, scratch);
    const char *copy = text.size ? arena_copy(arena, text.data, text.size) : "";
    if (!copy)
        name.chunk->out_of_memory = true;
    return copy ? copy : "";
}

static bool is_java(enum naming naming, struct jfr_text class_name)
{
    /* flyrec gives generated code classes such as <jit>, which older files spell [jit]. */
    if (naming == NEVER_JAVA || !class_name.size || class_name.data[0] == '<' ||
        class_name.data[0] == '[')
        return false;
    return naming == AS_JAVA ||
           (class_name.data[0] != '/' && memchr(class_name.data, '/', class_name.size));
}

/* Only its modifiers tell an inlined native function from a method of Java. */
static enum naming naming_of_method(enum naming of_frame, struct jfr_value method)
{
    int64_t modifiers = jfr_integer(jfr_get_named(method, "modifiers"));
    return of_frame == AS_JAVA && modifiers & JFR_MODIFIER_NATIVE ? BY_PACKAGE : of_frame;
}

bool frame_is_java(struct jfr_value frame_type, struct jfr_value method,
                   struct jfr_value class_name, struct buffer *scratch)
{
    enum naming naming = naming_of_method(naming_of(kind_of(frame_type, scratch)), method);
    return is_java(naming, jfr_string_start(class_name, MAX_NAME_BYTES, scratch));
}

static void add_dotted(struct buffer *out, struct jfr_text text)
{
    for (size_t i = 0; i < text.size; i++)
        buffer_add_byte(out, text.data[i] == '/' ? '.' : (uint8_t)text.data[i]);
}

static uint32_t intern_key(struct function_finder *finder)
{
    struct buffer *key = &finder->key;
    if (finder->most_bytes && dict_footprint(finder->names) > finder->most_bytes &&
        !dict_find(finder->names, key->data, key->size)) {
        buffer_clear(key);
        buffer_add(key, "\0\0" THINNED_FUNCTION, sizeof THINNED_FUNCTION + 1);
    }
    if (key->failed || dict_footprint(finder->names) > MAX_ALL_NAMES_BYTES)
        return 0;
    struct dict_entry *entry = dict_intern(finder->names, key->data, key->size);
    if (entry && !entry->value)
        entry->value = finder->names->count;
    return entry ? (uint32_t)entry->value : 0;
}

/* The key is the class, a NUL and the name shown, which ends in the method. One byte before them
 * says whether that name starts with the class. Gives the function's number + 1, or zero. */
static uint32_t intern(struct function_finder *finder, struct jfr_value value, enum naming naming)
{
    struct jfr_method method = jfr_method_of(finder->fields, value);
    struct jfr_text class_name =
        up_to_nul(jfr_string_start(method.class_name, MAX_NAME_BYTES, &finder->scratch), "");
    bool java = is_java(naming_of_method(naming, value), class_name);
    struct buffer *key = &finder->key;
    buffer_clear(key);
    buffer_add_byte(key, java);
    if (java) {
        add_dotted(key, class_name);
        buffer_add_byte(key, '\0');
        add_dotted(key, class_name);
        buffer_add_byte(key, '.');
    } else {
        jfr_add_class_name(key, class_name.data, class_name.size);
        buffer_add_byte(key, '\0');
    }
    struct jfr_text name =
        up_to_nul(read_function_name(method.name, &finder->scratch), "[unknown]");
    if (java || !demangle_again(name.data, name.size, key))
        buffer_add(key, name.data, name.size);
    return intern_key(finder);
}

bool function_for_native(struct function_finder *finder, const char *class_name, const char *name,
                         uint32_t *number)
{
    buffer_clear(&finder->key);
    buffer_add_byte(&finder->key, false);
    buffer_add(&finder->key, class_name, strlen(class_name) + 1);
    buffer_add_text(&finder->key, name);
    uint32_t found = intern_key(finder);
    *number = found - 1;
    return found;
}

static uint32_t positive(int32_t number)
{
    return number > 0 ? (uint32_t)number : 0;
}

/* False when out of memory. */
static bool find(struct function_finder *finder, const struct jfr_frame *stored,
                 struct stack_frame *frame)
{
    size_t index;
    enum frame_kind kind = jfr_constant_index(stored->type, &index)
                               ? finder->kinds[index]
                               : kind_of(stored->type, &finder->scratch);
    uint32_t uncached = 0;
    uint32_t *found = jfr_constant_index(stored->method, &index)
                          ? &finder->by_method[index * NAMINGS + naming_of(kind)]
                          : &uncached;
    if (!*found)
        *found = intern(finder, stored->method, naming_of(kind));
    *frame =
        (struct stack_frame){ *found - 1, kind, positive(stored->line),
                              .address =
                                  kind == FRAME_NATIVE ? positive(stored->bytecode_index) : 0 };
    return *found;
}

static uint32_t number_in(const uint64_t *row, const struct jfr_field *field)
{
    return field ? positive((int32_t)row[field - field->owner->fields]) : 0;
}

/* Steps over the next frame if its method has been named before, and gives what find would. */
static ALWAYS_INLINE bool recall(const struct function_finder *finder, struct jfr_items *frames,
                                 struct stack_frame *frame)
{
    const struct jfr_chunk *chunk = frames->next.chunk;
    const struct jfr_stack_fields *fields = finder->fields;
    const struct jfr_field *first = frames->next.type->fields;
    const uint8_t *start = frames->next.at;
    uint64_t row[JFR_ROW_MAX] = { 0 };
    if (!jfr_next_row(frames, row))
        return false;
    size_t method, type;
    if (jfr_pool_find(chunk, finder->methods, row[fields->method - first], &method) &&
        jfr_pool_find(chunk, finder->frame_types, row[fields->frame_type - first], &type)) {
        enum frame_kind kind = finder->kinds[type];
        uint32_t found = finder->by_method[method * NAMINGS + naming_of(kind)];
        *frame = (struct stack_frame){ found - 1, kind, number_in(row, fields->line),
                                       .address = kind == FRAME_NATIVE
                                                      ? number_in(row, fields->bytecode_index)
                                                      : 0 };
        if (found)
            return true;
    }
    frames->next.at = start;
    frames->left++;
    return false;
}

static bool is_key_in(const struct jfr_field *field, const struct jfr_type *type)
{
    return field && field->owner == type && field->pooled;
}

static bool is_number_in(const struct jfr_field *field, const struct jfr_type *type)
{
    return !field || (field->owner == type && !field->pooled);
}

bool frames_of_stack(struct function_finder *finder, struct jfr_value stack, struct buffer *out)
{
    buffer_clear(out);
    const struct jfr_stack_fields *fields = finder->fields;
    struct jfr_items frames = jfr_frames_of(fields, stack);
    const struct jfr_type *type = frames.next.type;
    bool rows = jfr_has_rows(&frames) && is_key_in(fields->method, type) &&
                is_key_in(fields->frame_type, type) && is_number_in(fields->line, type) &&
                is_number_in(fields->bytecode_index, type);
    while (frames.left) {
        struct stack_frame frame;
        struct jfr_frame stored;
        if (!rows || !recall(finder, &frames, &frame)) {
            if (!jfr_next_frame(fields, &frames, &stored))
                break;
            if (!find(finder, &stored, &frame))
                return false;
        }
        buffer_add(out, &frame, sizeof frame);
    }
    return !out->failed;
}

struct function_name function_name_of(const struct dict_entry *function)
{
    bool java = function->key[0];
    const char *class_name = function->key + 1;
    size_t past_class = strlen(class_name) + 1;
    const char *shown = class_name + past_class;
    const char *method = java ? shown + past_class : shown;
    return (struct function_name){ shown, class_name, method, method, java };
}
