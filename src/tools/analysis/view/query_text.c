#include "tools/analysis/view/query_text.h"

#include "base/hash.h"
#include "base/text.h"
#include "tools/analysis/profile/functions.h"
#include "tools/analysis/profile/short_name.h"

enum form { FORM_FULL, FORM_BRIEF, FORM_IDENTITY };
enum { MAX_FRAMES = 2048, MAX_ITEMS = 256, MAX_BRIEF_INLINED_BYTES = 64 };

enum thing thing_of(const struct jfr_type *type)
{
    /* The package of the JDK's own types has changed. */
    static const char *const endings[] = {
        [THING_THREAD] = "java.lang.Thread", [THING_GROUP] = ".types.ThreadGroup",
        [THING_CLASS] = "java.lang.Class",   [THING_LOADER] = ".types.ClassLoader",
        [THING_METHOD] = ".types.Method",    [THING_STACK] = ".types.StackTrace",
    };
    for (enum thing thing = THING_THREAD; thing < COUNT_OF(endings); thing++)
        if (text_ends_with(type->name, endings[thing]))
            return thing;
    return THING_OTHER;
}

void add_cell_text(struct buffer *out, const char *text, size_t size)
{
    size_t start = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n' || text[i] == '\r' || text[i] == '\t') {
            text_add_printable(out, text + start, i - start);
            buffer_add_byte(out, ' ');
            start = i + 1;
        }
    }
    text_add_printable(out, text + start, size - start);
}

static struct jfr_text read_text(struct texter *texter, struct jfr_value value)
{
    return jfr_string_start(value, MAX_CELL_BYTES, &texter->scratch);
}

static bool add_string(struct texter *texter, struct jfr_value value)
{
    struct jfr_text text = read_text(texter, value);
    if (text.data)
        add_cell_text(&texter->out, text.data, text.size);
    return text.data;
}

/* Moves what is in `scratch`, from `start` on, to the output. */
static void add_scratch(struct texter *texter, size_t start)
{
    add_cell_text(&texter->out, buffer_text(&texter->scratch) + start,
                  MIN(texter->scratch.size - start, MAX_CELL_BYTES));
    texter->out.failed |= texter->scratch.failed;
}

static bool add_short_class(struct texter *texter, struct jfr_value class, enum form form)
{
    if (!class.type)
        return false;
    buffer_clear(&texter->scratch);
    add_class_name(&texter->scratch, class, 0);
    const char *name = buffer_text(&texter->scratch);
    const char *dot = form == FORM_BRIEF ? strrchr(name, '.') : NULL;
    add_scratch(texter, dot ? (size_t)(dot + 1 - name) : 0);
    return true;
}

/* For an identity. Only its key tells a constant from another of the same name. */
static void add_key(struct texter *texter, struct jfr_value stored)
{
    uint64_t key = value_key(stored);
    buffer_add(&texter->out, &key, sizeof key);
}

static bool add_name(struct texter *texter, struct jfr_text name, enum form form)
{
    if (!name.data)
        return false;
    if (form == FORM_IDENTITY) {
        buffer_add(&texter->out, name.data, name.size);
        return true;
    }
    if (form == FORM_BRIEF) {
        buffer_clear(&texter->shortened);
        add_short_name(&texter->shortened, name.data, name.size);
        name.data = buffer_text(&texter->shortened);
        name.size = texter->shortened.size;
        texter->out.failed |= texter->shortened.failed;
    }
    add_cell_text(&texter->out, name.data, MIN(name.size, MAX_CELL_BYTES));
    return true;
}

static struct jfr_text name_of(struct texter *texter, struct jfr_value method, const char *found)
{
    return found ? (struct jfr_text){ found, strlen(found) }
                 : read_function_name(value_member(method, "name"), &texter->scratch);
}

