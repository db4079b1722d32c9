#!/usr/bin/env bats
# A recording carries the time zone of the machine that made it.
# shellcheck disable=SC2016

load lib/helpers
load lib/linked

# A summer that lasts until weeks from today.
ZONE='AAA-9:30BBB,J182,J150'
[[ $(date +%m) != 0[5-7] ]] || ZONE='AAA-9:30BBB,J32,J330'

# in_zone FILE OFFSET: a reader in another zone prints that one, be it flyrec or the JDK.
in_zone() {
    local reader
    for reader in flyrec jfr; do
        assert_equal "$(TZ=UTC $reader print --json "$1" | grep -o '"startTime": "[^"]*' |
            grep -o '\([-+].....\|Z\)$' | sort -u)" "$2" || return
    done
}

@test "the collector's merged recording has it, and print agrees with view" {
    TZ=$ZONE flyrec record -o merged.jfr -- sh -c '"$0" 50; "$0" 50' "$PROGRAMS/spin"
    in_zone merged.jfr +10:30
    local printed
    printed=$(flyrec print --events CPUTimeSample merged.jfr | grep -om1 'startTime = ..:..:..')
    assert_holds "$(TZ=$ZONE flyrec view --width 200 jdk.CPUTimeSample merged.jfr)" "${printed##* }"
}

@test "so has that of a host that records itself, and one that is recovered" {
    export TZ=America/Phoenix
    record_linked own '' victim emit
    in_zone own.jfr -07:00
    linked victim 'JFR.configure repositorypath=repository' JFR.start emit kill_self >/dev/null || true
    flyrec recover repository -o recovered.jfr
    in_zone recovered.jfr -07:00
}
