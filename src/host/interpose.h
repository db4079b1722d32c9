/* All that libflyrec offers the interposers in libflyrec-preload. It is no public interface.
 *
 * A program may bring a libflyrec of another release. So the table's version is in its name, and
 * where the loader finds no table of that name, the interposers only pass their calls on. */
#pragma once

#include "base/sys.h"
#include "events/wait_events.h"
#include "host/thread_pause.h"
#include "protocol/next_program.h"
#include "sampler/signal_masks.h"

struct rusage;
struct sock_fprog;

typedef void main_preparation(char **argv);

struct interpose {
    /* Threads and the process. Only `thread_renamed` and the last three are signal-safe. */
    bool (*wants_thread)(const void *routine); /* Whether the thread being created is sampled. */
    void (*thread_started)(int parent_tid);    /* On the new thread, before its start routine. */
    void (*thread_renamed)(void);
    main_preparation *(*before_main)(void); /* What to call just before main, or NULL. */
    bool (*discards_tmpfile)(const void *caller);
    void (*executing)(void); /* Before an exec, which may yet fail. */
    void (*exiting)(void);   /* Before _exit. In a signal handler it may give up. */

    /* Starts and endings; see capture/process_facts.h. All are signal-safe. */
    bool (*wants_endings)(void);
    void (*ended)(const int *status); /* After all exit handlers. */
    void (*child_reaped)(int pid, int wait_status, const struct rusage *usage);
    void (*hand_over)(const struct next_program *next, int child, char *const *arguments);

    /* The next program; see protocol/next_program.h. The first two are signal-safe. */
    __typeof__(next_program_examine) *examine;
    __typeof__(next_program_environment) *environment;
    __typeof__(next_program_prepare_shell) *prepare_shell;

    /* Signals. All are signal-safe, and described in signals/ and sampler/. */
    void (*adopt_main_thread)(void);
    bool (*exchange_action)(int number, const struct sigaction *action, struct sigaction *old);
    uint64_t (*handled_by_host)(void);
    uint64_t (*expose_ignored)(void);
    void (*cover_ignored)(uint64_t exposed);
    int (*change_mask)(mask_changer *change, int how, const sigset_t *set, sigset_t *old);
    uint64_t (*reveal_mask)(uint64_t among);
    void (*conceal_mask)(uint64_t revealed);
    void (*awaited)(uint64_t signals);
    bool (*note_waiting)(const void *caller, uint64_t mask);
    bool (*is_sample_signal)(const siginfo_t *info);
    void (*stop_perf)(void);
    int (*exchange_stack)(const stack_t *wanted, stack_t *old);
    bool (*is_on_hosts_stack)(void);

    /* Waits. All are signal-safe. */
    const struct wait_gates *gates;
    uint64_t (*ticks_by_clock)(void);
    __typeof__(wait_report) *report_wait;

    /* Confinement; see host/credentials.h and host/confinement.h. */
    enum thread_pause (*before_ids)(uid_t effective_user);
    void (*after_ids)(enum thread_pause paused);
    void (*after_capset)(void);
    enum thread_pause (*stop_threads)(void);
    void (*start_threads)(enum thread_pause paused);
    void (*before_new_root)(void);
    void (*after_new_root)(void);
    void (*before_seccomp_filter)(const struct sock_fprog *program, bool on_all_threads);
    void (*before_seccomp_strict)(void);
    void (*avoid_counter)(void);
    long (*set_dispatch)(sys_call_function *libc_syscall, const long with[5]);
    bool (*give_up_timers)(void);
    void (*fit_address_space)(void);
    bool (*lock_memory)(int flags); /* In place of mlockall, if it returns true. */
};

/* Raise both numbers with any change to the table, or to a struct that crosses it. */
#define INTERPOSE_TABLE flyrec_private_interpose_5
#define INTERPOSE_MARKER flyrec_private_interposer_5
_Static_assert(sizeof(struct interpose) == 45 * sizeof(void *),
               "INTERPOSE_TABLE needs a new number");

extern const struct interpose INTERPOSE_TABLE EXPORTED;

/* Defined by the interposers' library, so that libflyrec knows that it is served, and by whom. */
extern const char INTERPOSE_MARKER EXPORTED;
