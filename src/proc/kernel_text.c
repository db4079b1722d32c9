#include "proc/kernel_text.h"

#include "base/file.h"
#include "base/text.h"

const char *kernel_text_load(struct buffer *text, int folder, const char *path)
{
    enum { STEP = 2 * KIB };
    buffer_clear(text);
    int fd = file_open(folder, path, O_RDONLY | O_NONBLOCK, 0);
    long got = fd < 0 ? fd : 1;
    for (uint8_t *end; got > 0 && (end = buffer_reserve(text, STEP));)
        if ((got = sys_call(SYS_read, fd, end, STEP)) > 0)
            text->size += (size_t)got;
    file_close(fd);
    if (got)
        buffer_clear(text);
    return buffer_text(text);
}

bool kernel_text_find(const char *path, const char *key, char *out, size_t capacity)
{
    char piece[512];
    const char *wanted = key; /* What this line has yet to match; NULL once it has failed to. */
    size_t length = 0;
    bool is_whole = false;
    int fd = file_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0);
    for (long got;
         fd >= 0 && !is_whole && (got = sys_call(SYS_read, fd, piece, sizeof piece)) > 0;) {
        for (const char *at = piece; at < piece + got && !is_whole; at++) {
            if (!wanted || *wanted)
                wanted = *at == '\n' ? key : wanted && *at == *wanted ? wanted + 1 : NULL;
            else if (!(is_whole = *at == '\n' || length + 1 == capacity))
                out[length++] = *at;
        }
    }
    file_close(fd);
    out[length] = '\0';
    return wanted && !*wanted;
}

bool kernel_text_reread(int fd, char *out, size_t capacity)
{
    long got = fd < 0 ? fd : sys_call(SYS_pread64, fd, out, capacity - 1, 0);
    out[MAX(got, 0)] = '\0';
    return got >= 0;
}

int64_t kernel_text_number(const char **text)
{
    const char *word = text_skip_blanks(*text);
    *text = word + strcspn(word, " \t\n");
    uint64_t number;
    return text_read_number(&word, &number) && number <= INT64_MAX ? (int64_t)number : -1;
}

uint64_t kernel_text_hex(const char **text)
{
    const char *at = text_skip_blanks(*text);
    at += text_starts_with(at, "0x") ? 2 : 0;
    uint64_t number = 0;
    for (; text_is_digit(*at) || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'f'); at++)
        number = number << 4 | (uint64_t)(text_is_digit(*at) ? *at - '0' : (*at | 0x20) - 'a' + 10);
    *text = at;
    return number;
}

const char *kernel_text_after(const char *text, const char *key)
{
    while (!text_starts_with(text, key)) {
        text = strchr(text, '\n');
        if (!text)
            return NULL;
        text++;
    }
    return text + strlen(key);
}

int64_t kernel_text_value(const char *text, const char *key, int64_t unit)
{
    const char *rest = kernel_text_after(text, key);
    int64_t value = rest ? kernel_text_number(&rest) : -1;
    return value < 0 || __builtin_mul_overflow(value, unit, &value) ? -1 : value;
}

unsigned kernel_text_count_list(const char *path)
{
    struct buffer text = { 0 };
    const char *at = kernel_text_load(&text, AT_FDCWD, path);
    unsigned count = 0;
    for (uint64_t first; text_read_number(&at, &first); at += *at == ',') {
        uint64_t last = first;
        at += *at == '-';
        text_read_number(&at, &last);
        count += last < first ? 0 : (unsigned)(last - first + 1);
    }
    buffer_free(&text);
    return count;
}
