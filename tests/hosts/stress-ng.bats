#!/usr/bin/env bats
# stress-ng's stressors, each for a second. Add none that signals or touches other processes, fills
# the machine or changes a setting, as kill, clock, madvise, mmapfork and stack do.

load lib/hosts

BOUNDS=(--clone-max 16 --exec-max 4 --sleep-max 16
    --mmap-bytes 8M --mremap-bytes 8M --msync-bytes 8M --timer-freq 10000 --timerfd-freq 10000
    --malloc-bytes 4K --malloc-max 1024 --memfd-bytes 8M --memfd-fds 8
    --vm-rw-bytes 8M --no-madvise --no-oom-adjust --oomable --temp-path /tmp)

# Most of their work is done by processes that end before a scheduler tick, or in sleeps.
# usersyscall forbids system calls, and rlimit files of any size, so neither leaves samples.
# shellcheck disable=SC2034
BRIEF=(bad-altstack clone daemon dup exec exit-group fork mincore munmap prctl rlimit seccomp session
    sigabrt sigchld spawn stackmmap unshare usersyscall vfork vm-segv)

# Its complaints, and whether the stressor did any work.
verdict() {
    awk '$2 == "metrc:" && $5 ~ /^[0-9]+$/ { print $4, ($5 > 0 ? "worked" : "did nothing"); next }
        $2 != "metrc:" { sub(/ in [0-9.]+s.*/, ""); print }' | without_numbers | sort -u
}

stress() {
    local name
    for name; do
        compare "$name" --filter verdict /usr/bin/stress-ng "--$name" 1 --timeout "$SCALE" \
            --verify --metrics-brief "${BOUNDS[@]}" || continue
        assert_holds "$(<"$name.plain/outcome")" "$name worked" || continue
    done
    assert_recorded stress-ng
}

@test "faults and alternate stacks" {
    stress bad-altstack sigsegv signest usersyscall
}

@test "signals that are sent, queued and awaited" {
    stress signal sigpending sigrt sigsuspend
}

# bats test_tags=long
@test "other signals, and jumps" {
    stress alarm sigabrt sigchld sigfd sigfpe sigio sigpipe sigq sigtrap context longjmp
}

# Not pthread, whose last thread is never joined, and can crash in a plain run too.
@test "clone, fork and threads" {
    stress clone fork vfork exit-group
}

# Not zombie, whose check races in a plain run too.
# bats test_tags=long
@test "other ways to start, confine and end a process" {
    stress daemon exec prctl ptrace seccomp session spawn wait
}

@test "timers" {
    stress timer itimer timerfd
}

# bats test_tags=long
@test "sleeps" {
    stress futex hrtimers mutex nanosleep poll sleep
}

@test "mappings" {
    stress mmap mmapfixed mprotect stackmmap
}

# bats test_tags=long
@test "mappings that move, run out or vanish" {
    stress fault mincore mmapaddr mmapmany mremap msync munmap pagemove remap vm-segv
}

# bats test_tags=long
@test "code that traps, changes or comes and goes" {
    stress dynlib far-branch fp-error icache priv-instr vdso
}

# bats test_tags=long
@test "a process's own limits, namespaces and scheduling" {
    stress affinity nice personality pidfd rlimit schedpolicy unshare yield
}

# bats test_tags=long
@test "descriptors, waits and memory" {
    stress close dup eventfd fsize malloc memfd mlock pipe sem vm-rw
}
