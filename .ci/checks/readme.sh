# The README's example, as it is written there.
source .ci/lib.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
commands=$(sed -n 's/^    \(postroad pki .*\|printf .*\)/\1/p' README.md)
[[ $(wc -l <<<"$commands") == 3 ]]
export PATH=$(realpath "${CARGO_TARGET_DIR:-target}")/debug:$PATH
cd "$work"
bash -euo pipefail -c "$commands"
