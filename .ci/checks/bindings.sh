# The C library under AddressSanitizer, then the Python wheel, whose tests also cross all three languages.
source .ci/lib.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
built=$(realpath "${CARGO_TARGET_DIR:-target}")/debug
# With the tests' features, so that little is compiled again.
cargo build --locked --all-targets
export POSTROAD_BINARY=$built/postroad

make --quiet -C bindings/c header
git diff --exit-code bindings/c/include
make --quiet -C bindings/c install PREFIX="$work" BUILT="$built"
export PKG_CONFIG_PATH=$work/lib/pkgconfig POSTROAD_C_EXAMPLE=$work/lines
flags=(-std=c11 -Wall -Wextra -Werror -g -fsanitize=address,undefined -fno-sanitize-recover=all)
read -ra shared < <(pkg-config --cflags --libs postroad)
read -ra static < <(pkg-config --cflags --libs --static postroad | sed 's/-lpostroad/-l:libpostroad.a/')
cc "${flags[@]}" bindings/c/examples/lines.c "${shared[@]}" -Wl,-rpath,"$work/lib" -o "$POSTROAD_C_EXAMPLE"
cc "${flags[@]}" bindings/c/tests/boundary.c "${static[@]}" -o "$work/boundary"
"$POSTROAD_BINARY" pki init "$work/pki" --suite hybrid:falcon-512 >/dev/null
"$POSTROAD_BINARY" pki ticket "$work/pki" --out "$work/tickets" --count 2 >/dev/null
"$work/boundary" "$work/tickets" "$work/pki/trust"

export PATH=$POSTROAD_VENV/bin:$PATH
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
MATURIN_PEP517_ARGS='--locked --profile dev' pip wheel --no-deps --wheel-dir "$work" .
pip install --force-reinstall "$work"/postroad-*.whl
mkdir "$work/empty"
(cd "$work/empty" && python -c 'import postroad; postroad.simulate(vehicles=10, duration=1, out=".")' && [[ -s report.html ]])
pytest --quiet
