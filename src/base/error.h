/* Failures that explain themselves. A function that can fail returns 0 or a negative errno, and
 * fills a struct error with a sentence for the user: no capital, no full stop. */
#pragma once

#include "base/compiler.h"

struct error {
    int code; /* A positive errno. */
    char text[768];
};

/* Fills `error`, which may be NULL. The arguments may refer to its present text. */
SIGNAL_UNSAFE void error_format(struct error *error, int code, bool with_cause, const char *format,
                                ...) PRINTF_LIKE(4, 5);

/* The system's untranslated words for an errno. */
SIGNAL_SAFE const char *error_describe(int code);

/* The text, and unless `cause` is 0, ": " and the words for that errno; cut to fit. */
SIGNAL_SAFE void error_spell_out(char *out, size_t capacity, const char *text, int cause);

/* Always below zero, whatever errno held. */
SIGNAL_SAFE static inline int error_result(int code)
{
    return code > 0 ? -code : -1;
}

/* Both fill `error` and give -code; error_system appends ": " and the system's words for it. */
#define error_set(error, code, ...) ERROR_RETURN(error, code, false, __VA_ARGS__)
#define error_system(error, code, ...) ERROR_RETURN(error, code, true, __VA_ARGS__)

#define ERROR_RETURN(error, code, with_cause, ...)                 \
    __extension__({                                                \
        int error_code_ = (code);                                  \
        error_format(error, error_code_, with_cause, __VA_ARGS__); \
        error_result(error_code_);                                 \
    })
