#include "tools/analysis/text/escape.h"
#include "tools/analysis/text/value_text.h"

struct jfr_value value_member(struct jfr_value record, const char *name)
{
    if (record.type)
        record.chunk->walked += record.type->field_count;
    return jfr_resolve(jfr_get_named(record, name));
}

uint64_t value_key(struct jfr_value value)
{
    if (!value.type || !value.pooled || value.array)
        return 0;
    struct jfr_cursor in = { value.at, value.end, value.chunk->body.compressed, false };
    return jfr_take_long(&in);
}

void add_symbol(struct buffer *out, struct jfr_value string)
{
    struct buffer scratch = { 0 };
    struct jfr_text text = jfr_string_start(string, MAX_SYMBOL_BYTES, &scratch);
    if (text.data)
        add_utf8(out, text.data, text.size);
    else
        buffer_add_text(out, "null");
    buffer_free(&scratch);
}

static void slashes_to_dots(struct buffer *out, size_t from)
{
    for (size_t i = from; i < out->size; i++)
        if (out->data[i] == '/')
            out->data[i] = '.';
}

static void add_dotted_name(struct buffer *out, struct jfr_value class)
{
    size_t start = out->size;
    add_symbol(out, value_member(class, "name"));
    slashes_to_dots(out, start);
}

static const char *primitive_name(char letter)
{
    static const char letters[] = "ZBCSIJFD";
    static const char *const names[] = { "boolean", "byte", "char",  "short",
                                         "int",     "long", "float", "double" };
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? names[found - letters] : "<unknown-descriptor-type>";
}

/* Adds the type at the start of a JVM descriptor, and gives the rest. */
static const char *add_described(struct buffer *out, const char *at, const char *end,
                                 bool with_package, int64_t length)
{
    size_t dimensions = 0;
    for (; at < end && *at == '['; at++)
        dimensions++;
    if (at < end && *at == 'L') {
        const char *name = ++at;
        for (; at < end && *at != ';'; at++)
            if (!with_package && (*at == '/' || *at == '.'))
                name = at + 1;
        add_utf8(out, name, (size_t)(at - name));
    } else if (at < end) {
        buffer_add_text(out, primitive_name(*at));
    }
    for (size_t i = 0; i < dimensions; i++) {
        buffer_add_byte(out, '[');
        if (!i && length > 0)
            add_signed(out, length);
        buffer_add_byte(out, ']');
    }
    return at < end ? at + 1 : end;
}

void add_class_name(struct buffer *out, struct jfr_value class, int64_t length)
{
    struct buffer scratch = { 0 };
    struct jfr_text name =
        jfr_string_start(value_member(class, "name"), MAX_SYMBOL_BYTES, &scratch);
    size_t start = out->size;
    if (name.size && name.data[0] == '[') {
        add_described(out, name.data, name.data + name.size, true, length);
        slashes_to_dots(out, start);
    } else {
        add_dotted_name(out, class);
    }
    buffer_free(&scratch);
}

void add_method(struct buffer *out, struct jfr_value method, bool compact)
{
    add_dotted_name(out, value_member(method, "type"));
    buffer_add_byte(out, '.');
    add_symbol(out, value_member(method, "name"));
    buffer_add_byte(out, '(');
    struct buffer scratch = { 0 };
    struct jfr_text text =
        jfr_string_start(value_member(method, "descriptor"), MAX_SYMBOL_BYTES, &scratch);
    const char *end = text.size ? memrchr(text.data, ')', text.size) : NULL;
    if (end && compact)
        buffer_add_text(out, end > text.data + 1 ? "..." : "");
    for (const char *at = end ? text.data + 1 : NULL; end && !compact && at < end;) {
        at = add_described(out, at, end, false, 0);
        buffer_add_text(out, at < end ? ", " : "");
    }
    buffer_add_byte(out, ')');
    buffer_free(&scratch);
}

void add_class(struct buffer *out, struct jfr_value class)
{
    add_class_name(out, class, 0);
    buffer_add_text(out, " (classLoader = ");
    struct jfr_value loader = value_member(class, "classLoader");
    struct jfr_value name = value_member(loader, "name");
    struct buffer scratch = { 0 };
    if (jfr_string_start(name, 1, &scratch).data)
        add_symbol(out, name);
    else
        add_dotted_name(out, value_member(loader, "type"));
    buffer_add_byte(out, ')');
    buffer_free(&scratch);
}

void add_class_loader(struct buffer *out, struct jfr_value loader)
{
    struct jfr_value class = value_member(loader, "type");
    add_dotted_name(out, class);
    if (class.type) {
        buffer_add_text(out, " (id = ");
        add_signed(out, (int64_t)value_key(loader));
        buffer_add_byte(out, ')');
    }
}

struct trace_context value_context(struct jfr_value thread)
{
    thread = jfr_resolve(thread);
    const struct jfr_thread_fields fields = { .trace_id =
                                                  jfr_field_named(thread.type, TRACE_ID_FIELD),
                                              .span_id =
                                                  jfr_field_named(thread.type, SPAN_ID_FIELD) };
    return jfr_thread_context(&fields, thread);
}

static void add_id(struct buffer *out, enum context_form form, const char *name, const uint8_t *id,
                   size_t size)
{
    char text[ID_TEXT_SIZE];
    if (!*trace_id_format(id, size, text))
        return;
    if (form == CONTEXT_AS_TEXT)
        buffer_printf(out, ", %s = %s", name, text);
    else
        buffer_printf(out, "%s\"%s\":\"%s\"",
                      out->size && out->data[out->size - 1] == '{' ? "" : ",", name, text);
}

void add_context(struct buffer *out, struct trace_context context, enum context_form form)
{
    add_id(out, form, TRACE_ID_FIELD, context.trace_id, TRACE_ID_BYTES);
    add_id(out, form, SPAN_ID_FIELD, context.span_id, SPAN_ID_BYTES);
}

void add_thread(struct buffer *out, struct jfr_value thread)
{
    int64_t java_id = jfr_integer(value_member(thread, "javaThreadId"));
    bool is_virtual = jfr_integer(value_member(thread, "virtual"));
    struct jfr_value os_id = value_member(thread, "osThreadId");
    buffer_add_byte(out, '"');
    add_symbol(out, value_member(thread, java_id > 0 ? "javaName" : "osName"));
    if (java_id > 0) {
        buffer_add_text(out, "\" (javaThreadId = ");
        add_signed(out, java_id);
        buffer_add_text(out, is_virtual ? ", virtual" : "");
    } else {
        buffer_add_text(out, "\" (osThreadId = ");
        add_signed(out, os_id.type && !is_virtual ? jfr_integer(os_id) : -1);
    }
    add_context(out, value_context(thread), CONTEXT_AS_TEXT);
    buffer_add_byte(out, ')');
}
