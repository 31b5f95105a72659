# Shared by .ci/run, .ci/setup/*.sh (sourced: install and export) and .ci/checks/*.sh (run).

export POSTROAD_TEST_DATA="${POSTROAD_TEST_DATA:-$PWD/../shared/data}"
# Downloaded peers and toolchains, kept between runs.
export POSTROAD_TOOLS="${POSTROAD_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/postroad-ci}"
mkdir -p "$POSTROAD_TOOLS"

heading() {
  printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

# Installs those of the named Debian packages that are missing.
debian_packages() {
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  apt-get -qq -o DPkg::Lock::Timeout=600 update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes a folder with the named packages from conda-forge.
conda_packages() {
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which fetches ${*:2}." >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:2}"
}
