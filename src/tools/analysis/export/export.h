/* Recordings in the formats of other tools. docs/convert.md describes each. */
#pragma once

#include "tools/analysis/export/series.h"
#include "tools/analysis/memory/heap_profile.h"

struct export_job {
    struct input *input;
    const struct selection *selection; /* Prepared. */
    const char *title;
    int fd;
    struct error *error;

    /* For profiles. */
    const struct stack_table *table; /* With marks_gaps. */
    enum measure measure;
    bool in_samples;                 /* Collapsed stacks give time in mean sampling periods. */
    const struct heap_profile *heap; /* Set if the table is its own. */
    enum heap_amount amount;         /* What that table weighs. */

    const struct dict *labels; /* For OTLP. */

    uint64_t events_written; /* Set by the others. */
};

/* Profiles. */
int export_collapsed(struct export_job *export);
int export_pprof(struct export_job *export);
int export_speedscope(struct export_job *export);

/* These write event by event, in bounded memory. */
int export_trace(struct export_job *export);
int export_ndjson(struct export_job *export);
int export_csv(struct export_job *export);

/* One request, with a profile of each kind. */
int export_otlp(struct export_job *export);

enum { PROFILE_ID_BYTES = 16 };

/* Labels are a dict from names to texts. */
static inline const char *label_value(const struct dict_entry *label)
{
    return (const char *)label->value;
}

/* These add it uncompressed. The profiles are of one series; `id` is NULL unless there is one. */
void pprof_encode(struct buffer *out, const struct profile *profile);
void otlp_encode(struct buffer *out, const struct dict *labels, const struct profile *profiles,
                 size_t count, const uint8_t *id);
