# Names the columns that Judge.java writes, for the conditions in tests. In text, control
# characters, ";" and "%" are written as %xx.

BEGIN { FS = "\t" }

# A declared type, with the names of its fields. check-query.awk reads these.
$1 == "#type" { next }

{
    type = $1
    time_us = $2      # Since 1970.
    thread = $3
    tid = $4
    truncated = $5 + 0
    fields = $6       # NAME=VALUE;... with spans in nanoseconds.
    stack = $7        # MODULE!FUNCTION;... from the top down.
    trace_id = $8 ""
    span_id = $9 ""
    depth = split(stack, frame, ";")
    sample = type == "jdk.CPUTimeSample"
    ms = sample ? field("samplingPeriod") / 1e6 : 0
    calls = ";" stack ";"
    gsub(/;[^;!]*!/, ";", calls)
}

function field(name,    all, at) {
    all = ";" fields ";"
    if (!(at = index(all, ";" name "=")))
        return ""
    all = substr(all, at + length(name) + 2)
    return substr(all, 1, index(all, ";") - 1)
}

# Whether the stack holds "FUNCTION", or "CALLEE;CALLER;..." with nothing in between.
function has(chain) { return index(calls, ";" chain ";") > 0 }

function begins(chain) { return index(calls, ";" chain ";") == 1 }
