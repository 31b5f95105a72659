//! Real encodings whose keys and signatures are blank.
//!
//! Every algorithm of the protocol has fixed sizes, so these are as long as genuine ones, and they do not take
//! SLH-DSA's second for each signature. Tests compare them with what the PKI issues and the sender sends.

use std::time::Duration;

use postroad_crypto::{KemAlgorithm, KemSecretKey};
use postroad_pki::{BATCH_DEPTH, Profile};
use postroad_station::delayed_keys::segments_for;
use postroad_station::encryption::ecies_key;
use postroad_station::{Mode, Suite};
use postroad_wire::attestation::{Attestation, Claims, Commitment, KemKey};
use postroad_wire::batch::BatchPath;
use postroad_wire::enrolment::{PostQuantumKeys, PublicKeys};
use postroad_wire::tree::SegmentPath;
use postroad_wire::{
    Algorithm, Certificate, HashedId8, HeaderInfo, Issuer, Payload, Psid, Signature, Signer,
    Time64, VerificationKey, encode_signed, encode_tbs_data,
};

use crate::Error;

/// Times have a fixed width.
const ANY_TIME: Time64 = Time64(700_000_000_000_000);
const ANY_ID: HashedId8 = HashedId8([0; 8]);

/// The certificates that `pki init` and `pki ticket` issue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Ticket,
    Authority,
}

pub(super) fn certificate(
    holder: Holder,
    algorithm: Algorithm,
    ecies: Option<KemAlgorithm>,
) -> Result<Certificate, Error> {
    let profile = match holder {
        Holder::Ticket => Profile::ticket(ANY_TIME),
        Holder::Authority => {
            Profile::authorisation_authority("Test authorisation authority", ANY_TIME)
        }
    };
    let ecies = ecies.map(KemSecretKey::generate).transpose()?;
    let tbs = profile.to_be_signed(&PublicKeys {
        verification: key(algorithm),
        encryption: ecies.and_then(|secret| ecies_key(secret.public_key())),
        post_quantum: PostQuantumKeys::default(),
    });
    let issuer = Issuer::Digest(algorithm.hash(), ANY_ID);
    Ok(Certificate::assemble(
        issuer,
        &tbs,
        Some(&signature(algorithm)),
    )?)
}

pub(super) fn attestation_len(
    algorithm: Algorithm,
    with_key: bool,
    kem_key: Option<KemKey>,
) -> Result<usize, Error> {
    let claims = Claims {
        verification_key: with_key.then(|| key(algorithm)),
        kem_key,
        ..Claims::new(ANY_ID)
    };
    Ok(Attestation::assemble(&claims, &signature(algorithm))?
        .as_bytes()
        .len())
}

/// The bytes in each round of a default ticket under `+batch` or `tesla`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Round {
    /// The batch path, or else the attestation.
    pub ticket: usize,
    /// Zero without delayed keys.
    pub segment_path: usize,
}

pub(crate) fn round_bytes(suite: Suite) -> Result<Round, Error> {
    let Some(algorithm) = suite.algorithm() else {
        return Ok(Round::default());
    };
    let lifetime = Profile::ticket(ANY_TIME).validity.duration.as_micros();
    let segments = segments_for(Duration::from_micros(lifetime));
    let commitment = (suite.mode() == Mode::Tesla).then_some(Commitment {
        depth: segments.next_power_of_two().ilog2() as u8,
        root: [0; 16],
    });
    let claims = Claims {
        verification_key: (suite.mode() == Mode::Hybrid).then(|| key(algorithm)),
        commitment,
        ..Claims::new(ANY_ID)
    };
    let ticket = if suite.is_batched() {
        let path = BatchPath {
            claims,
            batch: 0,
            index: 0,
            siblings: vec![[0; 16]; BATCH_DEPTH.into()],
        };
        path.encode().len()
    } else {
        Attestation::assemble(&claims, &signature(algorithm))?
            .as_bytes()
            .len()
    };
    Ok(Round {
        ticket,
        segment_path: commitment.map_or(0, |it| SegmentPath::encoded_len(it.depth)),
    })
}

/// A CAM that names its signer by digest.
pub(super) fn message_len(algorithm: Algorithm, payload_len: usize) -> usize {
    let payload = vec![0; payload_len];
    let tbs_data = encode_tbs_data(
        &Payload::unsecured(&payload),
        &HeaderInfo::new(Psid::CAM, ANY_TIME),
    );
    encode_signed(
        algorithm.hash(),
        &tbs_data,
        &Signer::Digest(ANY_ID),
        &signature(algorithm),
    )
    .len()
}

fn key(algorithm: Algorithm) -> VerificationKey {
    // A compressed point starts with 2.
    VerificationKey::new(algorithm, &vec![2; algorithm.key_len()])
        .expect("the algorithm's own length")
}

fn signature(algorithm: Algorithm) -> Signature<'static> {
    Signature::new(algorithm, vec![1; algorithm.signature_len()])
        .expect("the algorithm's own length")
}
