/* One call of a command, whether from the API, the socket or the environment. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

#define MAX_COMMAND_BYTES (256 * KIB)

/* KEY=VALUE, or a key alone. */
struct word {
    const char *key;
    const char *value; /* NULL without the equals sign. */
};

struct subject;

/* Set the first members and zero the rest. */
struct call {
    const char *command; /* NULL: the line's first word is the command. */
    const char *line;
    char separator;     /* Between words; 0 for blanks. */
    const char *folder; /* What relative paths are relative to. */
    bool from_launcher;
    struct subject *subject; /* The process that it is about. */

    int result;          /* 0, or a negative errno. */
    bool is_malformed;   /* The JDK refuses such a call before its command runs. */
    struct buffer reply; /* Holds the error message after a failure. */
    struct buffer words; /* struct word */
    struct arena arena;
};

struct parameter {
    const char *name;
    const char *type; /* As the JDK's help names them. */
    const char *fallback;
    const char *description;
};

struct control_command {
    const char *name;
    const char *description;
    const struct parameter *parameters;
    size_t parameter_count;
    size_t positional_count; /* This many leading parameters may be given without their name. */
    bool takes_any_word;     /* It also accepts words that are not among its parameters. */
    int (*run)(struct call *call);
};

#define CONTROL_PARAMETERS(array) .parameters = (array), .parameter_count = COUNT_OF(array)

/* Fills `words` from the line. A value or a whole word may be in single or double quotes. */
SIGNAL_UNSAFE int call_split(struct call *call);

/* Takes the command's name off the words. It is "help" if there are none. */
SIGNAL_UNSAFE const char *call_take_first_word(struct call *call);

/* The last value given for the key: "true" if it stands alone, NULL if it is absent. */
SIGNAL_SAFE const char *call_value(const struct call *call, const char *key);

/* These leave *value alone if the key is absent, and complain if it is wrong. */
SIGNAL_UNSAFE int call_flag(struct call *call, const char *key, bool *value);
SIGNAL_UNSAFE int call_timespan(struct call *call, const char *key, uint64_t *ns);
SIGNAL_UNSAFE int call_size(struct call *call, const char *key, uint64_t *bytes);
SIGNAL_UNSAFE int call_count(struct call *call, const char *key, uint64_t least, uint64_t most,
                             uint64_t *value);
SIGNAL_UNSAFE int call_path(struct call *call, const char *key, char path[PATH_MAX]);

/* Adds to the reply. Control characters from arguments are made visible, so that a terminal does
 * not act on them. */
SIGNAL_UNSAFE void call_line(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);
SIGNAL_UNSAFE void call_blank_line(struct call *call);

/* Adds a line to the reply, and gives -code. */
#define call_fail(call, code, ...) (call_line(call, __VA_ARGS__), error_result(code))

SIGNAL_UNSAFE void call_free(struct call *call);
