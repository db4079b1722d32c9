#include "tools/analysis/print/printer.h"

// NOLINTBEGIN(misc-no-recursion): printer_visit bounds the depth.

static value_printer add_value;

static void add_line(struct printer *printer, const char *text)
{
    printer_indent(printer);
    printer_add(printer, text);
}

static void open_block(struct printer *printer, const char *opening)
{
    printer_add(printer, opening);
    printer->indent += 2;
}

static void close_block(struct printer *printer, const char *closing)
{
    printer->indent -= 2;
    add_line(printer, closing);
}

void text_add_field(struct printer *printer, const struct field_plan *field,
                    const struct jfr_value *value)
{
    printer_add_label(printer, field->label);
    printer_visit(printer, value, field->unit, add_value);
    printer_add(printer, "\n");
}

static void add_struct(struct printer *printer, struct jfr_value record)
{
    const struct type_plan *plan = printer_plan(printer, record.type);
    struct jfr_items fields = jfr_items_of(record);
    struct jfr_value field;
    open_block(printer, "{\n");
    for (size_t i = 0; plan && printer_has_room(printer) && jfr_next_item(&fields, &field); i++) {
        printer_indent(printer);
        text_add_field(printer, &plan->fields[i], &field);
    }
    close_block(printer, "}");
}

static void add_array(struct printer *printer, struct jfr_value array, enum value_unit unit)
{
    /* The JDK leaves the frames of a stack that is not the event's own on one line. */
    const char *line_end = printer_role(printer, array.type) == ROLE_FRAME ? "" : "\n";
    struct jfr_items items = jfr_items_of(array);
    open_block(printer, "[\n");
    for (struct jfr_value item; printer_has_room(printer) && jfr_next_item(&items, &item);) {
        printer_indent(printer);
        printer_visit(printer, &item, unit, add_value);
        printer_add(printer, items.left ? ", " : "");
        printer_add(printer, line_end);
    }
    close_block(printer, "]");
}

static void add_frame(struct printer *printer, struct jfr_value method, struct jfr_value line)
{
    printer_visit(printer, &method, UNIT_NONE, add_value);
    int64_t number = line.type ? jfr_integer(line) : -1;
    if (number >= 0) {
        printer_add(printer, " line: ");
        add_signed(&printer->sink.out, number);
    }
}

/* Nothing for a hidden method. */
static void add_frame_line(struct printer *printer, const struct jfr_value *stored,
                           const struct jfr_value *frame, enum value_unit unit)
{
    (void)frame;
    (void)unit;
    const struct jfr_stack_fields *fields =
        &printer_plan(printer, stored->field->owner)->stack_fields;
    struct jfr_value method = jfr_get(*stored, fields->method);
    if (jfr_integer(jfr_get(method, fields->hidden)))
        return;
    printer_indent(printer);
    add_frame(printer, method, jfr_get(*stored, fields->line));
    printer_add(printer, "\n");
}

static void add_stack(struct printer *printer, const struct jfr_value *stored,
                      const struct jfr_value *stack, enum value_unit unit)
{
    (void)unit;
    if (!stack->type)
        return;
    const struct jfr_stack_fields *fields = &printer_plan(printer, stored->type)->stack_fields;
    struct jfr_items frames = jfr_frames_of(fields, *stack);
    uint32_t wanted = printer->options->stack_depth, seen = 0, shown = 0;
    open_block(printer, "  stackTrace = [\n");
    for (struct jfr_value frame;
         shown < wanted && printer_has_room(printer) && jfr_next_item(&frames, &frame); seen++) {
        size_t start = printer->sink.out.size;
        printer_visit(printer, &frame, UNIT_NONE, add_frame_line);
        shown += printer->sink.out.size > start;
    }
    /* The JDK's rule, which does not ask whether more frames follow. */
    if (seen == wanted || jfr_is_truncated(fields, *stack))
        add_line(printer, "...\n");
    close_block(printer, "]\n");
}

static void add_object(struct printer *printer, struct jfr_value object, int64_t length)
{
    struct jfr_value class = value_member(object, "type");
    struct jfr_value description = value_member(object, "description");
    if (class.type)
        add_class_name(&printer->sink.out, class, length);
    if (class.type && jfr_string_start(description, 1, &printer->scratch).data) {
        printer_add(printer, " ");
        add_symbol(&printer->sink.out, description);
    }
    printer_add(printer, "\n");
}

/* Gives the object that holds the reference. */
static struct jfr_value add_referrer(struct printer *printer, struct jfr_value reference)
{
    struct jfr_value array = value_member(reference, "array");
    struct jfr_value field = value_member(reference, "field");
    struct jfr_value holder = value_member(reference, "object");
    if (jfr_integer(value_member(reference, "skip")) > 0)
        add_line(printer, "...\n");
    printer_indent(printer);
    if (field.type) {
        add_symbol(&printer->sink.out, value_member(field, "name"));
    } else if (array.type) {
        printer_add(printer, "[");
        add_signed(&printer->sink.out, jfr_integer(value_member(array, "index")));
        printer_add(printer, "]");
    }
    printer_add(printer, " : ");
    add_object(printer, holder, jfr_integer(value_member(array, "size")));
    return holder;
}

