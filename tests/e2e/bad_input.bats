#!/usr/bin/env bats
# What cannot work is reported before anything runs, with its cause.
# shellcheck disable=SC2154

load lib/helpers

# refuses STATUS MESSAGE-REGEX ARGUMENT...
refuses() {
    run "-$1" --separate-stderr flyrec "${@:3}"
    assert_match "$stderr" "$2"
    assert_equal "$output" ''
    assert_equal "$(find . -type f -name '*.jfr*')" ''
    assert_empty "$TMPDIR"
}

@test "a missing command gets an example" {
    refuses 2 'flyrec record .*-- ' record
    refuses 2 'flyrec record .*-- ' record -o out.jfr --
}

@test "an unknown verb or option is named" {
    refuses 2 recrod recrod
    refuses 2 --colour record --colour -- echo ran
    refuses 2 --cpu record --cpu
}

@test "a bad --cpu value is shown with examples of good ones" {
    local value
    for value in fast 10 -1ms 10lightyears 5/fortnight 99999999999999999999ms ''; do
        refuses 2 "$value.*[0-9]+ ?ms" record --cpu "$value" -- echo ran
    done
}

@test "a command that is not found gives 127" {
    refuses 127 no-such-command record -- no-such-command
    refuses 127 missing/command record -- missing/command
}

@test "a command that cannot run gives 126" {
    echo 'echo ran' >not-executable
    refuses 126 'not-executable.*([Pp]ermission|executable)' record -- ./not-executable
    mkdir folder
    refuses 126 folder record -- ./folder
}

@test "an output that cannot be written is reported with the cause" {
    refuses 1 'missing.*No such file' record -o missing/out.jfr -- echo ran
    refuses 1 'missing.*No such file' record -o 'missing/%p.jfr' -- echo ran
    mkdir taken
    refuses 1 'taken.*(directory|folder)' record -o taken -- echo ran
    : >plain
    refuses 1 'plain.*Not a directory' record -o plain/out.jfr -- echo ran
}

@test "a set-id program is named as such" {
    # Debian's chage is set-gid, to a group that no user is in.
    [[ -g /usr/bin/chage ]] || skip '/usr/bin/chage is not set-gid here'
    refuses 1 'chage.*set-?(g|u|group-|user-)?(id|ID)' record -- /usr/bin/chage --help
}

@test "a refusal leaves an older output as it was" {
    echo older >kept
    refuses 127 no-such-command record -o kept -- no-such-command
    assert_equal "$(<kept)" older
}
