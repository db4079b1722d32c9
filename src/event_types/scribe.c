#include "event_types/scribe.h"

#define FIELD(name_, type_, label_, ...)                                 \
    {                                                                    \
        .name = (name_), .type = (type_), .label = (label_), __VA_ARGS__ \
    }
#define PROFILING "Java Virtual Machine/Profiling"

/* clang-format off */
static const struct flyrec_field cpu_time_sample_fields[] = {
    FIELD("stackTrace", FIELD_STACK, "Stack Trace", ),
    FIELD("eventThread", FIELD_THREAD, "Thread", ),
    FIELD("failed", FLYREC_TYPE_BOOL, "Failed", ),
    FIELD("samplingPeriod", FLYREC_TYPE_UINT64, "CPU Time Sampling Period", .unit = UNIT_TICKS,
          .description = "The CPU time that this sample stands for"),
    FIELD("biased", FLYREC_TYPE_BOOL, "Biased", ),
};

static const struct flyrec_field execution_sample_fields[] = {
    FIELD("sampledThread", FIELD_THREAD, "Thread", ),
    FIELD("stackTrace", FIELD_STACK, "Stack Trace", ),
    FIELD("state", FIELD_THREAD_STATE, "Thread State", ),
};

static const struct flyrec_field samples_lost_fields[] = {
    FIELD("lostSamples", FLYREC_TYPE_INT32, "Lost Samples", ),
    FIELD("eventThread", FIELD_THREAD, "Thread", ),
};

static const struct flyrec_field data_loss_fields[] = {
    FIELD("amount", FLYREC_TYPE_UINT64, "Amount", .unit = FLYREC_UNIT_BYTES),
    FIELD("total", FLYREC_TYPE_UINT64, "Total", .unit = FLYREC_UNIT_BYTES,
          .description = "Lost so far by this process"),
    FIELD("events", FLYREC_TYPE_UINT64, "Events", .description = "How many events the amount is"),
};

static const struct flyrec_field module_fields[] = {
    FIELD("name", FLYREC_TYPE_STRING, "Name", .description = "The class of its frames"),
    FIELD("path", FLYREC_TYPE_STRING, "Path", ),
    FIELD("buildId", FLYREC_TYPE_STRING, "Build Id", ),
    FIELD("loadBias", FLYREC_TYPE_UINT64, "Load Bias", .unit = FLYREC_UNIT_ADDRESS),
    FIELD("problem", FLYREC_TYPE_STRING, "Problem", .description = "Why its frames have no names"),
};

static const struct flyrec_field notice_fields[] = {
    FIELD("message", FLYREC_TYPE_STRING, "Message", ),
};

static const struct flyrec_field exit_fields[] = {
    FIELD("status", FLYREC_TYPE_INT32, "Exit Status", .description = "-1 if a signal ended it"),
    FIELD("signal", FLYREC_TYPE_INT32, "Signal", .description = "0 if none ended it"),
};

static const struct flyrec_field process_end_fields[] = {
    FIELD("status", FLYREC_TYPE_INT32, "Exit Status", .description = "-1 after quick_exit"),
    FIELD("userTime", FLYREC_TYPE_UINT64, "User Time", .unit = FLYREC_UNIT_NANOSECONDS),
    FIELD("systemTime", FLYREC_TYPE_UINT64, "System Time", .unit = FLYREC_UNIT_NANOSECONDS),
    FIELD("peakResidentSize", FLYREC_TYPE_UINT64, "Peak Resident Size", .unit = FLYREC_UNIT_BYTES),
};

/* async-profiler's converter reads these by their places, and stumbles over any further one. */
static const struct flyrec_field wall_clock_sample_fields[] = {
    FIELD("sampledThread", FIELD_THREAD, "Thread", ),
    FIELD("stackTrace", FIELD_STACK, "Stack Trace", ),
    FIELD("state", FIELD_THREAD_STATE, "Thread State", ),
    FIELD("samples", FLYREC_TYPE_INT32, "Samples", .description = "How many periods it stands for"),
    FIELD("timeSpan", FLYREC_TYPE_UINT64, "Time Span", .unit = UNIT_TICKS,
          .description = "From the first look that found it so to the last"),
};

static const struct flyrec_field wait_sample_fields[] = {
    FIELD("sampledThread", FIELD_THREAD, "Thread", ),
    FIELD("stackTrace", FIELD_STACK, "Stack Trace", ),
    FIELD("state", FIELD_THREAD_STATE, "Thread State", ),
    FIELD("weight", FLYREC_TYPE_UINT64, "Weight", .unit = FLYREC_UNIT_NANOSECONDS,
          .description = "The time that it stands for"),
    FIELD("timeSpan", FLYREC_TYPE_UINT64, "Time Span", .unit = UNIT_TICKS,
          .description = "From the first look that found it so to the last"),
    FIELD("address", FLYREC_TYPE_UINT64, "Address", .unit = FLYREC_UNIT_ADDRESS, .description = "Of a futex"),
    FIELD("owner", FIELD_THREAD, "Owner", .description = "Of a pthread mutex"),
    FIELD("deadlocked", FLYREC_TYPE_BOOL, "Deadlocked", .description = "The owners wait in a cycle"),
    FIELD("systemCall", FLYREC_TYPE_STRING, "System Call", ),
    FIELD("target", FLYREC_TYPE_STRING, "Target", .description = "The path or peer of its descriptor"),
};

