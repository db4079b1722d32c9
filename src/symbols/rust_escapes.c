#include "symbols/rust_escapes.h"

#include "base/text.h"
#include "base/utf8.h"

#include <stdlib.h>

enum { LONGEST_CODE = 6, FIRST_PRINTABLE = 0x20, LAST_CODE = 0x10ffff };

static const struct {
    const char *escape;
    char meaning;
} punctuation[] = {
    { "$SP$", '@' }, { "$BP$", '*' }, { "$RF$", '&' }, { "$LT$", '<' },
    { "$GT$", '>' }, { "$LP$", '(' }, { "$RP$", ')' }, { "$C$", ',' },
};

/* Gives the size of the escape at `text`, or 0. */
static size_t read_escape(const char *text, uint32_t *code)
{
    for (size_t i = 0; i < COUNT_OF(punctuation); i++) {
        *code = (uint32_t)punctuation[i].meaning;
        if (text_starts_with(text, punctuation[i].escape))
            return strlen(punctuation[i].escape);
    }
    size_t digits = text_starts_with(text, "$u") ? strspn(text + 2, "0123456789abcdef") : 0;
    if (!digits || digits > LONGEST_CODE || text[2 + digits] != '$')
        return 0;
    *code = (uint32_t)strtoul(text + 2, NULL, 16);
    return *code >= FIRST_PRINTABLE && *code <= LAST_CODE ? digits + 3 : 0;
}

/* In place, since no character is longer than its escape. */
void rust_escapes_decode(struct buffer *name, size_t start)
{
    buffer_text(name);
    char *to = name->failed ? NULL : strstr((char *)name->data + start, "$u");
    if (!to)
        return;
    for (const char *from = to; *from;) {
        uint32_t code;
        size_t size = read_escape(from, &code);
        if (size) {
            to += utf8_put(to, code);
            from += size;
        } else if (text_starts_with(from, "..")) {
            to = mempcpy(to, "::", 2);
            from += 2;
        } else {
            *to++ = *from++;
        }
    }
    name->size = (size_t)(to - (char *)name->data);
}
