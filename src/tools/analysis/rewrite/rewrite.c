#include "tools/analysis/rewrite/rewrite.h"

#include "base/output.h"
#include "base/text.h"
#include "tools/analysis/input/huge_pages.h"

#include <errno.h>
#include <unistd.h>

static bool copy_events(struct rewrite *rewrite, struct jfr_copy *copy)
{
    if (rewrite->copy_events)
        return rewrite->copy_events(rewrite, copy);
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(copy->chunk); jfr_next_event(&events, &event);)
        jfr_copy_event(copy, &event, false);
    return true;
}

/* Copies begin in the order of their chunks, and one at a time. A job that comes too early waits
 * for its turn, which staggers the threads so that later jobs seldom do. */
static int begin_in_order(struct chunk_job *job, struct jfr_copy *copy, struct jfr_draft *draft)
{
    struct rewrite *rewrite = job->context;
    int failure = rewrite->chunks_begun == job->number ? 0 : job_take_turn(job);
    if (!failure && !jfr_copy_begin(copy, &rewrite->rewriter, draft))
        failure = -ENOMEM;
    if (!failure)
        rewrite->chunks_begun = job->number + 1;
    return failure;
}

static int pass_over(struct chunk_job *job)
{
    struct rewrite *rewrite = job->context;
    int failure = job_take_turn(job);
    if (!failure)
        rewrite->chunks_begun = job->number + 1;
    return failure;
}

static int rewrite_chunk(struct chunk_job *job)
{
    struct rewrite *rewrite = job->context;
    if (rewrite->takes_chunk && !rewrite->takes_chunk(rewrite, job))
        return pass_over(job);
    struct jfr_copy copy = { .chunk = &job->chunk,
                             .edit_stack = rewrite->edit_stack,
                             .context = job };
    reserve_huge_pages(&rewrite->outputs[job->worker], job->chunk.span.size);
    struct jfr_draft draft = { .writer.pending = rewrite->outputs[job->worker] };
    int failure = jfr_copy_prepare(&copy) ? begin_in_order(job, &copy, &draft) : -ENOMEM;
    if (!failure &&
        !(copy_events(rewrite, &copy) && jfr_copy_finish(&copy) && jfr_draft_flush(&draft)))
        failure = -ENOMEM;
    if (!failure && rewrite->one_at_a_time)
        jfr_copy_settle_keys(&copy);
    jfr_copy_free(&copy);
    jfr_release_span(job->chunk.file, job->chunk.span);

    if (failure == -ENOMEM)
        error_format(&job->error, ENOMEM, false, "out of memory");
    if (!failure)
        failure = job_take_turn(job);
    if (!failure)
        failure = rewrite->deliver(rewrite->sink, &draft, &job->error);
    rewrite->outputs[job->worker] = draft.writer.pending;
    draft.writer.pending = (struct buffer){ 0 };
    jfr_draft_free(&draft);
    return failure;
}

int rewrite_run(struct rewrite *rewrite, struct input *input, struct error *error)
{
    int failure = pass_run(input, rewrite->one_at_a_time, rewrite_chunk, rewrite, error);
    if (!failure && !rewrite->rewriter.drafts)
        failure = error_set(error, ENODATA, "no part of the input lies in the selected time");
    jfr_rewriter_free(&rewrite->rewriter);
    for (size_t i = 0; i < MAX_PASS_THREADS; i++)
        buffer_free(&rewrite->outputs[i]);
    return failure;
}

static int deliver_to_output(void *sink, const struct jfr_draft *draft, struct error *error)
{
    struct output *output = sink;
    int failure = jfr_draft_write(draft, output->fd);
    return failure ? error_system(error, -failure, "cannot write %s", output->path) : 0;
}

int rewrite_to_output(struct rewrite *rewrite, struct input *input, struct output *output,
                      struct error *error)
{
    rewrite->deliver = deliver_to_output;
    rewrite->sink = output;
    int failure = rewrite_run(rewrite, input, error);
    rewrite->sink = NULL;
    return failure;
}

static int open_output(struct output *output, const char *path, struct error *error)
{
    if (!text_equal(path, "-"))
        return output_open(output, path, error);
    if (isatty(STDOUT_FILENO))
        return error_set(error, EINVAL, "a recording is binary; name a file, or pipe it elsewhere");
    *output = (struct output){ .fd = dup(STDOUT_FILENO), .path = "the output", .in_place = true };
    return output->fd < 0 ? error_system(error, errno, "cannot write the output") : 0;
}

int rewrite_to_file(struct rewrite *rewrite, struct input *input, const char *path,
                    struct error *error)
{
    struct output output;
    int failure = open_output(&output, path, error);
    if (failure)
        return failure;
    return output_end(&output, rewrite_to_output(rewrite, input, &output, error), error);
}
