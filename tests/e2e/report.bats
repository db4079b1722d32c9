#!/usr/bin/env bats
# flyrec report. The page itself is tested in browsers, by web/test/*.test.mjs.
# shellcheck disable=SC2154 # bats sets $stderr.

load lib/helpers
load lib/corpus
load lib/runtimes

WEB=$BATS_TEST_DIRNAME/../../web
CRASH=$SHARED/crash.jfr
SCRIPT=$SHARED/script.jfr

setup_file() {
    enter_folder "$SHARED"
    ulimit -c 0
    # shellcheck disable=SC2016 # The inner shell expands these.
    flyrec record -o "$CRASH" -- \
        bash -c 'for ((i = 0; i < 200000; i++)); do :; done; kill -SEGV $$' || [[ $? == 139 ]]
    # shellcheck disable=SC2016 # The inner shells expand these.
    flyrec record --wall 10ms -o "$SCRIPT" -- bash -c 'bash -c "$1" & bash -c "$1; $2"; wait' script \
        'for ((i = 0; i < 200000; i++)); do :; done' 'kill -SEGV $$'
}

# bats test_tags=unsanitized
@test "the page works in a browser" {
    command -v chromium >/dev/null || skip 'no Chromium; run scripts/install-deps browser'
    [[ -d $WEB/node_modules/playwright-core ]] || skip 'no Playwright; run scripts/install-web-tools'
    require_node
    ln -s "$CRASH" crash.jfr
    ln -s "$SCRIPT" script.jfr
    [[ ! -d $CORPUS ]] || ln -s "$CORPUS/jmc-hotmethods.jfr" java.jfr
    flyrec record --alloc -o maps.jfr -- "$PROGRAMS/blocks" mappings
    flyrec record -o traced.jfr --dump-on 'test.Request>100ms' -- "$PROGRAMS/linked/traced" requests slow
    mv flyrec-dump-*.jfr dump.jfr
    # Chromium's socket needs a shorter path than the test's own folder has.
    TMPDIR=$BATS_RUN_TMPDIR node "$WEB/test/page.test.mjs"
}

# bats test_tags=unsanitized
@test "the page works in Firefox" {
    command -v firefox-esr >/dev/null || skip "no Firefox; install Debian's firefox-esr"
    require_node
    flyrec report -o family.html "$SCRIPT"
    TMPDIR=$BATS_RUN_TMPDIR node "$WEB/test/firefox.test.mjs"
}

@test "every public recording that can be read gives a page" {
    require_corpus
    local file pages=0
    for file in "$CORPUS"/*.jfr*; do
        flyrec summary "$file" &>/dev/null || continue
        flyrec report -o page.html "$file"
        pages=$((pages + 1))
    done
    # The list has each recording's format version in its sixth column.
    assert_between "$pages" "$(awk -F '\t' '$6 ~ /^[12]\./' "$CORPUS/SOURCES.tsv" | wc -l)" 1e9
}

@test "the page forbids the network, and is the same from a pipe" {
    flyrec report -o page.html "$CRASH"
    grep -q "Content-Security-Policy\" content=\"default-src 'none'" page.html
    run -1 grep -E 'https?:' page.html
    flyrec report -o - "$CRASH" | cmp - page.html
}

@test "without -o the page is named after the first input, and replaces none" {
    mkdir 'a folder'
    cp "$CRASH" 'a folder/my.jfrog.jfr'
    gzip <"$CRASH" >packed.jfr.gz
    flyrec report 'a folder/my.jfrog.jfr'
    flyrec report 'a folder/.'
    run -0 --separate-stderr flyrec report packed.jfr.gz "$CRASH"
    assert_equal "$stderr" 'flyrec: wrote packed.html'
    [[ -s 'a folder/my.jfrog.html' && -s 'a folder.html' ]]
    cp "$CRASH" packed.html
    run -2 flyrec report packed.jfr.gz packed.html
    run -2 flyrec report packed.jfr.gz --baseline packed.html
    cmp packed.html "$CRASH"
}

@test "a wrong call or a bad input writes nothing" {
    cp "$CRASH" in.jfr
    echo 'not a recording' >bad.jfr
    run -2 --separate-stderr flyrec report - <in.jfr
    [[ $stderr == *'-o must name the page'* ]]
    run -2 --separate-stderr flyrec report /dev/stdin <in.jfr
    [[ $stderr == *'-o must name the page'* ]]
    run -2 flyrec report -o page.html
    run -2 flyrec report -o page.html --begin never in.jfr
    run -2 flyrec report -o page.html --baseline in.jfr --baseline in.jfr in.jfr
    run -1 flyrec report -o page.html bad.jfr
    run -1 flyrec report -o page.html --baseline missing.jfr in.jfr
    run -1 flyrec report -o /dev/full in.jfr
    run -2 flyrec report -o in.jfr in.jfr
    run -2 flyrec report -o in.jfr --baseline in.jfr "$CRASH"
    cmp in.jfr "$CRASH"
    [[ ! -e page.html ]]
}

@test "each command warns of a filter that removes nothing, and of no other" {
    local command
    for command in 'report -o page.html' 'convert --to collapsed' 'convert --to ndjson' 'merge -o cut.jfr' "diff $CRASH"; do
        # shellcheck disable=SC2086 # It is several words.
        run -0 --separate-stderr flyrec $command --filter absent "$CRASH"
        assert_holds "$stderr" "--filter 'absent' has removed no frame"
        # shellcheck disable=SC2086
        run -0 --separate-stderr flyrec $command --filter main "$CRASH"
        [[ $stderr != *'removed no frame'* ]]
    done
}
