#include "scribe/scribe.h"

#include "base/heap.h"
#include "base/sort.h"
#include "base/time/zone.h"
#include "scribe/allocation_events.h"
#include "scribe/describe.h"
#include "scribe/end_events.h"
#include "spool/pool.h"
#include "symbols/namer.h"

#include <errno.h>

#define MAX_CONSTANTS_BYTES (8 * MIB)

/* Small enough to stay in the processor's cache until the kernel copies it. */
#define WRITE_BATCH_BYTES (128 * KIB)

/* Enough to report the largest loss that is credible. */
enum { MAX_CLOSINGS = 64 };

struct scribe {
    struct spool *spool;
    const struct spool_source *source;
    struct catalog catalog;
    struct constants constants;
    struct transcriber transcriber;
    /* The spool's own copies of these two are read only once, since its host could change them. */
    uint64_t flushes;
    struct spool_progress committed;
    struct spool_progress progress; /* Ahead of that during a flush. */
    uint64_t chunk_number;
    size_t metadata_bytes;
    size_t types_described; /* In the present chunk. */
    struct buffer backlog;  /* struct extent_span, oldest first. */
    size_t backlog_done;
    unsigned closings; /* Flushes since the survey that left no records. */
    const int *unreported_exit;
    struct descriptions *descriptions;
    const struct program_end *ended;
    bool owes_live_set, is_last_live_set;
    struct live_copy live;
    bool pool_is_repaired;
    struct zone zone;
};

static bool is_of_this_boot(const struct spool *spool)
{
    const uint64_t slack_ns = 5 * NS_PER_S;
    return clock_wall_offset_ns() - spool->header->wall_offset_ns + slack_ns < 2 * slack_ns;
}

struct scribe *scribe_new(struct spool *spool, const struct spool_source *source)
{
    struct scribe *scribe = heap_alloc(sizeof *scribe);
    struct namer *namer = scribe ? namer_new(source ? source->modules : NULL) : NULL;
    if (!namer) {
        heap_free(scribe);
        return NULL;
    }
    zone_from_environment(&scribe->zone);
    scribe->spool = spool;
    scribe->source = source;
    scribe->flushes = spool->header->flushes;
    scribe->progress = spool->header->progress[scribe->flushes % 2];
    scribe->committed = scribe->progress;
    scribe->constants.names.catalog = &scribe->catalog;
    scribe->constants.names.namer = namer;
    scribe->constants.names.has_this_kernel = source || is_of_this_boot(spool);
    if (source) {
        scribe_name_with(scribe, source->code, source->cache);
        scribe_describe_with(scribe, source->descriptions);
    }
    scribe->constants.pid = spool->header->pid;
    scribe->constants.last_key = scribe->progress.lineage.last_key;
    scribe->transcriber.events.constants = &scribe->constants;
    scribe->transcriber.events.progress = &scribe->progress;
    scribe->transcriber.timeline.to = scribe->progress.anchor;
    return scribe;
}

void scribe_name_with(struct scribe *scribe, struct code_index *code, struct module_cache *cache)
{
    scribe->constants.names.code = code;
    namer_share(scribe->constants.names.namer, cache);
}

void scribe_describe_with(struct scribe *scribe, struct descriptions *descriptions)
{
    scribe->descriptions = descriptions;
    scribe->catalog.shared_types = descriptions ? &descriptions->types : NULL;
}

void scribe_free(struct scribe *scribe)
{
    if (!scribe)
        return;
    namer_free(scribe->constants.names.namer);
    constants_free(&scribe->constants);
    catalog_free(&scribe->catalog);
    transcriber_free(&scribe->transcriber);
    buffer_free(&scribe->backlog);
    live_copy_free(&scribe->live);
    heap_free(scribe);
}

/* The store to `flushes` commits the progress and every extent's staged position at once. */
static void commit_progress(struct scribe *scribe)
{
    struct spool_header *header = scribe->spool->header;
    scribe->committed = scribe->progress;
    header->progress[++scribe->flushes % 2] = scribe->progress;
    atomic_store(&header->flushes, scribe->flushes);
}

void scribe_inherit(struct scribe *scribe, const struct spool_lineage *lineage)
{
    scribe->progress.lineage = *lineage;
    commit_progress(scribe);
}

void scribe_tell_of_exit(struct scribe *scribe, const int *wait_status)
{
    scribe->unreported_exit = wait_status;
}

void scribe_give_program_end(struct scribe *scribe, const struct program_end *ended)
{
    scribe->ended = ended;
}

