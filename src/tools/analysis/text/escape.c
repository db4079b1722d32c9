#include "tools/analysis/text/escape.h"

#include "base/text.h"
#include "base/utf8.h"
#include "tools/analysis/text/numerals.h"

enum { REPLACEMENT = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, PLANE = 0x10000 };

static uint32_t take_character(const char **at, const char *end)
{
    size_t size = utf8_char_size(*at, (size_t)(end - *at));
    uint32_t code = (uint8_t) * (*at)++;
    if (size < 2)
        return size ? code : REPLACEMENT;
    for (code &= 0x7fU >> size; --size;)
        code = code << 6 | ((uint8_t) * (*at)++ & 0x3f);
    return code;
}

void add_utf8(struct buffer *out, const char *text, size_t size)
{
    while (size) {
        size_t valid = utf8_valid_prefix(text, size);
        buffer_add(out, text, valid);
        if (valid == size)
            break;
        buffer_add_text(out, UTF8_REPLACEMENT);
        text += valid + 1;
        size -= valid + 1;
    }
}

static bool is_plain_ascii(char c)
{
    return (uint8_t)c >= ' ' && (uint8_t)c < 0x80;
}

static void add_json_unit(struct buffer *out, uint32_t unit)
{
    char text[] = "\\u0000";
    for (size_t at = sizeof text - 2; unit; unit >>= 4)
        text[at--] = "0123456789abcdef"[unit & 15];
    buffer_add(out, text, sizeof text - 1);
}

static void add_json_escape(struct buffer *out, uint32_t code)
{
    static const char letters[] = { ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                    ['\r'] = 'r', ['"'] = '"',  ['/'] = '/',  ['\\'] = '\\' };
    if (code < sizeof letters && letters[code]) {
        buffer_add(out, (char[]){ '\\', letters[code] }, 2);
    } else if (code < PLANE) {
        add_json_unit(out, code);
    } else {
        add_json_unit(out, HIGH_SURROGATE + ((code - PLANE) >> 10));
        add_json_unit(out, LOW_SURROGATE + (code & 0x3ff));
    }
}

static void add_json(struct buffer *out, const char *text, size_t size, char also_escaped)
{
    buffer_add_byte(out, '"');
    for (const char *end = size ? text + size : text; text != end;) {
        const char *run = text;
        while (text < end && is_plain_ascii(*text) && *text != '"' && *text != '\\' &&
               *text != also_escaped)
            text++;
        buffer_add(out, run, (size_t)(text - run));
        if (text < end)
            add_json_escape(out, take_character(&text, end));
    }
    buffer_add_byte(out, '"');
}

void add_json_string(struct buffer *out, const char *text, size_t size)
{
    add_json(out, text, size, '"');
}

void add_jdk_json_string(struct buffer *out, const char *text, size_t size)
{
    add_json(out, text, size, '/');
}

static const char *xml_entity(uint32_t code)
{
    static const char *const entities[] = {
        ['\t'] = "\t",     ['\n'] = "\n",  ['"'] = "&quot;", ['&'] = "&amp;",
        ['\''] = "&apos;", ['<'] = "&lt;", ['>'] = "&gt;",
    };
    return code < COUNT_OF(entities) ? entities[code] : NULL;
}

static void add_xml_escape(struct buffer *out, uint32_t code)
{
    const char *entity = xml_entity(code);
    if (entity) {
        buffer_add_text(out, entity);
        return;
    }
    bool forbidden = (code < ' ' && code != '\r') || code == 0xfffe || code == 0xffff;
    buffer_add_text(out, "&#");
    add_unsigned(out, forbidden ? REPLACEMENT : code);
    buffer_add_byte(out, ';');
}

void add_xml_text(struct buffer *out, const char *text, size_t size)
{
    for (const char *end = size ? text + size : text; text != end;) {
        const char *run = text;
        while (text < end && is_plain_ascii(*text) && !xml_entity((uint8_t)*text))
            text++;
        buffer_add(out, run, (size_t)(text - run));
        if (text < end)
            add_xml_escape(out, take_character(&text, end));
    }
}

void add_csv_field(struct buffer *out, const char *text, size_t size)
{
    bool is_formula = size && text[0] && strchr("=+-@\t\r\n", text[0]);
    bool quoted = is_formula;
    for (size_t i = 0; i < size; i++)
        quoted |= text[i] == '"' || text[i] == ',' || text[i] == '\n' || text[i] == '\r';
    buffer_add_text(out, is_formula ? "\"'" : quoted ? "\"" : "");
    while (size) {
        const char *quote = memchr(text, '"', size);
        size_t run = quote ? (size_t)(quote - text) + 1 : size;
        add_utf8(out, text, run);
        buffer_add_text(out, quote ? "\"" : "");
        text += run;
        size -= run;
    }
    buffer_add_text(out, quoted ? "\"" : "");
}

void add_terminal_safe(struct buffer *out, const char *text, size_t size)
{
    for (size_t start = 0, at = 0; start < size; at++) {
        if (at < size && text[at] != '\n' && text[at] != '\t')
            continue;
        text_add_printable(out, text + start, at - start);
        buffer_add(out, text + at, at < size);
        start = at + 1;
    }
}

void add_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = MIN(size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        char group[4] = { '=', '=', '=', '=' };
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        buffer_add(out, group, sizeof group);
    }
}