#define SIZE(name, label, ...) FIELD(name, FLYREC_TYPE_UINT64, label, .unit = FLYREC_UNIT_BYTES, __VA_ARGS__)
#define ADDRESS FIELD("address", FLYREC_TYPE_UINT64, "Address", .unit = FLYREC_UNIT_ADDRESS)
#define ALLOCATED_BY FIELD("eventThread", FIELD_THREAD, "Thread", ), FIELD("stackTrace", FIELD_STACK, "Stack Trace", )
#define ALLOCATION_TIME FIELD("allocationTime", FLYREC_TYPE_UINT64, "Allocation Time", .unit = UNIT_MOMENT)
#define CALL FIELD("objectClass", FIELD_CLASS, "Object Class", .description = "The call, such as native.malloc")
#define WEIGHT FIELD("weight", FLYREC_TYPE_INT64, "Weight", .unit = FLYREC_UNIT_BYTES, \
                     .description = "The bytes that it stands for")

/* async-profiler's converter takes no further field here either. */
static const struct flyrec_field allocation_sample_fields[] = { ALLOCATED_BY, CALL, WEIGHT };

static const struct flyrec_field allocation_fields[] = {
    ALLOCATED_BY, CALL, WEIGHT, SIZE("size", "Size", ), ADDRESS,
};

static const struct flyrec_field free_fields[] = {
    ALLOCATED_BY, CALL, WEIGHT, SIZE("size", "Size", ), ADDRESS, ALLOCATION_TIME,
};

static const struct flyrec_field live_block_fields[] = {
    FIELD("duration", FLYREC_TYPE_INT64, "Duration", .unit = UNIT_TICKS, .description = "Always 0"),
    ALLOCATED_BY,
    ALLOCATION_TIME,
    SIZE("objectSize", "Object Size", ),
    FIELD("objectAge", FLYREC_TYPE_UINT64, "Object Age", .unit = UNIT_TICKS),
    SIZE("lastKnownHeapUsage", "Last Known Heap Usage", .description = "The weight of the blocks that are no younger"),
    FIELD("object", FIELD_OLD_OBJECT, "Object", .description = "Its address, and the call as its type"),
    FIELD("arrayElements", FLYREC_TYPE_INT32, "Array Elements", .description = "Never known"),
    FIELD("root", FIELD_GC_ROOT, "GC Root", .description = "Never known"),
    WEIGHT,
    FIELD("sampleNumber", FLYREC_TYPE_UINT64, "Sample Number", .description = "Within its process; a forked child's copy has its parent's"),
};

static const struct flyrec_field live_set_fields[] = {
    WEIGHT,
    FIELD("samples", FLYREC_TYPE_INT32, "Samples", ),
    FIELD("since", FLYREC_TYPE_UINT64, "Since", .unit = UNIT_MOMENT, .description = "When sampling began in this program"),
    SIZE("interval", "Interval", .description = "The mean bytes between two samples"),
    SIZE("leastWeight", "Least Weight", .description = "Of a new sample, while the set is thinned; otherwise 0"),
    FIELD("paused", FLYREC_TYPE_BOOL, "Paused", .description = "The program has also run unsampled"),
};

