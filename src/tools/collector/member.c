#include "tools/collector/member.h"

#include "attach/connection.h"
#include "base/hash.h"
#include "base/text.h"
#include "control/commands.h"
#include "protocol/run.h"
#include "repository/recovery.h"
#include "repository/rotation.h"
#include "spool/keeper_writes.h"
#include "subject/periodic.h"
#include "subject/saved_state.h"
#include "subject/shutdown.h"
#include "subject/unwind_tables.h"
#include "subject/wall_clock.h"
#include "tools/cli/spool_guard.h"
#include "tools/outside/outside_spool.h"
#include "tools/remote/remote_code.h"
#include "tools/tree/viewer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUSY_POLL_NS (100 * NS_PER_MS)
#define PLAIN_POLL_NS (500 * NS_PER_MS)

#define OUTSIDE_POOL_BYTES (64 * MIB)

/* An idle process has little to tell, and a run may have thousands. */
#define IDLE_EVENTS_NS (30 * NS_PER_S)

/* So much CPU time without a sample suggests a thread that blocks its signal unseen. */
#define SUSPICIOUS_NS (100 * NS_PER_MS)

/* Of CPU time without a sample. A wake-up reads a file for each thread, and a host that is sampled
 * answers without one. */
#define NUDGE_AFTER_NS (40 * NS_PER_MS)

static struct tick_anchor read_clock(uint64_t *tick_scale)
{
    struct tick_anchor now = ticks_anchor();
    *tick_scale = tick_source.scale;
    return now;
}

/* Anyone can make a folder that names any process, so its owner gains nothing by that. */
static bool choose_identity(struct member *member, int folder)
{
    struct stat status;
    if (fstat(folder, &status) || (geteuid() && status.st_uid != geteuid()))
        return false;
    struct identity *identity = &member->identity;
    if (!status.st_uid || member->has_ended || !identity_read(member->subject.pid, identity))
        *identity = (struct identity){ status.st_uid, status.st_gid, .capabilities = UINT64_MAX,
                                       .may_inspect = !status.st_uid };
    return identity->user == status.st_uid;
}

static enum adoption open_spool(struct member *member, int folder)
{
    struct process_dir *dir = &member->dir;
    uint64_t end;
    process_dir_find_spools(&(struct listing){ .fd = folder }, &dir->oldest_spool_number, &end);
    dir->spool_number = end - 1;
    struct error error;
    int failure = end ? recovery_open_spool(folder, dir->spool_number, true, &member->spool, &error)
                      : -ENOENT;
    if (failure)
        return failure == -ENOENT || failure == -ENODATA ? ADOPT_LATER : ADOPT_NEVER;

    char name[PROCESS_DIR_NAME_SIZE];
    process_dir_spool_name(name, dir->spool_number);
    if (readlinkat(folder, name, dir->spool, PATH_MAX - 1) <= 0)
        path_resolve(dir->spool, dir->folder, name);
    uint32_t keeper = member_control(member)->keeper;
    return keeper == KEEPER_COLLECTOR   ? ADOPTED
           : keeper == KEEPER_UNDECIDED ? ADOPT_LATER
                                        : ADOPT_NEVER;
}

static void run_call(void *context, struct call *call)
{
    struct member *member = context;
    struct subject *subject = &member->subject;
    /* From now on its chunks may be read without those of the command. */
    if (subject->leaves_out_machine) {
        subject->leaves_out_machine = false;
        rotation_begin_chunk(&subject->recordings);
    }
    member->has_run_command = true;
    call->subject = subject;
    char link[PROC_PATH_SIZE];
    char folder[PATH_MAX] = "";
    identity_inspect(&member->identity, true);
    if (text_equal(call->folder, process_path(link, sizeof link, subject->pid, "cwd")) &&
        readlink(link, folder, sizeof folder - 1) > 0)
        call->folder = folder;
    /* The command's own flush could not read the modules. */
    if (member->identity.user && member->identity.may_inspect &&
        recordings_any_running(&subject->recordings))
        rotation_flush(&subject->recordings);
    identity_inspect(&member->identity, false);
    commands_run(call, NULL);
    call->folder = NULL;
}

