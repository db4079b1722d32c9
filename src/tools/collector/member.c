#include "tools/collector/member.h"

#include "attach/connection.h"
#include "base/hash.h"
#include "base/text.h"
#include "control/commands.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "repository/recovery.h"
#include "repository/rotation.h"
#include "spool/keeper_writes.h"
#include "subject/saved_state.h"
#include "subject/shutdown.h"
#include "subject/wall_clock.h"
#include "tools/cli/spool_guard.h"
#include "tools/outside/outside_spool.h"
#include "tools/remote/remote_code.h"
#include "tools/tree/viewer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTSIDE_POOL_BYTES (64 * MIB)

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
            request_undo(&member->server.service, each->answer.undo);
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

void member_save_changes(struct member *member)
{
    if (hash_of_states(&member->subject) != member->saved_hash)
        save(member);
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
        subject->recordings.keeps_spool = member->is_outside;
        obey_launcher(member, "JFR.start", member->run->start);
        subject->recordings.keeps_spool = false;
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

void member_follow_user(struct member *member)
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
    member_follow_user(member);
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
    if (!member_control(member)->generation)
        wall_clock_backdate(&member->subject,
                            MAX(member_control(member)->started_ns, member->handed_back_ns));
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

void member_serve(struct member *member)
{
    uid_t user = member->identity.user;
    member_follow_user(member);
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
    /* The next program may also be in another folder, or be recorded from outside. */
    wall_clock_flush(subject, member->has_ended || has_next || member_control(member)->exec_ns);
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