void scribe_list_live_set(struct scribe *scribe, bool is_last)
{
    const struct spool_header *header = scribe->spool->header;
    bool is_told = scribe->progress.facts >> FACT_LAST_LIVE_SET & 1;
    scribe->is_last_live_set = is_last;
    scribe->owes_live_set = header->allocations.since_ticks &&
                            !(header->silenced >> SCRIBE_ALLOCATION_SAMPLE & 1) &&
                            (scribe->source || (header->allocations.is_sampling && !is_told));
}

const struct spool_lineage *scribe_lineage(const struct scribe *scribe)
{
    return &scribe->progress.lineage;
}

/* Follows the wall clock when it is set forward, or the machine slept. It cannot follow it back:
 * chunks that overlap hang the JDK's streams. */
static uint64_t wall_offset(const struct scribe *scribe)
{
    const struct jfr_header *previous = &scribe->progress.lineage.chunk;
    uint64_t offset =
        scribe->source ? clock_wall_offset_ns() : scribe->spool->header->wall_offset_ns;
    uint64_t earlier = previous->start_ns - previous->start_ticks;
    return !previous->size || (int64_t)(offset - earlier) > (int64_t)NS_PER_MS ? offset : earlier;
}

void scribe_begin_chunk(struct scribe *scribe, struct jfr_chunk_writer *chunk, int fd,
                        uint64_t not_before_ns)
{
    const struct spool_lineage *lineage = &scribe->progress.lineage;
    uint64_t start = MAX(not_before_ns, lineage->chunk.start_ticks + lineage->chunk.duration_ns);
    jfr_chunk_begin(chunk, fd, start + wall_offset(scribe), start);
    scribe->chunk_number = lineage->chunk_number + 1;
    scribe->types_described = 0;
    constants_reset(&scribe->constants);
}

static bool read_span(const struct scribe *scribe, struct extent *extent, size_t unit,
                      struct extent_span *span)
{
    /* Pairs with writer_publish, seal and the stores in keeper_writes.c. */
    uint32_t written = atomic_load_explicit(&extent->written, memory_order_acquire);
    /* Apply the staged position if its flush was committed. Then clear `staged_for`, or a later
     * flush with the same number would commit the position of one that failed. */
    if (extent->staged_for && extent->staged_for <= scribe->flushes)
        extent->drained = extent->staged;
    atomic_signal_fence(memory_order_seq_cst);
    extent->staged_for = 0;

    *span = (struct extent_span){
        .extent = extent,
        .serial = extent->serial,
        .from = READ_ONCE(extent->drained),
        .to = written & ~EXTENT_SEALED,
        .units = READ_ONCE(extent->units),
        .sealed = written & EXTENT_SEALED,
    };
    return span->units && span->units <= UNITS_PER_WORD - unit % UNITS_PER_WORD &&
           span->from >= sizeof *extent && span->from <= span->to &&
           span->to <= span->units * SPOOL_UNIT && (span->from | span->to) % 8 == 0;
}

static int by_serial(const void *a, const void *b)
{
    uint64_t left = ((const struct extent_span *)a)->serial;
    uint64_t right = ((const struct extent_span *)b)->serial;
    return (left > right) - (left < right);
}

static void advance_timeline(struct scribe *scribe)
{
    struct timeline *line = &scribe->transcriber.timeline;
    line->from = line->to;
    if (scribe->source) {
        uint64_t scale;
        line->to = scribe->source->read_clock(&scale);
        scribe->spool->header->tick_scale = scale;
    }
    line->scale_between = ticks_scale_between(line->from, line->to);
    line->scale_outside = scribe->spool->header->tick_scale;
}

/* Reads the extents, the clock, the live set and the log, in that order. The clock's anchor is then
 * later than the records, no block that was freed before it is in the set, and the log holds all
 * that they refer to. */
int scribe_survey(struct scribe *scribe)
{
    if (scribe->source && !scribe->pool_is_repaired)
        scribe->pool_is_repaired = pool_repair(scribe->spool);
    buffer_clear(&scribe->backlog);
    scribe->backlog_done = scribe->closings = 0;
    size_t unit = 0;
    for (struct extent *extent; (extent = pool_next_extent(scribe->spool, &unit));) {
        struct extent_span span;
        if (!read_span(scribe, extent, unit - 1, &span))
            continue;
        unit += span.units - 1;
        if (span.from < span.to)
            buffer_add(&scribe->backlog, &span, sizeof span);
        else if (span.sealed && scribe->source)
            pool_free_extent(scribe->spool, extent, span.units);
    }
    sort_items(scribe->backlog.data, BUFFER_COUNT(&scribe->backlog, struct extent_span),
               sizeof(struct extent_span), by_serial);
    for (size_t i = 0; i < BUFFER_COUNT(&scribe->backlog, struct extent_span); i++)
        transcribe_ahead(&scribe->transcriber,
                         BUFFER_ITEMS(&scribe->backlog, struct extent_span) + i);
    advance_timeline(scribe);
    if (scribe->owes_live_set)
        live_copy_take(&scribe->live, scribe->spool);
    if (scribe->backlog.failed)
        return -ENOMEM;
    return catalog_update(&scribe->catalog, scribe->spool,
                          scribe->source ? scribe->constants.names.namer : NULL);
}