/* `found` is NULL, or the name in place of the stored one. */
static bool add_function(struct texter *texter, struct jfr_value method,
                         struct jfr_value frame_type, const char *found, enum form form)
{
    method = jfr_resolve(method);
    if (!method.type)
        return false;
    struct jfr_value class_name = value_member(value_member(method, "type"), "name");
    if (form == FORM_IDENTITY) {
        if (texter->parts_namesakes)
            add_key(texter, jfr_get_named(method, "type"));
        add_string(texter, class_name);
        buffer_add_byte(&texter->out, '\0');
        add_name(texter, name_of(texter, method, found), form);
        add_string(texter, value_member(method, "descriptor"));
    } else if (frame_is_java(frame_type, method, class_name, &texter->scratch)) {
        buffer_clear(&texter->scratch);
        add_method(&texter->scratch, method, form == FORM_BRIEF);
        add_scratch(texter, 0);
    } else {
        return add_name(texter, name_of(texter, method, found), form);
    }
    return true;
}

static bool add_thread_name(struct texter *texter, struct jfr_value thread, enum form form)
{
    int64_t java_id = jfr_integer(value_member(thread, "javaThreadId"));
    int64_t ids[] = { java_id, jfr_integer(value_member(thread, "osThreadId")) };
    /* A thread may change its name between chunks. */
    if (form == FORM_IDENTITY && (ids[0] || ids[1])) {
        buffer_add(&texter->out, ids, sizeof ids);
        return true;
    }
    return (java_id > 0 && add_string(texter, value_member(thread, "javaName"))) ||
           add_string(texter, value_member(thread, "osName"));
}

static bool add_single(struct texter *texter, struct jfr_value stored, enum form form)
{
    struct jfr_value value = jfr_resolve(stored);
    if (!value.type || value.array)
        return false;
    if (value.type->kind == JFR_KIND_STRING)
        return add_string(texter, value);
    if (value.type->kind == JFR_KIND_CHAR) {
        buffer_clear(&texter->scratch);
        add_bare_value(&texter->scratch, value);
        add_scratch(texter, 0);
        return true;
    }
    if (value.type->kind != JFR_KIND_STRUCT)
        return number_add_text(&texter->out, number_of(value),
                               value.type->kind == JFR_KIND_BOOLEAN ? UNIT_FLAG : UNIT_NONE);
    enum thing thing = thing_of(value.type);
    if (form == FORM_IDENTITY &&
        (thing == THING_LOADER || (thing == THING_CLASS && texter->parts_namesakes)))
        add_key(texter, stored);
    switch (thing) {
    case THING_THREAD:
        return add_thread_name(texter, value, form);
    case THING_CLASS:
        return add_short_class(texter, value, form);
    case THING_LOADER:
        return add_short_class(texter, value_member(value, "type"), form);
    case THING_METHOD:
        return add_function(texter, value, (struct jfr_value){ 0 }, NULL, form);
    default:
        return add_string(texter, value_member(value, "name"));
    }
}

static bool add_value(struct texter *texter, struct jfr_value value, enum form form)
{
    if (!value.array)
        return add_single(texter, value, form);
    struct jfr_items items = jfr_items_of(value);
    struct jfr_value item;
    for (size_t i = 0; i < MAX_ITEMS && jfr_next_item(&items, &item); i++) {
        if (!add_single(texter, item, form))
            buffer_add_text(&texter->out, "N/A");
        buffer_add_text(&texter->out, items.left ? ", " : "");
    }
    buffer_add_text(&texter->out, items.left ? "..." : "");
    return true;
}

static bool is_passed_over(struct texter *texter, enum path_kind kind, struct jfr_value method)
{
    if (kind == PATH_THROWING_FRAME)
        return jfr_text_is(read_text(texter, value_member(method, "name")), "<init>");
    if (kind != PATH_APPLICATION_FRAME)
        return false;
    struct jfr_value loader = value_member(value_member(method, "type"), "classLoader");
    return !loader.type ||
           jfr_text_is(read_text(texter, value_member(loader, "name")), "bootstrap");
}

/* The identity of a stack is a hash, so that deep stacks take little memory. */
static void fold(struct buffer *out, size_t start)
{
    if (out->failed)
        return;
    uint64_t hash = hash_bytes(out->data + start, out->size - start);
    out->size = start;
    buffer_add(out, &hash, sizeof hash);
}

