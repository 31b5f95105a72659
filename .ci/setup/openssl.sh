# An OpenSSL that has ML-KEM and ML-DSA (3.5 or later), as an independent TLS peer. It stays off
# PATH, so that other tools keep the system's; tests find it through POSTROAD_OPENSSL.

export POSTROAD_OPENSSL="${POSTROAD_OPENSSL:-$POSTROAD_TOOLS/openssl/bin/openssl}"
[[ -x $POSTROAD_OPENSSL ]] || conda_packages "$POSTROAD_TOOLS/openssl" 'openssl>=3.5'
"$POSTROAD_OPENSSL" version