static bool is_new_notice(const struct scribe *scribe, size_t kind)
{
    return scribe->catalog.notices[kind] && !(scribe->progress.notices >> kind & 1);
}

static bool has_records_left(const struct scribe *scribe)
{
    return scribe->backlog_done < BUFFER_COUNT(&scribe->backlog, struct extent_span);
}

bool scribe_has_backlog(const struct scribe *scribe)
{
    if (has_records_left(scribe))
        return true;
    /* A live process may keep losing events, and the round would never end. So its new losses and
     * notices wait for the next round. */
    if (scribe->source || scribe->closings >= MAX_CLOSINGS)
        return false;
    bool any = scribe->unreported_exit || scribe->owes_live_set ||
               (scribe->ended &&
                end_events_are_due(scribe->ended, &scribe->transcriber.events, scribe->spool)) ||
               spool_has_new_losses(&scribe->progress, &scribe->spool->header->losses);
    for (size_t kind = 0; kind < COUNT_OF(scribe->catalog.notices); kind++)
        any |= is_new_notice(scribe, kind);
    return any;
}

static int write_spans(struct scribe *scribe, struct jfr_chunk_writer *chunk, size_t budget)
{
    const struct extent_span *spans = BUFFER_ITEMS(&scribe->backlog, struct extent_span);
    size_t count = BUFFER_COUNT(&scribe->backlog, struct extent_span);
    uint64_t flush = scribe->flushes + 1;
    for (size_t spent = 0; scribe->backlog_done < count && spent < budget;) {
        const struct extent_span *span = &spans[scribe->backlog_done++];
        uint64_t position = jfr_chunk_position(chunk);
        size_t damaged = transcribe(&scribe->transcriber, span);
        if (damaged)
            spool_count_lost_event(scribe->spool, damaged);
        span->extent->staged = span->to;
        atomic_signal_fence(memory_order_seq_cst);
        span->extent->staged_for = flush;
        spent += MAX(span->to - span->from, jfr_chunk_position(chunk) - position);

        int failure = chunk->pending.size < WRITE_BATCH_BYTES ? 0 : jfr_chunk_write(chunk);
        if (failure)
            return failure;
    }
    return 0;
}

static void add_scribe_events(struct scribe *scribe, uint64_t now_ns)
{
    struct event_writer *events = &scribe->transcriber.events;
    scribe_add_losses(events, &scribe->spool->header->losses, now_ns);
    if (scribe->catalog.program)
        constants_use_module(&scribe->constants, scribe->catalog.program->id);
    scribe_add_modules(events, now_ns);
    scribe_add_sources(events, now_ns);
    if (scribe->unreported_exit)
        scribe_add_exit(events, *scribe->unreported_exit, now_ns);
    scribe->unreported_exit = NULL;
    for (size_t kind = 0; kind < COUNT_OF(scribe->catalog.notices); kind++) {
        const struct log_notice *notice = scribe->catalog.notices[kind];
        if (is_new_notice(scribe, kind))
            scribe_add_notice(events, notice->text,
                              timeline_ns(&scribe->transcriber.timeline, notice->ticks));
        scribe->progress.notices |= (uint64_t)(notice != NULL) << kind;
    }
    /* There may be no room to log this one. */
    if (scribe->spool->header->pool.starved && !(scribe->progress.facts >> FACT_STARVED & 1)) {
        scribe->progress.facts |= 1 << FACT_STARVED;
        scribe_add_notice(events, SPOOL_STARVED_NOTICE, now_ns);
    }
}

static bool lists_live_set(const struct scribe *scribe)
{
    return scribe->owes_live_set && !has_records_left(scribe);
}

