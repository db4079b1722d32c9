#include "tools/remote/identity.h"

#include "base/file.h"
#include "base/text.h"
#include "proc/kernel_text.h"
#include "proc/process.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* libc's functions would change all threads, so these are raw system calls. */
static _Thread_local struct identity own;
static _Thread_local bool is_assumed, has_changed_ids;

/* The line has the real id first. */
static bool read_effective(const char *status, const char *key, unsigned *id)
{
    const char *at = kernel_text_after(status, key);
    if (!at || kernel_text_number(&at) < 0)
        return false;
    *id = (unsigned)kernel_text_number(&at);
    return true;
}

static bool parse(const char *status, struct identity *identity)
{
    if (!read_effective(status, "Uid:", &identity->user) ||
        !read_effective(status, "Gid:", &identity->group))
        return false;
    const char *capabilities = kernel_text_after(status, "CapEff:");
    identity->capabilities = capabilities ? kernel_text_hex(&capabilities) : 0;
    identity->group_count = 0;
    const char *at = kernel_text_after(status, "Groups:\t");
    for (uint64_t id; at && identity->group_count < IDENTITY_GROUPS && text_read_number(&at, &id) &&
                      *at++ == ' ';)
        identity->groups[identity->group_count++] = (gid_t)id;
    return true;
}

bool identity_read(int pid, struct identity *identity)
{
    char path[PROC_PATH_SIZE];
    struct buffer status = { 0 };
    bool is_read =
        parse(kernel_text_load(&status, AT_FDCWD, process_path(path, sizeof path, pid, "status")),
              identity);
    buffer_free(&status);
    return is_read;
}

/* As far as they are permitted. */
static void set_capabilities(uint64_t effective)
{
    struct __user_cap_header_struct self = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
    sys_call(SYS_capget, &self, sets);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        sets[i].effective = sets[i].permitted & (uint32_t)(effective >> 32 * i);
    sys_call(SYS_capset, &self, sets);
}

static uint64_t capabilities_of(const struct identity *identity)
{
    return identity->user ? 0 : identity->capabilities;
}

static bool lacks_nothing(const struct identity *identity)
{
    static _Thread_local struct identity self;
    return !identity->user && (self.capabilities || identity_read(sys_tid(), &self)) &&
           !(self.capabilities & ~identity->capabilities);
}

void identity_assume(const struct identity *identity)
{
    if (geteuid() || lacks_nothing(identity))
        return;
    is_assumed = true;
    has_changed_ids = identity->user;
    if (!has_changed_ids) {
        set_capabilities(identity->capabilities);
        return;
    }
    own.group = getegid();
    own.group_count = (unsigned)MAX(getgroups(IDENTITY_GROUPS, own.groups), 0);
    /* A user namespace may forbid this one, and then forbids it to the process too. */
    sys_call(SYS_setgroups, identity->group_count, identity->groups);
    if (sys_call(SYS_setresgid, -1, identity->group, -1) ||
        sys_call(SYS_setresuid, -1, identity->user, -1))
        abort();
}

void identity_inspect(const struct identity *identity, bool is_allowed)
{
    if (is_assumed && identity->may_inspect)
        set_capabilities(capabilities_of(identity) |
                         (is_allowed ? CAP_TO_MASK(CAP_SYS_PTRACE) : 0));
}

void identity_resume_own(void)
{
    if (!is_assumed)
        return;
    is_assumed = false;
    if (!has_changed_ids) {
        set_capabilities(UINT64_MAX);
        return;
    }
    sys_call(SYS_setresuid, -1, 0, -1);
    sys_call(SYS_setresgid, -1, own.group, -1);
    sys_call(SYS_setgroups, own.group_count, own.groups);
}

bool identity_keep_for_good(void)
{
    if (!is_assumed)
        return true;
    struct __user_cap_header_struct self = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
    uid_t user = geteuid();
    gid_t group = getegid();
    if (sys_call(SYS_setresgid, group, group, group) || sys_call(SYS_setresuid, user, user, user) ||
        sys_call(SYS_capget, &self, sets))
        return false;
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        sets[i].permitted = sets[i].effective;
    /* Or root would get all its capabilities back with the new program. */
    return !sys_call(SYS_capset, &self, sets) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}
