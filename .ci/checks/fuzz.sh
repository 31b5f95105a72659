# `cargo test` has replayed the harnesses. An instrumented build takes too long, so its entry point is only linted.
# The empty path spares compiling libFuzzer, as nothing is linked.
CUSTOM_LIBFUZZER_PATH=/none/libfuzzer.a cargo clippy --locked --workspace --examples --features postroad-fuzz/libfuzzer -- -D warnings
bash -n fuzz/run
