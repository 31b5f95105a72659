# An OpenSSL that has ML-KEM and ML-DSA (3.5 or later), as an independent TLS peer. It stays off
# PATH, so that other tools keep the system's; tests find it through POSTROAD_OPENSSL.

export POSTROAD_OPENSSL="${POSTROAD_OPENSSL:-$POSTROAD_TOOLS/openssl/bin/openssl}"
if [[ ! -x $POSTROAD_OPENSSL ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, or set POSTROAD_OPENSSL to the program of OpenSSL 3.5 or later." >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$POSTROAD_TOOLS/openssl" --channel conda-forge 'openssl>=3.5'
fi
"$POSTROAD_OPENSSL" version
