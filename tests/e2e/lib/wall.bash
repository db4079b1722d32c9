# For suites that read wall-clock samples.

WAIT='type == "flyrec.WaitSample"'

# waited_ms FILE CONDITION
waited_ms() {
    query "$1" "$WAIT && ($2) { sum += field(\"weight\") / 1e6 } END { printf \"%.1f\", sum }"
}
