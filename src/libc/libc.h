/* What flyrec needs of the C library beyond its interface. */
#pragma once

#include "base/compiler.h"

#include <pthread.h>
#include <signal.h>

/* How the name of its file begins. */
#define LIBC_FILE_PREFIX "libc.so"

/* The libraries load with any libc, so that they keep no program from starting. Where this is
 * false, some of their imports are missing, and nothing is recorded. */
SIGNAL_SAFE bool libc_is_fit(void);

/* As the library loads: binds its imports to libc itself if the host has a sanitizer. */
SIGNAL_UNSAFE void libc_bypass_sanitizer(void);

/* As the library loads: has the objects that are loaded by now call `replacement` where they would
 * call libc's function. Does nothing if another library interposes that. */
SIGNAL_UNSAFE void libc_redirect(const char *name, void *replacement);

/* At any time, for one library that stays loaded, and whatever its import is bound to. That is in
 * *replaced before the first call comes. */
SIGNAL_UNSAFE void libc_redirect_in(uintptr_t load_bias, const char *name, void *replacement,
                                    void **replaced);

/* The address of something that libc states for debuggers, or NULL. */
SIGNAL_UNSAFE void *libc_debugger_symbol(const char *name);

#define LIBC_THREAD_COUNT "__nptl_nthreads"

SIGNAL_UNSAFE void libc_init(void *address_of_count);

/* Adds to libc's count of threads. The last thread to end calls exit; were that one of ours, the
 * process would linger, and then flush its streams without its descriptors. */
SIGNAL_SAFE void libc_count_threads(int change);

/* What libc takes from a new thread's stack, thread-local variables above all. */
SIGNAL_UNSAFE size_t libc_least_stack(void);

/* Has free give such blocks back to the kernel. Left to itself, malloc raises that size. */
SIGNAL_UNSAFE void libc_return_blocks_above(int bytes);

/* Blocks all signals but libc's own, and returns the mask for sys_restore_signals. */
SIGNAL_SAFE uint64_t libc_block_signals(void);

/* False in a program that was linked with -static, where libc_count_threads could not work. */
SIGNAL_UNSAFE bool libc_is_shared(void);

/* Untranslated, or NULL. A signal's name comes without "SIG". */
SIGNAL_SAFE const char *libc_error_text(int code);
SIGNAL_SAFE const char *libc_signal_name(int number);

/* libc's own sigaction, past any interposer. */
SIGNAL_SAFE int libc_sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* What makes a timer send the signal, with that value, to one thread. */
SIGNAL_SAFE struct sigevent libc_thread_sigevent(int tid, int signal, uint64_t value);

/* The function of that name and version in any loaded library, or NULL. */
SIGNAL_UNSAFE void *libc_find_versioned(const char *name, const char *version);

/* The id of the thread that holds a mutex which others wait for. 0 if the bytes are no such mutex.
 */
SIGNAL_SAFE int libc_contended_mutex_owner(const pthread_mutex_t *mutex);
