/* This runs just before an exec, maybe in a child of vfork, so it uses no heap and little stack. */
#include "elf/program.h"

#include "base/file.h"
#include "base/text.h"
#include "elf/image.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

enum { MAX_INTERPRETERS = 5, MAX_SEGMENTS = 24, ENTRIES_AT_ONCE = 64, MAX_DYNAMIC_ENTRIES = 4096 };

const char *program_obstacle_text(enum program_obstacle obstacle)
{
    static const char *const texts[] = {
        [PROGRAM_FITS] = "can be recorded",
        [PROGRAM_STATIC] = "is statically linked",
        [PROGRAM_SET_USER_ID] = "is set-user-id",
        [PROGRAM_SET_GROUP_ID] = "is set-group-id",
        [PROGRAM_CAPABILITIES] = "has file capabilities",
        [PROGRAM_MUSL] = "is linked with musl, and flyrec with glibc",
        [PROGRAM_32_BIT] = "is a 32-bit program",
        [PROGRAM_FOREIGN] = "is built for another architecture",
    };
    return texts[obstacle];
}

/* What is not read is zeroed. */
static void read_at(int fd, uint64_t offset, void *out, size_t size)
{
    memset(out, 0, size);
    sys_call(SYS_pread64, fd, out, size, offset);
}

static bool may_gain_privileges(void)
{
    return sys_call(SYS_prctl, PR_GET_NO_NEW_PRIVS) != 1;
}

static bool has_capabilities(int fd)
{
    struct vfs_ns_cap_data caps = { 0 };
    if (sys_call(SYS_fgetxattr, fd, "security.capability", &caps, sizeof caps) <= 0)
        return false;
    return (caps.magic_etc & VFS_CAP_FLAGS_EFFECTIVE) ||
           ((caps.data[0].permitted || caps.data[1].permitted) && may_gain_privileges());
}

/* Why the kernel would set AT_SECURE for this user. `fd` is negative for a file that may only be
 * run. */
static enum program_obstacle privilege_obstacle(int fd, const struct stat *status)
{
    uid_t user = (uid_t)sys_call(SYS_getuid);
    enum program_obstacle obstacle = PROGRAM_FITS;
    if (status->st_mode & S_ISUID && status->st_uid != user && may_gain_privileges())
        obstacle = PROGRAM_SET_USER_ID;
    else if (status->st_mode & S_ISGID && status->st_mode & S_IXGRP &&
             status->st_gid != (gid_t)sys_call(SYS_getgid) && may_gain_privileges())
        obstacle = PROGRAM_SET_GROUP_ID;
    else if (user != 0 && has_capabilities(fd))
        obstacle = PROGRAM_CAPABILITIES;
    struct statfs mount = { 0 };
    if (obstacle)
        sys_call(SYS_fstatfs, fd, &mount);
    return mount.f_flags & ST_NOSUID ? PROGRAM_FITS : obstacle;
}

struct segments {
    Elf64_Phdr all[MAX_SEGMENTS];
    size_t count;
};

static const Elf64_Phdr *find_segment(const struct segments *segments, uint32_t type)
{
    for (size_t i = 0; i < segments->count; i++)
        if (segments->all[i].p_type == type)
            return &segments->all[i];
    return NULL;
}

static uint64_t offset_of(const struct segments *segments, uint64_t address)
{
    for (const Elf64_Phdr *each = segments->all; each < segments->all + segments->count; each++)
        if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_filesz)
            return address - each->p_vaddr + each->p_offset;
    return 0;
}

/* The string of the nth entry with this tag, from 0. Empty if there is none. */
static void read_dynamic_string(int fd, const struct segments *segments, int64_t tag, unsigned nth,
                                char out[FIRST_LINE_BYTES])
{
    Elf64_Dyn entries[ENTRIES_AT_ONCE];
    const Elf64_Phdr *dynamic = find_segment(segments, PT_DYNAMIC);
    uint64_t strings = 0, wanted = 0;
    out[0] = out[FIRST_LINE_BYTES - 1] = '\0';
    for (size_t i = 0; dynamic && i < MAX_DYNAMIC_ENTRIES && !(wanted && strings); i++) {
        const Elf64_Dyn *each = &entries[i % ENTRIES_AT_ONCE];
        if (each == entries)
            read_at(fd, dynamic->p_offset + i * sizeof *each, entries, sizeof entries);
        if (!each->d_tag)
            break;
        if (each->d_tag == tag && !wanted && !nth--)
            wanted = each->d_un.d_val;
        else if (each->d_tag == DT_STRTAB)
            strings = offset_of(segments, each->d_un.d_ptr);
    }
    if (wanted && strings)
        read_at(fd, strings + wanted, out, FIRST_LINE_BYTES - 1);
}

