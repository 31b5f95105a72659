# The image itself is built by what cross-rust.sh installs.
debian_packages rust-web-clippy binutils
