# Lints the Cortex-M4 image, builds it, runs it under QEMU and holds NewHope to its budget.
source .ci/lib.sh
cd firmware

# Cargo adds to this lock file whatever the main workspace's crates have come to need. That is no failure.
lock_file=$(<Cargo.lock)
trap 'printf "%s\n" "$lock_file" >Cargo.lock' EXIT

cargo fmt --check
PATH=/usr/bin:$PATH RUSTC_BOOTSTRAP=1 /usr/bin/cargo-clippy clippy --release --target-dir target -- -D warnings

./run --json >target/results.json
python3 check_budget.py <target/results.json