const struct builtin_type scribe_types[SCRIBE_EVENT_COUNT] = {
    [SCRIBE_CPU_TIME_SAMPLE] = { {
        JFR_FIRST_EVENT_ID, 0, "jdk.CPUTimeSample", "CPU Time Sample",
        "Where a thread was when it had used another period of CPU time", PROFILING,
        DECLARE_FIELDS(cpu_time_sample_fields) },
        .settings = STACK_SETTINGS | SETTING_BIT(THROTTLE) | SETTING_BIT(KERNEL_FRAMES) },
    [SCRIBE_EXECUTION_SAMPLE] = { {
        JFR_FIRST_EVENT_ID + 1, 0, "jdk.ExecutionSample", "Execution Sample",
        "The CPU time samples again, one for each period, for tools that only count", PROFILING,
        DECLARE_FIELDS(execution_sample_fields) },
        .settings = STACK_SETTINGS | SETTING_BIT(PERIOD) },
    [SCRIBE_SAMPLES_LOST] = { {
        JFR_FIRST_EVENT_ID + 2, 0, "jdk.CPUTimeSamplesLost", "CPU Time Samples Lost",
        "Samples that were due and could not be taken or kept", PROFILING,
        DECLARE_FIELDS(samples_lost_fields) },
        .enabled = true },
    [SCRIBE_DATA_LOSS] = { {
        JFR_FIRST_EVENT_ID + 3, 0, "jdk.DataLoss", "Data Loss",
        "Events that were dropped because the buffers were full", "Flight Recorder",
        DECLARE_FIELDS(data_loss_fields) },
        .enabled = true },
    [SCRIBE_MODULE] = { {
        JFR_FIRST_EVENT_ID + 4, 0, "flyrec.Module", "Module",
        "The program, or a library that a stack in this chunk passes through", "Flight Recorder",
        DECLARE_FIELDS(module_fields) },
        .enabled = true },
    [SCRIBE_NOTICE] = { {
        JFR_FIRST_EVENT_ID + 5, 0, "flyrec.Notice", "Notice",
        "Why the recorder could not do all that it was asked to", "Flight Recorder",
        DECLARE_FIELDS(notice_fields) },
        .enabled = true },
    [SCRIBE_EXIT] = { {
        JFR_FIRST_EVENT_ID + 6, 0, "flyrec.Exit", "Exit",
        "How the command of flyrec record ended", "Flight Recorder", DECLARE_FIELDS(exit_fields) },
        .enabled = true },
    [SCRIBE_PROCESS_END] = { {
        JFR_FIRST_EVENT_ID + 7, 0, "flyrec.ProcessEnd", "Process End",
        "A process exits, with what it has used itself", "Operating System",
        DECLARE_FIELDS(process_end_fields) },
        .enabled = true },
    [SCRIBE_WALL_CLOCK_SAMPLE] = { {
        JFR_FIRST_EVENT_ID + 44, 0, "profiler.WallClockSample", "Wall Clock Sample",
        "Where a thread was while it did not run", PROFILING, DECLARE_FIELDS(wall_clock_sample_fields) },
        .settings = STACK_SETTINGS | SETTING_BIT(PERIOD), .shares_name = true },
    [SCRIBE_WAIT_SAMPLE] = { {
        JFR_FIRST_EVENT_ID + 45, 0, "flyrec.WaitSample", "Wait Sample",
        "The wall clock samples again, with their exact time and what the thread waited on", PROFILING,
        DECLARE_FIELDS(wait_sample_fields) },
        .enabled = true },
    [SCRIBE_ALLOCATION_SAMPLE] = { {
        JFR_FIRST_EVENT_ID + 37, 0, ALLOCATION_EVENT, "Allocation Sample",
        "A native block that was sampled, with flyrec record --alloc or from a pool", MEMORY_CATEGORY,
        DECLARE_FIELDS(allocation_sample_fields) },
        .settings = STACK_SETTINGS | SETTING_BIT(INTERVAL), .shares_name = true },
    [SCRIBE_ALLOCATION] = { {
        JFR_FIRST_EVENT_ID + 38, 0, "flyrec.Allocation", "Allocation",
        "The allocation samples again, with their sizes and addresses", MEMORY_CATEGORY,
        DECLARE_FIELDS(allocation_fields) },
        .enabled = true },
    [SCRIBE_FREE] = { {
        JFR_FIRST_EVENT_ID + 39, 0, "flyrec.Free", "Free",
        "The end of a sampled block, with the thread and stack that allocated it", MEMORY_CATEGORY,
        DECLARE_FIELDS(free_fields) },
        .enabled = true },
    [SCRIBE_LIVE_BLOCK] = { {
        JFR_FIRST_EVENT_ID + 40, 0, LIVE_BLOCK_EVENT, "Live Block",
        "A sampled block that is not freed yet, as a chunk ends", MEMORY_CATEGORY,
        DECLARE_FIELDS(live_block_fields) },
        .enabled = true, .shares_name = true },
    [SCRIBE_LIVE_SET] = { {
        JFR_FIRST_EVENT_ID + 41, 0, LIVE_SET_EVENT, "Live Set",
        "Sums up the live blocks that have the same time and process", MEMORY_CATEGORY,
        DECLARE_FIELDS(live_set_fields) },
        .enabled = true },
};

static const struct flyrec_field function_source_fields[] = {
    FIELD("module", FLYREC_TYPE_STRING, "Module", ),
    FIELD("function", FLYREC_TYPE_STRING, "Function", ),
    FIELD("path", FLYREC_TYPE_STRING, "Path", ),
};

const struct event_declaration function_source_type = {
    JFR_FIRST_EVENT_ID + 8, 0, "flyrec.FunctionSource", "Function Source",
    "The source file of a Go function in this chunk", "Flight Recorder",
    DECLARE_FIELDS(function_source_fields) };
/* clang-format on */
