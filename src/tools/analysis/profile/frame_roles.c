#include "tools/analysis/profile/frame_roles.h"

#include "base/text.h"

enum { WORD_SIZE = 32 };

static const char *const libc_modules[] = {
    "libc.so", "libc-", "libpthread", "librt.", "ld-", "linux-vdso", "<vdso>", "libflyrec", NULL,
};

static const char *const runtime_modules[] = {
    "libstdc++", "libc++",  "libgcc_s", "libstd-",  "libuv.",    "libjava.", "libjli.", "libnio.",
    "libnet.",   "libgomp", "libomp",   "libevent", "libpython", "<stub>",   NULL,
};

/* These are often linked in or inlined, so their module does not tell. */
static const char *const runtime_prefixes[] = {
    "std::",       "core::",   "alloc::", "__gnu_cxx::", "__gthread", "__rust",
    "parking_lot", "tokio::",  "mio::",   "uv_",         "java.",     "jdk.",
    "sun.",        "runtime.", "node:",   "__cp_",       NULL,
};

static const char *const go_runtime_prefixes[] = { "runtime.", "internal/runtime/",
                                                   "runtime/internal/", NULL };

static const char *const go_library_prefixes[] = { "syscall.", "internal/", "golang.org/x/sys/",
                                                   "os.",      "net.",      "io.",
                                                   "bufio.",   "fmt.",      "os/",
                                                   NULL };

/* The files of Python's library that wrap its waits. */
static const char *const runtime_files[] = {
    "threading.py", "queue.py", "selectors.py", "socket.py", "subprocess.py", "ssl.py", NULL,
};

enum word_class {
    WORD_LOCK = 1 << 0,
    WORD_WORK = 1 << 1,
    WORD_SLEEP = 1 << 2,
    WORD_PARK = 1 << 3,
    WORD_WAIT = 1 << 4,
    WORD_CALL = 1 << 5,
    WORD_MUTEX = 1 << 6,
    WORD_MONITOR = 1 << 7,
    WORD_ENTER = 1 << 8,
    WORD_SUPPORT = 1 << 9,
    WORD_FILLER = 1 << 10,
    WORD_OTHER = 1 << 11,
};

static const struct {
    const char *words;
    unsigned classes;
} vocabulary[] = {
    { " lock mutex rwlock rdlock wrlock timedlock clocklock spinlock mtx gil monitorenter ",
      WORD_LOCK },
    { " pthread lll contended reentrant ", WORD_MUTEX },
    { " cond condition condvar cnd join timedjoin clockjoin barrier queue mpsc mpmc future ",
      WORD_WORK },
    { " sleep usleep nanosleep msleep ", WORD_SLEEP },
    { " sem sema semaphore park parker ", WORD_PARK },
    { " wait await timedwait clockwait acquire futex latch ", WORD_WAIT },
    { " poll ppoll epoll select pselect fsync fdatasync read pread write pwrite recv send accept "
      "connect syscall sccp ",
      WORD_CALL },
    { " monitor ", WORD_MONITOR },
    { " enter ", WORD_ENTER },
    { " support ", WORD_SUPPORT },
    { " event events set block blocking proc extended internal impl slow timed timeout until for "
      "try common api sys raw spin shared exclusive variable socket all full safe take thread "
      "guard scoped unique object base clock nanos nointr part isra constprop cold ",
      WORD_FILLER },
};

