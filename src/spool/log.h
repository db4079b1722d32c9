/* The spool's log: entries that any thread appends without a lock, and that stay. */
#pragma once

#include "base/buffer.h"
#include "spool/spool.h"

/* Room for an entry's content, zeroed, or NULL when the log is full. */
SIGNAL_SAFE void *log_reserve(struct spool *spool, size_t size);
SIGNAL_SAFE void log_publish(void *content, enum log_kind kind);

/* Both in one. False when the log is full. */
SIGNAL_SAFE bool log_append(struct spool *spool, enum log_kind kind, const void *content,
                            size_t size);

/* Logs what the process runs. False when the log is full. */
SIGNAL_SAFE bool log_program(struct spool *spool, int parent_pid, const char *command_line,
                             size_t size);

/* `cause` is a positive errno whose words are appended, or 0. False when the log is full. */
SIGNAL_SAFE bool log_add_notice(struct spool *spool, uint64_t ticks, uint64_t kind,
                                const char *text, int cause);

struct log_item {
    uint32_t kind;
    const void *content;
    size_t size;
};

/* Reads the entry at *offset and moves past it. False at the end. */
SIGNAL_SAFE bool log_next(const struct spool *spool, size_t *offset, struct log_item *item);

/* The notice in an item, or NULL if it holds none or a damaged one. */
SIGNAL_SAFE const struct log_notice *log_notice_of(const struct log_item *item);

/* As log_next, but the item lies in `copy`, where no other process can change it after a check.
 * False also if `copy` has failed. */
SIGNAL_UNSAFE bool log_copy_next(const struct spool *spool, size_t *offset, struct log_item *item,
                                 struct buffer *copy);
