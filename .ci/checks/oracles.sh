# Our encodings against an independent ASN.1 library's.
cd interop/oracles
cargo fmt --check
cargo test --locked
