# Lints the Cortex-M4 image, builds it, runs it under QEMU and holds NewHope to its budget.
source .ci/lib.sh
cd firmware

cargo fmt --check
PATH=/usr/bin:$PATH RUSTC_BOOTSTRAP=1 /usr/bin/cargo-clippy clippy --locked --release --examples --target-dir target -- -D warnings

./run --json >target/results.json
python3 check_budget.py <target/results.json
