#include "tools/merge/chunk_visit.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

enum { HEADER_TRIES = 20, HEADER_REST_US = 500 };

/* Read and not mapped: the file may be another user's, who could cut it short meanwhile. */
static int load_chunk(struct chunk_file chunk, struct buffer *bytes)
{
    uint64_t size;
    int fd = chunk.memory_fd ? chunk.memory_fd
                             : chunk_file_open(chunk.folder, chunk.number, O_RDONLY, &size);
    if (fd < 0)
        return fd;
    buffer_clear(bytes);
    long got = buffer_reserve(bytes, chunk.header.size) ? 1 : -ENOMEM;
    while (got > 0 && bytes->size < chunk.header.size) {
        got = sys_call(SYS_pread64, fd, bytes->data + bytes->size, chunk.header.size - bytes->size,
                       chunk.offset + bytes->size);
        bytes->size += (size_t)MAX(got, 0);
    }
    if (!chunk.memory_fd)
        file_close(fd);
    if (got <= 0 || bytes->size < JFR_HEADER_SIZE)
        return got < 0 ? (int)got : -EIO;
    chunk.header.state = JFR_STATE_FINISHED;
    jfr_header_encode(&chunk.header, bytes->data);
    return 0;
}

int chunk_visit(struct chunk_visitor *visitor, struct chunk_file chunk)
{
    struct buffer bytes = { 0 };
    int failure = load_chunk(chunk, &bytes);
    const struct jfr_file file = { bytes.data, .size = bytes.size };
    for (struct jfr_span span = { 0 }; !failure && jfr_next_span(&file, &span);) {
        struct jfr_chunk open;
        int opened = jfr_chunk_open_cached(&open, &file, span, visitor->types, NULL);
        failure = opened == -ENOMEM ? opened : opened ? 0 : visitor->visit(visitor->context, &open);
        visitor->damaged += opened || open.warning_count;
        if (!opened)
            jfr_chunk_close(&open);
    }
    buffer_free(&bytes);
    return failure;
}

/* A JVM may be rewriting the header of a chunk that grows, or have been killed at that. */
bool chunk_read_header(int fd, uint64_t offset, struct jfr_header *header)
{
    uint8_t bytes[JFR_HEADER_SIZE], before[JFR_HEADER_SIZE] = { 0 };
    for (int tries = 0; tries < HEADER_TRIES; tries++) {
        if (pread(fd, bytes, sizeof bytes, (off_t)offset) != sizeof bytes ||
            !jfr_header_decode(header, bytes))
            return false;
        if (header->state == JFR_STATE_UPDATING)
            usleep(HEADER_REST_US);
        else if (!memcmp(bytes, before, sizeof bytes))
            break;
        memcpy(before, bytes, sizeof bytes);
    }
    return true;
}

bool chunk_list_file(int fd, struct buffer *chunks)
{
    struct stat status = { 0 };
    struct jfr_header header;
    uint64_t offset = 0;
    size_t size_before = chunks->size;
    /* The size is taken after the header, which a writer updates last. */
    for (;
         chunk_read_header(fd, offset, &header) && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
         header.size > JFR_HEADER_SIZE && header.size <= (uint64_t)status.st_size - offset;
         offset += header.size) {
        struct chunk_file chunk = chunk_file_of(IN_MEMORY, 0, &header);
        chunk.memory_fd = fd;
        chunk.offset = offset;
        buffer_add(chunks, &chunk, sizeof chunk);
    }
    bool is_whole = fstat(fd, &status) || offset == (uint64_t)status.st_size;
    if (chunks->size == size_before)
        file_close(fd);
    return is_whole;
}
