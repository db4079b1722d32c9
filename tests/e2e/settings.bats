#!/usr/bin/env bats
# Settings files, and the settings of recordings that run at once.

load lib/helpers
load lib/linked

# jfc EVENT SETTING VALUE: a file that enables the event and sets that.
jfc() {
    printf '<configuration version="2.0">\n<event name="%s">\n' "$1"
    printf '<setting name="%s">%s</setting>\n' enabled true "$2" "$3"
    printf '</event>\n</configuration>\n'
}

# The folder of each JDK that judges.
jdks() {
    dirname "$(dirname "$(readlink -f "$(type -P java)")")"
    [[ -z ${FLYREC_JDK25:-} ]] || dirname "$(dirname "$(readlink -f "$FLYREC_JDK25/bin/java")")"
}

setup_file() {
    enter_folder "$SHARED"
    linked host 'JFR.start name=a filename=combined.jfr settings=none +test.Step#threshold=1h' emit \
        'JFR.start name=b settings=none +test.Step#threshold=0ms' emit 'JFR.stop name=b' emit >out
    linked host 'JFR.start name=a filename=coarse.jfr jdk.CPUTimeSample#throttle=off' spin \
        'JFR.start name=b settings=profile' spin 'JFR.stop name=b' spin spin >out
    jfc jdk.CPUTimeSample throttle '20 MS' | tee kept.jfc >gone.jfc
    # shellcheck disable=SC2016
    flyrec record -o file.jfr --settings gone.jfc -- \
        sh -c 'rm gone.jfc && cd / && exec "$0" 200' "$PROGRAMS/spin"
    flyrec record -o cpu.jfr --settings kept.jfc --cpu 7ms -- "$PROGRAMS/spin" 200
    flyrec record -o option.jfr --set method-profiling=off -- "$PROGRAMS/spin" 100
    flyrec record -o jdk.jfr --settings "$(jdks | head -n 1)/lib/jfr/default.jfc" -- \
        "$PROGRAMS/spin" 200
    judge ./*.jfr
}

# shortest_period FILE: in ms, among the samples in spin_here.
shortest_period() {
    query "$1" 'sample && has("spin_here") { print ms }' | sort -n | head -n 1
}

@test "the lower threshold of two recordings holds until its recording stops" {
    assert_equal "$(numbers "$SHARED/combined.jfr" test.Step)" 2
}

@test "off abstains, and holds again when the other recording stops" {
    assert_between "$(cpu_ms "$SHARED/coarse.jfr" 'has("spin")')" 40 160
}

@test "a later program follows a settings file that is gone" {
    assert_equal "$(shortest_period "$SHARED/file.jfr")" 20
}

@test "--cpu overrides the file" {
    assert_equal "$(shortest_period "$SHARED/cpu.jfr")" 7
}

@test "--set takes an option of the file" {
    assert_none "$SHARED/option.jfr" sample
}

@test "the JDK's default.jfc samples by the period of jdk.ExecutionSample" {
    assert_between "$(count "$SHARED/jdk.jfr" "$(of jdk.ExecutionSample)")" 5 15
}

@test "an override of the period of jdk.ExecutionSample is the sampler's" {
    flyrec record --set jdk.ExecutionSample#period=100ms -- "$PROGRAMS/spin" 10
    assert_match "$(flyrec view active-settings flyrec.jfr)" 'CPU Time Sample +true +true +100ms'
}

@test "the JDK's files load with their options, and only what matters is passed on" {
    local jdk file
    for jdk in $(jdks); do
        for file in "$jdk"/lib/jfr/{default,profile}.jfc; do
            flyrec record --settings "$file" --set gc=high --set method-profiling=high -- \
                printenv FLYREC_RUN_START >start_arguments 2>err
            run -1 grep Warning err
            grep -qF 'jdk.ExecutionSample#period=10 ms' start_arguments
            run -1 grep GarbageCollection start_arguments
        done
    done
}

@test "jfr configure accepts the installed files, and flyrec what it writes" {
    cmake --install "$BUILD" --prefix installed
    local jdk name
    for jdk in $(jdks); do
        for name in default profile; do
            "$jdk/bin/jfr" configure --input "$PWD/installed/share/flyrec/$name.jfc" \
                method-profiling=max --output made.jfc
            flyrec record --settings made.jfc -- printenv FLYREC_RUN_START >start_arguments
            grep -qF 'jdk.CPUTimeSample#throttle=1ms' start_arguments
        done
    done
}

@test "a wrong value is refused with its file and line before anything runs" {
    jfc jdk.CPUTimeSample throttle often >wrong.jfc
    run -2 flyrec record --settings wrong.jfc -- touch ran
    assert_holds "$output" 'wrong.jfc, line 4' "'often'" 500/s
    [[ ! -e ran ]]
}

@test "a misspelt event gets one warning, however many processes run" {
    flyrec record --set jdk.CPUTimeSampel#skip=1 -- sh -c '/bin/true; /bin/true' 2>err
    assert_equal "$(grep -c "Did you mean 'jdk.CPUTimeSample'" err)" 1
}

@test "expat's debugging variables do not reach the host's stderr" {
    EXPAT_ENTROPY_DEBUG=1 EXPAT_ACCOUNTING_DEBUG=3 linked host JFR.start >out 2>err
    assert_equal "$(<err)" ''
}

# shellcheck disable=SC2154 # start_flyrec sets $started.
@test "a value that is also the built-in default has its say beside another recording" {
    mkfifo input
    exec 8<>input
    start_flyrec record --set wait-threshold=0ms -- sh -c 'read -r line <input'
    wait_until flyrec cmd "$started" JFR.start name=second
    echo >&8
    finish_flyrec
    judge flyrec.jfr
    query flyrec.jfr 'type == "jdk.ActiveSetting" && field("name") == "threshold" { print field("value") }' >values
    grep -qx '0 ns' values
    run -1 grep -x '20 ms' values
}
