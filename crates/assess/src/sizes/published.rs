//! The sizes and arithmetic of Lonc, Aubry, Bakhti, Christofi and Aissaoui Mehrez (IEEE VNC 2023).

use std::convert::Infallible;

use postroad_crypto::{KemAlgorithm as Kem, SignatureAlgorithm as Signature};

use super::{Baseline, Candidate, Sizes};
use crate::Requirements;

/// Permissions and attributes.
const TICKET: usize = 64;
const AUTHORITY: usize = 128;
const P256_KEY: usize = 32;
const P256_SIGNATURE: usize = 64;
const P256: usize = P256_KEY + P256_SIGNATURE;

/// ECIES around today's AES-128 key. Table VIII counts it around an AES-256 key.
pub(crate) const ECIES_IN_TABLE_III: usize = 64;

/// Public key, private key and signature, from tables VI and VII.
#[rustfmt::skip]
const SIGNATURES: [(&str, Signature, [usize; 3]); 13] = [
    ("ECDSA NIST P-256", Signature::EcdsaP256, [32, 32, 64]),
    ("ECDSA NIST P-384", Signature::EcdsaP384, [48, 48, 96]),
    ("ECDSA NIST P-521", Signature::EcdsaP521, [66, 66, 132]),
    ("LMS", Signature::Lms, [64, 60, 4756]),
    ("XMSS", Signature::Xmss, [912, 19, 2451]),
    ("Dilithium2", Signature::MlDsa44, [1312, 2528, 2420]),
    ("Dilithium3", Signature::MlDsa65, [1952, 4000, 3293]),
    ("Dilithium5", Signature::MlDsa87, [2592, 4864, 4595]),
    ("Falcon-512", Signature::Falcon512, [897, 7553, 666]),
    ("Falcon-1024", Signature::Falcon1024, [1793, 13953, 1280]),
    ("SPHINCS+ 128s-SHAKE256-simple", Signature::SlhDsaShake128s, [32, 64, 7856]),
    ("SPHINCS+ 192s-SHAKE256-simple", Signature::SlhDsaShake192s, [48, 96, 16224]),
    ("SPHINCS+ 256s-SHAKE256-simple", Signature::SlhDsaShake256s, [64, 128, 29792]),
];

/// Public key, private key and ciphertext, from table VIII.
#[rustfmt::skip]
const KEMS: [(&str, Kem, [usize; 3]); 15] = [
    ("ECIES NIST P-256", Kem::EciesP256, [32, 32, 80]),
    ("Classic McEliece348864", Kem::McEliece348864, [261120, 6492, 128]),
    ("Classic McEliece460896", Kem::McEliece460896, [524160, 13608, 188]),
    // The paper prints 104 992 for the public key: a digit is missing.
    ("Classic McEliece6688128", Kem::McEliece6688128, [1044992, 13932, 240]),
    ("Classic McEliece6960119", Kem::McEliece6960119, [1047319, 13948, 226]),
    ("Classic McEliece8192128", Kem::McEliece8192128, [1357824, 14120, 240]),
    ("Kyber512", Kem::MlKem512, [800, 1632, 768]),
    ("Kyber768", Kem::MlKem768, [1184, 2400, 1088]),
    ("Kyber1024", Kem::MlKem1024, [1568, 3168, 1568]),
    ("BIKE L1", Kem::BikeL1, [1540, 280, 1572]),
    ("BIKE L3", Kem::BikeL3, [3082, 418, 3114]),
    ("BIKE L5", Kem::BikeL5, [5122, 580, 5154]),
    ("HQC-128", Kem::Hqc128, [2249, 40, 4481]),
    ("HQC-192", Kem::Hqc192, [4522, 40, 9026]),
    ("HQC-256", Kem::Hqc256, [7245, 40, 14469]),
];

pub(super) fn baseline(requirements: &Requirements) -> Baseline {
    Baseline {
        at_bare: TICKET,
        aa_bare: AUTHORITY,
        at_classical: TICKET + P256,
        aa_classical: AUTHORITY + P256,
        traffic_message: requirements.traffic.payload_bytes + P256_SIGNATURE,
    }
}

pub(super) fn candidates(requirements: &Requirements) -> Vec<Candidate> {
    let candidate = |name, algorithm, sizes: Sizes, added: usize| {
        let Ok(sizes) =
            sizes.with_messages(requirements, |payload| Ok::<_, Infallible>(payload + added));
        Candidate {
            name,
            algorithm,
            is_estimated: false,
            sizes,
        }
    };
    let signatures = SIGNATURES.map(|(name, algorithm, [public_key, private_key, signature])| {
        let beside_p256 = |bytes| algorithm.is_post_quantum().then_some(bytes + P256);
        let sizes = Sizes {
            public_key,
            private_key,
            signature: Some(signature),
            at_single: Some(TICKET + public_key + signature),
            aa_single: Some(AUTHORITY + public_key + signature),
            at_hybrid: beside_p256(TICKET + public_key + signature),
            aa_hybrid: beside_p256(AUTHORITY + public_key + signature),
            at_partial: beside_p256(TICKET + signature),
            aa_partial: beside_p256(AUTHORITY + signature),
            ..Sizes::default()
        };
        candidate(name, algorithm.into(), sizes, signature)
    });
    let kems = KEMS.map(|(name, algorithm, [public_key, private_key, ciphertext])| {
        let sizes = Sizes {
            public_key,
            private_key,
            ciphertext: Some(ciphertext),
            at_with_key: Some(requirements.size.kem_ticket_bytes + public_key),
            ..Sizes::default()
        };
        candidate(name, algorithm.into(), sizes, ciphertext)
    });
    signatures.into_iter().chain(kems).collect()
}
