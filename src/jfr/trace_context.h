/* The ids of W3C's Trace Context. In a recording they are two fields of java.lang.Thread, in
 * hexadecimal: a thread has one more constant for each span that it works in. Events cannot have
 * such fields, since async-profiler's converter takes any further byte for the next event. */
#pragma once

#include "base/compiler.h"

#include <string.h>

#define TRACE_ID_FIELD "traceId"
#define SPAN_ID_FIELD "spanId"

enum { TRACE_ID_BYTES = 16, SPAN_ID_BYTES = 8, ID_TEXT_SIZE = 2 * TRACE_ID_BYTES + 1 };

/* An id of zeros is none. */
struct trace_context {
    uint8_t trace_id[TRACE_ID_BYTES];
    uint8_t span_id[SPAN_ID_BYTES];
};

SIGNAL_SAFE static inline bool trace_context_is_set(const struct trace_context *context)
{
    uint64_t words[3];
    __builtin_memcpy(words, context, sizeof words);
    return words[0] | words[1] | words[2];
}

/* Gives `out`, which is empty for an id of zeros. */
SIGNAL_SAFE const char *trace_id_format(const uint8_t *id, size_t size, char out[ID_TEXT_SIZE]);

/* False unless the text is exactly two hexadecimal digits for each byte. */
SIGNAL_SAFE bool trace_id_parse(const char *text, size_t length, uint8_t *id, size_t size);
