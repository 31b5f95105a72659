# The public library's documentation builds without a broken link, and it compiles without its features.
source .ci/lib.sh

export RUSTDOCFLAGS='-D warnings'
cargo doc --locked --no-deps -p postroad
cargo clippy --locked -p postroad --no-default-features -- -D warnings
