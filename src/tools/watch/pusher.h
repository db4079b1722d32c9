/* Sums up samples as they come, and queues a profile of each kind for the server when asked. */
#pragma once

#include "tools/fleet/upload_queue.h"
#include "tools/jfr_reader/reader.h"

struct pusher;

/* NULL if it cannot start. */
struct pusher *pusher_open(const struct upload_queue_spec *spec);

/* Adds the events from `first` on. False if it had no memory for them. */
bool pusher_add(struct pusher *pusher, struct jfr_chunk *chunk, const uint8_t *first,
                bool is_of_jvm);

void pusher_push(struct pusher *pusher);

/* Pushes the rest, sends what it can until that monotonic time, and frees the pusher. */
void pusher_close(struct pusher *pusher, uint64_t deadline_ns);