static void note_code(void *context, const struct code_blob *blob, bool is_added)
{
    struct member *member = context;
    member->has_code = true;
    member->reuses_code |= !is_added;
    if (!member->has_ended && !member->is_outside &&
        !rule_writer_note(&member->rules, &member->spool, blob, is_added))
        subject_notice(
            &member->subject, NOTICE_RUNTIME,
            "some stacks may end at generated code, because there is no room for more of "
            "its unwind rules",
            0);
}

static bool set_up(struct member *member, const struct process_id *process)
{
    struct member_run *run = member->run;
    struct subject *subject = &member->subject;
    member->plan.pool_bytes = member->spool.pool_bytes;

    subject->owner = &member_owner;
    subject->own_pid = (int)process->pid;
    subject->plan = &member->plan;
    config_set_defaults(&subject->config);
    subject->config.is_under_launcher = true;
    text_copy(subject->config.run_folder, PATH_MAX, run->folder);
    subject_init(subject, &member->lock, NULL);
    subject->repository = (struct repository){ .owner = &member_repository_owner,
                                               .source = &member->source,
                                               .plan = &member->plan,
                                               .dir = &member->dir };

    member->code = remote_code_new(&(struct remote_code_spec){
        .pid = subject->pid,
        .inner_pid = subject->own_pid,
        .user = member->identity.user,
        .has_ended = member->has_ended,
        .python_map_is_ours = run->python_maps_are_ours,
        .on_change = note_code,
        .context = member,
        .stale = { member_control(member)->stale_map_bytes,
                   member_control(member)->stale_map_hash },
    });
    if (!member->code)
        return false;
    member->modules = remote_modules(subject->pid);
    member_wall_init(&member->wall, subject->pid, &member->spool, remote_code_index(member->code),
                     &run->wall, &run->tables);
    member->wall.remote.space.context_root = member_control(member)->context_root;
    subject->wall_host = &member->wall.host;
    member->source =
        (struct spool_source){ read_clock, member->has_ended ? NULL : &member->modules,
                               remote_code_index(member->code), &run->cache, &run->descriptions };
    member->server = (struct attach_server){
        .service = { *process, subject->pid, member->identity.user, member->identity.group,
                     member->plan.temporary, run_call, member, viewer_start, member->is_outside },
        .epoll = run->epoll,
        .tag = (uintptr_t)member,
    };
    return true;
}

static struct member *new_member(struct member_run *run, const struct process_id *process, int pid)
{
    struct member *member = calloc(1, sizeof *member);
    if (!member)
        return NULL;
    member->run = run;
    member->pidfd = member->watch = -1;
    member->has_ended = !pid;
    member->subject.pid = pid ? pid : SUBJECT_ENDED;
    member->dir.process = *process;
    run_find_temporary(member->plan.temporary, run->folder);
    text_copy(member->plan.run, sizeof member->plan.run, text_base_name(run->folder));
    return member;
}

/* Its user has no say in anything, so it is kept with the collector's own rights. */
int member_make(struct member_run *run, const struct outside_member *outside, struct member **made)
{
    struct member *member = new_member(run, &outside->process, outside->pid);
    if (!member)
        return -ENOMEM;
    member->is_outside = member->plan.is_outside = true;
    member->is_command = outside->is_command;
    member->thread_count = 1;
    member->plan.pool_bytes = OUTSIDE_POOL_BYTES;
    text_copy(member->plan.repository, PATH_MAX, run->repository);
    identity_read(getpid(), &member->identity);
    int failure =
        outside_spool_create(&member->dir, &member->plan, &member->spool, outside->parent_pid,
                             outside->command_line, outside->since_ns);
    if (failure || !set_up(member, &outside->process)) {
        spool_close(&member->spool);
        free(member);
        return failure ? failure : -ENOMEM;
    }
    struct identity its = { 0 };
    if (outside->pid && identity_read(outside->pid, &its))
        remote_code_set_user(member->code, its.user);
    member->source.modules = &member->modules;
    member->spool.header->cpu_reported_ns = outside->cpu_ns;
    member_control(member)->started_ns = outside->since_ns;
    member_control(member)->is_forked = outside->is_forked;
    member_control(member)->keeper = KEEPER_COLLECTOR;
    *made = member;
    return 0;
}

