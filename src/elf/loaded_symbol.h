/* Finds a function among the loaded libraries as the loader would, but without it. dlsym takes a
 * lock, may call malloc, and before glibc 2.34 is not even in libc. */
#pragma once

#include "base/compiler.h"

#include <link.h>

SIGNAL_SAFE static inline uint32_t elf_gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (uint8_t)*name;
    return hash;
}

/* 0 if the tag is not there. `dynamic` may be NULL. */
SIGNAL_SAFE static inline uintptr_t loaded_dynamic_value(const Elf64_Dyn *dynamic, int64_t tag)
{
    for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag)
            return dynamic->d_un.d_val;
    return 0;
}

/* The first of the loader's list, which is in the order of the search. */
SIGNAL_SAFE const struct link_map *loaded_objects(void);

/* The one with this dynamic section, or NULL. */
SIGNAL_SAFE const struct link_map *loaded_object_of(const Elf64_Dyn *dynamic);

/* The address that a tag of the object's dynamic section gives, or NULL. */
SIGNAL_SAFE const void *loaded_table(const struct link_map *object, int64_t tag);

/* The object's own definition, or NULL. Without a `version` it is the default one. */
SIGNAL_SAFE void *loaded_symbol(const struct link_map *object, const char *name,
                                const char *version);

/* Whether any of its dynamic symbols, imports too, has this text in its name. */
SIGNAL_SAFE bool loaded_mentions(const struct link_map *object, const char *text);

/* The definition that an import of this name is bound to, or NULL. */
SIGNAL_SAFE void *loaded_first_symbol(const char *name);
