#!/usr/bin/env bats
# Completion, by pressing Tab in real shells.
# bats file_tags=unsanitized

load lib/helpers
load lib/container

# What is typed, and after the bar what Tab adds.
LINES_AND_ENDS='flyrec conv|ert
flyrec --v|ersion
flyrec help sym|bolize
flyrec record --rep|ository
flyrec record --repository s|tore/
flyrec record --settings pro|file
flyrec record --settings min|e.jfc
flyrec record --set wait-t|hreshold=
flyrec record --set jdk.FileRead#thres|hold=
flyrec record --cpu=o|ff
flyrec convert --during "jdk.FileFo|rce"
flyrec record -o ser|ver.jfr
flyrec record --maxage ser|
flyrec record --idle -- own-pro|gram
flyrec record --cpu 1ms own-pro|gram
flyrec record --cpu=1ms -o out -- flyrec conv|ert
flyrec record flyrec convert --to sp|eedscope
flyrec convert --to=nd|json
flyrec convert server.jfr --weight b|ytes
flyrec convert --events jdk.CPULoad,flyrec.Cr|ash
flyrec convert --to csv two|\ words.jfr
flyrec print server.jfr ser|ver.jfr
flyrec print -- --js|
flyrec view hot-m|ethods
flyrec view --width 80 all-e|vents
flyrec view jdk.ThreadPa|rk
flyrec view --truncate b|eginning
flyrec view hot-methods ser|ver.jfr
flyrec view hot-methods hot-m|
flyrec diff --js|on
flyrec diff server.jfr ser|ver.jfr
flyrec merge -o ser|ver.jfr
flyrec trim --preset n|ative-image
flyrec recover s|tore/
flyrec configure wait-thr|eshold=
flyrec configure --input pro|file
flyrec cmd 1 JFR.du|mp
flyrec cmd 1 JFR.dump filen|ame=
flyrec cmd 1 JFR.dump name=a filename=ser|ver.jfr
flyrec cmd 1 help Thr|ead.print
flyrec cmd 1 VM.uptime -d|ate
flyrec ps ser|
flyrec nothing ser|'

prepare() {
    mkdir store bin
    touch server.jfr mine.jfc 'two words.jfr'
    ln -s /bin/true bin/own-program
    PATH=$BUILD/bin:$PWD/bin:$PATH
}

PRESS_TAB=(timeout 120 zsh -f "$BATS_TEST_DIRNAME/lib/press-tab.zsh")

# The shells differ in what they put after a word, but no blank may follow an equals sign.
assert_completes() {
    prepare
    cut -d'|' -f1 <<<"$LINES_AND_ENDS" | "${PRESS_TAB[@]}" "$1" "$BUILD/share" |
        sed 's/\([^=]\) $/\1/; s/--repository=$/--repository/; s/\\#/#/' >got
    diff <(tr -d '|' <<<"$LINES_AND_ENDS") got
}

@test "bash completes commands, options, values, files and a wrapped command" {
    assert_completes bash
}

@test "zsh completes commands, options, values, files and a wrapped command" {
    assert_completes zsh
}

@test "both complete the pid of the one process that listens" {
    require_containers
    prepare
    local shell pid
    for shell in bash zsh; do
        # shellcheck disable=SC2016
        "${CONTAINER[@]}" bash -c 'exec < <(sleep 600 | $0)
            read -r _ pid && echo "$pid" &&
                printf "%s\n" "flyrec top $pid" "flyrec cmd " "flyrec attach $pid" | "$@"' \
            "$PROGRAMS/linked/listening" "${PRESS_TAB[@]}" "$shell" "$BUILD/share" >got
        read -r pid <got
        assert_match "$(sed -n 2p got)" "^flyrec top $pid ?$"
        assert_equal "$(sed -n 3p got)" "flyrec cmd $pid "
        assert_match "$(sed -n 4p got)" "^flyrec attach $pid ?$"
    done
}
