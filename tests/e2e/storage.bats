#!/usr/bin/env bats
# A disk that is full, read-only or emptied under the recorder costs data at most, and that is counted.
# shellcheck disable=SC2154 # bats sets $stderr.

load lib/helpers
load lib/victim

# in_own_mounts SCRIPT: runs it where mounts are its own. `victim` runs that program.
in_own_mounts() {
    unshare --map-root-user --mount true 2>/dev/null || skip 'no mount namespaces here'
    unshare --map-root-user --mount bash -ec "victim() { ${LAUNCH[*]@Q} ${VICTIM@Q} \"\$@\"; }; $1"
}

assert_notice() {
    assert_match "$(list "$1" flyrec.Notice fields)" "$2"
}

@test "a deleted repository comes back with the chunk that was growing" {
    start_victim 'JFR.configure repositorypath=repository spoolpath=spools' \
        'JFR.start flush-interval=10ms' emit pause_for_test emit pause_for_test kill_self
    has_chunk() { compgen -G 'repository/*/0000000001.jfr'; }
    wait_until has_chunk
    wait_until rm -r repository
    resume_victim
    await_pause
    wait_until has_chunk
    resume_victim
    finish_flyrec
    flyrec recover repository -o out.jfr
    judge out.jfr
    assert_exactly_once out.jfr tally
}

@test "chunks that were deleted are counted as lost, and a dump has the rest" {
    start_victim 'JFR.configure repositorypath=repository' 'JFR.start filename=out.jfr' emit \
        'JFR.dump filename=first.jfr' pause_for_test emit
    rm -r repository
    resume_victim
    finish_flyrec
    assert_equal "$status" 0
    judge out.jfr
    assert_equal "$(count out.jfr "$(of test.Padded)")" 1000
    assert_equal "$(total out.jfr jdk.DataLoss amount)" "$(stat -c %s first.jfr)"
    assert_notice out.jfr 'chunks were deleted'
    assert_empty repository
}

@test "with nowhere to write but the output, it records in memory and says what that gives up" {
    touch file
    TMPDIR=$PWD/file run -0 --separate-stderr linked victim 'JFR.start filename=out.jfr' emit \
        'JFR.dump filename=early.jfr' emit
    assert_match "$stderr" 'nothing survives a kill'
    judge out.jfr
    assert_exactly_once out.jfr tally
    assert_notice out.jfr 'nothing survives a kill'
}

@test "a dump from memory is whole, although new chunks are pushing out the old" {
    touch file
    TMPDIR=$PWD/file linked keeper JFR.start bulk:40000 pour:500000 'JFR.dump filename=a.jfr' \
        'JFR.dump filename=b.jfr' 'JFR.dump filename=c.jfr' >out
    for name in a b c; do
        run -0 --separate-stderr flyrec summary $name.jfr
        assert_equal "$stderr" ''
    done
}

@test "a full disk holds events back, a dump elsewhere still has them, and recording resumes" {
    mkdir small
    in_own_mounts "mount -t tmpfs -o size=512k none small && mkfifo input
        victim 'JFR.configure repositorypath=small/r spoolpath=spools' 'JFR.start filename=out.jfr' \
            'JFR.dump filename=first.jfr' pause_for_test emit 'JFR.dump filename=full.jfr' \
            'JFR.dump maxsize=1 filename=newest.jfr' pause_for_test emit <>input >output &
        paused() { until [[ \$(grep -c paused output) == \$1 ]]; do kill -0 \$!; sleep 0.02; done; }
        paused 1; ! cat /dev/zero >small/ballast 2>/dev/null; echo >input
        paused 2; cp tally full.tally; rm small/ballast; echo >input
        wait \$!"
    judge full.jfr out.jfr
    assert_exactly_once full.jfr full.tally
    assert_match "$(flyrec summary newest.jfr)" $'Chunks: 1\n'
    assert_exactly_once out.jfr tally
    assert_notice out.jfr 'No space left'
}

@test "a full spool file system drops and counts events, and raises no SIGBUS" {
    mkdir small
    in_own_mounts "mount -t tmpfs -o size=64k none small
        victim 'JFR.configure spoolpath=small' 'JFR.start settings=none filename=out.jfr \
            flyrec.CPUTimeUsage#enabled=false flyrec.Process#enabled=false' emit emit emit"
    judge out.jfr
    local lost
    lost=$(total out.jfr jdk.DataLoss events)
    ((lost > 0))
    assert_equal $(($(count out.jfr "$(of test.Padded)") + lost)) 3000
    assert_notice out.jfr 'file system of a spool was full'
}

@test "a read-only repository is refused by name, before anything runs" {
    mkdir fixed
    run -1 --separate-stderr in_own_mounts "mount -t tmpfs -o ro none fixed
        ${FLYREC@Q} record --repository fixed -- touch ran"
    assert_match "$stderr" 'fixed.*Read-only'
    [[ ! -e ran ]]
}

@test "a limit on file sizes raises no SIGXFSZ, and what fits is kept" {
    local steps=(emit emit emit emit emit emit emit emit emit emit) limit
    for limit in 0 1 200 4000; do
        # The tally must be there already, since the program could not make it under the limit.
        truncate -s 24 tally
        run -0 flyrec record -o "$limit.jfr" -- \
            bash -c "ulimit -S -f $limit; exec \"\$@\"" bash "$VICTIM" "${steps[@]}"
        mv tally "$limit.tally"
    done
    judge 4000.jfr
    assert_exactly_once 4000.jfr 4000.tally
}

@test "an output that can no longer be written leaves the recording for recover, and says so" {
    mkdir gone
    run -1 --separate-stderr flyrec record -o gone/out.jfr -- sh -c "rmdir gone; exec '$VICTIM' emit"
    assert_match "$stderr" "cannot write .*gone/out.jfr.*flyrec recover"
    flyrec recover tmp/flyrec-* -o out.jfr
    judge out.jfr
    assert_exactly_once out.jfr tally
    flyrec clean
    assert_empty tmp
}

@test "where shared memory has no room for a spool, it lies in the process's folder" {
    in_own_mounts "mount -t tmpfs -o size=8k none /dev/shm
        ${LAUNCH[*]@Q} ${FLYREC@Q} record -o out.jfr -- ${VICTIM@Q} emit kill_self || true"
    judge out.jfr
    assert_exactly_once out.jfr tally
}

@test "metadata that is larger than a chunk should be does not push out the events" {
    # The types are there first, or each flush among them would write the metadata again.
    linked endings emit_many_types 'JFR.start filename=out.jfr maxsize=1200k' emit_many_types
    assert_equal "$(flyrec summary out.jfr | awk '$1 ~ /^test\.Type/ { sum += $2 } END { print sum }')" 3000
}
