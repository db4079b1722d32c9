#include "jfr/trace_context.h"
#include "base/text.h"

static const char digits[] = "0123456789abcdef";

const char *trace_id_format(const uint8_t *id, size_t size, char out[ID_TEXT_SIZE])
{
    unsigned any = 0;
    for (size_t i = 0; i < size; i++)
        any |= id[i];
    text_from_bytes(out, id, any ? size : 0);
    return out;
}

bool trace_id_parse(const char *text, size_t length, uint8_t *id, size_t size)
{
    if (length != 2 * size)
        return false;
    for (size_t i = 0; i < length; i++) {
        int lower = text[i] >= 'A' && text[i] <= 'F' ? text[i] - 'A' + 'a' : text[i];
        const char *digit = memchr(digits, lower, sizeof digits - 1);
        if (!digit)
            return false;
        id[i / 2] = (uint8_t)((i % 2 ? id[i / 2] << 4 : 0) | (digit - digits));
    }
    return true;
}
