//! Sizes from Postroad's encoder.
//!
//! An algorithm that the protocol lacks is encoded as a relative that it has, and the relative's keys and
//! signatures are then exchanged for its own.

use postroad_crypto::{Algorithm, KemAlgorithm, KemSecretKey, SignatureAlgorithm};
use postroad_station::encryption::{Recipient, Scheme, kem_key};
use postroad_station::key::wire_algorithm;
use postroad_wire::coer::Writer;
use postroad_wire::{Algorithm as Wire, encode_unsecured};

use super::blank::{self, Holder};
use super::{Baseline, Candidate, Sizes};
use crate::{Error, Requirements};

pub(super) fn measure(requirements: &Requirements) -> Result<(Baseline, Vec<Candidate>), Error> {
    let baseline = baseline(requirements)?;
    let candidates = Algorithm::all().map(|algorithm| {
        let (sizes, is_in_protocol) = match algorithm {
            Algorithm::Signature(algorithm) => (
                signature_sizes(algorithm, &baseline, requirements)?,
                wire_algorithm(algorithm).is_some(),
            ),
            Algorithm::Kem(algorithm) => (
                kem_sizes(algorithm, &baseline, requirements)?,
                Scheme::of(algorithm).is_some(),
            ),
        };
        Ok(Candidate {
            name: algorithm.name(),
            algorithm,
            is_estimated: !is_in_protocol,
            sizes,
        })
    });
    Ok((baseline, candidates.collect::<Result<_, Error>>()?))
}

fn baseline(requirements: &Requirements) -> Result<Baseline, Error> {
    let classical_and_bare = |holder| {
        let certificate = blank::certificate(holder, Wire::EcdsaP256, None)?;
        let len = certificate.as_bytes().len();
        let parts = certificate.sizes();
        Ok::<_, Error>((len, len - parts.key - parts.signature))
    };
    let (at_classical, at_bare) = classical_and_bare(Holder::Ticket)?;
    let (aa_classical, aa_bare) = classical_and_bare(Holder::Authority)?;
    let traffic_message = blank::message_len(Wire::EcdsaP256, requirements.traffic.payload_bytes);
    Ok(Baseline {
        at_bare,
        aa_bare,
        at_classical,
        aa_classical,
        traffic_message,
    })
}

/// A value of `own` bytes in place of one of `relative` bytes, each behind its length.
#[derive(Clone, Copy)]
struct Exchange {
    relative: usize,
    own: usize,
}

impl Exchange {
    fn applied_to(self, len: usize) -> usize {
        let field = |bytes| Writer::length_len(bytes) + bytes;
        len + field(self.own) - field(self.relative)
    }
}

fn signature_sizes(
    algorithm: SignatureAlgorithm,
    baseline: &Baseline,
    requirements: &Requirements,
) -> Result<Sizes, Error> {
    let relative = if algorithm.is_ecdsa() {
        Wire::EcdsaP384
    } else {
        Wire::Falcon512
    };
    let wire = wire_algorithm(algorithm).unwrap_or(relative);
    let key = Exchange {
        relative: wire.key_len(),
        own: algorithm.public_key_len(),
    };
    let signature = Exchange {
        relative: wire.signature_len(),
        own: algorithm.signature_len(),
    };
    let single = |holder| {
        let len = blank::certificate(holder, wire, None)?.as_bytes().len();
        Ok::<_, Error>(Some(key.applied_to(signature.applied_to(len))))
    };
    let mut sizes = Sizes {
        public_key: algorithm.public_key_len(),
        private_key: algorithm.secret_key_len(),
        signature: Some(algorithm.signature_len()),
        at_single: single(Holder::Ticket)?,
        aa_single: single(Holder::Authority)?,
        ..Sizes::default()
    };
    if algorithm.is_post_quantum() {
        let keyless = signature.applied_to(blank::attestation_len(wire, false, None)?);
        let with_key =
            key.applied_to(signature.applied_to(blank::attestation_len(wire, true, None)?));
        sizes.at_partial = Some(baseline.at_classical + keyless);
        sizes.at_hybrid = Some(baseline.at_classical + with_key);
        // An authority attests tickets in either mode, so its own attestation always holds a key.
        sizes.aa_hybrid = Some(baseline.aa_classical + with_key);
        sizes.aa_partial = sizes.aa_hybrid;
    }
    sizes.with_messages(requirements, |payload| {
        Ok(signature.applied_to(blank::message_len(wire, payload)))
    })
}

fn kem_sizes(
    algorithm: KemAlgorithm,
    baseline: &Baseline,
    requirements: &Requirements,
) -> Result<Sizes, Error> {
    let (scheme, encoded_as) = Scheme::of(algorithm)
        .map_or((Scheme::MlKem768, KemAlgorithm::MlKem768), |scheme| {
            (scheme, algorithm)
        });
    let key = Exchange {
        relative: encoded_as.public_key_len(),
        own: algorithm.public_key_len(),
    };
    let ciphertext = Exchange {
        relative: encoded_as.ciphertext_len(),
        own: algorithm.ciphertext_len(),
    };

    let (ecies, kem) = scheme.keys();
    let attested = kem
        .map(KemSecretKey::generate)
        .transpose()?
        .and_then(|secret| kem_key(secret.public_key()));
    let certificate = blank::certificate(Holder::Ticket, Wire::EcdsaP256, ecies)?;
    let attestation = key.applied_to(blank::attestation_len(
        Wire::Falcon512,
        false,
        attested.clone(),
    )?);
    let key_field = match attested {
        Some(_) => attestation - blank::attestation_len(Wire::Falcon512, false, None)?,
        None => certificate.sizes().encryption_key,
    };
    let sizes = Sizes {
        public_key: algorithm.public_key_len(),
        private_key: algorithm.secret_key_len(),
        ciphertext: Some(algorithm.ciphertext_len()),
        at_with_key: Some(requirements.size.kem_ticket_bytes + key_field),
        at_attested_key: algorithm
            .is_post_quantum()
            .then_some(baseline.at_classical + attestation),
        ..Sizes::default()
    };
    let recipient = Recipient::danger_unvalidated(certificate, attested.as_ref());
    sizes.with_messages(requirements, |payload| {
        let encrypted = recipient.encrypt(scheme, &encode_unsecured(&vec![0; payload]))?;
        Ok(ciphertext.applied_to(encrypted.message.len()))
    })
}
