#!/usr/bin/env bats
# `view waits` and `view wall` name the cause of a stall, recorded with default settings.

load lib/helpers
load lib/corpus

POSTGRES=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -1)
IDLE='Waiting for work|Threads that did nothing else'

setup_file() {
    enter_folder "$SHARED"
    flyrec record -o lock.jfr -- "$PROGRAMS/stalls" lock >lock.out 2>lock.err
}

teardown() {
    [[ -z ${stopped-} ]] || kill -CONT "$stopped" 2>/dev/null || true
    [[ -z ${started-} ]] || { kill "$started" 2>/dev/null && wait "$started"; } || true
    [[ -z ${PLACE-} ]] || rm -rf "$PLACE"
}

# waits ARGUMENT...: keeps the view in a file, and shows it if the test fails.
waits() {
    flyrec view waits "$@" >view.txt
    cat view.txt
}

# rows TITLES: of those tables, with single blanks. A loaded machine adds rows that are left out.
rows() {
    awk -v title="$1" '$0 ~ "^(" title ")$" { left = 3; inside = 1 } left-- > 0 { next } !NF { inside = 0 }
        inside && !/^(run queue|throttled)/ { $1 = $1; print }' view.txt
}

# ms_of TITLE PATTERN: the time of the rows that match.
ms_of() {
    rows "$1" | tr -d '>' | awk -v pattern="$2" '$0 ~ pattern { ms += $2 * ($3 == "s" ? 1000 : 1) }
        END { print ms + 0 }'
}

first_rows() {
    rows Waits | sed -n "1,$1p"
}

held_ms() {
    value_of held_ms "$SHARED/lock.out"
}

# bats test_tags=unsanitized
@test "a PostgreSQL row lock is a lock, and waiting for the client is idle" {
    [[ -x $POSTGRES/postgres ]] || skip 'no PostgreSQL; run scripts/install-deps servers'
    # The server refuses to be root, so everything lies where any user can reach it.
    PLACE=$(mktemp --directory --tmpdir=/tmp)
    cp -r "$BUILD/bin" "$BUILD/lib" "$PLACE"
    enter_folder "$PLACE"
    chmod -R a+rwX "$PLACE"
    chmod +t "$TMPDIR"
    local as_user=() client=(-h "$PWD" -U test)
    ((EUID != 0)) || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${as_user[@]}" "$POSTGRES/initdb" --no-sync --locale C -A trust -U test data >/dev/null
    env --default-signal "${as_user[@]}" "${LAUNCH[@]}" bin/flyrec record -- \
        "$POSTGRES/postgres" -D data -k "$PWD" -c listen_addresses= -c fsync=off 3>&- &
    started=$!
    wait_until "$POSTGRES/pg_isready" -q "${client[@]}" -d postgres
    "$POSTGRES/psql" -q "${client[@]}" -c 'create table hot as select 0 hits' postgres
    printf '%s\n' 'begin;' 'update hot set hits = hits + 1;' '\sleep 15 ms' 'commit;' >hot.sql
    "$POSTGRES/pgbench" -n -c 8 -t 20 -f hot.sql "${client[@]}" postgres
    kill -INT "$(head -1 data/postmaster.pid)"
    finish_flyrec
    waits flyrec.jfr
    assert_match "$(first_rows 1)" '^lock '
    assert_match "$(first_rows 2)" 'lock [0-9.]+ m?s XactLockTableWait in LockAcquire'
    assert_match "$(rows "$IDLE")" 'idle [0-9.]+ m?s secure_read in WaitEventSetWait'
}

@test "many short fsyncs are a wait for the disk, on their file" {
    [[ $(stat -f -c %T .) != @(tmpfs|ramfs) ]] || skip 'the folder of the tests is not on a disk'
    flyrec record -- "$PROGRAMS/stalls" fsync
    waits flyrec.jfr
    assert_match "$(first_rows 2)" 'disk [0-9.]+ m?s commit_journal in fsync stalls /[^ ]*/journal'
}

