//! What a sender holds for one pseudonym.

use alloc::vec::Vec;

use postroad_crypto::SigningKey;
use postroad_wire::Certificate;
use postroad_wire::attestation::Attestation;

use crate::key::wire_key;
use crate::signing::hashed_id8;
use crate::suite::{Mode, Suite};

/// A ticket with its keys. What it holds decides the suite that a sender uses.
#[derive(Clone, Debug)]
pub struct Credentials {
    ticket: Certified,
    key: SigningKey,
    co_signing_key: Option<SigningKey>,
    authorities: Vec<Certified>,
}

/// A certificate, and its attestation if it has one.
#[derive(Clone, Debug)]
pub struct Certified {
    /// The standard certificate.
    pub certificate: Certificate,
    /// Its issuer's post-quantum signature on it.
    pub attestation: Option<Attestation>,
}

impl Credentials {
    /// Checks that the parts belong together. `co_signing_key` is the one in the ticket's
    /// attestation. `authorities` go to neighbours who ask for them: those below the root suffice.
    pub fn new(
        ticket: Certified,
        key: SigningKey,
        co_signing_key: Option<SigningKey>,
        authorities: Vec<Certified>,
    ) -> Result<Self, CredentialsError> {
        // An implicit ticket's key cannot be checked without its issuer's.
        let certified_key = ticket.certificate.verification_key();
        if certified_key.is_some() && certified_key != wire_key(key.public_key()).as_ref() {
            return Err(CredentialsError::WrongKey);
        }
        let is_misplaced = |Certified {
                                certificate,
                                attestation,
                            }: &Certified| {
            attestation
                .as_ref()
                .is_some_and(|a| a.claims().subject != hashed_id8(certificate))
        };
        if authorities.iter().chain([&ticket]).any(is_misplaced) {
            return Err(CredentialsError::WrongAttestation);
        }
        let attested_key = ticket
            .attestation
            .as_ref()
            .and_then(|a| a.claims().verification_key.clone());
        if attested_key
            != co_signing_key
                .as_ref()
                .and_then(|key| wire_key(key.public_key()))
        {
            return Err(CredentialsError::WrongCoSigningKey);
        }
        Ok(Self {
            ticket,
            key,
            co_signing_key,
            authorities,
        })
    }

    /// The pseudonym certificate.
    pub fn ticket(&self) -> &Certificate {
        &self.ticket.certificate
    }

    /// The ticket's attestation, under `partial` and `hybrid`.
    pub fn attestation(&self) -> Option<&Attestation> {
        self.ticket.attestation.as_ref()
    }

    /// The key that the ticket certifies.
    pub fn key(&self) -> &SigningKey {
        &self.key
    }

    /// The post-quantum key that the attestation adds, under `hybrid`.
    pub fn co_signing_key(&self) -> Option<&SigningKey> {
        self.co_signing_key.as_ref()
    }

    /// The authorities above the ticket.
    pub fn authorities(&self) -> &[Certified] {
        &self.authorities
    }

    /// The suite of the messages that these credentials sign.
    pub fn suite(&self) -> Suite {
        let attestation = self.attestation();
        let attested_key = attestation.and_then(|a| a.claims().verification_key.as_ref());
        let modes = [
            (
                Mode::Pure,
                self.ticket().verification_key().map(|key| key.algorithm()),
            ),
            (Mode::Hybrid, attested_key.map(|key| key.algorithm())),
            (
                Mode::Inline,
                self.ticket()
                    .tbs()
                    .alt_signature
                    .as_ref()
                    .map(|s| s.algorithm()),
            ),
            (
                Mode::Partial,
                attestation.map(|a| a.signature().algorithm()),
            ),
        ];
        let mut suites = modes
            .into_iter()
            .filter_map(|(mode, algorithm)| Suite::new(mode, algorithm?));
        suites.next().unwrap_or(Suite::CLASSICAL)
    }
}

/// Why keys, certificates and attestations do not make [`Credentials`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CredentialsError {
    /// The key is not the ticket's.
    #[error("the key is not the one that the ticket certifies")]
    WrongKey,
    /// An attestation is not for the certificate beside it.
    #[error("the attestation is for another certificate")]
    WrongAttestation,
    /// The co-signing key and the attestation's key differ, or only one is there.
    #[error(
        "the post-quantum key and the ticket's attestation do not belong together, or one is missing"
    )]
    WrongCoSigningKey,
}
