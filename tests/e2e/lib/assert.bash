# Assertions that say what they saw. None passes for want of a value.

# assert_equal VALUE EXPECTED
assert_equal() {
    (($# == 2)) || misuse "assert_equal takes 2 arguments, not $#: $*" || return
    [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# assert_match TEXT EXTENDED-REGEX
assert_match() {
    (($# == 2)) && [[ -n $2 ]] || misuse "assert_match takes a text and a pattern: $*" || return
    [[ $1 =~ $2 ]] || fail "expected a match of: $2" "in: $1"
}

# assert_holds TEXT PART...
assert_holds() {
    local part
    (($# >= 2)) || misuse "assert_holds takes a text and its parts: $*" || return
    for part in "${@:2}"; do
        [[ -n $part ]] || misuse "assert_holds got an empty part, for: $1" || return
        [[ $1 == *"$part"* ]] || fail "expected: $part" "in: $1" || return
    done
}

# require_arithmetic TEXT...: awk would read a word as 0, and a sum that lacks a term as a sign.
require_arithmetic() {
    local text operand='[( ]*(-\(+)?-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[ )]*'
    for text; do
        [[ ${text//$'\n'/ } =~ ^$operand([-+*/%^]$operand)*$ ]] ||
            fail "not a number, nor arithmetic on numbers: '$text'" || return
    done
}

# assert_between VALUE LOW HIGH: each may be arithmetic, as awk reads it.
assert_between() {
    (($# == 3)) || misuse "assert_between takes 3 arguments, not $#: $*" || return
    require_arithmetic "$@" || return
    # mawk finds NaN equal to every number.
    local fault
    fault=$(awk -v is_literal="$2 $3" "BEGIN {
        value = ${1//$'\n'/ }; low = ${2//$'\n'/ }; high = ${3//$'\n'/ }
        if ((value \" \" low \" \" high) ~ /nan|inf/)
            print \"cannot be compared with bounds of\"
        else if (value < low || value > high)
            print \"is not between\"
        else if (!low && !high && is_literal != \"0 0\")
            print \"proves nothing, since both bounds come to 0:\"
    }") || misuse "awk cannot compute: $*" || return
    [[ -z $fault ]] || fail "$1 $fault $2 and $3"
}

# assert_near VALUE EXPECTED PERCENT
assert_near() {
    (($# == 3)) || misuse "assert_near takes 3 arguments, not $#: $*" || return
    assert_between "$1" "($2) * (100 - $3) / 100" "($2) * (100 + $3) / 100"
}

# assert_empty FOLDER: it is there, and holds no file, however deep.
assert_empty() {
    takes 1 "$@" || return
    [[ -d $1 ]] || fail "there is no folder $1" || return
    local files
    files=$(find -H "$1" ! -type d) || fail "cannot search $1" || return
    [[ -z $files ]] || fail "$1 holds:" "$files"
}
