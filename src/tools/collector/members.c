#include "tools/collector/members.h"

#include "base/text.h"
#include "protocol/outside_request.h"
#include "protocol/run.h"
#include "protocol/run_notes.h"
#include "protocol/run_patterns.h"
#include "tools/cli/spool_guard.h"
#include "tools/collector/outside_requests.h"
#include "tools/tree/liveness.h"
#include "tools/tree/run_folders.h"
#include "wall/sleeper.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

/* A process is adopted at the second scan that finds it. Most have ended by then, and cost nothing
 * here. No JVM starts that fast, so jcmd finds the socket. */
#define SCAN_INTERVAL_NS (50 * NS_PER_MS)

/* The command waits for its socket. */
#define COMMAND_SCAN_INTERVAL_NS (250 * NS_PER_US)

#define RELAX_INTERVAL_NS (30 * NS_PER_S)

/* After so many scans, a folder that is not ready is looked at only now and then. */
enum { EAGER_SCANS = 40 };

/* Each member holds some, and merging and the tree's clients need the rest. */
enum { MEMBER_DESCRIPTORS = 7, SPARE_DESCRIPTORS = 48, MAX_WALL_DESCRIPTORS = 768 };

/* The tags for epoll, beside those of the members. */
enum { TAG_STAGE = 2, TAG_INOTIFY = 4, TAG_OUTSIDE = 6 };

/* What is known of an entry in a run's folder; a count of scans, or this. */
#define SETTLED UINT32_MAX

enum stage { RUNNING, SETTLING, FINISHING };

struct members {
    struct roster roster;
    struct outsiders outsiders;
    struct run_folders folders;
    struct dict entries;
    int run_watch; /* Of the run's own folder. */
    struct process_id self;
    uint64_t earliest_scan_ns, next_scan_ns, next_relax_ns;
    bool has_had_command;
    bool are_apart; /* Each process gets a file of its own. */

    pthread_t thread;
    int stage_fd;
    _Atomic enum stage stage;
    sem_t settled, may_finish;
};

static enum adoption adopt(struct members *members, const char *folder,
                           const struct process_id *process, bool even_if_ended)
{
    int pid = liveness_find(process, &members->self);
    if (outsiders_have(&members->outsiders, pid))
        return ADOPT_LATER;
    int pidfd = pid ? (int)sys_call(SYS_pidfd_open, pid, 0) : -1;
    if (!pid && !even_if_ended)
        return ADOPT_TOO_LATE;
    /* After a change of user, an exec makes another folder. */
    struct member *former = roster_find(&members->roster, process->pid, process->namespace);
    bool is_same = former && text_equal(former->dir.folder, folder);
    struct member *member;
    enum adoption outcome =
        is_same ? ADOPT_NEVER : member_open(&members->roster.run, folder, process, pid, &member);
    if (former && !is_same && outcome != ADOPT_LATER && pid && former->identity.may_inspect &&
        former->subject.pid == pid)
        roster_release(&members->roster, former);
    if (outcome != ADOPTED) {
        file_close(pidfd);
        return pid ? outcome : ADOPT_TOO_LATE;
    }
    member->pidfd = pidfd;
    outsiders_hand_back(&members->outsiders, member);
    struct member *origin =
        roster_find(&members->roster, (uint64_t)member_origin(member), process->namespace);
    bool has_room = members->roster.room > 0 || member->is_command || !pid;
    outcome = has_room ? member_adopt(member, origin) : member_put_off(member);
    if (outcome == ADOPTED && pid)
        roster_enlist(&members->roster, member);
    else
        member_free(member);
    return pid ? outcome : ADOPT_TOO_LATE;
}

static bool is_no_process(const char *entry)
{
    return text_ends_with(entry, RUN_NOTE_SUFFIX) ||
           text_ends_with(entry, OUTSIDE_REQUEST_SUFFIX) ||
           text_ends_with(entry, "/" RUN_COLLECTOR_LINK);
}

static bool is_commands(const struct members *members, const char *entry)
{
    const char *pid_text = strrchr(entry, '_');
    return pid_text && strtol(pid_text + 1, NULL, 10) == *members->roster.run.command_pid;
}

/* The command's chunks describe the machine for all, so it is adopted however short it was. So is
 * each process that gets a file of its own. */
