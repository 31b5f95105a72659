//! What an attestation must verify under, and what it then adds to a certificate.

use alloc::{boxed::Box, sync::Arc, vec::Vec};

use postroad_wire::attestation::{Attestation, Claims};

use super::cache::{Attested, Cache};
use super::chain::{Chain, Cutover, Lineage};
use crate::key::Key;
use crate::signing;
use crate::slots::Handle;

/// What to record if an attestation's signature verifies.
#[derive(Debug)]
pub(crate) struct Grant {
    pub subject: Handle,
    attested: Attested,
    /// Set for authorities.
    cutover: Option<(Lineage, Cutover)>,
}

impl Grant {
    /// With the bytes that `key` must have signed. `None` if the attestation is for another
    /// certificate or under another algorithm.
    pub fn new(attestation: &Attestation, subject: &Chain, key: &Key) -> Option<(Self, Vec<u8>)> {
        if attestation.signature().algorithm() != key.algorithm() {
            return None;
        }
        Self::of_claims(
            attestation.claims(),
            attestation.signed_bytes(),
            subject,
            key,
        )
    }

    /// The same for the claims alone, which a batch path has in place of a signature.
    pub(super) fn of_claims(
        claims: &Claims,
        encoded: &[u8],
        subject: &Chain,
        key: &Key,
    ) -> Option<(Self, Vec<u8>)> {
        if claims.subject != subject.id() {
            return None;
        }
        let issuer = subject.issuer().unwrap_or(subject);
        let attested = Attested {
            issuer: issuer.identity.fingerprint,
            issuer_key: *key.id(),
            key: claims.verification_key.as_ref().and_then(Key::new),
            kem_key: claims.kem_key.clone().map(Arc::new),
            commitment: claims.commitment,
        };
        let cutover = match claims.required_from {
            Some(rule) if subject.identity.is_authority() => Some((subject.lineage, rule.into())),
            _ => None,
        };
        let certificate = subject.certificate();
        let input =
            signing::attestation_input(key.algorithm(), encoded, certificate, issuer.certificate());
        Some((
            Self {
                subject: subject.handle,
                attested,
                cutover,
            },
            input,
        ))
    }

    pub fn memory(&self) -> usize {
        self.attested.memory()
    }
}

impl Cache {
    /// A later attestation under the same key can add keys and tighten `requiredFrom`, and takes
    /// nothing away.
    pub(crate) fn grant(&mut self, grant: Grant) {
        let Grant {
            subject,
            mut attested,
            cutover,
        } = grant;
        if let Some((authority, cutover)) = cutover {
            self.tighten(authority, cutover);
        }
        let Some(node) = self.get_mut(subject) else {
            return;
        };
        if let Some(earlier) = node
            .attested
            .take()
            .filter(|earlier| earlier.issuer_key == attested.issuer_key)
        {
            attested.key = earlier.key.or(attested.key);
            attested.kem_key = earlier.kem_key.or(attested.kem_key);
            attested.commitment = earlier.commitment.or(attested.commitment);
        }
        (node.attested, node.walked) = (Some(Box::new(attested)), None);
        if node.is_authority {
            self.forget_walks();
        }
    }

    /// A certificate's attestation, if the key behind it is its issuer's authenticated one. A
    /// root's can only have come from local configuration.
    pub(super) fn attested(&self, handle: Handle, issuer: Option<&Chain>) -> Option<&Attested> {
        self.get(handle)?.attested.as_deref().filter(|attested| {
            issuer.is_none_or(|issuer| {
                attested.issuer == issuer.identity.fingerprint
                    && issuer
                        .post_quantum_key()
                        .is_some_and(|key| *key.id() == attested.issuer_key)
            })
        })
    }
}
