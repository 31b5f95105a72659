# Licences are permissive, every dependency is used, and each crate uses only those on lower floors.
source .ci/lib.sh

for workspace in . firmware interop/oracles; do
  "$POSTROAD_LINTERS/bin/cargo-deny" --log-level error --manifest-path "$workspace/Cargo.toml" \
    check --config deny.toml licenses bans sources
done
"$POSTROAD_LINTERS/bin/cargo-machete" --with-metadata
cargo metadata --locked --no-deps --format-version 1 | python3 .ci/checks/floors.py docs/architecture.md
