#include "tools/analysis/input/pass.h"

#include "base/heap.h"
#include "tools/analysis/input/twins.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>

enum {
    MOST_WARNINGS = 40,
    /* For more than two threads. A job may need two or three times its chunk's size. */
    OPEN_CHUNK_BYTES = 36 * MIB,
};

/* A mapped part, shared by the jobs that are in it. */
struct mapping {
    struct jfr_file file;
    size_t users;
};

struct pass {
    struct input *input;
    chunk_work *work;
    void *context;
    struct error *error;

    pthread_mutex_t lock; /* For all below. */
    pthread_cond_t turn_changed;
    size_t next_part;
    struct mapping *mapping; /* Of the part before that; the pass is one of its users. */
    struct jfr_span span;
    size_t jobs_begun, jobs_ended, workers;
    size_t chunks_read, warnings;
    uint64_t done_bytes;
    uint64_t work_left; /* After the jobs that have ended. */
    int failure;
    struct error first_skip;
};

static const struct input_part *part_at(const struct pass *pass, size_t index)
{
    return &INPUT_PARTS(pass->input)[index];
}

uint64_t work_limit_of(const struct input *input, uint64_t frames)
{
    enum {
        ALLOWANCE = 256 * MIB,
        PER_BYTE_AND_FRAME = 1000, /* A sample may take 10 bytes, and a frame in XML 6,000. */
        USUAL_DEPTH = 5,
        DEEPEST = 2048,
    };
    return ALLOWANCE + input->size * MIN(MAX(frames, USUAL_DEPTH), DEEPEST) * PER_BYTE_AND_FRAME;
}

int too_much_work(const struct input *input, size_t part, struct error *error)
{
    return error_set(error, EFBIG,
                     "stopped in %s, whose events expand far beyond any real recording's",
                     INPUT_PARTS(input)[part].name);
}

static void warn(struct pass *pass, size_t part, const char *text)
{
    const struct input *input = pass->input;
    if (input->warn && !input->has_warned && pass->warnings++ <= MOST_WARNINGS)
        input->warn(part_at(pass, part)->name,
                    pass->warnings <= MOST_WARNINGS ? text : "further damage is not listed");
}

static void release(struct mapping *mapping)
{
    if (mapping && !--mapping->users) {
        jfr_file_close(&mapping->file);
        heap_free(mapping);
    }
}

static bool advance(struct pass *pass)
{
    while (!pass->mapping || !jfr_next_span(&pass->mapping->file, &pass->span)) {
        release(pass->mapping);
        pass->mapping = NULL;
        if (pass->next_part == INPUT_PART_COUNT(pass->input))
            return false;
        struct mapping *mapping = heap_alloc(sizeof *mapping);
        if (!mapping) {
            pass->failure = error_set(pass->error, ENOMEM, "out of memory");
            return false;
        }
        mapping->users = 1;
        pass->span = (struct jfr_span){ 0 };
        if (input_map(part_at(pass, pass->next_part++), &mapping->file, &pass->first_skip) == 0) {
            pass->mapping = mapping;
        } else {
            warn(pass, pass->next_part - 1, pass->first_skip.text);
            heap_free(mapping);
        }
    }
    return true;
}

static void await_turn_locked(struct chunk_job *job)
{
    while (job->pass->jobs_ended != job->number)
        pthread_cond_wait(&job->pass->turn_changed, &job->pass->lock);
}

static int check_work_locked(struct chunk_job *job)
{
    return job->chunk.walked > job->pass->work_left
               ? too_much_work(job->pass->input, job->part, &job->error)
               : 0;
}

int job_take_turn(struct chunk_job *job)
{
    pthread_mutex_lock(&job->pass->lock);
    await_turn_locked(job);
    int failure = job->pass->failure ? -ECANCELED : check_work_locked(job);
    pthread_mutex_unlock(&job->pass->lock);
    return failure;
}

bool job_has_turn(struct chunk_job *job)
{
    pthread_mutex_lock(&job->pass->lock);
    bool has_turn = job->pass->jobs_ended == job->number;
    pthread_mutex_unlock(&job->pass->lock);
    return has_turn;
}

static void pass_on_warnings(struct pass *pass, struct chunk_job *job)
{
    char *lines = job->chunk.warning_count ? (char *)buffer_text(&job->chunk.warnings) : NULL;
    for (char *end; lines && (end = strchr(lines, '\n')); lines = end + 1) {
        *end = '\0';
        warn(pass, job->part, lines);
    }
}

