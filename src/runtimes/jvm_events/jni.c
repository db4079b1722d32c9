#include "runtimes/jvm_events/jni.h"

#include "base/text.h"
#include "elf/loaded_symbol.h"

#include <stdarg.h>

/* Places in the table of functions, from the JNI specification. */
enum {
    FIND_CLASS = 6,
    EXCEPTION_OCCURRED = 15,
    EXCEPTION_CLEAR = 17,
    PUSH_LOCAL_FRAME = 19,
    POP_LOCAL_FRAME = 20,
    NEW_OBJECT_V = 29,
    GET_OBJECT_CLASS = 31,
    GET_METHOD_ID = 33,
    CALL_OBJECT_METHOD_V = 35,
    CALL_VOID_METHOD_V = 62,
    GET_FIELD_ID = 94,
    GET_OBJECT_FIELD = 95,
    GET_STATIC_METHOD_ID = 113,
    CALL_STATIC_OBJECT_METHOD_V = 115,
    CALL_STATIC_BOOLEAN_METHOD_A = 119,
};

enum { MOST_REFERENCES = 256 };

/* Each takes the JNIEnv and up to three words, and ignores those that it does not declare. On both
 * processors a va_list is passed as its address. */
typedef void *jni_function(const void *env, const void *a, const void *b, const void *c);

static void *invoke(const struct jni *jni, int place, const void *a, const void *b, const void *c)
{
    return ((jni_function *)(*jni->env)[place])((const void *)jni->env, a, b, c);
}

static void *try_function(struct jni *jni, jni_function *function, const void *a, const void *b,
                          const void *c)
{
    jni->has_failed |= !a || !function;
    if (jni->has_failed)
        return NULL;
    void *result = function((const void *)jni->env, a, b, c);
    jni->exception = invoke(jni, EXCEPTION_OCCURRED, NULL, NULL, NULL);
    jni->has_failed = jni->exception;
    if (jni->has_failed)
        invoke(jni, EXCEPTION_CLEAR, NULL, NULL, NULL);
    return jni->has_failed ? NULL : result;
}

static void *try(struct jni *jni, int place, const void *a, const void *b, const void *c)
{
    return try_function(jni, (jni_function *)(*jni->env)[place], a, b, c);
}

void jni_enter(struct jni *jni)
{
    try(jni, PUSH_LOCAL_FRAME, (void *)MOST_REFERENCES, NULL, NULL);
}

void jni_leave(struct jni *jni)
{
    invoke(jni, POP_LOCAL_FRAME, NULL, NULL, NULL);
}

bool jni_forgive(struct jni *jni)
{
    bool had_failed = jni->has_failed;
    jni->has_failed = false;
    return had_failed;
}

void *jni_new(struct jni *jni, const char *class_name, const char *signature, ...)
{
    void *class = try(jni, FIND_CLASS, class_name, NULL, NULL);
    void *method = try(jni, GET_METHOD_ID, class, "<init>", signature);
    va_list arguments;
    va_start(arguments, signature);
    void *object = try(jni, NEW_OBJECT_V, class, method, &arguments);
    va_end(arguments);
    return object;
}

void *jni_call(struct jni *jni, void *object, const char *name, const char *signature, ...)
{
    void *class = try(jni, GET_OBJECT_CLASS, object, NULL, NULL);
    void *method = try(jni, GET_METHOD_ID, class, name, signature);
    bool is_void = text_ends_with(signature, "V");
    va_list arguments;
    va_start(arguments, signature);
    void *result =
        try(jni, is_void ? CALL_VOID_METHOD_V : CALL_OBJECT_METHOD_V, object, method, &arguments);
    va_end(arguments);
    return is_void ? NULL : result;
}

void *jni_call_static(struct jni *jni, const char *class_name, const char *name,
                      const char *signature, ...)
{
    void *class = try(jni, FIND_CLASS, class_name, NULL, NULL);
    void *method = try(jni, GET_STATIC_METHOD_ID, class, name, signature);
    va_list arguments;
    va_start(arguments, signature);
    void *result = try(jni, CALL_STATIC_OBJECT_METHOD_V, class, method, &arguments);
    va_end(arguments);
    return result;
}

bool jni_ask_static(struct jni *jni, const char *class_name, const char *name)
{
    void *class = try(jni, FIND_CLASS, class_name, NULL, NULL);
    void *method = try(jni, GET_STATIC_METHOD_ID, class, name, "()Z");
    return (uint8_t)(uintptr_t)try(jni, CALL_STATIC_BOOLEAN_METHOD_A, class, method, NULL);
}

void *jni_field(struct jni *jni, void *object, const char *name, const char *signature)
{
    void *class = try(jni, GET_OBJECT_CLASS, object, NULL, NULL);
    return try(jni, GET_OBJECT_FIELD, object, try(jni, GET_FIELD_ID, class, name, signature), NULL);
}

/* JNI's own strings are in modified UTF-8. libjava's calls code a text as the names of files are.
 */
static jni_function *of_libjava(const char *name)
{
    return (jni_function *)loaded_first_symbol(name);
}

void *jni_string(struct jni *jni, const char *text)
{
    return try_function(jni, of_libjava("JNU_NewStringPlatform"), text, NULL, NULL);
}

void jni_describe(struct jni *jni, void *object, char *out, size_t capacity)
{
    void *string = object ? jni_call(jni, object, "toString", "()Ljava/lang/String;") : NULL;
    const char *text =
        string ? try_function(jni, of_libjava("JNU_GetStringPlatformChars"), string, NULL, NULL)
               : NULL;
    text_copy(out, capacity, text ? text : "");
    if (text)
        of_libjava("JNU_ReleaseStringPlatformChars")((const void *)jni->env, string, text, NULL);
}
