#include "tools/outside/perf_queue.h"

#include "base/clock.h"
#include "tools/remote/perf_sample.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_MOVED_BYTES (128 * MIB)

struct moved_record {
    struct moved_record *next;
    struct perf_ring *ring;
    struct perf_event_header record[];
};

static void move_out(struct perf_queue *queue)
{
    perf_rings_begin(&queue->rings);
    for (struct moved_record *moved; queue->moved_bytes < MAX_MOVED_BYTES &&
                                     (moved = malloc(sizeof *moved + PERF_RECORD_LIMIT));) {
        *moved = (struct moved_record){ .ring = perf_rings_take(&queue->rings, moved->record) };
        if (!moved->ring) {
            free(moved);
            return;
        }
        struct moved_record *smaller = realloc(moved, sizeof *moved + moved->record->size);
        *queue->end = moved = smaller ? smaller : moved;
        queue->end = &moved->next;
        queue->moved_bytes += moved->record->size;
    }
}

static void *run(void *argument)
{
    struct perf_queue *queue = argument;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closing) {
        if (perf_rings_are_filling(&queue->rings))
            move_out(queue);
        struct timespec until = timespec_from_ns(clock_monotonic_ns() +
                                                 (queue->ring_ns ? queue->ring_ns / 3 : NS_PER_S));
        pthread_cond_timedwait(&queue->changed, &queue->lock, &until);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* It does without the thread if that cannot start. */
int perf_queue_open(struct perf_queue *queue)
{
    int failure =
        (queue->record = malloc(PERF_RECORD_LIMIT)) ? perf_rings_open(&queue->rings) : -ENOMEM;
    if (failure) {
        perf_queue_close(queue);
        return failure;
    }
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->changed, &attributes);
    pthread_mutex_init(&queue->lock, NULL);
    queue->end = &queue->first;
    queue->has_thread = pthread_create(&queue->thread, NULL, run, queue) == 0;
    return 0;
}

void perf_queue_pace(struct perf_queue *queue, uint64_t period_ns)
{
    uint64_t ring_ns = MIN(period_ns, NS_PER_S) * (queue->rings.bytes / PERF_RECORD_LIMIT);
    if (ring_ns == queue->ring_ns)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->ring_ns = ring_ns;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

bool perf_queue_begin(struct perf_queue *queue)
{
    if (!queue->record)
        return false;
    pthread_mutex_lock(&queue->lock);
    bool has_news = queue->first || perf_rings_have_news(&queue->rings);
    if (has_news)
        perf_rings_begin(&queue->rings);
    pthread_mutex_unlock(&queue->lock);
    return has_news;
}

const struct perf_event_header *perf_queue_next(struct perf_queue *queue, struct perf_ring **from)
{
    pthread_mutex_lock(&queue->lock);
    struct moved_record *moved = queue->first;
    if (moved) {
        if (!(queue->first = moved->next))
            queue->end = &queue->first;
        queue->moved_bytes -= moved->record->size;
        memcpy(queue->record, moved->record, moved->record->size);
        *from = moved->ring;
    } else if (!(*from = perf_rings_take(&queue->rings, queue->record))) {
        perf_rings_ask_for_losses(&queue->rings);
    }
    pthread_mutex_unlock(&queue->lock);
    free(moved);
    return *from ? queue->record : NULL;
}

void perf_queue_close(struct perf_queue *queue)
{
    if (queue->has_thread) {
        pthread_mutex_lock(&queue->lock);
        queue->is_closing = true;
        pthread_cond_signal(&queue->changed);
        pthread_mutex_unlock(&queue->lock);
        pthread_join(queue->thread, NULL);
    }
    for (struct moved_record *moved; (moved = queue->first); free(moved))
        queue->first = moved->next;
    perf_rings_close(&queue->rings);
    free(queue->record);
    *queue = (struct perf_queue){ 0 };
}