enum adoption member_open(struct member_run *run, const char *folder,
                          const struct process_id *process, int pid, struct member **opened)
{
    struct member *member = new_member(run, process, pid);
    if (!member)
        return ADOPT_LATER;
    member->is_command = (pid ? pid : (int)process->pid) == *run->command_pid;
    text_copy(member->dir.folder, PATH_MAX, folder);

    int fd = file_open_folder(AT_FDCWD, folder);
    enum adoption outcome = ADOPT_NEVER;
    if (fd >= 0 && choose_identity(member, fd)) {
        identity_assume(&member->identity);
        outcome = open_spool(member, fd);
        identity_resume_own();
    }
    file_close(fd);
    if (outcome == ADOPTED && !set_up(member, process))
        outcome = ADOPT_LATER;
    if (outcome != ADOPTED) {
        spool_close(&member->spool);
        free(member);
    }
    *opened = outcome == ADOPTED ? member : NULL;
    return outcome;
}

int member_origin(const struct member *member)
{
    return member_control(member)->origin;
}

static void obey_launcher(struct member *member, const char *command, const char *arguments)
{
    struct call call = {
        command, arguments, ',', .folder = "/", .from_launcher = true, .subject = &member->subject
    };
    if (arguments)
        commands_run(&call, NULL);
    call_free(&call);
}

/* A lease's client is not inherited, so its recording ends. */
static bool inherit_recordings(struct member *member, const struct member *origin)
{
    struct buffer state = { 0 };
    saved_state_encode(&origin->subject, &state);
    bool inherited = saved_state_decode(&member->subject, &state, true);
    buffer_free(&state);
    for (const struct connection *each = origin->server.connections; each; each = each->next)
        if (each->answer.undo[0])
            request_undo(&member->server.service, &each->client, each->answer.undo);
    return inherited;
}

static uint64_t hash_of_states(const struct subject *subject)
{
    uint64_t hash = 0;
    for (const struct recording *each = subject->recordings.first; each; each = each->next)
        hash = hash_pair(hash, each->id << 3 | each->state << 1 | each->closed);
    return hash;
}

static bool dumps_on_exit(const struct subject *subject)
{
    const struct recording *each = subject->recordings.first;
    while (each && (each->options.for_launcher || !each->options.dump_on_exit || each->closed))
        each = each->next;
    return each != NULL;
}

static void save(struct member *member)
{
    member_control(member)->exit_dump =
        dumps_on_exit(&member->subject) ? EXIT_DUMP_WANTED : EXIT_DUMP_NONE;
    member->saved_hash = hash_of_states(&member->subject);
    member->has_saved = true;
    saved_state_store(&member->subject);
}

/* The launcher's recording needs no file, since the environment can start it again. */
static void start_recordings(struct member *member, struct member *origin)
{
    struct subject *subject = &member->subject;
    obey_launcher(member, "JFR.configure", member->run->options);
    if (saved_state_load(subject) ||
        (origin && origin->has_saved && inherit_recordings(member, origin))) {
        save(member);
    } else {
        subject->recordings.has_backlog = member->is_outside;
        obey_launcher(member, "JFR.start", member->run->start);
        subject->recordings.has_backlog = false;
        recordings_backdate(&subject->recordings,
                            MIN(member_control(member)->started_ns, clock_monotonic_ns()),
                            member_control(member)->is_forked != 0);
    }
    member->saved_hash = hash_of_states(subject);
    const struct recording *first = subject->recordings.first;
    subject->leaves_out_machine = !member->is_command && !member->has_saved && first &&
                                  !run_output_has_pid(first->options.filename) &&
                                  run_is_collecting(member->run->folder);
}

/* Only downwards: files may have been named by the user that the process had before it gained
 * rights, as by running a set-id program. */
