#include "tools/collector/roster.h"

#include <sys/epoll.h>
#include <sys/inotify.h>

void roster_release(struct roster *roster, struct member *member)
{
    struct member **link = &roster->first;
    while (*link != member)
        link = &(*link)->next;
    *link = member->next;
    roster->room++;
    if (member->watch >= 0) {
        inotify_rm_watch(roster->inotify, member->watch);
        map_remove(&roster->by_watch, (uint64_t)member->watch);
    }
    /* Closing it would not do: an outsider's has a duplicate. */
    epoll_ctl(roster->run.epoll, EPOLL_CTL_DEL, member->pidfd, NULL);
    member_free(member);
}

struct member *roster_find(const struct roster *roster, uint64_t own_pid, uint64_t namespace)
{
    struct member *each = roster->first;
    while (each && (each->dir.process.pid != own_pid || each->dir.process.namespace != namespace))
        each = each->next;
    return each;
}

void roster_enlist(struct roster *roster, struct member *member)
{
    member->next = roster->first;
    roster->first = member;
    roster->room--;
    if (!member->is_outside)
        member->watch = inotify_add_watch(roster->inotify, member->dir.folder,
                                          IN_ATTRIB | IN_CREATE | IN_ONLYDIR);
    if (member->watch >= 0)
        map_put(&roster->by_watch, (uint64_t)member->watch, (uintptr_t)member);
    epoll_ctl(roster->run.epoll, EPOLL_CTL_ADD, member->pidfd,
              &(struct epoll_event){ EPOLLIN, { .u64 = (uintptr_t)member + 1 } });
}
