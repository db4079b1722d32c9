#!/usr/bin/env bats
# The launcher's pid stands for its whole tree.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/control
load lib/collector

# start_tree OPTION...: a shell that runs each line that `order` gives it.
start_tree() {
    mkfifo orders
    exec 7<>orders
    start_flyrec record "$@" -- bash -c 'echo $$ >shell; while read -r line; do eval "$line"; echo >>obeyed; done <orders' \
        7>&- 2>messages
    orders=0
    order :
    wait_until flyrec cmd "$started" VM.uptime &>/dev/null
}

has_obeyed() {
    [[ -e obeyed ]] && (($(wc -l <obeyed) >= orders))
}

order() {
    ((++orders))
    echo "$1" >&7
    wait_until has_obeyed
}

end_tree() {
    exec 7>&-
    finish_flyrec
}

teardown() {
    [[ ! -s workers ]] || xargs kill -KILL <workers 2>/dev/null || true
    [[ -z ${started-} ]] || end_tree
}

# A child that burns 200 ms and then stays.
add_worker() {
    order '"$PROGRAMS/lingering" 200 >rests & echo $! >>workers'
    wait_until test -s rests
}

@test "one dump holds the living and the ended, by cmd and by jcmd" {
    start_tree
    order '"$PROGRAMS/spin" 200'
    add_worker
    run -0 flyrec cmd "$started" JFR.dump filename=tree.jfr
    assert_equal "${lines[-1]}" "$PWD/tree.jfr"
    jcmd_of jcmd "$started" JFR.dump "filename=$PWD/jcmd.jfr"
    judge tree.jfr jcmd.jfr
    local file
    for file in tree.jfr jcmd.jfr; do
        assert_near "$(cpu_ms "$file" 'has("spin_here")')" 200 25
        assert_near "$(cpu_ms "$file" 'has("before_rest")')" 200 25
    done
    run -1 flyrec cmd "$started" JFR.dump file=x
    assert_match "$output" "Unknown argument 'file'"
    run -1 flyrec cmd "$started" JFR.dump name=absent
    assert_match "$output" 'Could not find absent'
    run -1 flyrec cmd "$started" JFR.dump filename=no/such.jfr
    assert_match "$output" 'No such file'
}

@test "a process that is stopped is in the dump, and is not said to have ended" {
    start_tree
    add_worker
    kill -STOP "$(<workers)"
    flyrec cmd "$started" JFR.dump filename=tree.jfr
    judge tree.jfr
    assert_near "$(cpu_ms tree.jfr 'has("before_rest")')" 200 25
    assert_none tree.jfr "type == \"flyrec.ProcessEnd\" && field(\"processId\") == $(<workers)"
}

@test "a dump leaves out what ended before its time" {
    start_tree
    order '"$PROGRAMS/spin" 100'
    local begin
    begin=$(date -u +%FT%T.%NZ)
    order '"$PROGRAMS/threads" 30 0 >/dev/null'
    flyrec cmd "$started" JFR.dump filename=tree.jfr "begin=$begin"
    judge tree.jfr
    assert_some tree.jfr 'has("burn_four")'
    assert_none tree.jfr 'has("spin_here")'
}

@test "a process's own dump says that its children are left out, and ps shows the tree" {
    start_tree
    run -0 flyrec cmd "$(<shell)" JFR.dump filename=own.jfr
    assert_match "${lines[0]}" ^Dumped
    add_worker
    wait_until tree_has 2
    run -0 flyrec cmd "$(<shell)" JFR.dump filename=own.jfr
    assert_holds "$output" "children are left out; 'flyrec cmd $started JFR.dump'"
    run -0 flyrec ps
    assert_match "$(grep -A2 "^ *$started " <<<"$output")" \
        "record +[^ ]*flyrec record.* $(<shell) .* record {12}\\\\_ bash.* $(<workers) .* record {15}\\\\_ [^ ]*lingering"
}

has_in_all() {
    flyrec cmd "$started" JFR.check "name=$1" | grep -q "in $2 of $2 processes"
}

@test "JFR.start reaches every process, also later ones, and JFR.stop writes them all" {
    start_tree
    order '"$PROGRAMS/spin" 100'
    run -0 flyrec cmd "$started" JFR.start name=second maxage=5m
    assert_match "$output" 'Started recording 2 in 1 process'
    run -1 flyrec cmd "$started" JFR.start name=second
    run -1 flyrec cmd "$started" JFR.start settings=absent.jfc
    assert_match "$output" 'absent\.jfc'
    add_worker
    wait_until has_in_all 2 2
    order '"$PROGRAMS/threads" 30 0 >/dev/null'
    run -0 flyrec cmd "$started" JFR.stop name=2 filename=second.jfr
    judge second.jfr
    assert_some second.jfr 'has("burn_four")'
    assert_some second.jfr "type == \"flyrec.Process\" && field(\"pid\") == $(<workers)"
    assert_none second.jfr 'has("spin_here")'
    run -0 flyrec cmd "$started" JFR.check
    assert_equal "$output" $'Recording 1: name=record maxsize=250.0MB (running)\n in 2 of 2 processes'
}

@test "a recording with a duration and a filename becomes one file, also in an idle run" {
    start_tree --idle
    flyrec cmd "$started" JFR.start duration=1s filename=timed.jfr
    wait_until test -e timed.jfr
    judge timed.jfr
    assert_some timed.jfr "type == \"flyrec.Process\" && field(\"pid\") == $(<shell)"
}

