#!/usr/bin/env bats
# Walking code that was built without frame pointers.

load lib/helpers

SHAPES=$SHARED/shapes.jfr

setup_file() {
    enter_folder "$SHARED"
    flyrec record -o shapes.jfr --cpu 4ms -- "$PROGRAMS/shapes"
    cp "$PROGRAMS/libplugin.so" libsecond.so
    flyrec record -o plugins.jfr -- "$PROGRAMS/plugins" "$PROGRAMS/libplugin.so" ./libsecond.so
    judge ./*.jfr
}

# assert_walked CONDITION: most of that shape's 150 ms is there, in stacks that reach the root.
assert_walked() {
    assert_between "$(cpu_ms "$SHAPES" "$1")" 60 400
    assert_all "$SHAPES" "$1" '!truncated && frame[depth] == "shapes!_start"'
}

@test "walks out of a leaf function" {
    assert_walked 'begins("leaf;via_leaf;main")'
}

@test "walks through a frame that used alloca" {
    assert_walked 'has("burner;via_alloca;main")'
}

@test "walks through a realigned frame" {
    assert_walked 'has("burner;via_realigned;main")'
}

@test "walks out of a PLT stub" {
    assert_walked 'frame[1] ~ /^shapes!/ && frame[2] == "shapes!via_plt" && has("via_plt;main")'
}

# bats test_tags=unsanitized
@test "walks out of the vDSO" {
    assert_walked 'frame[1] ~ /vdso/ && has("via_vdso;main")'
}

@test "walks through a signal frame" {
    assert_walked 'has("burner;handler") && has("via_signal;main")'
}

@test "a handler that has not run yet is not charged" {
    assert_all "$SHAPES" 'sample && has("via_pending_signal")' \
        '!has("do_nothing") && !has("__restore_rt") && !has("__kernel_rt_sigreturn")'
}

@test "follows the frame pointer where there is no unwind entry" {
    assert_walked 'has("burner;via_frame_pointer;main")'
}

@test "a walk that fails keeps what it has, and is marked truncated" {
    assert_all "$SHAPES" 'has("burner;via_dead_end")' 'truncated && !has("main")'
}

@test "a deep stack is whole up to 512 frames, and marked truncated beyond" {
    assert_walked 'has("recurse;via_400_frames;main") && depth > 400'
    assert_all "$SHAPES" 'has("burner;recurse") && !has("main")' 'truncated && depth == 512'
}

@test "no frame is flyrec's own or unknown" {
    assert_all "$SHAPES" sample 'depth > 0 && stack !~ /flyrec|unknown/'
}

@test "walks libraries that were loaded later, and tells apart two that took turns" {
    local library
    for library in libplugin.so libsecond.so; do
        assert_near "$(cpu_ms "$SHARED/plugins.jfr" \
            "index(stack, \"$library!plugin_private;$library!plugin_run;plugins!run_plugin\")")" 200 30
    done
    assert_all "$SHARED/plugins.jfr" 'has("plugin_run")' '!truncated'
}
