#!/usr/bin/env bats
# Profiles for a server, against lib/profile_server.py. tests/otlp has a real receiver.
# shellcheck disable=SC2154 # start_server sets $url.

load lib/helpers
load lib/corpus
load lib/profile_server

TRACED=$PROGRAMS/linked/traced
OWN=$SHARED/own.jfr
SECRET=hunter2hunter2

setup_file() {
    enter_folder "$SHARED"
    flyrec record -o "$OWN" --wall off -- "$TRACED" slow
    judge "$OWN"
}

teardown() {
    [[ -z ${started-} ]] || { kill "$started" 2>/dev/null && wait "$started"; } || true
    stop_server
}

# asked JQ-FILTER: over the array of all requests.
asked() {
    jq -rs "$1" server/requests
}

sends_all_while_it_runs() {
    start_server
    start_flyrec record -o out.jfr "$1" "$url" --push-interval 1s --wall 10ms --alloc --service shop \
        --label zone=b -- "$TRACED" requests wait_for_go helpers
    wait_until has_arrived cpu
    touch go
    finish_flyrec
    judge out.jfr
    assert_equal "$(arrived cpu)" "$(recorded_ns out.jfr)"
    assert_equal "$(arrived cpu 'span == "1010101010101010" && trace ~ /^1+$/ && stack ~ /help_first/')" \
        "$(recorded_ns out.jfr 'has("help_first") && trace_id != ""')"
    has_arrived wall 'stack ~ /serve_second/ && span == "2020202020202020"'
    # A sanitizer's malloc is not sampled.
    [[ -n ${FLYREC_ASAN_RUNTIME-} ]] || has_arrived alloc_space 'stack ~ /^serve_second;/'
    assert_equal "$(cut -f 1 server/samples | sort -u)" 'shop{zone=b}'
    assert_equal "$(asked 'map(.status) | unique[]')" 200
}

@test "Pyroscope gets each kind of profile while the program runs, and the sums are the recording's" {
    sends_all_while_it_runs --pyroscope
}

@test "so does an OTLP receiver" {
    sends_all_while_it_runs --otlp
}

# bats test_tags=unsanitized
@test "attach sends what it records from outside" {
    start_server
    sh -c 'until [ -e go ]; do :; done' 3>&- &
    start_flyrec attach -d 0 -o out.jfr --pyroscope "$url" --push-interval 1s $!
    wait_until has_arrived cpu
    touch go
    finish_flyrec
    judge out.jfr
    assert_equal "$(arrived cpu 'series == "sh{}"')" "$(recorded_ns out.jfr)"
}

@test "push and convert give a file's sums and build ids" {
    start_server
    flyrec push --pyroscope "$url" "$OWN"
    assert_equal "$(arrived cpu 'series == "traced{}"')" "$(recorded_ns "$OWN")"
    flyrec convert --to otlp -o request.pb "$OWN"
    grep -qa "$(readelf -n "$TRACED" | awk '/Build ID/ { print $3 }')" request.pb
    curl -sf --data-binary @request.pb "$url/v1development/profiles"
    assert_equal "$(arrived cpu)" $((2 * $(recorded_ns "$OWN")))
}

@test "a JVM's old file is refused by Pyroscope, and --now gets it in" {
    require_corpus
    start_server
    run -1 flyrec push --pyroscope "$url" --push-interval 10m "$CORPUS/jmc-hotmethods.jfr"
    assert_holds "$output" refused --now
    flyrec push --pyroscope "$url" --push-interval 10m --now "$CORPUS/jmc-hotmethods.jfr"
    has_arrived cpu 'stack ~ /Integer.equals/'
}

# bats test_tags=unsanitized
@test "a profile with too many samples is split" {
    start_server
    flyrec record -o out.jfr --alloc-interval 0 --pyroscope "$url" -- "$TRACED" spans
    assert_equal "$(asked 'map(.status) | unique[]')" 200
    assert_between "$(grep -c alloc_space server/samples)" 19000 20100
}

@test "it tries again only where it may, and not before Retry-After" {
    start_server 503 429:2 ok 500 partial
    flyrec push --otlp "$url" "$OWN"
    assert_equal "$(arrived cpu)" "$(recorded_ns "$OWN")"
    assert_between "$(asked '.[1].time - .[0].time')" 0.5 30
    assert_between "$(asked '.[2].time - .[1].time')" 2 30
    run -1 flyrec push --otlp "$url" "$OWN"
    assert_holds "$output" '1 refused' 'answered 500'
    [[ $output != *$'\e'* ]]
    run -1 flyrec push --otlp "$url" "$OWN"
    assert_holds "$output" 'partial success' 'no use'
    assert_equal "$(asked length)" 5
}