static void follow_user(struct member *member)
{
    struct identity now = member->identity;
    if (!now.may_inspect || member->has_ended || !identity_read(member->subject.pid, &now))
        return;
    if (member->identity.user && now.user != member->identity.user) {
        member->identity.may_inspect = false;
        return;
    }
    now.capabilities &= member->identity.capabilities;
    repository_give_to(&member->subject.repository, now.user);
    member->identity = now;
    member->server.service.user = now.user;
    member->server.service.group = now.group;
    remote_code_set_user(member->code, now.user);
}

enum adoption member_adopt(struct member *member, struct member *origin)
{
    identity_assume(&member->identity);
    int failure = repository_open(&member->subject.repository, NULL);
    identity_resume_own();
    if (failure)
        return ADOPT_LATER;
    if (member_control(member)->keeper != KEEPER_COLLECTOR)
        return ADOPT_NEVER;
    follow_user(member);
    failure = member->has_ended ? 0 : attach_server_tend(&member->server);
    if (failure)
        subject_notice(&member->subject, NOTICE_CANNOT_LISTEN,
                       "cannot listen for commands in " SOCKET_FOLDER, -failure);

    /* A process is told nothing of another user's. */
    if (origin && origin->identity.user != member->identity.user && !member->identity.may_inspect)
        origin = NULL;
    identity_assume(&member->identity);
    if (origin)
        remote_code_inherit(member->code, origin->code);
    start_recordings(member, origin);
    member->generation = (member_control(member)->generation + 1) & ~1U;
    member->is_adopted = true;
    member->adopted_ns = clock_monotonic_ns();
    recordings_apply_settings(&member->subject.recordings);
    identity_resume_own();
    return ADOPTED;
}

enum adoption member_put_off(struct member *member)
{
    if (!member_control(member)->was_put_off)
        subject_notice(&member->subject, NOTICE_CANNOT_LISTEN,
                       "some processes take no commands and may lose events, because the collector "
                       "needs more open files than `ulimit -Hn` allows",
                       0);
    member_control(member)->was_put_off = true;
    return ADOPT_LATER;
}

bool member_has_next_spool(const struct member *member)
{
    char name[PROCESS_DIR_NAME_SIZE];
    process_dir_spool_name(name, member->dir.spool_number + 1);
    return faccessat(repository_folder(&member->subject.repository), name, F_OK,
                     AT_SYMLINK_NOFOLLOW) == 0;
}

/* Threads that libc or a raw clone has made pass no interposer. */
static bool has_unknown_threads(struct member *member)
{
    uint32_t known = member_control(member)->thread_count;
    /* While threads are starting, the kernel's count is always ahead. */
    bool is_growing = member->thread_count && known > member->thread_count;
    member->thread_count = known;
    char path[PROC_PATH_SIZE];
    struct stat tasks;
    return !is_growing &&
           stat(process_path(path, sizeof path, member->subject.pid, "task"), &tasks) == 0 &&
           tasks.st_nlink != 2 + (nlink_t)known;
}

/* The host does the work, on a thread that gets a sample signal. */
static void watch_threads(struct member *member, uint64_t spent_ns)
{
    struct spool_control *control = member_control(member);
    uint64_t sampled_ns = control->sampled_ns;
    member->unsampled_ns += spent_ns;
    member->unsampled_ns -=
        MIN(member->unsampled_ns, sampled_ns - MIN(member->sampled_ns, sampled_ns));
    bool is_behind = member->unsampled_ns > SUSPICIOUS_NS + 2 * member->subject.sample_period_ns;
    bool was_unanswered = control->wants_scan || control->applied != member->generation;
    if (member->subject.sample_period_ns && (is_behind || has_unknown_threads(member)))
        control->wants_scan = true;
    if (is_behind && was_unanswered && member->subject.sample_period_ns &&
        has_unknown_threads(member))
        spool_count_lost_samples(&member->spool, &(struct thread_label){ 0 },
                                 member->unsampled_ns / member->subject.sample_period_ns);
    if (is_behind || !member->subject.sample_period_ns)
        member->unsampled_ns = 0;
    member->silent_ns = sampled_ns > member->sampled_ns ? 0 : member->silent_ns + spent_ns;
    if (!was_unanswered) {
        wake_up_forget(&member->wake_up);
    } else if (member->silent_ns >= NUDGE_AFTER_NS) {
        wake_up_try(&member->wake_up, member->subject.pid, control->signal);
        member->silent_ns = 0;
    }
}

