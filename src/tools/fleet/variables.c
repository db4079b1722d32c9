#include "tools/fleet/variables.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *otlp_variable(const char *name)
{
    char own[64], general[64];
    snprintf(own, sizeof own, "OTEL_EXPORTER_OTLP_PROFILES_%s", name);
    snprintf(general, sizeof general, "OTEL_EXPORTER_OTLP_%s", name);
    return variable(own) ? variable(own) : variable(general);
}

void percent_decode(struct buffer *out, const char *at, const char *end)
{
    buffer_clear(out);
    while (at < end && text_is_blank(*at))
        at++;
    while (at < end && text_is_blank(end[-1]))
        end--;
    for (; at < end; at++) {
        bool is_coded =
            *at == '%' && end - at > 2 && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
        buffer_add_byte(out, is_coded ? (uint8_t)strtoul((char[]){ at[1], at[2], 0 }, NULL, 16)
                                      : (uint8_t)*at);
        at += is_coded ? 2 : 0;
    }
}

bool variable_next_pair(const char **list, struct buffer *key, struct buffer *value)
{
    const char *start = *list ? *list + strspn(*list, ", \t\r\n") : "";
    const char *end = *list = start + strcspn(start, ",");
    const char *sign = memchr(start, '=', (size_t)(end - start));
    percent_decode(key, start, sign ? sign : start);
    percent_decode(value, sign ? sign + 1 : end, end);
    return start < end;
}
