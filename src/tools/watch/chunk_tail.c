#include "tools/watch/chunk_tail.h"

#include "spool/process_dir.h"

#include <errno.h>
#include <unistd.h>

struct visit {
    struct tail_reader *reader;
    uint64_t offset;
};

static int read_rest(void *context, struct jfr_chunk *chunk)
{
    const struct visit *visit = context;
    const uint8_t *start = chunk->body.at - JFR_HEADER_SIZE;
    visit->reader->read(
        visit->reader->context, chunk,
        start + MIN(MAX(visit->offset, JFR_HEADER_SIZE), (size_t)(chunk->body.end - start)));
    return 0;
}

void chunk_tail_take(struct chunk_tail *tail, const struct chunk_file *chunks, size_t count,
                     struct tail_reader *reader)
{
    for (size_t i = 0; i < count; i++) {
        const struct chunk_file *chunk = &chunks[i];
        struct visit visit = { reader, chunk->start_ns == tail->start_ns ? tail->offset : 0 };
        if (chunk->start_ns < tail->start_ns || chunk->size <= visit.offset)
            continue;
        tail->start_ns = chunk->start_ns;
        tail->offset = chunk->size;
        struct chunk_visitor visitor = { read_rest, &visit,
                                         .types = reader ? reader->types : NULL };
        if (reader)
            reader->missed += chunk_visit(&visitor, *chunk) || visitor.damaged;
    }
}

void chunk_tail_skip(struct chunk_tail *tail, int folder)
{
    struct buffer chunks = { 0 };
    chunk_files_list(folder, &chunks);
    size_t count = BUFFER_COUNT(&chunks, struct chunk_file);
    chunk_tail_take(tail, BUFFER_ITEMS(&chunks, struct chunk_file), count, NULL);
    if (count)
        tail->number = BUFFER_ITEMS(&chunks, struct chunk_file)[count - 1].number;
    buffer_free(&chunks);
}

/* 0 if there is none. */
static uint64_t next_in_folder(int folder, uint64_t after)
{
    struct listing listing = { .fd = folder };
    uint64_t least = 0, number;
    for (const char *name; (name = listing_next(&listing));)
        if (process_dir_parse_chunk_name(name, &number) && number > after &&
            (!least || number < least))
            least = number;
    return least;
}

static bool open_chunk(struct chunk_tail *tail, int folder, struct tail_reader *reader)
{
    uint64_t size;
    if (tail->fd <= 0)
        tail->fd = tail->number ? chunk_file_open(folder, tail->number, O_RDONLY, &size) : -ENOENT;
    uint64_t next = tail->fd == -ENOENT ? next_in_folder(folder, tail->number) : 0;
    if (next) {
        reader->missed += tail->number ? next - tail->number : 0;
        tail->number = next;
        tail->fd = chunk_file_open(folder, next, O_RDONLY, &size);
    }
    return tail->fd > 0;
}

static bool has_chunk(int folder, uint64_t number)
{
    char name[PROCESS_DIR_NAME_SIZE];
    process_dir_chunk_name(name, number);
    return sys_call(SYS_faccessat, folder, name, F_OK) == 0;
}

/* A keeper that was killed leaves its chunk unfinished, and the next begins another. */
void chunk_tail_follow(struct chunk_tail *tail, int folder, struct tail_reader *reader)
{
    while (open_chunk(tail, folder, reader)) {
        bool is_over = has_chunk(folder, tail->number + 1);
        struct jfr_header header;
        if (chunk_read_header(tail->fd, 0, &header) && header.size > JFR_HEADER_SIZE) {
            struct chunk_file chunk = chunk_file_of(IN_MEMORY, tail->number, &header);
            chunk.memory_fd = tail->fd;
            chunk_tail_take(tail, &chunk, 1, reader);
            is_over |= header.state == JFR_STATE_FINISHED;
        }
        if (!is_over)
            return;
        chunk_tail_close(tail);
        tail->number++;
        reader->finished++;
    }
}

void chunk_tail_close(struct chunk_tail *tail)
{
    if (tail->fd > 0)
        file_close(tail->fd);
    tail->fd = 0;
}
