#include "tools/tree/tree_dump.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/time/libc_zone.h"
#include "control/filename.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "tools/merge/chunk_visit.h"
#include "tools/merge/jvm_join.h"
#include "tools/tree/process_chunks.h"
#include "tools/tree/tree_ask.h"

#include <errno.h>
#include <inttypes.h>

enum { PATIENCE_MS = 3000 };

int tree_dump_read_path(struct call *call, uint64_t pid, char path[PATH_MAX])
{
    const char *given = call_value(call, "filename");
    struct buffer pattern = { 0 };
    struct error error;
    filename_compose(&pattern, call->folder, given ? given : "", pid, 0, libc_zone_offset);
    int failure = filename_expand(&pattern, pid, path, &error);
    buffer_free(&pattern);
    return failure ? call_fail(call, error.code, "Dump failed, %s.", error.text) : 0;
}

static uint64_t ago(uint64_t ns)
{
    uint64_t now_ns = clock_wall_ns();
    return now_ns - MIN(ns, now_ns);
}

void tree_dump_limit(struct tree_dump *dump, uint64_t max_age_ns, uint64_t max_bytes)
{
    struct chunk_range *range = &dump->range;
    if (max_age_ns)
        range->begin_ns = MAX(range->begin_ns, ago(max_age_ns));
    if (max_bytes)
        range->max_bytes = range->max_bytes ? MIN(range->max_bytes, max_bytes) : max_bytes;
}

/* The limits spare each process the copying of what would be left out anyway. */
static void compose_request(const struct tree_dump *dump, struct buffer *command)
{
    buffer_add_text(command, "JFR.dump filename=" FETCHED_FILE);
    if (dump->name)
        client_add_word(command, "name=", dump->name);
    if (dump->range.begin_ns && dump->range.begin_ns < clock_wall_ns())
        buffer_printf(command, " maxage=%" PRIu64 "ns", MAX(ago(dump->range.begin_ns), 1));
    if (dump->range.max_bytes && !dump->range.end_ns)
        buffer_printf(command, " maxsize=%" PRIu64, dump->range.max_bytes);
}

static bool fetch(struct round *round, struct process_tree *tree, struct census_process *process,
                  const char *command, struct assembly *assembly)
{
    struct reply reply;
    bool has_file = round_ask(round, process,
                              (struct request){ OPERATION_FETCH, .command = command }, &reply) &&
                    reply.file >= 0;
    if (has_file) {
        struct buffer chunks = { 0 };
        assembly->damaged_chunks += !chunk_list_file(reply.file, &chunks);
        reply.file = -1;
        if (assembly->has_jvm_events && census_open(process))
            process_chunks_join_jvm(tree, process, assembly->range, &chunks);
        census_close(process);
        assembly_add_chunks(assembly, &chunks, process->id.pid);
        process_tree_assemble_former(tree, process, assembly);
    }
    reply_free(&reply);
    return has_file;
}

static void add_own_files(const struct run *run, struct assembly *assembly)
{
    for (const struct dict_entry *path = run->lists[RUN_OUTPUTS].first; path; path = path->next) {
        struct stat status;
        uint64_t size;
        int fd = stat(path->key, &status) == 0 &&
                         timespec_to_ns(status.st_mtim) + NS_PER_S >= assembly->range.begin_ns
                     ? file_open_regular(AT_FDCWD, path->key, O_RDONLY, &size)
                     : -1;
        if (fd >= 0)
            assembly_add_file(assembly, fd, 0);
    }
}

/* Gives the number of processes of which nothing could be read. */
static size_t gather(const struct tree_dump *dump, struct process_tree *tree, struct round *round,
                     struct assembly *assembly)
{
    struct buffer command = { 0 };
    size_t unread = 0;
    compose_request(dump, &command);
    process_tree_assemble_merged(tree, assembly);
    if (dump->with_own_files)
        add_own_files(tree->run, assembly);
    for (struct census_process *each = tree->census.first; each; each = each->next) {
        size_t refused = round->refused;
        bool is_collected = each->folders && !each->folders->was_listed;
        if (is_collected ||
            (!dump->asks_nobody && fetch(round, tree, each, buffer_text(&command), assembly)))
            continue;
        /* One that refuses has no such recording, but may have the run's own for that time. */
        if (round->refused == refused || !tree->run->idle)
            unread += !process_tree_assemble(tree, each, assembly) && each->folders;
    }
    buffer_free(&command);
    return unread;
}

int tree_dump_write(struct tree_dump *dump, struct process_tree *tree, struct call *call)
{
    struct assembly assembly = { dump->range, .has_jvm_events = tree->run->has_jvm_events };
    struct round round = { .patience_ms = PATIENCE_MS };
    assembly.range.begin_ns = MAX(assembly.range.begin_ns, dump->since_ns);
    tree->unflushed_ns = 0;
    size_t unread = gather(dump, tree, &round, &assembly);

    struct output output;
    struct error error;
    int failure = assembly_write(&assembly, dump->path, &output, &dump->bytes, &error);
    if (!failure)
        failure = output_commit(&output, &error);
    if (failure == -ENODATA && round.refused) {
        round_fail(&round, call);
    } else if (failure) {
        call_line(call, "Dump failed, %s.", error.text);
    } else {
        round_tell_of_silent(&round, call, "; the dump has what could be read from outside");
        if (unread)
            call_line(call, "%zu processes could not be read, and are left out.", unread);
        if (tree->unflushed_ns > JVM_FLUSH_PATIENCE_NS)
            call_line(call, "Warning! In this dump, %s.",
                      jvm_join_tell_unflushed(tree->unflushed_ns, &error));
        if (assembly.damaged_chunks)
            call_line(call, "Some chunks were damaged, so events may be missing.");
        if (!dump->with_own_files && run_output_has_pid(tree->run->pattern) &&
            tree->run->lists[RUN_OUTPUTS].count)
            call_line(call, "Processes that have ended are left out: each has a file of its own.");
    }
    assembly_free(&assembly);
    round_free(&round);
    return failure;
}
