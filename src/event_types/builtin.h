/* The types of the events that flyrec emits itself, with their default settings. They are only
 * data, so the tools can check settings against them without linking a recorder. */
#pragma once

#include "jfr/metadata.h"
#include "settings/known_event.h"
#include "spool/event_type.h"

/* Type ids in the file, after those of event_types/scribe.h. New ones go last. */
enum builtin_id {
    BUILTIN_CPU_TIME_USAGE = JFR_FIRST_EVENT_ID + 16,
    BUILTIN_ACTIVE_RECORDING,
    BUILTIN_ACTIVE_SETTING,
    BUILTIN_THREAD_START,
    BUILTIN_THREAD_END,

    BUILTIN_CRASH = JFR_FIRST_EVENT_ID + 22,
    BUILTIN_DUMP_REASON,

    BUILTIN_CPU_LOAD = JFR_FIRST_EVENT_ID + 24,
    BUILTIN_THREAD_CPU_LOAD,
    BUILTIN_RESIDENT_SET_SIZE,
    BUILTIN_PHYSICAL_MEMORY,
    BUILTIN_OS_INFORMATION,
    BUILTIN_CPU_INFORMATION,
    BUILTIN_CONTAINER_CONFIGURATION,
    BUILTIN_CONTAINER_CPU_USAGE,
    BUILTIN_CONTAINER_CPU_THROTTLING,
    BUILTIN_CONTAINER_MEMORY_USAGE,
    BUILTIN_PROCESS,
    BUILTIN_CHILD_END,
    BUILTIN_UNRECORDED_PROGRAM,

    /* 37 to 41, 44 and 45 are the scribe's too. */

    BUILTIN_TRIGGER = JFR_FIRST_EVENT_ID + 46,

    BUILTIN_CODE_LOAD = JFR_FIRST_EVENT_ID + 48,
    BUILTIN_CODE_UNLOAD,
    BUILTIN_CODE_CACHE,
    BUILTIN_JVM_INFORMATION,

    BUILTIN_FIRST_WAIT = JFR_FIRST_EVENT_ID + 54, /* One id for each enum wait_event. */

    BUILTIN_END_OF_IDS = JFR_FIRST_EVENT_ID + 128,
};

struct builtin_type {
    struct event_declaration declaration;
    unsigned settings;  /* Beside `enabled`, and `period` if it is periodic. */
    bool enabled;       /* In a recording whose settings do not mention it. */
    bool of_machine;    /* It describes the machine, so it is the same in all processes of a run. */
    const char *period; /* NULL unless it is periodic. */
    bool shares_name;   /* Released programs were free to register an event of that name. */
};

/* A field that has the member's name. */
#define BUILTIN_FIELD(owner, member, ...) FLYREC_FIELD(struct owner, member, .label = __VA_ARGS__)

#define PROCESSOR_CATEGORY "Operating System/Processor"
#define MEMORY_CATEGORY "Operating System/Memory"

/* In the order in which they are registered and listed. NULL after the last. */
SIGNAL_SAFE const struct builtin_type *builtin_type_at(size_t index);

SIGNAL_UNSAFE struct known_event builtin_type_as_known(const struct builtin_type *type);

/* All of them, in that order. For a program that has one thread, and no other events. */
SIGNAL_UNSAFE struct known_events builtin_types_as_known(void);