static void end_job_locked(struct pass *pass, struct chunk_job *job, bool opened, int result)
{
    await_turn_locked(job);
    if (opened && check_work_locked(job))
        result = -EFBIG;
    if (opened && !result && job->chunk.out_of_memory)
        result = error_set(&job->error, ENOMEM, "out of memory");
    if (result && !pass->failure && (opened || result == -ENOMEM)) {
        pass->failure = result;
        *pass->error = job->error;
    }
    if (opened) {
        pass->chunks_read++;
        pass->work_left -= MIN(job->chunk.walked, pass->work_left);
        pass_on_warnings(pass, job);
    } else if (pass->input->chunk_count > 1) {
        warn(pass, job->part, job->error.text);
    }
    if (!opened && !pass->first_skip.code)
        error_format(&pass->first_skip, job->error.code, false, "cannot read %s: %s",
                     part_at(pass, job->part)->name, job->error.text);
    pass->jobs_ended++;
    pthread_cond_broadcast(&pass->turn_changed);
}

static void *run_jobs(void *argument)
{
    struct pass *pass = argument;
    pthread_mutex_lock(&pass->lock);
    size_t worker = pass->workers++;
    while (!pass->failure && advance(pass)) {
        struct chunk_job job = { .number = pass->jobs_begun++,
                                 .part = part_at(pass, pass->next_part - 1)->first,
                                 .slice = pass->next_part - 1,
                                 .worker = worker,
                                 .context = pass->context,
                                 .pass = pass };
        struct mapping *mapping = pass->mapping;
        struct jfr_span span = pass->span;
        uint64_t work_left = pass->work_left;
        mapping->users++;
        pthread_mutex_unlock(&pass->lock);

        int result = jfr_chunk_open(&job.chunk, &mapping->file, span, &job.error);
        bool opened = result == 0;
        job.chunk.walk_limit = work_left;
        struct twin_filter filter = { 0 };
        if (opened) {
            twin_filter_open(&filter, pass->input, &job);
            result = pass->work(&job);
        }
        twin_filter_free(&filter);

        pthread_mutex_lock(&pass->lock);
        end_job_locked(pass, &job, opened, result);
        if (pass->input->progress)
            pass->input->progress(pass->done_bytes += span.size, pass->input->size);
        pthread_mutex_unlock(&pass->lock);
        if (opened)
            jfr_chunk_close(&job.chunk);
        else
            jfr_release_span(&mapping->file, span);
        pthread_mutex_lock(&pass->lock);
        release(mapping);
    }
    pthread_mutex_unlock(&pass->lock);
    return NULL;
}

static size_t useful_threads(const struct input *input)
{
    cpu_set_t cpus;
    size_t processors =
        sched_getaffinity(0, sizeof cpus, &cpus) ? MAX_PASS_THREADS : (size_t)CPU_COUNT(&cpus);
    size_t fitting = OPEN_CHUNK_BYTES * input->chunk_count / (input->size + 1);
    size_t threads = MIN(processors, input->chunk_count);
    return MIN(threads, MAX(fitting, 2));
}

int pass_run(struct input *input, unsigned threads, chunk_work *work, void *context,
             struct error *error)
{
    struct pass pass = { input,
                         work,
                         context,
                         error,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .turn_changed = PTHREAD_COND_INITIALIZER,
                         .work_left = work_limit_of(input, 0) };
    size_t wanted = threads ? threads : useful_threads(input);
#ifdef __SANITIZE_ADDRESS__
    /* Lines are read by a forked worker, which could inherit a held lock of ASan's allocator. */
    wanted = input->lines ? 1 : wanted;
#endif
    pthread_t others[MAX_PASS_THREADS];
    size_t started = 0;
    while (started + 1 < MIN(wanted, MAX_PASS_THREADS) &&
           pthread_create(&others[started], NULL, run_jobs, &pass) == 0)
        started++;
    run_jobs(&pass);
    while (started)
        pthread_join(others[--started], NULL);
    release(pass.mapping);

    input->has_warned = true;
    if (input->progress)
        input->progress(input->size, input->size);
    if (pass.failure || pass.chunks_read)
        return pass.failure;
    *error = pass.first_skip;
    return error_result(error->code);
}
