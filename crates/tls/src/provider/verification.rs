//! The signatures that are accepted on certificates and handshakes.

use std::sync::LazyLock;

use postroad_crypto::PublicKey;
use rustls::SignatureScheme;
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs::default_provider};
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};

use crate::Signature;

type Verifier = &'static dyn SignatureVerificationAlgorithm;

static ADDED: [(Signature, &[Verifier]); 3] = [
    (Signature::Falcon512, &[&Added(Signature::Falcon512)]),
    (Signature::Falcon1024, &[&Added(Signature::Falcon1024)]),
    (
        Signature::SlhDsaShake128s,
        &[&Added(Signature::SlhDsaShake128s)],
    ),
];

pub(super) fn algorithms(post_quantum_only: bool) -> WebPkiSupportedAlgorithms {
    static ANY: LazyLock<Table> = LazyLock::new(|| Table::keeping(|_| true));
    static POST_QUANTUM: LazyLock<Table> = LazyLock::new(|| Table::keeping(is_post_quantum));
    let table: &'static Table = if post_quantum_only {
        &POST_QUANTUM
    } else {
        &ANY
    };
    WebPkiSupportedAlgorithms {
        all: &table.for_certificates,
        mapping: &table.for_handshakes,
    }
}

struct Table {
    for_certificates: Vec<Verifier>,
    for_handshakes: Vec<(SignatureScheme, &'static [Verifier])>,
}

impl Table {
    fn keeping(keep: fn(&Verifier) -> bool) -> Self {
        let built_in = default_provider().signature_verification_algorithms;
        let mut for_certificates = built_in.all.to_vec();
        let mut for_handshakes = built_in.mapping.to_vec();
        for (signature, verifiers) in ADDED {
            for_certificates.extend(verifiers);
            for_handshakes.push((signature.scheme(), verifiers));
        }
        for_certificates.retain(keep);
        for_handshakes.retain(|(_, verifiers)| verifiers.iter().all(keep));
        // A server with several certificates takes the first that we name.
        for_handshakes.sort_by_key(|(_, verifiers)| !verifiers.iter().all(is_post_quantum));
        Self {
            for_certificates,
            for_handshakes,
        }
    }
}

fn is_post_quantum(verifier: &Verifier) -> bool {
    Signature::of_key_id(&verifier.public_key_alg_id()).is_some_and(Signature::is_post_quantum)
}

/// An algorithm that rustls lacks.
#[derive(Debug)]
struct Added(Signature);

impl SignatureVerificationAlgorithm for Added {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let algorithm = self.0.catalogued().ok_or(InvalidSignature)?;
        let key = PublicKey::new(algorithm, public_key).map_err(|_| InvalidSignature)?;
        key.verify(message, signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.0.key_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0.signature_id()
    }
}
