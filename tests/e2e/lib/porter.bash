# What must hold on any glibc, of the files that tests/platforms/job leaves in the working folder.

check_family() {
    assert_share_of family.jfr 'sample && has("compute")' '!truncated && stack ~ /!(_start|_*clone3?)$|;libc[^;]*$/' 99
    assert_equal "$(query family.jfr 'sample && has("compute") { print tid }' | sort -u | wc -l)" 2
}

check_killed() {
    assert_some killed.jfr 'sample && has("compute")'
    assert_holds "$(<killed.said)" '(SIGKILL)'
    assert_none killed.jfr 'type == "jdk.DataLoss" || type == "jdk.CPUTimeSamplesLost"'
}

check_orphan() {
    assert_equal "$(<orphan.out)" unflushed
    assert_some orphan.jfr 'sample && has("compute")'
}

check_conditions() {
    local wait='type == "jdk.JavaMonitorWait" && has("wait_on")'
    assert_equal "$(count conditions.jfr "$wait"' && field("timeout") + 0 > 1e8 && field("timeout") + 0 < 1.5e9')" 2
}

check_versions() {
    assert_equal "$(<versions.out)" 'done'
}

check_cancelled() {
    assert_equal "$(<cancelled.out)" 'done'
}
