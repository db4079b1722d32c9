# What every suite loads. Each test runs in an empty folder of its own, with TMPDIR inside it.

bats_require_minimum_version 1.8.0

export BUILD=${FLYREC_BUILD:-$BATS_TEST_DIRNAME/../../build}
export FLYREC=$BUILD/bin/flyrec
export PROGRAMS=$BUILD/tests/programs
export LC_ALL=C.UTF-8
LIB=${BASH_SOURCE[0]%/*}

# shellcheck source=failures.bash
source "$LIB/failures.bash"
# shellcheck source=assert.bash
source "$LIB/assert.bash"
# shellcheck source=jdk.bash
source "$LIB/jdk.bash"

# A suite whose tests share recordings calls this in setup_file, and finds them in $SHARED. A setup
# of a suite's own must call it too.
export SHARED=$BATS_FILE_TMPDIR
enter_folder() {
    cd "$1" || return
    watch_for_failures "$PWD"
    export TMPDIR=$PWD/tmp
    mkdir "$TMPDIR"
    # Hosts are not ours to check for leaks, and they keep their own fault handling.
    export ASAN_OPTIONS=detect_leaks=0:handle_segv=0:use_sigaltstack=0:log_path=$PWD/sanitizer
    # Beside ASan, only UBSan's summary reaches the log, and the collector has no stderr.
    export UBSAN_OPTIONS=print_summary=1:print_stacktrace=1:log_path=$PWD/sanitizer
}

setup() {
    enter_folder "$BATS_TEST_TMPDIR"
}

teardown() {
    [[ -z ${started-} ]] || { kill "$started" 2>/dev/null && wait "$started"; } || true
}

need_root() {
    ((EUID == 0)) || skip 'needs root'
}

# Hosts are built without ASan, so its runtime has to come in ahead of our libraries.
LAUNCH=(env ${FLYREC_ASAN_RUNTIME:+"LD_PRELOAD=$FLYREC_ASAN_RUNTIME"})

flyrec() {
    "${LAUNCH[@]}" "$FLYREC" "$@"
}

# start_flyrec ARGUMENT...: in the background, with its pid in $started. A shell would have it
# ignore SIGINT and SIGQUIT there.
start_flyrec() {
    env --default-signal "${LAUNCH[@]}" "$FLYREC" "$@" 3>&- &
    started=$!
}

# Waits for what start_flyrec began, and sets $status.
# shellcheck disable=SC2034
finish_flyrec() {
    status=0
    wait "$started" || status=$?
    started=
}

# wait_until COMMAND...: for a minute at most.
wait_until() {
    (($#)) || misuse 'wait_until got no command' || return
    local deadline=$((SECONDS + 60))
    until TRYING=1 "$@"; do
        ((SECONDS < deadline)) || fail "still not true after a minute: $*" || return
        sleep 0.02
    done
}

now_us() {
    echo "${EPOCHREALTIME/./}"
}

# value_of KEY FILE: from lines of "KEY VALUE". There must be one.
value_of() {
    takes 2 "$@" || return
    awk -v key="$1" '$1 == key && NF > 1 { print $2; found = 1 } END { exit !found }' "$2" ||
        fail "$2 has no value of $1"
}