static enum adoption consider(struct members *members, const char *entry)
{
    char folder[PATH_MAX];
    struct process_id process;
    int fd = realpath(entry, folder) ? file_open_folder(AT_FDCWD, folder) : -1;
    bool has_id = fd >= 0 && process_dir_read_id(fd, &process);
    bool is_outside = has_id && text_ends_with(folder, PROCESS_DIR_OUTSIDE_SUFFIX);
    if (is_outside)
        outsiders_resume(&members->outsiders, fd, &process);
    file_close(fd);
    if (!has_id || is_outside)
        return has_id ? ADOPT_NEVER : ADOPT_LATER;
    /* The merged output lies in a folder with its name. */
    if (process.pid == run_launcher(members->roster.run.folder).pid &&
        process.namespace == members->self.namespace)
        return ADOPT_NEVER;
    return adopt(members, folder, &process,
                 members->stage == FINISHING || members->are_apart || is_commands(members, entry));
}

static void scan(struct members *members)
{
    if (members->stage != RUNNING || run_folders_are_due(&members->folders)) {
        char temporary[PATH_MAX];
        run_find_temporary(temporary, members->roster.run.folder);
        run_folders_search(&members->folders, temporary,
                           text_base_name(members->roster.run.folder));
    }
    /* Before the listing, so that no new entry goes unnoticed. */
    for (const struct dict_entry *folder = members->folders.paths.first; folder;
         folder = folder->next)
        inotify_add_watch(members->roster.inotify, folder->key,
                          IN_CREATE |
                              (folder == members->folders.paths.first ? IN_ATTRIB : IN_ONESHOT));

    struct dict entries = { 0 };
    run_folders_list(&members->folders, &entries);
    bool is_eager = members->roster.inotify < 0;
    for (struct dict_entry *entry = entries.first; entry; entry = entry->next) {
        outside_request_take(&members->outsiders, entry->key, members->stage != RUNNING);
        const struct dict_entry *known = dict_find(&members->entries, entry->key, entry->size);
        entry->value = is_no_process(entry->key) ? SETTLED : known ? known->value : 0;
        if (entry->value == SETTLED)
            continue;
        bool is_due =
            entry->value++ || members->stage != RUNNING || is_commands(members, entry->key);
        if (is_due && consider(members, entry->key) != ADOPT_LATER)
            entry->value = SETTLED;
        members->has_had_command |= entry->value >= EAGER_SCANS && is_commands(members, entry->key);
        is_eager |= entry->value < EAGER_SCANS;
    }
    dict_free(&members->entries);
    members->entries = entries;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t interval_ns = members->has_had_command ? SCAN_INTERVAL_NS : COMMAND_SCAN_INTERVAL_NS;
    members->earliest_scan_ns = now_ns + interval_ns;
    members->next_scan_ns =
        is_eager ? now_ns + interval_ns : now_ns - now_ns % NS_PER_S + 2 * NS_PER_S;
}

/* Has the next scan consider the entries again whose names start so. */
static void review(struct members *members, const char *name, bool is_command)
{
    for (struct dict_entry *entry = members->entries.first; entry; entry = entry->next)
        if (text_starts_with(text_base_name(entry->key), name))
            entry->value = 0;
    if (is_command) {
        members->has_had_command = false;
        members->earliest_scan_ns = 0;
    }
    members->next_scan_ns = MIN(members->next_scan_ns, members->earliest_scan_ns);
}

/* Its next program, if there is one, has a spool of its own. */
static void let_go(struct members *members, struct member *member)
{
    char folder[PATH_MAX];
    text_copy(folder, sizeof folder, member->dir.folder);
    struct process_id process = member->dir.process;
    bool has_ended = member->has_ended;
    bool has_next = member_has_next_spool(member);
    bool is_command = member->is_command;
    roster_release(&members->roster, member);
    if (!has_next)
        return;
    if (has_ended) {
        if (is_command || members->are_apart || members->stage == FINISHING)
            adopt(members, folder, &process, true);
        return;
    }
    review(members, text_base_name(folder), is_command);
}

