#include "base/error.h"

#include "base/text.h"
#include "libc/libc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *error, int code, bool with_cause, const char *format, ...)
{
    if (!error)
        return;

    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    size_t length = strlen(text);
    if (with_cause)
        snprintf(text + length, sizeof text - length, ": %s", error_describe(code));
    memcpy(error->text, text, strlen(text) + 1);
    error->code = code;
}

const char *error_describe(int code)
{
    const char *words = libc_error_text(code);
    return words ? words : "Unknown error";
}

void error_spell_out(char *out, size_t capacity, const char *text, int cause)
{
    text_copy(out, capacity, text);
    text_append(out, capacity, cause ? ": " : "");
    text_append(out, capacity, cause ? error_describe(cause) : "");
}
