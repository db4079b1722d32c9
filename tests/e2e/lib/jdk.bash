# The JDK as the judge of recordings. A CONDITION is awk, over the names in events.awk.

QUICK_START=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xshare:auto -XX:-UsePerfData)

require_jdk25() {
    [[ -n ${FLYREC_JDK25-} ]] || skip 'no JDK 25; run scripts/conda-tool --install jdk25, or set FLYREC_JDK25'
}

jfr() {
    command jfr "${QUICK_START[@]/#/-J}" "$@"
}

jfr25() {
    "$FLYREC_JDK25/bin/jfr" "${QUICK_START[@]/#/-J}" "$@"
}

run_judge() {
    "$1" "${QUICK_START[@]}" --add-opens jdk.jfr/jdk.jfr.internal.tool=ALL-UNNAMED \
        -cp "$BUILD/tests/e2e" Judge "${@:2}"
}

# On another platform, scripts/serve-judge has the JDKs of the build machine do it.
ask_judge() {
    local request file number=0
    request=$(mktemp -d -p "$FLYREC_JUDGE_QUEUE")
    for file; do
        cp "$file" "$request/$((++number)).jfr" || fail "there is no $file" || return
    done
    touch "$request/asked"
    wait_until test -e "$request/answered" || return
    [[ -e $request/accepted ]] || fail "the JDKs cannot read all of: $*" "$(<"$request/said")" || return
    number=0
    for file; do
        cp "$request/$((++number)).jfr.tsv" "$file.tsv"
    done
    rm -r "$request"
}

# judge FILE...: each JDK must print every file to its end, and both must see the same events.
# It starts a JVM for each JDK, so give it all files at once. The rest of this file needs it first.
judge() {
    (($#)) || misuse 'judge got no file' || return
    [[ -z ${FLYREC_JUDGE_QUEUE-} ]] || { ask_judge "$@"; return; }
    run_judge java .tsv "$@" || fail "JDK 17 cannot read all of: $*" || return
    # Sanitizers change nothing in the files, so one judge is enough there.
    [[ -n ${FLYREC_JDK25-} && -z ${FLYREC_ASAN_RUNTIME-} ]] || return 0
    run_judge "$FLYREC_JDK25/bin/java" .tsv25 "$@" || fail "JDK 25 cannot read all of: $*" || return
    local file
    for file; do
        cmp -s "$file.tsv" "$file.tsv25" ||
            fail "JDK 17 and JDK 25 differ on $file" "$(diff "$file.tsv" "$file.tsv25" | cut -c -900 | head -4 || true)" ||
            return
    done
}

# query FILE AWK-PROGRAM: the types and fields that it names must be in the recording's metadata, or
# among the words of $UNDECLARED.
query() {
    takes 2 "$@" || return
    [[ -f $1.tsv ]] || misuse "$1 was never judged" || return
    [[ ! -f $1 || ! $1 -nt $1.tsv ]] || misuse "$1 has changed since it was judged" || return
    local fault status=0
    fault=$(PROGRAM=$2 UNDECLARED=${UNDECLARED-} awk -f "$LIB/check-query.awk" "$LIB/events.awk" - <"$1.tsv") ||
        fault='it cannot be checked'
    [[ -z $fault ]] || misuse "bad query of $1: $fault" "$2" || return
    awk -f "$LIB/events.awk" -f <(printf '%s\n' "$2") <"$1.tsv" || status=$?
    # 141 is SIGPIPE, from a reader that has had enough.
    ((status == 0 || status == 141)) || misuse "awk failed with status $status on $1:" "$2"
}

# count FILE CONDITION
count() {
    takes 2 "$@" && query "$1" "($2) { matching++ } END { print matching + 0 }"
}

# cpu_ms FILE [CONDITION]: the CPU time that the matching samples stand for.
cpu_ms() {
    (($# != 1)) || set -- "$1" 1
    takes 2 "$@" && query "$1" "sample && ($2) { sum_ms += ms } END { printf \"%.1f\", sum_ms }"
}

# assert_none FILE CONDITION
assert_none() {
    takes 2 "$@" || return
    local events
    events=$(query "$1" "($2) && shown++ < 3 { print substr(\$0, 1, 900) }") || return
    [[ -z $events ]] || fail "$1 has events where: $2" "$events"
}

# assert_some FILE CONDITION
assert_some() {
    takes 2 "$@" || return
    local events
    events=$(count "$1" "$2") || return
    ((events > 0)) || fail "$1 has no event where: $2"
}

# assert_all FILE WHICH CONDITION: some events match WHICH, and all of those meet CONDITION.
assert_all() {
    takes 3 "$@" && assert_some "$1" "$2" && assert_none "$1" "($2) && !($3)"
}

# assert_share_of FILE WHICH CONDITION PERCENT: as assert_all, for that share of them at least.
assert_share_of() {
    takes 4 "$@" && assert_some "$1" "$2" || return
    assert_between "100 * $(count "$1" "($2) && ($3)") / $(count "$1" "$2")" "$4" 100 ||
        fail "that is the percentage where: $3" "of the events where: $2"
}