/* On a grid, so that all members share the collector's wake-ups. */
static uint64_t next_on_grid(uint64_t now_ns, uint64_t interval_ns)
{
    return now_ns - now_ns % interval_ns + interval_ns;
}

/* A look costs 0.2 ms with cold caches, and one steadily sampled thread has little to be seen. */
static uint64_t busy_interval_ns(const struct member *member, uint64_t now_ns)
{
    bool is_plain = member->thread_count == 1 && !member->silent_ns && !member->has_code &&
                    !member_control(member)->wants_scan;
    return is_plain && now_ns - member->adopted_ns > NS_PER_S ? PLAIN_POLL_NS : BUSY_POLL_NS;
}

/* Returns when its periodic events are due next. */
static uint64_t record(struct member *member, bool is_busy, bool flush_is_due, uint64_t now_ns)
{
    struct subject *subject = &member->subject;
    if (is_busy) {
        subject_follow_processors(subject);
        remote_code_poll(member->code);
    }
    unwind_tables_prepare(subject);
    rotation_announce_begin(&subject->recordings);
    bool is_watched = member->is_command || member->has_saved;
    uint64_t next_ns = UINT64_MAX;
    if (is_watched || member->was_busy || now_ns >= member->next_idle_events_ns) {
        next_ns = subject_emit_due(subject, BUSY_POLL_NS);
        member->next_idle_events_ns = now_ns + IDLE_EVENTS_NS;
    }
    if (flush_is_due &&
        (is_watched || spool_has_news(&member->spool) || rotation_is_due(&subject->recordings)))
        rotation_flush(&subject->recordings);
    return next_ns;
}

static void check_up(struct member *member, uint64_t now_ns)
{
    if (member->was_busy)
        follow_user(member);
    if (member->was_busy || member->is_command || member->has_saved ||
        now_ns >= member->next_idle_events_ns)
        attach_server_tend(&member->server);
    member->next_check_ns = next_on_grid(now_ns, NS_PER_S);
}

/* After a change of user, an exec makes a folder elsewhere. While that is searched for, the CPU
 * time may be the next program's. */
static bool may_have_moved(struct member *member, uint64_t now_ns)
{
    if (member_control(member)->signal || !member->identity.may_inspect)
        member->exec_seen_ns = 0;
    else if (!member->exec_seen_ns)
        member->exec_seen_ns = now_ns;
    return member->exec_seen_ns && now_ns - member->exec_seen_ns < NS_PER_S;
}

