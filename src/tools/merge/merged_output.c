#include "tools/merge/merged_output.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"

#include <errno.h>
#include <sys/file.h>

/* Old data goes a chunk at a time, so a chunk is a small part of either limit. */
enum { CHUNKS_PER_LIMIT = 8 };

static int publish(struct merged_output *output, struct jfr_chunk_writer *writer)
{
    if (writer->fd < 0)
        writer->fd = chunk_file_create(output->folder, ++output->last_number);
    int failure = writer->fd < 0 ? writer->fd : jfr_chunk_write(writer);
    return failure ? failure : jfr_chunk_publish(writer);
}

static int end_draft(void *sink, struct jfr_draft *draft)
{
    struct merged_output *output = sink;
    int failure = publish(output, &draft->writer);
    if (!failure)
        failure = jfr_chunk_finish(&draft->writer, false);
    struct chunk_file chunk =
        chunk_file_of(output->folder, output->last_number, &draft->writer.header);
    buffer_add(&output->finished, &chunk, sizeof chunk);
    file_close(draft->writer.fd);
    draft->writer.fd = -1;
    return failure;
}

int merged_output_make(char path[PATH_MAX], const char *base, const struct process_id *launcher,
                       struct error *error)
{
    struct process_dir_plan *plan = heap_alloc(sizeof *plan);
    struct process_dir dir = { .process = *launcher };
    int failure = plan ? 0 : -ENOMEM;
    if (!failure) {
        text_copy(plan->repository, PATH_MAX, base);
        failure = process_dir_make(&dir, plan);
    }
    heap_free(plan);
    int folder = failure ? failure : file_open_folder(AT_FDCWD, dir.folder);
    failure = folder < 0 ? folder : merge_checkpoint_write(folder, &(struct merge_checkpoint){ 0 });
    if (failure && folder >= 0) {
        merge_checkpoint_remove(folder);
        folder_remove(folder, dir.folder);
    }
    file_close(folder);
    if (failure)
        return error_system(error, -failure, "cannot make a directory in %s", base);
    text_copy(path, PATH_MAX, dir.folder);
    return 0;
}

static void forget_draft(struct merged_output *output)
{
    if (output->merge.draft.serial)
        file_close(output->merge.draft.writer.fd);
    merge_forget_draft(&output->merge);
}

/* Makes the files what the checkpoint says. */
static int roll_back(struct merged_output *output)
{
    forget_draft(output);
    struct listing listing = { .fd = output->folder };
    uint64_t number;
    for (const char *name; (name = listing_next(&listing));)
        if (process_dir_parse_chunk_name(name, &number) && number > output->mark.chunk_number)
            file_remove(output->folder, name);
    output->last_number = output->mark.chunk_number;

    struct jfr_chunk_writer last = { 0 };
    uint64_t size;
    last.fd = chunk_file_open(output->folder, output->last_number, O_RDWR, &size);
    if (last.fd >= 0 && jfr_header_decode(&last.published, output->mark.header) &&
        last.published.size <= size)
        jfr_chunk_finish(&last, false);
    file_close(last.fd);
    buffer_clear(&output->finished);
    int failure = chunk_files_list(output->folder, &output->finished);
    merge_checkpoint_apply(output->folder, &output->finished);
    return failure;
}

int merged_output_open(struct merged_output *output, const char *path, struct error *error)
{
    output->folder = file_open_folder(AT_FDCWD, path);
    if (output->folder < 0)
        return error_system(error, -output->folder, "cannot open %s", path);
    output->is_open = true;
    flock(output->folder, LOCK_EX);
    output->merge = (struct merge){ .end_draft = end_draft, .sink = output };
    int failure =
        merge_checkpoint_read(output->folder, &output->mark) ? roll_back(output) : -ENOENT;
    output->is_resumed = output->finished.size;
    if (!failure)
        return 0;
    merged_output_close(output);
    return error_system(error, -failure, "cannot read %s", path);
}

bool merged_output_is_deleted(const struct merged_output *output)
{
    return output->is_open && file_is_deleted(output->folder);
}

