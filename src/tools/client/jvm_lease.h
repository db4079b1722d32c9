/* A recording of a running JVM's own JFR, by jcmd's commands. The JVM knows no leases, so a child
 * process stops the recording if we end without doing so. */
#pragma once

#include "tools/client/client.h"

/* clang-format off */
#define JVM_EVENTS_OPTION \
    { "jvm-events", 0, NULL, "Also run a JVM's own JFR, for its GC, allocation, lock and compiler events", NULL }
#define JVM_SETTINGS_OPTION \
    { "jvm-settings", 0, "NAME|FILE", "The same, with these of the JVM's settings (profile)", &complete_jfc }
/* clang-format on */

/* Zeroed, there is none. */
struct jvm_lease {
    const struct target *target;
    const char *name;
    pid_t guard;
    int guard_pipe;
};

/* Gives a name that the JVM has to know, or a file's absolute path. `given` may be NULL. */
int jvm_lease_find_settings(const char *given, char settings[PATH_MAX], struct error *error);

/* `target` and `name` must outlive the lease. */
int jvm_lease_start(struct jvm_lease *lease, const struct target *target, const char *name,
                    const char *settings, struct error *error);

/* Gives the descriptor of the folder in which its chunks grow. */
int jvm_lease_open_repository(const struct jvm_lease *lease, struct error *error);

/* Stops the recording, and gives the descriptor of its file, which has no name. */
int jvm_lease_fetch(struct jvm_lease *lease, struct error *error);

/* Stops the recording if it still runs. */
void jvm_lease_end(struct jvm_lease *lease);
