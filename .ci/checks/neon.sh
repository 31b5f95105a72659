# The kernels' tests on emulated 64-bit ARM, where they run the NEON path beside the portable one.
# An emulator shows that the answers are right, and nothing about speed.
source .ci/lib.sh

export PATH=/usr/bin:$PATH RUSTC_BOOTSTRAP=1
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu'
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS='--cfg postroad_emulated'

# Without optimisation, the standard library and the reference implementations run for many minutes.
cargo test --locked -p postroad-kernels --tests -Zbuild-std --target aarch64-unknown-linux-gnu \
  --target-dir target/neon --config profile.dev.opt-level=1 -- --include-ignored
