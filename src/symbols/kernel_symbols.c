#include "symbols/kernel_symbols.h"

#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"
#include "frames/frame.h"
#include "proc/kernel_text.h"

/* kallsyms gives no sizes. */
enum { LONGEST_FUNCTION = 256 * KIB, PIECE_BYTES = 64 * KIB };

struct kernel_function {
    uint64_t address, name;
};

/* ADDRESS TYPE NAME, and after a tab its module. False if the address is hidden. */
static bool add_line(struct kernel_symbols *symbols, const char *line)
{
    uint64_t address = kernel_text_hex(&line);
    if (*line != ' ' || !line[1] || !strchr("tTwW", line[1]) || line[2] != ' ')
        return true;
    const char *name = line + 3;
    /* These name the padding before each function. */
    if (!address || text_starts_with(name, "__pfx_"))
        return address;
    struct kernel_function function = { frame_address(frame_of_kernel(address)),
                                        symbols->names.size };
    buffer_add(&symbols->functions, &function, sizeof function);
    buffer_add(&symbols->names, name, strcspn(name, "\t"));
    buffer_add_byte(&symbols->names, '\0');
    return true;
}

static int by_address(const void *a, const void *b)
{
    uint64_t left = ((const struct kernel_function *)a)->address;
    uint64_t right = ((const struct kernel_function *)b)->address;
    return (left > right) - (left < right);
}

/* Only the modules, which come last, are out of order. */
static void put_in_order(struct buffer *functions)
{
    struct kernel_function *all = BUFFER_ITEMS(functions, struct kernel_function);
    size_t count = BUFFER_COUNT(functions, struct kernel_function);
    size_t sorted = count;
    uint64_t least = UINT64_MAX;
    for (size_t i = count; i--; least = MIN(least, all[i].address))
        sorted = all[i].address > least ? i : sorted;
    if (sorted < count)
        sort_items(all + sorted, count - sorted, sizeof *all, by_address);
}

static void read_all(struct kernel_symbols *symbols)
{
    int fd = file_open(AT_FDCWD, "/proc/kallsyms", O_RDONLY, 0);
    struct buffer text = { 0 };
    bool is_shown = fd >= 0;
    for (long got; is_shown && buffer_reserve(&text, PIECE_BYTES) &&
                   (got = sys_call(SYS_read, fd, text.data + text.size, PIECE_BYTES)) > 0;) {
        char *line = (char *)text.data;
        char *end = line + text.size + got;
        for (char *stop; is_shown && (stop = memchr(line, '\n', (size_t)(end - line)));
             line = stop + 1) {
            *stop = '\0';
            is_shown = add_line(symbols, line);
        }
        text.size = (size_t)(end - line);
        memmove(text.data, line, text.size);
    }
    file_close(fd);
    buffer_free(&text);
    if (symbols->functions.failed || symbols->names.failed)
        kernel_symbols_free(symbols);
    put_in_order(&symbols->functions);
    symbols->is_read = true;
}

const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address)
{
    if (!symbols->is_read)
        read_all(symbols);
    const struct kernel_function *all = BUFFER_ITEMS(&symbols->functions, struct kernel_function);
    size_t after = 0;
    for (size_t high = BUFFER_COUNT(&symbols->functions, struct kernel_function); after < high;) {
        size_t middle = after + (high - after) / 2;
        if (all[middle].address <= address)
            after = middle + 1;
        else
            high = middle;
    }
    return after && address - all[after - 1].address < LONGEST_FUNCTION
               ? (const char *)symbols->names.data + all[after - 1].name
               : NULL;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
    buffer_free(&symbols->functions);
    buffer_free(&symbols->names);
    symbols->is_read = false;
}
