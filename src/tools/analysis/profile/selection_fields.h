/* Tests on an event's fields, as in shop.Request{path=/cart*,status=500}. */
#pragma once

#include "base/error.h"
#include "tools/jfr_reader/reader.h"

enum { FIELD_TESTS_BYTES = 1024 };

/* Cuts "{NAME=GLOB,...}" off the end of `types`, and points *tests at what was within; or at NULL.
 */
int field_tests_split(char *types, const char **tests, struct error *error);

/* An event that lacks a field fails its test. */
bool field_tests_pass(const char *tests, struct jfr_value event, struct buffer *scratch);

/* Whether the type has each field that is tested. */
bool field_tests_fit(const char *tests, const struct jfr_type *type);

/* TYPES, perhaps with {FIELD=GLOB,...} and >DURATION after them. It must not move. */
struct event_test {
    char types[1024];
    const char *fields; /* NULL if there are no tests. */
    bool has_threshold;
    uint64_t threshold_ns;
};

int event_test_parse(const char *text, struct event_test *test, struct error *error);
