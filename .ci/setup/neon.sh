# A linker, C library and emulator for 64-bit ARM. The Rust compiler comes from cross-rust.sh.
debian_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
