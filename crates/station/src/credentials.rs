//! What a sender holds for one pseudonym.

use alloc::vec::Vec;

use postroad_crypto::SigningKey;
use postroad_wire::Certificate;
use postroad_wire::attestation::{Attestation, Claims};
use postroad_wire::batch::BatchPath;
use postroad_wire::tree::SegmentPath;

use crate::delayed_keys::{self, DelayedKeys};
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
    supplements: Supplements,
}

/// What `+batch` and `tesla` add to a ticket that has a version 1 attestation.
#[derive(Clone, Debug, Default)]
pub struct Supplements {
    /// Under `tesla`: the keys, and the attestation that commits to them.
    pub delayed_keys: Option<(DelayedKeys, Attestation)>,
    /// Under `+batch`, once the ticket's batch is sealed.
    pub batch_path: Option<BatchPath>,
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
            supplements: Supplements::default(),
        })
    }

    /// Checks that the supplements are this ticket's, and replaces any that it had.
    pub fn with_supplements(self, supplements: Supplements) -> Result<Self, CredentialsError> {
        let plain = self.attestation().map(Attestation::claims);
        let mut claims = plain;
        if let Some((keys, attestation)) = &supplements.delayed_keys {
            let expected = plain.map(|plain| Claims {
                commitment: Some(keys.commitment()),
                ..plain.clone()
            });
            let is_own = *keys.salt() == delayed_keys::salt_of(self.key.public_key());
            if expected.as_ref() != Some(attestation.claims()) || !is_own || !keys.is_intact() {
                return Err(CredentialsError::WrongDelayedKeys);
            }
            claims = Some(attestation.claims());
        }
        if let Some(path) = &supplements.batch_path
            && Some(&path.claims) != claims
        {
            return Err(CredentialsError::WrongBatchPath);
        }
        Ok(Self {
            supplements,
            ..self
        })
    }

    /// The same ticket, whose rounds carry its signed attestation in place of any batch path.
    pub(crate) fn without_batch_path(mut self) -> Self {
        self.supplements.batch_path = None;
        self
    }

    /// What `+batch` and `tesla` have added.
    pub fn supplements(&self) -> &Supplements {
        &self.supplements
    }

    /// The ticket's keys under `tesla`.
    pub fn delayed_keys(&self) -> Option<&DelayedKeys> {
        self.supplements.delayed_keys.as_ref().map(|(keys, _)| keys)
    }

    /// For a host that puts back the stored record of released keys.
    pub fn delayed_keys_mut(&mut self) -> Option<&mut DelayedKeys> {
        self.supplements.delayed_keys.as_mut().map(|(keys, _)| keys)
    }

    /// The pseudonym certificate.
    pub fn ticket(&self) -> &Certificate {
        &self.ticket.certificate
    }

    /// The ticket's version 1 attestation, under `partial`, `hybrid` and `tesla`.
    pub fn attestation(&self) -> Option<&Attestation> {
        self.ticket.attestation.as_ref()
    }

    /// The bytes that a newcomer needs from the ticket's rounds, without the headers of their pieces.
    pub fn round_len(&self) -> usize {
        let committed = self.supplements.delayed_keys.as_ref();
        let attestation = committed.map(|(_, it)| it).or(self.attestation());
        let path = self.supplements.batch_path.as_ref();
        let path_len = path.map(|it| it.encode().len());
        let evidence_len = path_len.or(attestation.map(|it| it.as_bytes().len()));
        let segment = committed.map(|(keys, _)| SegmentPath::encoded_len(keys.commitment().depth));
        evidence_len.unwrap_or(0) + segment.unwrap_or(0)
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
        let committed = self.supplements.delayed_keys.as_ref();
        let modes = [
            (
                Mode::Pure,
                self.ticket().verification_key().map(|key| key.algorithm()),
            ),
            (Mode::Hybrid, attested_key.map(|key| key.algorithm())),
            (
                Mode::Tesla,
                committed.map(|(_, it)| it.signature().algorithm()),
            ),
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
        let suite = suites.next().unwrap_or(Suite::CLASSICAL);
        suite
            .with_batch(self.supplements.batch_path.is_some())
            .with_prompt(committed.is_some_and(|(keys, _)| keys.prompt))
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
    /// The delayed keys are another ticket's, or damaged.
    #[error("the delayed keys are not those that the ticket's attestation commits to")]
    WrongDelayedKeys,
    /// The batch path is for other claims.
    #[error("the batch path is for another ticket, or does not say what its attestation says")]
    WrongBatchPath,
}
