#!/usr/bin/env bats
# Debian's own programs: stripped, optimised, and without frame pointers.
# shellcheck disable=SC2154

load lib/helpers

# assert_profiled CONDITION: nearly all stacks are whole, and a good share of them meet CONDITION.
assert_profiled() {
    judge flyrec.jfr
    local total
    total=$(cpu_ms flyrec.jfr)
    assert_between "$total" 50 60000
    assert_between "$(cpu_ms flyrec.jfr '!truncated')" "0.9 * $total" "$total"
    assert_between "$(cpu_ms flyrec.jfr "$1")" "0.3 * $total" "$total"
    assert_none flyrec.jfr 'stack ~ /flyrec|!unknown(;|$)/'
}

@test "sqlite3" {
    run -0 --separate-stderr flyrec record --cpu 4ms -- /usr/bin/sqlite3 :memory: '
        WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 1000000)
        SELECT count(DISTINCT x % 1000) FROM c'
    assert_equal "$output" 1000
    assert_profiled 'has("sqlite3VdbeExec;sqlite3_step")'
}

@test "zstd, with worker threads" {
    seq 300000 >numbers
    flyrec record --cpu 4ms -- /usr/bin/zstd -q -T2 -17 numbers
    zstd -dc numbers.zst | cmp - numbers
    assert_profiled 'frame[1] ~ /^(lib)?zstd/'
}

@test "python3, in a module that it loads later" {
    run -0 --separate-stderr flyrec record --cpu 4ms -- /usr/bin/python3 -c '
import decimal, time
decimal.getcontext().prec = 2000
while time.thread_time() < 0.5:
    root = decimal.Decimal(2).sqrt()
print(str(root)[:6])'
    assert_equal "$output" 1.4142
    assert_profiled 'stack ~ /_decimal/ && has("_PyEval_EvalFrameDefault")'
}

# Its jemalloc and ASan both want to be the allocator.
# bats test_tags=unsanitized
@test "redis-server, until it is told to stop" {
    start_flyrec record --cpu 4ms -- /usr/bin/redis-server --port 0 --unixsocket socket --save ''
    wait_until redis-cli -s socket ping
    run -0 redis-cli -s socket eval 'for i = 1, 500000 do redis.call("incr", "n") end' 0
    run -0 redis-cli -s socket get n
    assert_equal "$output" 500000
    kill -TERM "$started"
    finish_flyrec
    assert_equal "$status" 0
    assert_profiled 'has("aeMain;main")'
}

# bats test_tags=unsanitized
@test "redis-server's crash report is whole, although it writes over all memory" {
    ulimit -c 0
    start_flyrec record --cpu 1ms -- /usr/bin/redis-server --port 0 --unixsocket socket --save '' \
        --enable-debug-command local --logfile log
    wait_until redis-cli -s socket ping
    run redis-cli -s socket debug panic
    finish_flyrec
    assert_holds "$(<log)" 'Fast memory test PASSED' 'BUG REPORT END'
    judge flyrec.jfr
    assert_some flyrec.jfr 'type == "flyrec.Crash" && has("debugCommand")'
}
