//! Files of trust material: recognising them, adding them in any order, and checking one.

use alloc::vec::Vec;

use postroad_wire::attestation::{self, Attestation};
use postroad_wire::{Certificate, HashedId8, PROTOCOL_VERSION, Psid, Time64};

use super::lists::SignedList;
use super::{Chain, TrustStore};
use crate::event::SignatureState;
use crate::rejection::{Gap, Occasion, Reason, Rejection};
use crate::signing::hashed_id8;
use crate::slots::Handle;
use crate::suite::Protection;

/// What became of a certificate, attestation or list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What the bytes are.
    pub material: Material,
    /// Who signed it, if that is known. A root signs for itself.
    pub signer: Option<HashedId8>,
    /// Checked whenever the signer's key is known, trusted or not.
    pub signature: SignatureState,
    /// The best protection of what it vouches for, or why it grants nothing.
    pub result: Result<Protection, Rejection>,
}

/// A kind of trust material.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Material {
    /// With its own id.
    Certificate(HashedId8),
    /// With its subject's id.
    Attestation(HashedId8),
    /// A revocation or trust list.
    List {
        /// Tells the kind of list.
        psid: Psid,
        /// When its successor is due.
        next_update: Time64,
    },
    /// None of these.
    Unreadable,
}

enum Item<'a> {
    Certificate(Certificate),
    Attestation(Attestation),
    List(SignedList<'a>),
}

impl<'a> Item<'a> {
    fn decode(bytes: &'a [u8]) -> Result<Self, Rejection> {
        match bytes.first() {
            Some(&attestation::MARKER) => Ok(Self::Attestation(Attestation::decode(bytes)?)),
            Some(&PROTOCOL_VERSION) => Ok(Self::List(SignedList::decode(bytes)?)),
            _ => Ok(Self::Certificate(Certificate::decode(bytes)?)),
        }
    }
}

