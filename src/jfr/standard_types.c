/* The types that every reader expects. Some readers decode them by position, and some insist on
 * types that we never use, so none may be reordered or dropped. */
#include "jfr/metadata.h"
#include "jfr/trace_context.h"

#define FIELDS(...)                                           \
    .fields = (const struct jfr_field_spec[]){ __VA_ARGS__ }, \
    .field_count = COUNT_OF(((const struct jfr_field_spec[]){ __VA_ARGS__ }))
#define PLAIN(name_, type_, label_)                         \
    {                                                       \
        .name = (name_), .type = (type_), .label = (label_) \
    }
#define POOLED(name_, type_, label_)                                        \
    {                                                                       \
        .name = (name_), .type = (type_), .pooled = true, .label = (label_) \
    }
#define ANNOTATION(id_, name_) \
    .id = (id_), .name = "jdk.jfr." name_, .super_type = "java.lang.annotation.Annotation"
#define TEXT_VALUE FIELDS(PLAIN("value", JFR_STRING, NULL))

/* clang-format off */
static const struct jfr_type_spec standard_types[] = {
    { .id = JFR_BOOLEAN, .name = "boolean" },
    { .id = JFR_BYTE, .name = "byte" },
    { .id = JFR_CHAR, .name = "char" },
    { .id = JFR_SHORT, .name = "short" },
    { .id = JFR_INT, .name = "int" },
    { .id = JFR_LONG, .name = "long" },
    { .id = JFR_FLOAT, .name = "float" },
    { .id = JFR_DOUBLE, .name = "double" },
    { .id = JFR_STRING, .name = "java.lang.String" },

    { .id = JFR_THREAD, .name = "java.lang.Thread", .label = "Thread",
      FIELDS(PLAIN("osName", JFR_STRING, "OS Thread Name"),
             PLAIN("osThreadId", JFR_LONG, "OS Thread Id"),
             PLAIN("javaName", JFR_STRING, "Java Thread Name"),
             PLAIN("javaThreadId", JFR_LONG, "Java Thread Id"),
             PLAIN(JFR_PROCESS_FIELD, JFR_LONG, "Process Id"),
             PLAIN("virtual", JFR_BOOLEAN, "Virtual Thread"),
             POOLED(TRACE_ID_FIELD, JFR_SYMBOL, "Trace Id"),
             POOLED(SPAN_ID_FIELD, JFR_SYMBOL, "Span Id")) },
    { .id = JFR_SYMBOL, .name = "jdk.types.Symbol", .simple = true,
      FIELDS(PLAIN("string", JFR_STRING, "String")) },
    { .id = JFR_FRAME_TYPE, .name = "jdk.types.FrameType", .simple = true,
      FIELDS(PLAIN("description", JFR_STRING, "Description")) },
    { .id = JFR_THREAD_STATE, .name = "jdk.types.ThreadState", .simple = true,
      FIELDS(PLAIN("name", JFR_STRING, "Name")) },
    { .id = JFR_CLASS_LOADER, .name = "jdk.types.ClassLoader",
      FIELDS(POOLED("type", JFR_CLASS, "Type"),
             POOLED("name", JFR_SYMBOL, "Name")) },
    { .id = JFR_PACKAGE, .name = "jdk.types.Package",
      FIELDS(POOLED("name", JFR_SYMBOL, "Name")) },
    { .id = JFR_CLASS, .name = "java.lang.Class",
      FIELDS(POOLED("classLoader", JFR_CLASS_LOADER, "Class Loader"),
             POOLED("name", JFR_SYMBOL, "Name"),
             POOLED("package", JFR_PACKAGE, "Package"),
             PLAIN("modifiers", JFR_INT, "Modifiers")) },
    { .id = JFR_METHOD, .name = "jdk.types.Method",
      FIELDS(POOLED("type", JFR_CLASS, "Type"),
             POOLED("name", JFR_SYMBOL, "Name"),
             POOLED("descriptor", JFR_SYMBOL, "Descriptor"),
             PLAIN("modifiers", JFR_INT, "Modifiers"),
             PLAIN("hidden", JFR_BOOLEAN, "Hidden")) },
    { .id = JFR_STACK_FRAME, .name = "jdk.types.StackFrame",
      FIELDS(POOLED("method", JFR_METHOD, "Method"),
             PLAIN("lineNumber", JFR_INT, "Line Number"),
             PLAIN("bytecodeIndex", JFR_INT, "Bytecode Index"),
             POOLED("type", JFR_FRAME_TYPE, "Frame Type")) },
    { .id = JFR_STACK_TRACE, .name = "jdk.types.StackTrace", .label = "Stack Trace",
      FIELDS(PLAIN("truncated", JFR_BOOLEAN, "Truncated"),
             { .name = "frames", .type = JFR_STACK_FRAME, .array = true, .label = "Frames" }) },
    { .id = JFR_OLD_OBJECT, .name = "jdk.types.OldObject", .label = "Old Object",
      FIELDS({ "address", JFR_LONG, .is_unsigned = true, .content = JFR_MEMORY_ADDRESS, .label = "Address" },
             POOLED("type", JFR_CLASS, "Type"),
             PLAIN("description", JFR_STRING, "Description"),
             POOLED("referrer", JFR_REFERENCE, "Referrer")) },
    { .id = JFR_REFERENCE, .name = "jdk.types.Reference",
      FIELDS(POOLED("object", JFR_OLD_OBJECT, "Object")) },
    { .id = JFR_GC_ROOT, .name = "jdk.types.OldObjectGcRoot",
      FIELDS(PLAIN("description", JFR_STRING, "Description")) },

    { ANNOTATION(JFR_CONTENT_TYPE, "ContentType") },
    { ANNOTATION(JFR_LABEL, "Label"), TEXT_VALUE },
    { ANNOTATION(JFR_DESCRIPTION, "Description"), TEXT_VALUE },
    { ANNOTATION(JFR_CATEGORY, "Category"),
      FIELDS({ .name = "value", .type = JFR_STRING, .array = true }) },
    { ANNOTATION(JFR_UNSIGNED, "Unsigned") },
    { ANNOTATION(JFR_TIMESTAMP, "Timestamp"), .is_content_type = true, TEXT_VALUE },
    { ANNOTATION(JFR_TIMESPAN, "Timespan"), .is_content_type = true, TEXT_VALUE },
    { ANNOTATION(JFR_DATA_AMOUNT, "DataAmount"), .is_content_type = true, TEXT_VALUE },
    { ANNOTATION(JFR_PERCENTAGE, "Percentage"), .is_content_type = true },
    { ANNOTATION(JFR_MEMORY_ADDRESS, "MemoryAddress"), .is_content_type = true },
    { ANNOTATION(JFR_FREQUENCY, "Frequency"), .is_content_type = true },
};
/* clang-format on */

void jfr_metadata_add_standard_types(struct jfr_metadata_writer *writer)
{
    for (size_t i = 0; i < COUNT_OF(standard_types); i++)
        jfr_metadata_add(writer, &standard_types[i]);
}