@test "a convoy on a Rust mutex comes before the pool that waits for work" {
    [[ -x /usr/bin/rustc ]] || skip 'no rustc; run scripts/install-deps hosts'
    /usr/bin/rustc -O "$BATS_TEST_DIRNAME/../programs/rust/convoy.rs"
    flyrec record -- ./convoy
    waits flyrec.jfr
    assert_match "$(first_rows 1)" '^lock [0-9.]+ s convoy::settle_account in std::.*lock'
    assert_match "$(rows "$IDLE")" \
        'idle [0-9.]+ s convoy::next_job in std::'
}

@test "a deadlock's cycle comes first" {
    flyrec record -- "$PROGRAMS/stalls" deadlock
    waits flyrec.jfr
    assert_equal "$(sed -n 2p view.txt)" Deadlock
    assert_equal "$(rows Deadlock | sed -E 's/ \([0-9]+\)//g' | sort)" \
        $'creditor credit in pthread_mutex_lock debtor\ndebtor debit in pthread_mutex_lock creditor'
    assert_equal "$(first_rows 2 | cut -d' ' -f1,4 | sort)" $'lock credit\nlock debit'
}

@test "a stopped Redis is shown as stopped, and its client as waiting for it" {
    command -v redis-server >/dev/null || skip 'no Redis; run scripts/install-deps test'
    mkfifo go
    # shellcheck disable=SC2016 # The inner shell expands it.
    start_flyrec record -- bash -c 'redis-server --port 0 --unixsocket socket --save "" \
        --pidfile "$PWD/pid" >/dev/null & read -r <go; timeout 1.5 redis-cli -s socket ping
        touch gave-up; wait'
    wait_until redis-cli -s socket ping
    wait_until test -s pid
    stopped=$(<pid)
    kill -STOP "$stopped"
    echo >go
    wait_until test -e gave-up
    kill -CONT "$stopped"
    redis-cli -s socket shutdown nosave
    stopped=
    finish_flyrec
    waits flyrec.jfr
    assert_match "$(first_rows 1)" '^stopped '
    assert_match "$(first_rows 5)" 'stopped [0-9.]+ s [^ ]+ in [^ ]+ redis-server'
    assert_match "$(rows Waits)" 'network [0-9.]+ m?s [^ ]+ in [^ ]+ redis-cli socket'
}

@test "poll, select and epoll_wait each have a row" {
    flyrec record -- "$PROGRAMS/stalls" polls
    waits flyrec.jfr
    for call in poll select epoll_wait; do
        assert_between "$(ms_of "$IDLE" "^idle .* watch_nothing in $call ")" 200 2000
    done
}

@test "a lock is counted once, ahead of thirty idle workers, and names stay text" {
    waits "$SHARED/lock.jfr"
    assert_holds "$(flyrec print --events JavaMonitorEnter "$SHARED/lock.jfr")" update
    assert_near "$(ms_of Waits '^lock .* update')" "$(held_ms)" 30
    assert_holds "$(first_rows 2)" 'update in pthread_mutex_lock up\x1b[2Jdater held by stalls'
    assert_match "$(rows "$IDLE")" \
        'idle [0-9.]+ s next_job in pthread_cond_wait pool \+[0-9]+'
}

@test "threads that did nothing else are put apart" {
    waits "$SHARED/lock.jfr"
    assert_holds "$(rows 'Threads that did nothing else')" 'next_job in pthread_cond_wait pool'
}

@test "without samples the wait events count, and are marked as thinned" {
    flyrec record --wall off -- "$PROGRAMS/stalls" lock >out
    waits flyrec.jfr
    assert_match "$(first_rows 2)" 'lock >[0-9.]+ m?s update in jdk.JavaMonitorEnter'
    assert_near "$(ms_of Waits '^lock .* update')" "$(value_of held_ms out)" 30
    assert_holds "$(<view.txt)" 'A threshold of 10 ms' 'no wall-clock samples'
}

