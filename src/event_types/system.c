#include "event_types/system.h"

#include <sys/resource.h>
#include <sys/wait.h>

#define SHARE(owner, member, label) \
    BUILTIN_FIELD(owner, member, label, .unit = FLYREC_UNIT_PERCENTAGE)

static const struct flyrec_field cpu_load_fields[] = {
    SHARE(cpu_load, jvmUser, "Process User"),
    SHARE(cpu_load, jvmSystem, "Process System"),
    SHARE(cpu_load, machineTotal, "Machine Total"),
};

const struct builtin_type cpu_load_type = {
    { BUILTIN_CPU_LOAD, 0, "jdk.CPULoad", "CPU Load",
      "The share of the machine's processors that was used since the last such event",
      PROCESSOR_CATEGORY, DECLARE_FIELDS(cpu_load_fields) },
    .period = "1 s",
};

static const struct flyrec_field thread_load_fields[] = {
    { "eventThread", offsetof(struct thread_load, thread), sizeof(struct thread_label),
      FIELD_THREAD, .label = "Event Thread" },
    SHARE(thread_load, user, "User Mode CPU Load"),
    SHARE(thread_load, system, "System Mode CPU Load"),
};

const struct builtin_type thread_cpu_load_type = {
    { BUILTIN_THREAD_CPU_LOAD, 0, "jdk.ThreadCPULoad", "Thread CPU Load",
      "The share of the usable processors that a thread took", PROCESSOR_CATEGORY,
      DECLARE_FIELDS(thread_load_fields) },
    .period = "10 s",
};

#define BYTES(owner, member, label) BUILTIN_FIELD(owner, member, label, .unit = FLYREC_UNIT_BYTES)

static const struct flyrec_field resident_set_fields[] = {
    BYTES(resident_set, size, "Resident Set Size"),
    BYTES(resident_set, peak, "Resident Set Size Peak Value"),
};

const struct builtin_type resident_set_type = {
    { BUILTIN_RESIDENT_SET_SIZE, 0, "jdk.ResidentSetSize", "Resident Set Size",
      "How much of the process is in memory", MEMORY_CATEGORY,
      DECLARE_FIELDS(resident_set_fields) },
    .period = "1 s",
};

static const struct flyrec_field physical_memory_fields[] = {
    BYTES(physical_memory, totalSize, "Total Size"),
    BYTES(physical_memory, usedSize, "Used Size"),
};

const struct builtin_type physical_memory_type = {
    { BUILTIN_PHYSICAL_MEMORY, 0, "jdk.PhysicalMemory", "Physical Memory",
      "The machine's memory, and how much of it the kernel could not readily free", MEMORY_CATEGORY,
      DECLARE_FIELDS(physical_memory_fields) },
    .period = "everyChunk",
    .of_machine = true,
};

static const struct flyrec_field os_information_fields[] = {
    BUILTIN_FIELD(os_information, osVersion, "OS Version"),
};

const struct builtin_type os_information_type = {
    { BUILTIN_OS_INFORMATION, 0, "jdk.OSInformation", "OS Information",
      "The distribution and the kernel", "Operating System",
      DECLARE_FIELDS(os_information_fields) },
    .period = "beginChunk",
    .of_machine = true,
};

static const struct flyrec_field cpu_information_fields[] = {
    BUILTIN_FIELD(cpu_information, cpu, "Type"),
    BUILTIN_FIELD(cpu_information, description, "Description"),
    BUILTIN_FIELD(cpu_information, sockets, "Sockets"),
    BUILTIN_FIELD(cpu_information, cores, "Cores"),
    BUILTIN_FIELD(cpu_information, hwThreads, "Hardware Threads"),
};

const struct builtin_type cpu_information_type = {
    { BUILTIN_CPU_INFORMATION, 0, "jdk.CPUInformation", "CPU Information",
      "The machine's processors", PROCESSOR_CATEGORY, DECLARE_FIELDS(cpu_information_fields) },
    .period = "beginChunk",
    .of_machine = true,
};

static const struct flyrec_field process_fields[] = {
    BUILTIN_FIELD(process_information, pid, "Process Id"),
    BUILTIN_FIELD(process_information, parentPid, "Parent Process Id"),
    BUILTIN_FIELD(process_information, executable, "Executable"),
    BUILTIN_FIELD(process_information, commandLine, "Command Line"),
    BUILTIN_FIELD(process_information, processStartTime, "Process Start Time",
                  .unit = FLYREC_UNIT_TIMESTAMP),
    BUILTIN_FIELD(process_information, flyrecVersion, "flyrec Version"),
};

const struct builtin_type process_type = {
    { BUILTIN_PROCESS, 0, "flyrec.Process", "Process", "The process that was recorded",
      "Operating System", DECLARE_FIELDS(process_fields) },
    .enabled = true,
    .period = "beginChunk",
};

static const struct flyrec_field child_end_fields[] = {
    BUILTIN_FIELD(child_end, pid, "Child Process Id"),
    BUILTIN_FIELD(child_end, status, "Exit Status",
                  .description = "-1 if a signal ended it, or if it is not known"),
    BUILTIN_FIELD(child_end, signal, "Signal", .description = "0 if none ended it"),
    BUILTIN_FIELD(child_end, userTime, "User Time", .unit = FLYREC_UNIT_NANOSECONDS),
    BUILTIN_FIELD(child_end, systemTime, "System Time", .unit = FLYREC_UNIT_NANOSECONDS),
    BYTES(child_end, peakResidentSize, "Peak Resident Size"),
};

const struct builtin_type child_end_type = {
    { BUILTIN_CHILD_END, 0, "flyrec.ChildEnd", "Child End",
      "A child was reaped; its usage includes the children that it had reaped", "Operating System",
      DECLARE_FIELDS(child_end_fields) },
    .enabled = true,
};

static const struct flyrec_field unrecorded_program_fields[] = {
    BUILTIN_FIELD(unrecorded_program, pid, "Process Id", .description = "-1 if it is not known"),
    BUILTIN_FIELD(unrecorded_program, parentPid, "Parent Process Id"),
    BUILTIN_FIELD(unrecorded_program, commandLine, "Command Line"),
};

const struct builtin_type unrecorded_program_type = {
    { BUILTIN_UNRECORDED_PROGRAM, 0, "flyrec.UnrecordedProgram", "Unrecorded Program",
      "A program that cannot be recorded was started", "Operating System",
      DECLARE_FIELDS(unrecorded_program_fields) },
    .enabled = true,
};

struct child_end child_end_of(int64_t pid, int wait_status, const struct rusage *usage)
{
    return (struct child_end){
        .pid = pid,
        .status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1,
        .signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0,
        .userTime = timeval_to_ns(usage->ru_utime),
        .systemTime = timeval_to_ns(usage->ru_stime),
        .peakResidentSize = (uint64_t)usage->ru_maxrss * KIB,
    };
}
