/* The calls of libflyrec.a. A process has one recorder: where libflyrec.so is loaded too, as under
 * `flyrec record`, the calls go there and the program's own copy lies idle.
 *
 * Each is a bare jump, so that either recorder sees the host's function as its caller. The build
 * renames flyrec_X to own_flyrec_X, and entry_flyrec_X to flyrec_X. */
#define FLYREC_NO_INLINE
#include "arch/cpu.h"
#include "flyrec.h"
#include "host/load.h"
#include "libc/libc.h"

#include <string.h>

/* As in libflyrec.map. */
#define CALLS(CALL)                             \
    CALL(flyrec_begin, "FLYREC_0.1")            \
    CALL(flyrec_block_add, "FLYREC_0.2")        \
    CALL(flyrec_block_remove, "FLYREC_0.2")     \
    CALL(flyrec_code_add, "FLYREC_0.1")         \
    CALL(flyrec_code_heap, "FLYREC_0.1")        \
    CALL(flyrec_code_move, "FLYREC_0.1")        \
    CALL(flyrec_code_remove, "FLYREC_0.1")      \
    CALL(flyrec_command, "FLYREC_0.1")          \
    CALL(flyrec_commit, "FLYREC_0.1")           \
    CALL(flyrec_commit_enabled, "FLYREC_0.1")   \
    CALL(flyrec_context_clear, "FLYREC_0.2")    \
    CALL(flyrec_context_set, "FLYREC_0.2")      \
    CALL(flyrec_emit, "FLYREC_0.1")             \
    CALL(flyrec_enabled, "FLYREC_0.1")          \
    CALL(flyrec_event_register, "FLYREC_0.1")   \
    CALL(flyrec_event_unregister, "FLYREC_0.1") \
    CALL(flyrec_last_error, "FLYREC_0.1")       \
    CALL(flyrec_listen, "FLYREC_0.1")           \
    CALL(flyrec_now, "FLYREC_0.1")              \
    CALL(flyrec_trigger, "FLYREC_0.2")

/* flyrec.h declares it only beside the inline calls. */
FLYREC_API __typeof__(flyrec_commit) flyrec_commit_enabled;

typedef void any_function(void);

#define DEFINE_ENTRY(name, version)                                                \
    __attribute__((used)) any_function *callee_of_##name = (any_function *)(name); \
    CPU_DEFINE_JUMP("entry_" #name, "callee_of_" #name);
CALLS(DEFINE_ENTRY)

#define DESCRIBE_ENTRY(name, version) { #name, version, &callee_of_##name },
static const struct entry {
    const char *name, *version;
    any_function **callee;
} entries[] = { CALLS(DESCRIBE_ENTRY) };

/* All calls or none, since a handle means nothing to the other recorder. Only libflyrec.so gives
 * its names a version, so a program that exports these entries does not find itself. */
bool static_entries_yield(void)
{
    void *found[COUNT_OF(entries)];
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (!(found[i] = libc_find_versioned(entries[i].name, entries[i].version)))
            return false;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        memcpy(entries[i].callee, &found[i], sizeof found[i]);
    return true;
}