@test "a server that hangs holds up neither a dump nor the exit, and what is dropped is counted" {
    start_server hang
    start_flyrec record -o out.jfr --otlp "$url" --push-interval 1s --dump-after 0s -- \
        "$TRACED" slow wait_for_go ask wait_for_go 2>messages
    wait_until test -s server/requests
    touch go
    wait_until grep -q 'asked for it' messages
    touch go
    finish_flyrec
    assert_equal "$status" 0
    assert_match "$(<messages)" 'sent 0 profiles .*, [1-9][0-9]* dropped unsent'
}

@test "profiles wait for a server that is down, but no longer than --push-queue" {
    start_server 503:2 ok
    start_flyrec record -o out.jfr --otlp "$url" --push-interval 1s --push-queue 1s --wall off -- \
        "$TRACED" spin_until_go 2>messages
    wait_until has_arrived cpu
    touch go
    finish_flyrec
    assert_match "$(<messages)" 'profiles wait.*takes profiles again.*sent [1-9].*, [1-9] dropped unsent'
}

@test "the OTEL_ variables are honoured, but send nothing by themselves" {
    start_server
    export OTEL_EXPORTER_OTLP_ENDPOINT=$url OTEL_SERVICE_NAME=shop OTEL_RESOURCE_ATTRIBUTES='zone=a%20b'
    export OTEL_EXPORTER_OTLP_HEADERS='X-Tenant=blue%3D1' OTEL_EXPORTER_OTLP_COMPRESSION=none
    flyrec record -o out.jfr -- "$TRACED" slow
    run -2 flyrec push "$OWN"
    assert_equal "$(asked length)" 0
    flyrec push --otlp env "$OWN"
    has_arrived cpu 'series == "shop{zone=a b}"'
    assert_equal "$(asked '.[0].headers | "\(."X-Tenant") \(."Content-Encoding")"')" 'blue=1 null'
}

@test "secrets reach the server, and no message, recording, host or listing" {
    start_server echo
    printf '\xef\xbb\xbfAuthorization: Bearer %s\r\n\r\n' "$SECRET" >headers
    # shellcheck disable=SC2016 # The inner shell expands it.
    FLYREC_HEADERS="X-Own: $SECRET" start_flyrec record -o out.jfr --push-interval 1s --header @headers \
        --header "X-Given:$SECRET" --pyroscope "${url/\/\//\/\/me:$SECRET@}?key=$SECRET" -- \
        sh -c 'env >host; exec "$0" slow wait_for_go' "$TRACED" 2>messages
    wait_until grep -q 401 messages
    ps -ww -o args -p "$started" --ppid "$started" >listing
    flyrec cmd "$started" JFR.check >>listing
    touch go
    finish_flyrec
    assert_equal "$(asked '.[0].headers | [.Authorization, ."X-Own", ."X-Given"] | join(" ")')" \
        "Bearer $SECRET $SECRET $SECRET"
    run -1 grep -la "$SECRET" messages listing host out.jfr
}

@test "a server's echo hides a password in base64, and a secret that holds another" {
    start_server echo
    run -1 flyrec push --pyroscope "${url/\/\//\/\/me:hunter%32@}" "$OWN"
    assert_match "$output" 'bad token Basic \*+=*$'
    run -1 flyrec push --otlp "$url" --header X-Tenant:shop --header "Authorization:shop-$SECRET" "$OWN"
    assert_match "$output" 'bad token \*+$'
}

@test "bad options are refused before the command starts" {
    local options cause
    touch empty
    while IFS='|' read -r options cause; do
        # shellcheck disable=SC2086
        run flyrec record $options -- touch ran
        ((status != 0))
        assert_holds "$output" "$cause"
    done <<'END'
--pyroscope 127.0.0.1:1|must be http://
--otlp env|OTEL_EXPORTER_OTLP_ENDPOINT
--service shop|needs --pyroscope or --otlp
--otlp http://127.0.0.1:1 --pyroscope http://127.0.0.1:1|name one server
--pyroscope http://127.0.0.1:1 --label a=b,c|does not take the label
--otlp http://127.0.0.1:1 --header @missing|missing
--otlp http://127.0.0.1:1 --header @empty|no header in
--otlp http://127.0.0.1:1 --push-interval 1h|from 1s to 10m
END
    [[ ! -e ran ]]
}
