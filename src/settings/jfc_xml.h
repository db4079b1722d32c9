/* A .jfc file as a tree of elements. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct jfc_element {
    const char *tag;
    const char **attributes; /* Name, value, and so on up to a NULL. */
    const char *text;        /* Without the blanks around it; empty if there are children. */
    unsigned line;
    struct jfc_element *parent;
    struct jfc_element *first_child;
    struct jfc_element *next_sibling;
    struct jfc_element *following;     /* In the order of the file, at any depth. */
    struct jfc_element *next_namesake; /* See jfc_control.c. */
};

struct jfc_file {
    const char *name;         /* For messages. */
    struct jfc_element *root; /* NULL for `none`. */
};

/* Sets `root`. The tree lives in the arena, and does not refer to `bytes`. */
SIGNAL_UNSAFE int jfc_xml_parse(struct jfc_file *file, const char *bytes, size_t size,
                                struct arena *arena, struct error *error);

/* NULL if the element has none of that name. */
SIGNAL_SAFE const char *jfc_attribute(const struct jfc_element *element, const char *name);
SIGNAL_SAFE const char *jfc_attribute_or_empty(const struct jfc_element *element, const char *name);

/* False for NULL. */
SIGNAL_SAFE bool jfc_is(const struct jfc_element *element, const char *tag);

/* As error_set, after the file's name and the line. */
#define jfc_fail(error, file, line, format, ...) \
    error_set(error, EINVAL, "%s, line %u: " format, (file)->name, line, __VA_ARGS__)

/* What expat gets for getenv: no variable may make it write to the host's stderr. */
SIGNAL_SAFE char *jfc_expat_getenv(const char *name);
extern void *const jfc_expat_stderr;

/* And for arc4random_buf. */
SIGNAL_SAFE void jfc_expat_random(void *bytes, size_t size);
