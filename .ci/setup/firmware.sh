# The image itself is built by what cross-rust.sh installs.
debian_packages rust-web-clippy binutils

export POSTROAD_PYTHON_LINTERS="$POSTROAD_TOOLS/python-linters/bin"
if [[ ! -x $POSTROAD_PYTHON_LINTERS/mypy || ! -x $POSTROAD_PYTHON_LINTERS/ruff ]]; then
  python3 -m venv "$POSTROAD_TOOLS/python-linters"
  "$POSTROAD_PYTHON_LINTERS/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
fi