/* A cell is cut at its end, so a long name would push out the function that it was inlined into. */
static void add_inlined(struct texter *texter, const char *name, enum form form)
{
    struct buffer *out = &texter->out;
    size_t start = out->size;
    add_name(texter, (struct jfr_text){ name, strlen(name) }, form);
    if (form == FORM_BRIEF && out->size - start > MAX_BRIEF_INLINED_BYTES) {
        size_t kept = out->size - MAX_BRIEF_INLINED_BYTES + 3;
        while (kept < out->size && (out->data[kept] & 0xc0) == 0x80)
            kept++;
        memset(out->data + start, '.', 3);
        memmove(out->data + start + 3, out->data + kept, out->size - kept);
        out->size -= kept - start - 3;
    }
    buffer_add_text(out, " in ");
}

static bool add_frames(struct texter *texter, const struct path *path, struct jfr_value stack,
                       unsigned most, enum form form)
{
    struct jfr_items frames = jfr_frames_of(&path->stack, stack);
    struct table_frame frame;
    size_t start = texter->out.size;
    unsigned added = 0;
    for (size_t i = 0; added < most && i < MAX_FRAMES &&
                       table_frames_next(&texter->frames, &path->stack, &frames, &frame);
         i++) {
        if (is_passed_over(texter, path->kind, frame.stored.method))
            continue;
        if (path->kind == PATH_TOP_CLASS)
            return add_short_class(texter, value_member(frame.stored.method, "type"), form);
        buffer_add_text(&texter->out, added++ ? "\n" : "");
        if (frame.inlined)
            add_inlined(texter, frame.inlined, form);
        if (!add_function(texter, frame.stored.method, frame.stored.type, frame.name, form))
            buffer_add_text(&texter->out, "[unknown]");
        if (form == FORM_IDENTITY && path->kind == PATH_STACK)
            fold(&texter->out, start);
    }
    return added;
}

static bool add_label(struct buffer *out, const struct jfr_chunk *chunk,
                      const struct jfr_type *type)
{
    const char *label = type ? label_of_type(chunk, type) : "";
    add_cell_text(out, label, strnlen(label, MAX_CELL_BYTES));
    return type;
}

static bool add(struct texter *texter, const struct path *path, struct jfr_value event,
                unsigned height, enum form form)
{
    struct jfr_value value = path_value(path, event);
    switch (path->kind) {
    case PATH_ABSENT:
        return false;
    case PATH_VALUE:
        return add_value(texter, value, form);
    case PATH_STACK:
        return add_frames(texter, path, value, MAX(height, 1), form);
    case PATH_TOP_FRAME:
    case PATH_THROWING_FRAME:
    case PATH_APPLICATION_FRAME:
    case PATH_TOP_CLASS:
        return add_frames(texter, path, value, 1, form);
    case PATH_TYPE_LABEL:
        return add_label(&texter->out, event.chunk, event.type);
    case PATH_TYPE_OF_SETTING:
        return add_label(&texter->out, event.chunk,
                         jfr_type_by_id(&event.chunk->types, (uint64_t)jfr_integer(value)));
    default:
        return number_add_text(&texter->out, path_number(path, event), path->unit);
    }
}

bool texter_add_cell(struct texter *texter, const struct path *path, struct jfr_value event,
                     unsigned height)
{
    struct buffer *out = &texter->out;
    size_t start = out->size;
    if (!add(texter, path, event, height, FORM_FULL))
        return false;
    buffer_add_byte(out, '\0');
    size_t size = out->size - start;
    if (path->kind != PATH_NUMBER) {
        add(texter, path, event, height, FORM_BRIEF);
        buffer_add_byte(out, '\0');
    } else if (buffer_reserve(out, size)) {
        buffer_add(out, out->data + start, size);
    }
    return true;
}

void texter_add_identity(struct texter *texter, const struct path *path, struct jfr_value event)
{
    if (add(texter, path, event, MAX_FRAMES, FORM_IDENTITY))
        buffer_add_byte(&texter->out, '\0');
}

void texter_free(struct texter *texter)
{
    buffer_free(&texter->out);
    buffer_free(&texter->scratch);
    buffer_free(&texter->shortened);
    table_frames_free(&texter->frames);
}
