/* The options of `flyrec attach`. */
#pragma once

enum attach_option {
    ATTACH_OUTPUT,
    ATTACH_DURATION,
    ATTACH_CHILDREN,
    ATTACH_CPU,
    ATTACH_WALL,
    ATTACH_SETTINGS,
    ATTACH_SET,
    ATTACH_MAXAGE,
    ATTACH_MAXSIZE,
    ATTACH_ENGINE,
    ATTACH_JVM_EVENTS,
    ATTACH_JVM_SETTINGS,
    ATTACH_WATCH, /* The first of WATCH_OPTIONS. */
};
