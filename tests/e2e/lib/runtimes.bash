# For suites that record language runtimes. setup_file makes the runs, and judges them together.

SCRIPTS=$(realpath "$LIB/../../programs/scripts")
export SCRIPTS

# tool NAME: its folder, or nothing.
tool() {
    "$BATS_TEST_DIRNAME/../../scripts/conda-tool" "$1"
}

require_tool() {
    [[ -n $(tool "$1") ]] || skip "no conda-forge $1; run scripts/conda-tool --install $1"
}

# Has `node` run a release that flyrec supports, and fails if there is none.
find_node() {
    local folder
    folder=$("$BATS_TEST_DIRNAME/../../scripts/node-folder")
    [[ -n $folder ]] && { [[ $(command -v node || true) == "$folder/node" ]] || PATH=$folder:$PATH; }
}

require_node() {
    find_node || skip 'no Node 20 or later; run scripts/conda-tool --install node'
}

# record_in NAME [OPTION]... -- COMMAND...: it works in the folder NAME. What it prints is in
# NAME.out, what flyrec says in NAME.said, and each process's recording in NAME-PID.jfr.
record_in() {
    mkdir "$1"
    (cd "$1" && flyrec record -o "../$1-%p.jfr" --cpu 2ms "${@:2}") >"$1.out" 2>"$1.said" ||
        fail "$1 failed" "$(<"$1.said")"
}

# Afterwards $SHARED/NAME stands for the recordings of all its processes.
judge_runs() {
    judge ./*.jfr
    local out
    for out in *.out; do
        cat "${out%.out}"-*.jfr.tsv >"${out%.out}.tsv"
    done
}

# assert_most FILE WHICH CONDITION: some samples match WHICH, and 95% of those meet CONDITION.
assert_most() {
    takes 3 "$@" && assert_share_of "$1" "sample && ($2)" "$3" 95
}

# assert_no_map NAME: of each process that printed "pid NUMBER".
assert_no_map() {
    local pids pid
    pids=$(value_of pid "$SHARED/$1.out") || return
    for pid in $pids; do
        [[ ! -e /tmp/perf-$pid.map ]] || fail "/tmp/perf-$pid.map is left" || return
    done
}