uint64_t merged_output_bytes(const struct merged_output *output)
{
    return chunk_files_bytes(&output->finished) + output->merge.draft.writer.header.size;
}

/* Processes are not added in the order of their data, so the oldest chunk may be any. */
void merged_output_drop_old(struct merged_output *output)
{
    struct buffer *finished = &output->finished;
    uint64_t now_ns = clock_wall_ns();
    uint64_t bytes = merged_output_bytes(output);
    for (size_t count; (count = BUFFER_COUNT(finished, struct chunk_file));) {
        struct chunk_file *chunks = BUFFER_ITEMS(finished, struct chunk_file);
        struct chunk_file *oldest = chunks;
        for (size_t i = 1; i < count; i++)
            oldest = chunks[i].end_ns < oldest->end_ns ? &chunks[i] : oldest;
        bool too_old =
            output->max_age_ns && now_ns - MIN(oldest->end_ns, now_ns) > output->max_age_ns;
        bool is_last = count == 1 && !output->merge.draft.serial;
        if (is_last || (!too_old && (!output->max_bytes || bytes <= output->max_bytes)))
            return;
        chunk_file_remove(output->folder, oldest->number);
        bytes -= oldest->size;
        *oldest = chunks[count - 1];
        finished->size -= sizeof *oldest;
        output->dropped_old = true;
    }
}

static int commit(struct merged_output *output, const struct process_id *process)
{
    const struct jfr_draft *draft = &output->merge.draft;
    struct merge_checkpoint mark;
    memset(&mark, 0, sizeof mark); /* Its padding is written too. */
    mark.process = *process;
    mark.chunk_number = output->last_number;
    mark.processes = output->mark.processes + 1;
    if (draft->serial)
        jfr_header_encode(&draft->writer.published, mark.header);
    int failure = merge_checkpoint_write(output->folder, &mark);
    if (!failure)
        output->mark = mark;
    return failure;
}

int merged_output_add(struct merged_output *output, const struct buffer *chunks,
                      const struct process_id *process, struct error *error)
{
    struct merge *merge = &output->merge;
    merge->chunk_bytes = output->max_bytes / CHUNKS_PER_LIMIT;
    merge->chunk_ns = output->max_age_ns / CHUNKS_PER_LIMIT;
    int failure = merge_add_chunks(merge, chunks, process->pid, &output->damaged_chunks);
    if (!failure && merge->draft.serial)
        failure = publish(output, &merge->draft.writer);
    if (!failure)
        failure = commit(output, process);
    if (failure) {
        roll_back(output);
        return error_system(error, -failure, "cannot merge a process");
    }
    merged_output_drop_old(output);
    return 0;
}

static bool list_if_present(struct chunk_file chunk, struct buffer *chunks)
{
    uint64_t size;
    int fd = chunk_file_open(chunk.folder, chunk.number, O_RDONLY, &size);
    file_close(fd);
    if (fd != -ENOENT)
        buffer_add(chunks, &chunk, sizeof chunk);
    return fd != -ENOENT;
}

bool merged_output_list(const struct merged_output *output, struct buffer *chunks)
{
    bool is_whole = true;
    for (size_t i = 0; i < BUFFER_COUNT(&output->finished, struct chunk_file); i++)
        is_whole &= list_if_present(BUFFER_ITEMS(&output->finished, struct chunk_file)[i], chunks);
    const struct jfr_header *growing = &output->merge.draft.writer.published;
    if (growing->size)
        is_whole &=
            list_if_present(chunk_file_of(output->folder, output->last_number, growing), chunks);
    chunks->failed |= output->finished.failed;
    chunk_files_sort(chunks);
    return is_whole;
}

void merged_output_close(struct merged_output *output)
{
    if (output->is_open)
        file_close(output->folder);
    forget_draft(output);
    merge_free(&output->merge);
    buffer_free(&output->finished);
    *output =
        (struct merged_output){ .max_age_ns = output->max_age_ns, .max_bytes = output->max_bytes };
}