static void add_old_object(struct printer *printer, struct jfr_value object)
{
    open_block(printer, " [\n");
    printer_indent(printer);
    add_object(printer, object, jfr_integer(value_member(printer->event, "arrayElements")));
    for (unsigned links = 0; printer_has_room(printer); links++) {
        struct jfr_value reference = value_member(object, "referrer");
        if (!reference.type)
            break;
        if (links == MAX_PRINT_DEPTH)
            printer_cut_event(printer);
        object = add_referrer(printer, reference);
    }
    close_block(printer, "]");
}

static void add_record(struct printer *printer, struct jfr_value stored, struct jfr_value record)
{
    struct buffer *out = &printer->sink.out;
    switch (printer_role(printer, record.type)) {
    case ROLE_THREAD:
        add_thread(out, record);
        break;
    case ROLE_CLASS:
        add_class(out, record);
        break;
    case ROLE_LOADER:
        add_class_loader(out, stored);
        break;
    case ROLE_METHOD:
        add_method(out, record, false);
        break;
    case ROLE_FRAME:
        add_frame(printer, jfr_get_named(record, "method"), value_member(record, "lineNumber"));
        break;
    case ROLE_OLD_OBJECT:
        add_old_object(printer, record);
        break;
    default:
        add_struct(printer, record);
    }
}

static void add_string(struct printer *printer, struct jfr_value string)
{
    struct jfr_text text = printer_string(printer, string);
    if (!text.data) {
        printer_add(printer, "N/A");
        return;
    }
    printer_add(printer, "\"");
    add_utf8(&printer->sink.out, text.data, text.size);
    printer_add(printer, "\"");
}

static void add_value(struct printer *printer, const struct jfr_value *stored,
                      const struct jfr_value *value, enum value_unit unit)
{
    if (!value->type)
        printer_add(printer, "N/A");
    else if (value->array)
        add_array(printer, *value, unit);
    else if (value->type->kind == JFR_KIND_STRUCT)
        add_record(printer, *stored, *value);
    else if (value->type->kind == JFR_KIND_STRING)
        add_string(printer, *value);
    else
        add_quantity(&printer->sink.out, *value, unit, printer->from->style);
}

// NOLINTEND(misc-no-recursion)

static void add_event_thread(struct printer *printer, const struct jfr_value *stored,
                             const struct jfr_value *thread, enum value_unit unit)
{
    if (thread->type) {
        printer_add(printer, "  eventThread = ");
        add_value(printer, stored, thread, unit);
        printer_add(printer, "\n");
    }
}

static void add_event(struct printer *printer)
{
    const struct type_plan *plan = printer_plan(printer, printer->event.type);
    if (!plan)
        return;
    printer_add_label(printer, plan->label);
    printer->indent = 2;
    if (printer->context_bytes && !plan->contextual)
        text_add_contexts(printer, plan);
    struct jfr_items fields = jfr_items_of(printer->event);
    struct jfr_value field, thread = { 0 }, stack = { 0 };
    for (size_t i = 0; fields.left && printer_has_room(printer); i++) {
        const struct jfr_field *declared = fields.next.field;
        int64_t number;
        if (take_integer_field(&fields, &plan->fields[i], &number)) {
            if (!number && declared == plan->duration)
                continue;
            printer_add(printer, "  ");
            printer_add_integer(printer, declared, &plan->fields[i], number);
            printer_add(printer, "\n");
        } else if (declared == plan->thread) {
            jfr_next_item(&fields, &thread);
        } else if (declared == plan->stack && printer_role(printer, declared->type) == ROLE_STACK) {
            jfr_next_item(&fields, &stack);
        } else if (jfr_next_item(&fields, &field) &&
                   (declared != plan->duration || !plan->fields[i].is_integer ||
                    jfr_integer(field))) {
            printer_add(printer, "  ");
            text_add_field(printer, &plan->fields[i], &field);
        }
    }
    printer_visit(printer, &thread, UNIT_NONE, add_event_thread);
    printer_visit(printer, &stack, UNIT_NONE, add_stack);
    printer_add(printer, "}\n\n");
}

static void add_type_label(struct buffer *out, const char *name)
{
    add_utf8(out, name, strlen(name));
    buffer_add_text(out, " {\n");
}

static void add_field_label(struct buffer *out, const char *name)
{
    add_utf8(out, name, strlen(name));
    buffer_add_text(out, " = ");
}

const struct print_syntax text_syntax = { "", "", add_type_label, add_field_label, add_event };