/* Until the next scan, only requests need to wake us for that folder. */
static void hear_run_folder(struct members *members, const struct inotify_event *event)
{
    const char *folder = members->roster.run.folder;
    if (event->mask & IN_CREATE)
        inotify_add_watch(members->roster.inotify, folder, IN_ATTRIB);
    else if (!event->len)
        outside_requests_take(&members->outsiders, folder);
}

static void read_inotify(struct members *members)
{
    _Alignas(struct inotify_event) char events[4 * KIB];
    ssize_t size = read(members->roster.inotify, events, sizeof events);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        at += (ssize_t)(sizeof *event + event->len);
        if (event->wd == members->run_watch)
            hear_run_folder(members, event);
        uint64_t number;
        struct member *member = event->wd < 0 ? NULL
                                              : (struct member *)map_get(&members->roster.by_watch,
                                                                         (uint64_t)event->wd);
        if (!member && event->mask & (IN_CREATE | IN_Q_OVERFLOW))
            members->next_scan_ns = MIN(members->next_scan_ns, members->earliest_scan_ns);
        else if (member && (!event->len || process_dir_parse_spool_name(event->name, &number)))
            member->has_rung = true;
    }
}

static void wait_for_work(struct members *members, uint64_t until_ns)
{
    struct epoll_event events[64];
    uint64_t now_ns = clock_monotonic_ns();
    struct timespec timeout = timespec_from_ns(until_ns - MIN(now_ns, until_ns));
    /* epoll_wait counts only milliseconds. */
    int count =
        ppoll(&(struct pollfd){ members->roster.run.epoll, POLLIN, 0 }, 1, &timeout, NULL) > 0
            ? epoll_wait(members->roster.run.epoll, events, COUNT_OF(events), 0)
            : 0;
    bool has_notes = false;
    for (int i = 0; i < count; i++) {
        uint64_t tag = events[i].data.u64;
        if (tag == TAG_STAGE)
            eventfd_read(members->stage_fd, &(eventfd_t){ 0 });
        else if (tag == TAG_INOTIFY)
            has_notes = true;
        else if (tag == TAG_OUTSIDE)
            continue;
        else if (tag % 2)
            ((struct member *)(tag - 1))->has_ended = true;
        else
            member_serve((struct member *)tag);
    }
    /* Last, since it may release a member that a later tag names. */
    if (has_notes)
        read_inotify(members);
}

/* Returns when there is more to do. */
static uint64_t poll_members(struct members *members, bool asks_all)
{
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t next_ns = UINT64_MAX;
    for (struct member *each = members->roster.first, *next; each; each = next) {
        next = each->next;
        bool is_due = each->has_rung || now_ns >= each->next_poll_ns;
        if (asks_all || (is_due && each->pidfd < 0))
            each->has_ended |= !liveness_find(&each->dir.process, &members->self);
        /* Its last samples are yet to be read. */
        if (each->is_outside && each->has_ended) {
            next_ns = 0;
            continue;
        }
        if (each->has_ended || (is_due && !member_poll(each))) {
            let_go(members, each);
            continue;
        }
        if (is_due && each->is_sought) {
            members->folders.next_search_ns = now_ns;
            members->next_scan_ns = MIN(members->next_scan_ns, members->earliest_scan_ns);
        }
        uint64_t sample_ns = member_sample(each);
        next_ns = MIN(next_ns, MIN(each->next_poll_ns, sample_ns));
    }
    if (now_ns >= members->next_relax_ns) {
        module_cache_relax(&members->roster.run.cache);
        table_cache_relax(&members->roster.run.tables);
        members->next_relax_ns = now_ns + RELAX_INTERVAL_NS;
    }
    return next_ns;
}

static bool has_unsettled_entries(const struct members *members)
{
    const struct dict_entry *entry = members->entries.first;
    while (entry && entry->value >= EAGER_SCANS)
        entry = entry->next;
    return entry != NULL;
}

static bool has_work_left(const struct members *members)
{
    return members->roster.first || has_unsettled_entries(members) ||
           outsiders_are_recorded(&members->outsiders);
}

static void work(struct members *members)
{
    if (clock_monotonic_ns() >= members->next_scan_ns)
        scan(members);
    uint64_t outside_ns = outsiders_work(&members->outsiders);
    if (members->roster.wants_review)
        review(members, "", true);
    members->roster.wants_review = false;
    uint64_t next_ns = poll_members(members, false);
    if (members->stage != FINISHING || has_work_left(members))
        wait_for_work(members, MIN(MIN(next_ns, outside_ns), members->next_scan_ns));
}