static void add_live_set(struct scribe *scribe, uint64_t now_ns)
{
    scribe_add_live_set(&scribe->transcriber.events, &scribe->transcriber.timeline, &scribe->live,
                        &scribe->spool->header->allocations, now_ns);
    if (scribe->is_last_live_set)
        scribe->progress.facts |= 1 << FACT_LAST_LIVE_SET;
}

static int write_closing(struct scribe *scribe, struct jfr_chunk_writer *chunk)
{
    struct jfr_header *header = &chunk->header;
    if (scribe->ended && !has_records_left(scribe))
        end_events_add(scribe->ended, &scribe->transcriber, scribe->spool, header->start_ticks);
    uint64_t now_ns = MAX(scribe->transcriber.timeline.to.ns, scribe->transcriber.latest_ns);
    now_ns = MAX(now_ns, header->start_ticks + header->duration_ns);
    header->duration_ns = now_ns - header->start_ticks;

    if (lists_live_set(scribe))
        add_live_set(scribe, now_ns);
    add_scribe_events(scribe, now_ns);
    if (!header->metadata || scribe->types_described != scribe->catalog.type_count) {
        header->metadata = jfr_chunk_position(chunk);
        int zone_seconds = zone_offset_in(&scribe->zone, (int64_t)(header->start_ns / NS_PER_S));
        describe_types(&scribe->catalog, scribe->descriptions, zone_seconds, now_ns,
                       header->start_ns - header->start_ticks, &chunk->pending);
        scribe->types_described = scribe->catalog.type_count;
        scribe->metadata_bytes = jfr_chunk_position(chunk) - header->metadata;
    }
    jfr_chunk_add_checkpoint(chunk, now_ns, scribe->constants.pools, POOL_COUNT);
    return scribe->constants.failed ? -ENOMEM : jfr_chunk_write(chunk);
}

/* Keys that were given out are not reused, because a thread keeps its key after a reset. */
static void abandon_flush(struct scribe *scribe, struct jfr_chunk_writer *chunk)
{
    struct spool_progress before = scribe->committed;
    memcpy(before.lineage.last_key, scribe->progress.lineage.last_key,
           sizeof before.lineage.last_key);
    scribe->progress = before;
    scribe->types_described = 0;
    scribe->backlog_done = scribe->backlog.size = 0;
    /* Makes the next flush reset the constants. There may be no memory to do that now. */
    scribe->constants.failed = true;
    jfr_chunk_roll_back(chunk);
}

int scribe_flush(struct scribe *scribe, struct jfr_chunk_writer *chunk, size_t budget)
{
    if (scribe->constants.failed || constants_footprint(&scribe->constants) > MAX_CONSTANTS_BYTES)
        constants_reset(&scribe->constants);
    scribe->transcriber.events.out = &chunk->pending;
    scribe->transcriber.events.silenced = scribe->spool->header->silenced;

    size_t first = scribe->backlog_done;
    int failure = write_spans(scribe, chunk, budget);
    if (!failure)
        failure = write_closing(scribe, chunk);
    if (failure) {
        abandon_flush(scribe, chunk);
        return failure;
    }

    scribe->progress.lineage.chunk_number = scribe->chunk_number;
    scribe->progress.lineage.chunk = chunk->header;
    scribe->progress.anchor = scribe->transcriber.timeline.to;
    commit_progress(scribe);
    scribe->closings += !has_records_left(scribe);
    if (lists_live_set(scribe)) {
        scribe->owes_live_set = false;
        live_copy_free(&scribe->live);
    }
    /* Should this fail, the header is written again by the next flush or by recovery. */
    jfr_chunk_publish(chunk);

    const struct extent_span *spans = BUFFER_ITEMS(&scribe->backlog, struct extent_span);
    for (size_t i = first; i < scribe->backlog_done; i++)
        if (spans[i].sealed && scribe->source)
            pool_free_extent(scribe->spool, spans[i].extent, spans[i].units);
    return 0;
}

size_t scribe_metadata_bytes(const struct scribe *scribe)
{
    return scribe->metadata_bytes;
}

void scribe_relax(struct scribe *scribe)
{
    namer_relax(scribe->constants.names.namer);
}

void scribe_visit_problems(struct scribe *scribe, void (*visit)(const char *, const char *, void *),
                           void *context)
{
    const struct map *used = &scribe->constants.modules;
    for (size_t i = 0; i < used->capacity; i++) {
        const struct module_info *module =
            used->slots[i].value ? catalog_module(&scribe->catalog, (unsigned)used->slots[i].key)
                                 : NULL;
        const char *problem = module ? namer_problem(scribe->constants.names.namer, module) : NULL;
        if (problem)
            visit(module->path, problem, context);
    }
}