enum allocator_family allocator_family_of(const char *library)
{
    const char *name = text_base_name(library);
    if (text_starts_with(name, "libc_malloc_debug.so"))
        return ALLOCATOR_DEBUGGING;
    if (text_starts_with(name, "libjemalloc.so"))
        return ALLOCATOR_JEMALLOC;
    return text_starts_with(name, "libtcmalloc") || text_starts_with(name, "libmimalloc")
               ? ALLOCATOR_REPLACED
               : ALLOCATOR_OF_LIBC;
}

bool library_is_sanitizer(const char *library)
{
    static const char *const names[] = { "libasan.", "libtsan.",         "libhwasan.",
                                         "liblsan.", "libclang_rt.asan", "libclang_rt.tsan",
                                         NULL };
    return text_starts_with_any(text_base_name(library), names);
}

static enum program_obstacle linking_obstacle(int fd, const Elf64_Ehdr *header,
                                              struct program *program)
{
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return PROGRAM_32_BIT;
    if (!header->e_machine || !header->e_phnum)
        return PROGRAM_FITS;
    if (!elf_is_native(header))
        return PROGRAM_FOREIGN;
    struct segments segments = { .count = MIN(header->e_phnum, MAX_SEGMENTS) };
    read_at(fd, header->e_phoff, segments.all, segments.count * sizeof *segments.all);

    char name[FIRST_LINE_BYTES] = "";
    const Elf64_Phdr *loader = find_segment(&segments, PT_INTERP);
    if (!loader) {
        /* The loader, run as a command, has no interpreter either; but it has a library's name. */
        read_dynamic_string(fd, &segments, DT_SONAME, 0, name);
        return name[0] || !find_segment(&segments, PT_LOAD) ? PROGRAM_FITS : PROGRAM_STATIC;
    }
    read_at(fd, loader->p_offset, name, sizeof name - 1);
    if (text_starts_with(text_base_name(name), "ld-musl"))
        return PROGRAM_MUSL;
    read_dynamic_string(fd, &segments, DT_NEEDED, 0, name);
    if (library_is_sanitizer(name))
        text_copy(program->sanitizer, sizeof program->sanitizer, name);
    for (unsigned nth = 1; program->asks_for_allocator && name[0]; nth++) {
        program->allocator = MAX(program->allocator, allocator_family_of(name));
        read_dynamic_string(fd, &segments, DT_NEEDED, nth, name);
    }
    return PROGRAM_FITS;
}

/* Closing any descriptor of a file drops the process's POSIX locks on it. So one that the host has
 * locked stays open, also across exec, and is used again the next time. */
static _Atomic int kept_fd = -1;

static int open_program(int folder, const char *path, const struct stat *status)
{
    struct stat kept = { 0 };
    int fd = kept_fd;
    if (fd >= 0 && sys_call(SYS_fstat, fd, &kept) == 0 && file_is_same(&kept, status))
        return fd;
    fd = file_open(folder, path, O_RDONLY | O_NONBLOCK, 0);
    if (fd == kept_fd) /* The host has closed it. */
        kept_fd = -1;
    return fd;
}

static void close_program(int fd)
{
    struct flock lock = { .l_type = F_WRLCK };
    if (fd < 0 || fd == kept_fd)
        return;
    if (sys_call(SYS_fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
        lock.l_pid == sys_pid()) {
        sys_call(SYS_fcntl, fd, F_SETFD, 0);
        kept_fd = fd;
    } else {
        file_close(fd);
    }
}

/* Returns true for a script, whose interpreter is to be examined next. */
static bool examine_file(int folder, const char *path, struct program *program)
{
    /* Look first: merely opening a device or a FIFO has effects. */
    struct stat status = { 0 };
    if (sys_call(SYS_newfstatat, folder, path, &status, 0) < 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open_program(folder, path, &status);
    union {
        Elf64_Ehdr header;
        char line[FIRST_LINE_BYTES + 1];
    } start = { .line = "" };
    read_at(fd, 0, start.line, FIRST_LINE_BYTES);

    bool is_script = text_starts_with(start.line, "#!");
    if (is_script) {
        char *word = start.line + 2 + strspn(start.line + 2, " \t");
        word[strcspn(word, " \t\n")] = '\0';
        text_copy(program->interpreter, sizeof program->interpreter, word);
    } else if (text_starts_with(start.line, ELFMAG)) {
        program->obstacle = linking_obstacle(fd, &start.header, program);
    }
    if (!program->obstacle && (fd < 0 || text_starts_with(start.line, ELFMAG)))
        program->obstacle = privilege_obstacle(fd, &status);
    close_program(fd);
    return is_script;
}

void program_examine(int folder, const char *path, struct program *program)
{
    program->obstacle = PROGRAM_FITS;
    program->allocator = ALLOCATOR_OF_LIBC;
    program->interpreter[0] = program->sanitizer[0] = '\0';
    bool is_script = examine_file(folder, path, program);
    for (int depth = 0; is_script && depth < MAX_INTERPRETERS; depth++)
        is_script = examine_file(AT_FDCWD, program->interpreter, program);
}
