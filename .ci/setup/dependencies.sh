# What checks the dependencies' licences, and that each one is used.
export POSTROAD_LINTERS=$POSTROAD_TOOLS/linters
[[ -x $POSTROAD_LINTERS/bin/cargo-deny ]] || conda_packages "$POSTROAD_LINTERS" cargo-deny=0.19
[[ -x $POSTROAD_LINTERS/bin/cargo-machete ]] ||
  CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --locked --debug --root "$POSTROAD_LINTERS" cargo-machete@0.9.1
