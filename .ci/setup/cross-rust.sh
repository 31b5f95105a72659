# Debian's Rust with the standard library's sources, so that it can build for any processor, and a Cortex-M emulator.
# It installs into /usr/bin, behind rustup on PATH; a cross build asks for it with
#   PATH=/usr/bin:$PATH RUSTC_BOOTSTRAP=1 cargo build -Zbuild-std ...
debian_packages rustc-web cargo-web rust-web-src lld qemu-system-arm