@test "an empty view says why" {
    flyrec record --wall off -- true
    waits flyrec.jfr
    assert_holds "$(<view.txt)" 'no wall-clock samples and no wait events' 'flyrec record --wall'
    waits --thread nobody "$SHARED/lock.jfr"
    assert_holds "$(<view.txt)" 'the selection holds none'
}

@test "a selection takes its part of a long sample" {
    waits --during jdk.ThreadSleep "$SHARED/lock.jfr"
    assert_near "$(ms_of Waits '^sleep .* hold_up')" "$(held_ms)" 30
    run -1 grep -E 'update|next_job' view.txt
    waits "$SHARED/lock.jfr"
    whole=$(ms_of Waits '^lock .* update')
    waits --end +700ms "$SHARED/lock.jfr"
    before=$(ms_of Waits '^lock .* update')
    waits --begin +700ms "$SHARED/lock.jfr"
    assert_between "$before" 0 750
    assert_near "$before + $(ms_of Waits '^lock .* update')" "$whole" 3
}

@test "wall has CPU time and waiting side by side" {
    flyrec view wall "$SHARED/lock.jfr" >view.txt
    cat view.txt
    table=$(rows 'Wall-clock time by function')
    assert_match "$table" 's - [0-9.]+ m?s [0-9.]+ m?s - update'
    assert_match "$table" '- - - - [0-9.]+ s next_job'
    assert_between "$(sed -nE 's/.*: CPU ([0-9]+) ms.*/\1/p' view.txt)" 50 400
}

@test "the summary points to the biggest wait, if there is one" {
    assert_match "$(<"$SHARED/lock.err")" 'most of all (lock|sleep), [0-9.]+ s in (update|hold_up)'
    run -0 flyrec record --wall off -- "$PROGRAMS/stalls" polls
    [[ $output != *outweighs* ]]
}

@test "the summary names what that wait is on" {
    run -0 flyrec record -- sh -c '{ for i in 1 2 3; do head -c 1M /dev/zero & done; wait; } | sleep 1'
    assert_match "$output" 'most of all network, [^;]*, on pipe:'
}

@test "convert weighs either type of sample by time, and never adds them" {
    for events in profiler.WallClockSample flyrec.WaitSample 'WallClockSample,WaitSample'; do
        ns=$(flyrec convert --to collapsed --weight time --events "$events" "$SHARED/lock.jfr" |
            awk '/;update[; ]/ { ns += $NF } END { printf "%.0f", ns }')
        assert_near "$ns / 1e6" "$(held_ms)" 30
    done
    flyrec convert --to trace "$SHARED/lock.jfr" >trace.json
    run -1 grep -E '"cat":"(flyrec.WaitSample|profiler.WallClockSample)"' trace.json
    flyrec convert --to trace --events WaitSample "$SHARED/lock.jfr" >trace.json
    grep -q '"cat":"flyrec.WaitSample"' trace.json
}

@test "async-profiler's sleeping threads are no CPU time in later chunks either" {
    require_corpus
    file=$CORPUS/jfrs-profiler-multichunk.jfr
    assert_equal "$(flyrec convert --to collapsed "$file" | awk '{ n += $NF } END { print n }')" 673
    flyrec report -o page.html "$file"
    sed -nE 's/.*id="data">([^<]*).*/\1/p' page.html | base64 -d >data.z
    python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))' \
        <data.z >data
    assert_holds "$(grep -ao '"name":"jdk.ExecutionSample"[^}]*' data)" '"length":673,'
    waits "$file"
    assert_holds "$(<view.txt)" 'CPU 33.65 s'
}

@test "a child's sleep from before its first sample is not counted again from its event" {
    flyrec record -- sh -c 'sleep 1; true'
    run -0 flyrec view waits flyrec.jfr
    assert_holds "$output" nanosleep
    [[ $output != *jdk.ThreadSleep* ]]
}