@test "in an idle run, a tree's recording keeps the processes that end, and nothing else is written" {
    start_tree --idle
    flyrec cmd "$started" JFR.start filename=exit.jfr
    order '( for ((i = 0; i < 100000; i++)); do :; done; echo $BASHPID >child )'
    flyrec cmd "$started" JFR.dump filename=dump.jfr
    end_tree
    judge dump.jfr exit.jfr
    assert_some dump.jfr "tid == $(<child)"
    assert_some exit.jfr "tid == $(<child)"
    assert_some exit.jfr "type == \"flyrec.Process\" && field(\"pid\") == $(<shell)"
    [[ ! -e flyrec.jfr ]]
    assert_empty "$TMPDIR"
}

@test "a new collector knows the tree's recordings" {
    start_tree
    flyrec cmd "$started" JFR.start name=second filename=second.jfr
    await_collector
    kill -KILL "$collector"
    add_worker
    wait_until has_in_all 2 2
    end_tree
    judge second.jfr
    assert_some second.jfr "type == \"flyrec.Process\" && field(\"pid\") == $(<workers)"
}

@test "JFR.stop of the run's recording writes the output, and nothing is added later" {
    start_tree
    order '"$PROGRAMS/spin" 100'
    add_worker
    flyrec cmd "$started" JFR.stop name=record
    cp flyrec.jfr stopped.jfr
    order '"$PROGRAMS/threads" 30 0 >/dev/null; kill $(<workers); wait'
    end_tree
    assert_equal "$(echo ./*.jfr)" './flyrec.jfr ./stopped.jfr'
    judge flyrec.jfr stopped.jfr
    assert_some stopped.jfr 'has("spin_here")'
    assert_equal "$(cpu_ms flyrec.jfr 'has("before_rest") || has("spin_here")')" \
        "$(cpu_ms stopped.jfr 'has("before_rest") || has("spin_here")')"
    assert_none flyrec.jfr 'has("burn_four")'
}

@test "top, attach and other commands take the launcher's pid" {
    start_tree
    order '"$PROGRAMS/spin" 100000 & echo $! >>workers'
    wait_until tree_has 2
    run -0 flyrec top "$started"
    assert_match "$output" '% +spin_here'
    flyrec attach "$started" --duration 1s -o attached.jfr
    judge attached.jfr
    assert_some attached.jfr 'has("spin_here")'
    run -0 flyrec cmd "$started" VM.command_line
    assert_match "$output" "$(<shell):.*bash.*$(<workers):.*spin 100000"
    run -1 flyrec cmd "$started" No.such
    assert_match "$output" 'Unknown diagnostic command'
    run -0 flyrec cmd "$started" JFR.check
    assert_equal "$(grep -c ^Recording <<<"$output")" 1
}

chunk_bytes() {
    find tmp -name '*.jfr' -printf '%s\n' 2>/dev/null | awk '{ sum += $1 } END { print sum + 0 }' || true
}

@test "--maxsize bounds the living together, on disk and in a dump" {
    start_tree --maxsize 2M --cpu off
    order 'for _ in 1 2 3 4; do "$PROGRAMS/linked/chatter" & echo $! >>workers; done'
    # By then each has written more than the limit.
    has_written() { (($(cat ./chatter.* 2>/dev/null | wc -l) == 4)); }
    wait_until has_written
    is_within() { (($(chunk_bytes) < 2400000)); }
    wait_until is_within
    flyrec cmd "$started" JFR.dump filename=tree.jfr
    assert_between "$(stat -c %s tree.jfr)" 500000 2097152
    judge tree.jfr
    assert_equal "$(query tree.jfr 'type == "test.Chatter" && !seen[tid]++ { n++ } END { print n }')" 4
    assert_none tree.jfr 'type == "jdk.DataLoss"'
}

# bats test_tags=unsanitized
@test "a root collector neither writes nor reads a file for another user that this one could not" {
    need_root
    local place nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    place=$(mktemp --directory --tmpdir=/tmp)
    cp -r "$BUILD/bin" "$BUILD/lib" "$place"
    chmod 1777 "$place"
    mkdir -m 700 "$place/closed"
    echo '<configuration version="2.0"/>' >"$place/closed/secret.jfc"
    ln -s closed/linked.jfr "$place/link.jfr"
    TMPDIR=$place FLYREC=$place/bin/flyrec start_tree
    order "${nobody[*]} sleep 100 & echo \$! >>workers"
    as_nobody() { "${nobody[@]}" env --chdir "$place" bin/flyrec cmd "$@"; }
    wait_until as_nobody "$(<workers)" JFR.dump "filename=$place/own.jfr"
    assert_equal "$(stat -c %u "$place/own.jfr")" 65534
    run -1 as_nobody "$started" JFR.dump "filename=$place/tree.jfr"
    run -1 as_nobody "$(<workers)" JFR.dump "filename=$place/closed/dump.jfr"
    run as_nobody "$(<workers)" JFR.dump "filename=$place/link.jfr"
    run -1 as_nobody "$(<workers)" JFR.start duration=1s "filename=$place/closed/later.jfr"
    run -1 as_nobody "$(<workers)" JFR.start "settings=$place/closed/secret.jfc"
    assert_match "$output" 'Permission denied'
    run -1 as_nobody "$(<workers)" JFR.configure "repositorypath=$place/closed/repository"
    flyrec cmd "$started" JFR.dump filename=tree.jfr
    order 'kill $(<workers); wait'
    end_tree
    mv "$place" moved
    assert_equal "$(ls moved/closed)" secret.jfc
    [[ ! -e moved/tree.jfr ]]
    judge tree.jfr
    assert_some tree.jfr 'type == "flyrec.Process" && /executable=[^;]*sleep;/'
}
