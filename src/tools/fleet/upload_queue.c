#include "tools/fleet/upload_queue.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#define QUIET_NS (60 * NS_PER_S)

/* libcurl looks at the deadline once a second. */
#define ABORT_LEAD_NS (1100 * NS_PER_MS)

struct upload_queue {
    struct upload_queue_spec spec;
    struct uploader uploader; /* The thread's, like the next two. */
    bool has_complained;
    uint64_t next_complaint_ns;
    pthread_t thread;

    pthread_mutex_t lock; /* For the rest, and for changes of the tally. */
    pthread_cond_t changed;
    struct upload *first, *last;
    size_t bytes;
    uint64_t closing_ns; /* No attempt begins after it; 0 while the queue is open. */
    bool has_ended, is_abandoned;
};

static struct upload *take_first(struct upload_queue *queue)
{
    struct upload *upload = queue->first;
    queue->first = upload->next;
    queue->bytes -= upload->size;
    return upload;
}

static void drop_old(struct upload_queue *queue)
{
    uint64_t now_ns = clock_monotonic_ns();
    while (queue->first && (queue->bytes > UPLOAD_QUEUE_BYTES ||
                            now_ns - queue->first->made_ns > queue->spec.max_age_ns)) {
        heap_free(take_first(queue));
        queue->spec.tally->waiting--;
        queue->spec.tally->dropped++;
    }
}

static void tell_of_change(struct upload_queue *queue, enum upload_outcome outcome,
                           const struct error *remark)
{
    static const char *const consequences[] = { [UPLOAD_SENT] = "",
                                                [UPLOAD_REFUSED] = "; that profile is lost",
                                                [UPLOAD_LATER] = "; profiles wait" };
    const char *server = queue->spec.server->shown;
    uint64_t now_ns = clock_monotonic_ns();
    bool has_trouble = remark->text[0];
    if (has_trouble == queue->has_complained ||
        (has_trouble && now_ns < queue->next_complaint_ns) || queue->closing_ns)
        return;
    struct error text;
    if (has_trouble)
        error_format(&text, 0, false, "sending to %s: %s%s", server, remark->text,
                     consequences[outcome]);
    else
        error_format(&text, 0, false, "%s takes profiles again", server);
    queue->spec.tell(queue->spec.context, text.text);
    queue->has_complained = has_trouble;
    queue->next_complaint_ns = now_ns + QUIET_NS;
}

static void note_outcome(struct upload_queue *queue, struct upload *upload,
                         enum upload_outcome outcome, const struct error *remark)
{
    struct push_tally *tally = queue->spec.tally;
    tally->waiting -= outcome != UPLOAD_LATER;
    push_tally_note(tally, upload, outcome, remark);
    tell_of_change(queue, outcome, remark);
    if (outcome == UPLOAD_LATER) {
        queue->last = queue->first ? queue->last : upload;
        upload->next = queue->first;
        queue->first = upload;
        queue->bytes += upload->size;
        return;
    }
    heap_free(upload);
}

static void wait_for_change(struct upload_queue *queue, uint64_t until_ns)
{
    struct timespec until = timespec_from_ns(until_ns);
    pthread_cond_timedwait(&queue->changed, &queue->lock, &until);
}

/* NULL once nothing more is to be sent. As the queue closes, the backoff starts afresh. */
static struct upload *await_upload(struct upload_queue *queue, bool *knows_of_closing)
{
    struct uploader *uploader = &queue->uploader;
    for (;;) {
        if (queue->closing_ns && !*knows_of_closing) {
            *knows_of_closing = true;
            uploader->due_ns = uploader->allowed_ns;
            uploader->backoff_ns = 0;
        }
        drop_old(queue);
        uint64_t now_ns = clock_monotonic_ns();
        if (queue->closing_ns &&
            (!queue->first || MAX(now_ns, uploader->due_ns) >= queue->closing_ns))
            return NULL;
        if (!queue->first)
            pthread_cond_wait(&queue->changed, &queue->lock);
        else if (now_ns < uploader->due_ns)
            wait_for_change(queue, uploader->due_ns);
        else
            return take_first(queue);
    }
}

