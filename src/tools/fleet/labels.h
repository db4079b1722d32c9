/* The labels of all profiles, as a dict from names to texts. With `is_for_pyroscope`, what the user
 * gives must suit that server, and what comes from elsewhere is made to. */
#pragma once

#include "base/buffer.h"
#include "base/dict.h"
#include "base/error.h"

/* OTEL_RESOURCE_ATTRIBUTES and OTEL_SERVICE_NAME. */
int labels_add_variables(struct dict *labels, bool is_for_pyroscope, struct error *error);

/* KEY=VALUE */
int labels_add_option(struct dict *labels, const char *option, bool is_for_pyroscope,
                      struct error *error);

int labels_set_service(struct dict *labels, const char *name, bool is_for_pyroscope,
                       struct error *error);

/* Names the service after the program, unless it has a name, and checks the count. */
int labels_finish(struct dict *labels, const char *program, bool is_for_pyroscope,
                  struct error *error);

/* Adds SERVICE{KEY=VALUE,...}, encoded for a URL. */
void labels_add_series_name(struct buffer *out, const struct dict *labels);
