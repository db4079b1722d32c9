/* A stand-in for a recorded process, with a spool and a folder of its own. */
#pragma once

#include "unit.h"

#include "base/text.h"
#include "repository/repository.h"
#include "spool/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct subject {
    struct repository repository; /* First, so that its callbacks can find the rest. */
    struct spool spool;
    struct process_dir_plan plan;
    struct process_dir dir;
    uint64_t notices; /* A bit for each enum notice_kind that it was given. */
    unsigned words;
    char dump[PATH_MAX];
};

static inline struct spool *subject_spool(struct repository *repository)
{
    return &((struct subject *)repository)->spool;
}

static inline void subject_notice(struct repository *repository, enum notice_kind kind,
                                  UNUSED const char *text, UNUSED int cause)
{
    ((struct subject *)repository)->notices |= UINT64_C(1) << kind;
}

static inline void subject_before_flush(UNUSED struct repository *repository)
{
}

static inline struct tick_anchor subject_clock(uint64_t *tick_scale)
{
    *tick_scale = tick_source.scale;
    return ticks_anchor();
}

static inline struct subject *subject_new(void)
{
    static const struct repository_owner owner = { subject_spool, subject_notice,
                                                   subject_before_flush };
    static const struct spool_source source = { .read_clock = subject_clock };
    struct subject *subject = calloc(1, sizeof *subject);
    assert_non_null(subject);
    char *scratch = subject->plan.repository;
    text_copy(scratch, PATH_MAX, "/tmp/flyrec-test-XXXXXX");
    assert_non_null(mkdtemp(scratch));
    path_resolve(subject->dump, scratch, "dump.jfr");
    subject->plan.pool_bytes = MIB;
    assert_int_equal(process_dir_create(&subject->dir, &subject->plan, &subject->spool), 0);
    subject->repository = (struct repository){
        .owner = &owner, .source = &source, .plan = &subject->plan, .dir = &subject->dir
    };
    return subject;
}

static inline void subject_free(struct subject *subject)
{
    repository_remove(&subject->repository);
    repository_free(&subject->repository);
    spool_close(&subject->spool);
    unlink(subject->dump);
    assert_int_equal(rmdir(subject->plan.repository), 0);
    free(subject);
}

/* Records an event that holds the word. */
static inline void subject_say(struct subject *subject, const char *word)
{
    assert_true(log_add_notice(&subject->spool, ticks_now(), subject->words++, word, 0));
}

static inline bool subject_dump_has(const struct subject *subject, const char *word)
{
    static char bytes[MIB];
    ssize_t size = file_read_text(AT_FDCWD, subject->dump, bytes, sizeof bytes);
    assert_true(size > 0);
    return memmem(bytes, (size_t)size, word, strlen(word));
}