static void *send_all(void *context)
{
    struct upload_queue *queue = context;
    bool knows_of_closing = false;
    pthread_setname_np(pthread_self(), "flyrec-push");
    pthread_mutex_lock(&queue->lock);
    for (struct upload *upload;
         !queue->is_abandoned && (upload = await_upload(queue, &knows_of_closing));) {
        struct error remark;
        pthread_mutex_unlock(&queue->lock);
        enum upload_outcome outcome = uploader_send(&queue->uploader, upload, &remark);
        pthread_mutex_lock(&queue->lock);
        if (!queue->is_abandoned)
            note_outcome(queue, upload, outcome, &remark);
    }
    pthread_mutex_unlock(&queue->lock);
    uploader_close(&queue->uploader);
    pthread_mutex_lock(&queue->lock);
    queue->has_ended = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

struct upload_queue *upload_queue_open(const struct upload_queue_spec *spec)
{
    struct upload_queue *queue = heap_alloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (struct upload_queue){ *spec,
                                    { .server = spec->server },
                                    .lock = PTHREAD_MUTEX_INITIALIZER };
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->changed, &monotonic);
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    int failure = pthread_create(&queue->thread, NULL, send_all, queue);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (failure)
        heap_free(queue);
    return failure ? NULL : queue;
}

void upload_queue_add(struct upload_queue *queue, struct upload *upload)
{
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = upload;
    queue->last = upload;
    queue->bytes += upload->size;
    queue->spec.tally->waiting++;
    drop_old(queue);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

/* A thread that is stuck in the resolver cannot be ended, and is left with its queue. */
void upload_queue_close(struct upload_queue *queue, uint64_t deadline_ns)
{
    pthread_mutex_lock(&queue->lock);
    queue->uploader.http.deadline_ns = queue->closing_ns = deadline_ns - ABORT_LEAD_NS;
    pthread_cond_broadcast(&queue->changed);
    while (!queue->has_ended && clock_monotonic_ns() < deadline_ns)
        wait_for_change(queue, deadline_ns);
    bool is_abandoned = queue->is_abandoned = !queue->has_ended;
    while (queue->first)
        heap_free(take_first(queue));
    queue->spec.tally->dropped += atomic_exchange(&queue->spec.tally->waiting, 0);
    pthread_mutex_unlock(&queue->lock);
    if (is_abandoned)
        return;
    pthread_join(queue->thread, NULL);
    heap_free(queue);
}

void push_tally_note(struct push_tally *tally, const struct upload *upload,
                     enum upload_outcome outcome, const struct error *remark)
{
    if (remark->text[0])
        text_copy(tally->remark, sizeof tally->remark, remark->text);
    tally->sent += outcome == UPLOAD_SENT;
    tally->sent_bytes += outcome == UPLOAD_SENT ? upload->size : 0;
    tally->refused += outcome == UPLOAD_REFUSED;
}

void push_tally_describe(struct buffer *out, const struct push_tally *tally,
                         const struct server *server)
{
    char size[UNITS_TEXT_SIZE];
    const struct {
        uint64_t count;
        const char *words;
    } others[] = { { tally->waiting, "waiting" },
                   { tally->refused, "refused" },
                   { tally->dropped, "dropped unsent" } };
    uint64_t sent = tally->sent;
    buffer_printf(out, "sent %" PRIu64 " profile%s (%s) to %s", sent, sent == 1 ? "" : "s",
                  size_format(tally->sent_bytes, " ", size), server->shown);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count)
            buffer_printf(out, ", %" PRIu64 " %s", others[i].count, others[i].words);
    if (tally->remark[0])
        buffer_printf(out, "; the last trouble: %s", tally->remark);
}
