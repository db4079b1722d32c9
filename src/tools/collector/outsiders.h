/* The processes that a collector watches from outside. With perf events it hears of all that they
 * do. Without, it looks for their execs and children ten times a second. */
#pragma once

#include "protocol/outside_request.h"
#include "tools/collector/outsider.h"

/* Set the first three, and zero the rest. Nothing is opened until it is needed. */
struct outsiders {
    struct roster *roster;
    const struct run *run;
    uint64_t tag; /* For the roster's epoll. */

    bool is_open, is_listening, has_settled;
    struct engines engines;
    struct outsider *first;
    struct map by_pid;
    uint64_t next_tending_ns, eager_until_ns, needed_ns, news_ns;
};

/* For a run that has a target: starts to record that. */
void outsiders_attach(struct outsiders *outsiders);

/* For a request of a process under `flyrec record`. False if it is declined. */
bool outsiders_take(struct outsiders *outsiders, int pid, enum outside_occasion occasion,
                    bool is_new, const char *command_line);

/* For a folder that the collector before may have left: goes on with its process. */
void outsiders_resume(struct outsiders *outsiders, int folder, const struct process_id *process);

/* Whether the process is recorded from outside now. A folder of its own is then of an earlier
 * program. */
bool outsiders_have(struct outsiders *outsiders, int pid);

/* For a member that captures by itself: accounts for what was recorded of it from outside. */
void outsiders_hand_back(const struct outsiders *outsiders, struct member *member);

/* Takes what the engine has, and does what is due. Returns when there is more to do. */
uint64_t outsiders_work(struct outsiders *outsiders);

/* At the run's end: lets go of those that have ended, and of a target in any case. */
void outsiders_settle(struct outsiders *outsiders);

bool outsiders_are_recorded(const struct outsiders *outsiders);

void outsiders_close(struct outsiders *outsiders);

/* outsider_table.c: for the files that make up this one. */

struct outsider *outsiders_find(const struct outsiders *outsiders, int pid);
struct outsider_keeper outsiders_keeper(const struct outsiders *outsiders,
                                        const struct outsider *outsider);

/* Enters a process that a perf event has seen being born. NULL when out of memory. */
struct outsider *outsiders_add_born(struct outsiders *outsiders, const struct observation *birth);

/* Enters a running one, and opens events for it. NULL if it has ended, or is not to be inspected.
 */
struct outsider *outsiders_add_running(struct outsiders *outsiders, int pid, struct error *error);

/* Enters the descendants that are not known yet. */
void outsiders_add_children(struct outsiders *outsiders, int pid);

void outsiders_remove(struct outsiders *outsiders, struct outsider *outsider);

/* outsider_news.c */

/* Acts on all that the engine has seen. */
void outsiders_read_news(struct outsiders *outsiders);

/* After an exec that no event has told of. */
void outsiders_look_again(struct outsiders *outsiders, struct outsider *outsider);
