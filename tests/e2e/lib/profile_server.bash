# For suites that send profiles. Their teardown calls stop_server.

# start_server [ANSWER]...: the stand-in, in the folder `server`, with its address in $url.
start_server() {
    mkdir server
    (cd server && exec /usr/bin/python3 -BI "$LIB/profile_server.py" "$@") 3>&- &
    server=$!
    wait_until test -s server/port
    # shellcheck disable=SC2034
    url=http://127.0.0.1:$(<server/port)
    export no_proxy=127.0.0.1
}

stop_server() {
    [[ -z ${server-} ]] || { kill "$server" && wait "$server"; } || true
    server=
}

# arrived TYPE [AWK-CONDITION]: the sum of those samples. The condition knows series, trace, span
# and stack.
arrived() {
    awk -F '\t' -v type="$1" "{ series = \$1; trace = \$4; span = \$5; stack = \$6 }
        \$2 == type && (${2:-1}) { sum += \$3 } END { printf \"%.0f\", sum }" server/samples
}

has_arrived() {
    (($(arrived "$@") > 0))
}

# recorded_ns FILE [CONDITION]: the CPU time that the JDK finds.
recorded_ns() {
    query "$1" "sample && (${2:-1}) { sum += field(\"samplingPeriod\") } END { printf \"%.0f\", sum }"
}
