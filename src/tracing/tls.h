/* What libc does not tell of thread-local storage. */
#pragma once

#include "tracing/context_places.h"

/* The search of this process's libraries for a thread-local symbol. Set `name`, and zero the rest.
 */
struct tls_search {
    const char *name;
    uintptr_t link,
        dynamic; /* Of the library that has it, or else of the last that was searched. */
    bool is_found;
    uint64_t offset; /* Within that library's block. */
};

/* Searches the libraries that are loaded now. Call it once, before the next. */
SIGNAL_UNSAFE void tls_search_begin(struct tls_search *search, struct tls_place *place);

/* Goes on with those that were loaded since, and notices if the one that had it is gone. One thread
 * at a time. */
SIGNAL_SAFE void tls_search_again(struct tls_search *search, struct tls_place *place);

/* 0 if there is no such variable, or the thread has no block for its library yet. */
SIGNAL_SAFE uintptr_t tls_address(const struct tls_place *place, struct address_space *space,
                                  uintptr_t thread_pointer);

/* From a thread's pointer to the head of its robust list; 0 if that is not found. */
SIGNAL_SAFE int64_t tls_robust_list_offset(void);
