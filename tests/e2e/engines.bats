#!/usr/bin/env bats
# Periods under the scheduler tick: by perf events where they are allowed, and else by timers.

load lib/helpers
load lib/linked
load lib/keeper

FINE=jdk.CPUTimeSample#throttle=500us

setup_file() {
    enter_folder "$SHARED"
    keep perf "JFR.start filename=perf.jfr $FINE" half-system:500 'JFR.check verbose=true'
    keep timer forbid-perf "JFR.start filename=timer.jfr $FINE" half-system:500 \
        'JFR.check verbose=true'
    keep switch 'JFR.start filename=switch.jfr jdk.CPUTimeSample#throttle=10ms' spin:200 \
        "JFR.start name=fine $FINE" spin:200 'JFR.stop name=fine' spin:200 'JFR.check verbose=true'
    keep_launched exec '--cpu 500us' spin:200 exec spin:200
    finish_scenarios
    judge ./*.jfr
}

require_perf() {
    [[ -x $PROGRAMS/probe_perf ]]
    "$PROGRAMS/probe_perf" || skip 'perf events are not allowed here'
}

@test "a perf event samples below the scheduler tick" {
    require_perf
    assert_holds "$(said perf)" 'CPU sampler: engine=perf period=500us'
    assert_between "$(count "$SHARED/perf.jfr" 'sample && ms < 0.9')" 200 1100
}

@test "under a seccomp filter timers take over, and JFR.check gives the real period and the reason" {
    assert_match "$(said timer)" 'engine=timer period=[0-9]{1,2}(ms|[0-9]{3}us|[0-9]{6}ns)'
    assert_holds "$(said timer)" "500us is below the kernel's tick"
}

@test "with either engine the samples add up to the CPU time, half of which is the kernel's" {
    local name
    for name in perf timer; do
        assert_near "$(cpu_ms "$SHARED/$name.jfr" 'has("half_system")')" \
            "$(value_of cpu_ms "$SHARED/$name.out")" 10
    done
}

@test "changing engines in mid-run doubles and loses no time" {
    assert_near "$(cpu_ms "$SHARED/switch.jfr")" 600 10
    assert_holds "$(said switch)" 'engine=timer period=10ms'
}

# bats test_tags=unsanitized
@test "the kernel's frames follow a change of the period" {
    need_root
    require_perf
    local frames=jdk.CPUTimeSample#kernelFrames=true
    record_linked slow "$frames jdk.CPUTimeSample#throttle=10s" keeper spin:1500 \
        "JFR.start filename=fine.jfr $frames jdk.CPUTimeSample#throttle=2ms" half-system:1500
    judge fine.jfr
    assert_some fine.jfr 'sample && has("half_system") && has("vfs_read")'
}

@test "a fine period goes on across an exec" {
    assert_near "$(cpu_ms "$SHARED/exec.jfr" 'has("spin")')" 400 10
}