bool member_poll(struct member *member)
{
    bool has_rung = member->has_rung;
    member->has_rung = false;
    struct subject *subject = &member->subject;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t used_ns = clock_cpu_ns(clock_of_process(subject->pid));
    uint64_t spent_ns = used_ns - MIN(member->used_ns, used_ns);
    bool is_busy = spent_ns >= NS_PER_MS;
    member->used_ns = used_ns;
    member->was_busy |= spent_ns != 0;
    if (!member->is_outside && (spool_guard_has_tripped(&member->spool) ||
                                member_control(member)->keeper != KEEPER_COLLECTOR ||
                                ((has_rung || spent_ns) && member_has_next_spool(member))))
        return false;
    if (member_control(member)->exit_dump && member->spool.header->exiting) {
        member->has_ended = true;
        return false;
    }
    member->is_sought = may_have_moved(member, now_ns);
    if (member->is_sought) {
        member->next_poll_ns = now_ns + BUSY_POLL_NS;
        return true;
    }
    if (now_ns >= member->next_check_ns)
        check_up(member, now_ns);
    if (is_busy && !member->is_outside)
        watch_threads(member, spent_ns);

    uint64_t interval_ns = subject_flush_interval_ns(subject);
    bool flush_is_due = now_ns >= member->next_flush_ns;
    identity_assume(&member->identity);
    if (now_ns >= attach_server_deadline(&member->server))
        attach_server_serve(&member->server);
    uint64_t next_ns = recordings_keep_time(&subject->recordings);
    if (recordings_any_running(&subject->recordings)) {
        identity_inspect(&member->identity, true);
        /* Samples are named in a flush, which must come before other code is in their place. */
        bool must_flush = flush_is_due || has_rung || (is_busy && member->reuses_code);
        uint64_t events_ns = record(member, is_busy, must_flush, now_ns);
        identity_inspect(&member->identity, false);
        next_ns = MIN(next_ns, events_ns);
    }
    if (hash_of_states(subject) != member->saved_hash)
        save(member);
    if (now_ns >= member->next_relax_ns ||
        (flush_is_due && !member->is_at_rest && !member->was_busy)) {
        repository_relax(&subject->repository);
        if (!member->was_busy && !member->is_command && !member->has_saved)
            processors_close(&subject->processors);
        member->next_relax_ns = now_ns + IDLE_EVENTS_NS;
    }
    identity_resume_own();

    member->sampled_ns = member_control(member)->sampled_ns;
    if (flush_is_due) {
        member->next_flush_ns = next_on_grid(now_ns, interval_ns);
        member->is_at_rest = !member->was_busy;
        member->was_busy = false;
    }
    next_ns = MIN(next_ns, is_busy ? next_on_grid(now_ns, busy_interval_ns(member, now_ns))
                                   : member->next_flush_ns);
    member->next_poll_ns =
        MIN(MIN(next_ns, member->next_flush_ns), attach_server_deadline(&member->server));
    return true;
}

/* The kernel shows the registers of a process that was root's only to root. Its modules are still
 * read as its user, and a program that it goes on to, which may be set-id, only with its rights. */
uint64_t member_sample(struct member *member)
{
    /* A host that is taking over has a thread of ours, which waits for the lock. */
    if (wall_clock_has_work(&member->subject) &&
        member_control(member)->keeper == KEEPER_COLLECTOR) {
        member->wall.remote.file_user = member->identity.user;
        bool is_raised = member->identity.may_inspect && member->identity.user &&
                         member_wall_has_same_program(&member->wall);
        if (!is_raised)
            identity_assume(&member->identity);
        wall_clock_sample(&member->subject);
        identity_resume_own();
        if (is_raised && !member_wall_has_same_program(&member->wall))
            wall_clock_close(&member->subject);
    }
    return member_control(member)->keeper == KEEPER_COLLECTOR ? wall_clock_due_ns(&member->subject)
                                                              : UINT64_MAX;
}

void member_serve(struct member *member)
{
    uid_t user = member->identity.user;
    follow_user(member);
    /* A viewer would come back at once, as the new user. */
    if (member->identity.user != user)
        attach_server_tend(&member->server);
    member->has_run_command = false;
    identity_assume(&member->identity);
    attach_server_serve(&member->server);
    if (member->has_run_command)
        save(member);
    identity_resume_own();
    member->next_poll_ns = member->next_flush_ns = 0;
}

void member_free(struct member *member)
{
    struct subject *subject = &member->subject;
    identity_assume(&member->identity);
    attach_server_hang_up(&member->server);
    bool has_next = member->is_adopted && member_has_next_spool(member);
    wall_clock_flush(subject, member->has_ended || has_next);
    if (member->is_adopted && member->has_ended && !has_next) {
        member_control(member)->exit_dump = EXIT_DUMP_BEGUN;
        subject_shut_down(subject);
        member_control(member)->exit_dump = EXIT_DUMP_NONE;
    } else if (member->is_adopted && recordings_any_running(&subject->recordings)) {
        if (member->has_saved)
            save(member);
        repository_end_chunk(&subject->repository, false);
    }
    if (member->is_adopted)
        spool_end_events(&member->spool);
    /* Before the folder is unlocked, so that the next keeper finds the socket's names free. */
    identity_resume_own();
    attach_server_close(&member->server);
    identity_assume(&member->identity);
    subject_free(subject);
    remote_code_free(member->code);
    identity_resume_own();
    wake_up_forget(&member->wake_up);
    spool_close(&member->spool);
    file_close(member->pidfd);
    free(member);
}
