# No branch or address in NewHope's release build may depend on a secret.
source .ci/lib.sh

example=(--locked -p postroad-newhope --features valgrind --example newhope_constant_time)
cargo clippy "${example[@]}" -- -D warnings
cargo build --release "${example[@]}"
program=${CARGO_TARGET_DIR:-target}/release/examples/newhope_constant_time

valgrind --quiet --error-exitcode=99 "$program"

for operation in generate encapsulate decapsulate; do
  status=0
  valgrind --quiet --error-exitcode=99 --exit-on-first-error=yes "$program" "$operation" &>/dev/null || status=$?
  if ((status != 99)); then
    echo "Valgrind missed a deliberate leak from $operation, so its silence above proves nothing" >&2
    exit 1
  fi
done