bool word_is_in(const char *list, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = list; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

const char *plain_libc_name(const char *name)
{
    name += strspn(name, "_");
    if (text_starts_with(name, "GI_"))
        name += 2 + strspn(name + 2, "_");
    return text_starts_with(name, "libc_") ? name + strlen("libc_") : name;
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Reads the word that starts at a letter, as in "LWLockAcquire" or "spin_lock". */
static const char *take_word(const char *at, char word[WORD_SIZE])
{
    size_t size = 0;
    do {
        if (size < WORD_SIZE - 1)
            word[size++] = (char)(*at | ('a' - 'A'));
        at++;
    } while (is_lower(*at) || (is_upper(*at) && is_upper(at[-1]) && !is_lower(at[1])));
    word[size] = '\0';
    return at;
}

static unsigned class_of(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(vocabulary); i++)
        if (word_is_in(vocabulary[i].words, word))
            return vocabulary[i].classes;
    /* Such as "on", or a project's prefix. */
    return strlen(word) <= 2 ? WORD_FILLER : WORD_OTHER;
}

struct words {
    unsigned all, last;
};

/* Parameters and template arguments are left out: a condition's wait takes a lock. */
static struct words words_of(const char *name)
{
    struct words words = { 0 };
    size_t nesting = 0;
    char word[WORD_SIZE] = "";
    for (const char *at = name; *at && (nesting || *at != '(');) {
        if (!nesting && (is_lower(*at) || is_upper(*at))) {
            /* A ForkJoinPool runs tasks, whatever its name says. */
            bool follows_fork = text_equal(word, "fork");
            at = take_word(at, word);
            unsigned class = follows_fork && text_equal(word, "join") ? WORD_OTHER : class_of(word);
            words.all |= class;
            words.last = class == WORD_FILLER ? words.last : class;
        } else {
            nesting += *at == '<';
            nesting -= *at == '>' && nesting;
            at++;
        }
    }
    return words;
}

static unsigned purpose_of(struct words words, bool is_plumbing)
{
    unsigned all = words.all;
    /* Java's LockSupport parks a thread for any purpose. */
    bool locks =
        (all & WORD_LOCK && !(all & WORD_SUPPORT)) || (all & WORD_MONITOR && all & WORD_ENTER);
    /* The name of a program's function may only mention locks, as lock_manager_main does. */
    if (!is_plumbing)
        return locks && words.last & (WORD_LOCK | WORD_WAIT) ? ROLE_LOCK : 0;
    if (locks && all & WORD_MUTEX)
        return ROLE_MUTEX;
    if (all & WORD_WORK || (all & WORD_MONITOR && all & WORD_WAIT))
        return ROLE_WORK;
    return locks ? ROLE_LOCK : all & WORD_SLEEP ? ROLE_SLEEP : all & WORD_PARK ? ROLE_PARK : 0;
}

static bool is_in_runtime_file(const struct function_name *name)
{
    for (const char *const *file = runtime_files; *file; file++) {
        const char *at = strstr(name->shown, *file);
        if ((at && at > name->shown && strchr("/( ", at[-1])) ||
            text_equal(text_base_name(name->class_name), *file))
            return true;
    }
    return false;
}

static unsigned origin_of(const struct function_name *name, const char *shown)
{
    const char *module = text_base_name(name->class_name);
    if (text_starts_with_any(module, libc_modules) || text_equal(shown, "_start"))
        return ROLE_LIBC | ROLE_RUNTIME;
    if (text_starts_with(module, "libjvm."))
        return ROLE_JVM | ROLE_RUNTIME;
    if (text_starts_with_any(module, runtime_modules))
        return ROLE_RUNTIME;
    if (is_in_module(name) && text_starts_with_any(shown, go_runtime_prefixes))
        return ROLE_GO | ROLE_RUNTIME;
    if (is_in_module(name) && text_starts_with_any(shown, go_library_prefixes))
        return ROLE_RUNTIME;
    unsigned roles = name->is_java || is_generated(name) ? ROLE_GUEST : 0;
    if (text_starts_with_any(shown, runtime_prefixes) || is_in_runtime_file(name))
        roles |= ROLE_RUNTIME;
    return roles;
}

uint16_t frame_roles_of(const struct function_name *name)
{
    if (is_in_kernel(name))
        return ROLE_LIBC | ROLE_RUNTIME | ROLE_UNNAMED;
    /* Rust names a method of a trait "<Type as Trait>::method". */
    const char *shown = name->is_java ? name->shown : name->stored + strspn(name->stored, "<&");
    unsigned roles = origin_of(name, shown);
    if (!*shown || *shown == '[' || *shown == '/' || text_starts_with(shown, "0x") ||
        strstr(shown, "+0x"))
        return (uint16_t)(roles | ROLE_UNNAMED);
    if (strstr(shown, "PyThread_acquire_lock"))
        roles |= ROLE_GUEST_LOCK;
    struct words words = words_of(shown);
    if (words.all & (WORD_LOCK | WORD_WORK | WORD_SLEEP | WORD_PARK | WORD_WAIT | WORD_CALL))
        roles |= words.all & WORD_OTHER ? ROLE_WAITS : ROLE_WAITS | ROLE_GENERIC;
    return (uint16_t)(roles | purpose_of(words, roles & (ROLE_RUNTIME | ROLE_GENERIC)));
}

bool frame_roles_catch_up(struct buffer *roles, const struct function_list *functions)
{
    for (size_t i = BUFFER_COUNT(roles, uint16_t); i < FUNCTION_COUNT(functions); i++) {
        uint16_t found = frame_roles_of(function_at(functions, (uint32_t)i));
        buffer_add(roles, &found, sizeof found);
    }
    return !roles->failed;
}