static void *run(void *argument)
{
    struct members *members = argument;
    /* For the guard of the spools. */
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    outsiders_attach(&members->outsiders);
    while (members->stage == RUNNING)
        work(members);
    outsiders_settle(&members->outsiders);
    poll_members(members, true);
    scan(members);
    outsiders_settle(&members->outsiders);
    sem_post(&members->settled);
    while (sem_wait(&members->may_finish))
        continue;
    scan(members);
    while (has_work_left(members))
        work(members);
    outsiders_close(&members->outsiders);
    return NULL;
}

static void listen_to(const struct members *members, int fd, uint64_t tag)
{
    epoll_ctl(members->roster.run.epoll, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){ EPOLLIN, { .u64 = tag } });
}

/* Closing the inotify descriptor takes milliseconds, so that is left to the process's exit. */
static void free_members(struct members *members)
{
    module_cache_free(&members->roster.run.cache);
    descriptions_free(&members->roster.run.descriptions);
    table_cache_relax(&members->roster.run.tables);
    wall_shared_free(&members->roster.run.wall);
    dict_free(&members->entries);
    dict_free(&members->folders.paths);
    map_free(&members->roster.by_watch);
    file_close(members->stage_fd);
    file_close(members->roster.run.epoll);
    free(members);
}

struct members *members_start(const struct run *of)
{
    const char *run_folder = of->folder;
    ticks_init();
    spool_guard_install();

    struct members *members = calloc(1, sizeof *members);
    if (!members)
        return NULL;
    const char *python = getenv(RUN_PYTHON_VARIABLE);
    members->roster.run = (struct member_run){
        .folder = run_folder,
        .repository = of->repository,
        .options = getenv(RUN_OPTIONS_VARIABLE),
        .start = getenv(RUN_START_VARIABLE),
        .command_pid = &of->ledger->command_pid,
        .python_maps_are_ours = python && text_equal(python, RUN_PYTHON_REMOVE_MAP),
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .cache = remote_module_cache(),
    };
    members->self = process_self();
    members->are_apart = run_output_has_pid(of->pattern);
    long descriptors = (long)MIN(sys_limit(RLIMIT_NOFILE), INT_MAX) - SPARE_DESCRIPTORS;
    members->roster.run.wall.spare_descriptors = (int)MIN(descriptors / 8, MAX_WALL_DESCRIPTORS);
    members->roster.room =
        (descriptors - members->roster.run.wall.spare_descriptors) / MEMBER_DESCRIPTORS;
    members->roster.inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    members->stage_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    members->run_watch = inotify_add_watch(members->roster.inotify, run_folder, IN_ATTRIB);
    members->outsiders =
        (struct outsiders){ .roster = &members->roster, .run = of, .tag = TAG_OUTSIDE };
    members->has_had_command = of->target.pid;
    of->ledger->outside_seen_ns = 0;
    listen_to(members, members->roster.inotify, TAG_INOTIFY);
    listen_to(members, members->stage_fd, TAG_STAGE);
    dict_intern(&members->folders.paths, run_folder, strlen(run_folder));
    sem_init(&members->settled, 0, 0);
    sem_init(&members->may_finish, 0, 0);

    /* The demangler recurses deeply, and the limit on stacks may be small. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 * MIB);
    bool has_started = members->roster.run.epoll >= 0 && members->stage_fd >= 0 &&
                       pthread_create(&members->thread, &attributes, run, members) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started)
        return members;
    file_close(members->roster.inotify);
    free_members(members);
    return NULL;
}

void members_settle(struct members *members)
{
    if (!members)
        return;
    members->stage = SETTLING;
    eventfd_write(members->stage_fd, 1);
    while (sem_wait(&members->settled))
        continue;
}

void members_release(struct members *members)
{
    if (!members)
        return;
    members->stage = FINISHING;
    sem_post(&members->may_finish);
}

void members_finish(struct members *members)
{
    if (!members)
        return;
    pthread_join(members->thread, NULL);
    free_members(members);
}
