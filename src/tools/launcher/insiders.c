#include "tools/launcher/insiders.h"

#include "attach/children.h"
#include "base/output.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "tools/cli/message.h"
#include "tools/merge/assembly.h"

#include <poll.h>
#include <unistd.h>

#define LEASES(insiders) BUFFER_ITEMS(&(insiders)->leases, struct lease *)
#define LEASE_COUNT(insiders) BUFFER_COUNT(&(insiders)->leases, struct lease *)

static bool begin_lease(struct insiders *insiders, const struct target *target,
                        const struct arguments *arguments, uint64_t duration_ns)
{
    struct lease *lease =
        buffer_reserve(&insiders->leases, sizeof(void *)) ? malloc(sizeof *lease) : NULL;
    if (!lease)
        return false;
    *lease = (struct lease){ *target, .duration_ns = duration_ns };
    if (lease_begin(lease, arguments) == STATUS_OK) {
        buffer_add(&insiders->leases, (const void *)&lease, sizeof(void *));
        return true;
    }
    lease_end(lease);
    free(lease);
    return false;
}

void insiders_begin(struct insiders *insiders, struct run_target *root,
                    const struct arguments *arguments, uint64_t duration_ns)
{
    struct buffer pids = { 0 };
    buffer_add(&pids, &root->pid, sizeof root->pid);
    for (size_t i = 0; i < BUFFER_COUNT(&pids, int); i++) {
        int pid = BUFFER_ITEMS(&pids, int)[i];
        struct target target;
        if (pid == getpid() || target_find(pid, &target, NULL))
            continue;
        enum target_kind kind = target_classify(&target);
        if (kind != TARGET_PLAIN && kind != TARGET_LAUNCHER &&
            begin_lease(insiders, &target, arguments, duration_ns))
            buffer_add(&root->insiders, &pid, sizeof pid);
        children_list(pid, &pids);
    }
    buffer_free(&pids);
}

static bool fetch(struct lease *lease, struct run *run, struct buffer *chunks)
{
    bool is_lost = poll(&(struct pollfd){ .fd = lease->reply.connection }, 1, 0) > 0;
    bool has_failed = is_lost ? lease_tell_lost(lease) : lease_fetch(lease, chunks);
    run->ledger->has_lost |= has_failed;
    return !has_failed;
}

static void write_apart(struct insiders *insiders, struct run *run)
{
    for (size_t i = 0; i < LEASE_COUNT(insiders); i++) {
        struct lease *lease = LEASES(insiders)[i];
        struct buffer chunks = { 0 };
        struct error error;
        char path[PATH_MAX];
        if (fetch(lease, run, &chunks) &&
            run_output_path(path, run->pattern, (uint64_t)lease->target.pid, true)) {
            if (chunk_files_write(&chunks, path, NULL, &error))
                say("%s", error.text);
            else
                run_add(run, RUN_OUTPUTS, path);
        }
        chunk_files_free(&chunks);
    }
}

static void write_together(struct insiders *insiders, struct run *run, const char *path)
{
    struct assembly assembly = { .has_jvm_events = true };
    uint64_t processes = MAX(run->ledger->merged_processes, run->lists[RUN_OUTPUTS].count);
    if (processes)
        assembly_add_file(&assembly, file_open(AT_FDCWD, path, O_RDONLY, 0), 0);
    for (size_t i = 0; i < LEASE_COUNT(insiders); i++) {
        struct buffer chunks = { 0 };
        processes += fetch(LEASES(insiders)[i], run, &chunks);
        assembly_add_chunks(&assembly, &chunks, (uint64_t)LEASES(insiders)[i]->target.own_pid);
    }
    struct output output;
    struct error error;
    if (assembly_write(&assembly, path, &output, &(uint64_t){ 0 }, &error) ||
        output_commit(&output, &error)) {
        say("%s", error.text);
        run->ledger->has_lost = true;
    } else {
        run_add(run, RUN_OUTPUTS, path);
        run->ledger->merged_processes = processes;
    }
    assembly_free(&assembly);
}

void insiders_collect(struct insiders *insiders, struct run *run)
{
    char path[PATH_MAX];
    if (!LEASE_COUNT(insiders) || !run_output_path(path, run->pattern, 0, false))
        return;
    if (run_output_has_pid(run->pattern))
        write_apart(insiders, run);
    else if (!output_is_special(path))
        write_together(insiders, run, path);
    else
        say("%s is no regular file, and so lacks the processes that recorded themselves", path);
}

void insiders_free(struct insiders *insiders)
{
    for (size_t i = 0; i < LEASE_COUNT(insiders); i++) {
        lease_end(LEASES(insiders)[i]);
        free(LEASES(insiders)[i]);
    }
    buffer_free(&insiders->leases);
}