impl TrustStore {
    /// Adds encoded certificates, attestations and lists, which may come in any order. Gives a
    /// finding for each, in the order given. Validity periods count only when something is verified.
    pub fn add_all<'a>(&mut self, encoded: impl IntoIterator<Item = &'a [u8]>) -> Vec<Finding> {
        let items: Vec<_> = encoded.into_iter().map(Item::decode).collect();
        let mut findings: Vec<Option<Finding>> = items.iter().map(|_| None).collect();
        let (mut attestations, mut lists) = (Vec::new(), Vec::new());
        for (at, item) in items.iter().enumerate() {
            match item {
                Ok(Item::Certificate(certificate)) => drop(self.configure(certificate.clone())),
                Ok(Item::Attestation(attestation)) => attestations.push((at, attestation)),
                Ok(Item::List(list)) => lists.push((at, list)),
                Err(_) => {}
            }
        }
        lists.sort_by_key(|(_, list)| list.order());

        // An issuer's post-quantum key must be known before its lists are judged, and a trust list
        // may bring the subject of an attestation or the signer of another list.
        loop {
            let unsettled = attestations.len();
            attestations.retain(|(at, attestation)| {
                findings[*at]
                    .insert(self.add_one(attestation))
                    .result
                    .is_err()
            });
            if attestations.len() < unsettled {
                continue;
            }
            let lacks_signer = |finding: &Finding| {
                let reason = finding.result.as_ref().err().map(Rejection::reason);
                reason
                    .is_some_and(|reason| reason.is_undecided() || reason == Reason::UntrustedRoot)
            };
            let mut brought_certificates = false;
            lists.retain(|(at, list)| {
                if brought_certificates {
                    return true;
                }
                let known = self.table.len();
                let finding = findings[*at].insert(self.add_list(list, None));
                brought_certificates =
                    self.table.len() > known || (finding.result.is_ok() && list.is_trust_list());
                lacks_signer(finding)
            });
            if !brought_certificates {
                break;
            }
        }

        let finding = |(item, finding): (Result<Item<'_>, Rejection>, Option<Finding>)| match item {
            Ok(Item::Certificate(certificate)) => Some(self.examine(certificate, None)),
            Ok(_) => finding,
            Err(rejection) => Some(Finding::unreadable(rejection)),
        };
        items
            .into_iter()
            .zip(findings)
            .filter_map(finding)
            .collect()
    }

    /// Checks an encoded certificate, attestation or list against the store, which stays as it
    /// is. Without a time, validity periods are only compared with each other.
    pub fn check(&self, encoded: &[u8], at: Option<Time64>) -> Finding {
        let mut scratch = self.clone();
        match Item::decode(encoded) {
            Ok(Item::Certificate(certificate)) if certificate.is_implicit() => {
                let unproven = Rejection::UnprovenImplicit(hashed_id8(&certificate));
                let finding = scratch.examine(certificate, at);
                Finding {
                    result: finding.result.and(Err(unproven)),
                    ..finding
                }
            }
            Ok(Item::Certificate(certificate)) => scratch.examine(certificate, at),
            Ok(Item::Attestation(attestation)) => scratch.add_one(&attestation),
            Ok(Item::List(list)) => scratch.add_list(&list, at),
            Err(rejection) => Finding::unreadable(rejection),
        }
    }

    fn examine(&mut self, certificate: Certificate, at: Option<Time64>) -> Finding {
        let (id, issuer) = (hashed_id8(&certificate), certificate.issuer().digest());
        let handle = self.remember(certificate);
        let result = self.settle(handle).and_then(|chain| {
            at.map_or(Ok(()), |at| {
                chain.identity.check_validity(at, Occasion::Check)
            })?;
            Ok(chain.protection())
        });
        let signer = issuer.unwrap_or(id);
        let signature = self.signature_state(handle, signer);
        Finding {
            material: Material::Certificate(id),
            signer: Some(signer),
            signature,
            result,
        }
    }

    fn signature_state(&mut self, handle: Handle, issuer: HashedId8) -> SignatureState {
        let mut state = SignatureState::Unchecked;
        for candidate in self.table.candidates(issuer).collect::<Vec<_>>() {
            let identity = |handle| Some(self.table.get(handle)?.identity.clone());
            let (Some(subject), Some(issuer)) = (identity(handle), identity(candidate)) else {
                continue;
            };
            let Some(key) = self
                .key_of(candidate)
                .ok()
                .filter(|_| subject.key.is_some())
            else {
                continue;
            };
            match self.verifying(|store, checks| {
                store.require_signature(handle, &subject, &issuer, &key, checks)
            }) {
                Ok(()) => return SignatureState::Valid,
                Err(Rejection::BadCertificateSignature { .. }) => state = SignatureState::Invalid,
                Err(_) => {}
            }
        }
        state
    }

    fn add_one(&mut self, attestation: &Attestation) -> Finding {
        let subject = attestation.claims().subject;
        let result = self.add_attestation(attestation);
        let signature = match result {
            Ok(_) => SignatureState::Valid,
            Err(Rejection::Unattested(Gap::BadAttestation(_))) => SignatureState::Invalid,
            Err(_) => SignatureState::Unchecked,
        };
        let node = self
            .table
            .candidates(subject)
            .next()
            .and_then(|handle| self.table.get(handle));
        let signer = node.map(|node| {
            node.identity
                .certificate
                .issuer()
                .digest()
                .unwrap_or(subject)
        });
        let result = result
            .as_deref()
            .map(Chain::protection)
            .map_err(Clone::clone);
        Finding {
            material: Material::Attestation(subject),
            signer,
            signature,
            result,
        }
    }
}

impl Finding {
    fn unreadable(rejection: Rejection) -> Self {
        Self {
            material: Material::Unreadable,
            signer: None,
            signature: SignatureState::Unchecked,
            result: Err(rejection),
        }
    }
}
