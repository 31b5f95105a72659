//! One item of trust material: recognising it, and saying what it is worth.

use alloc::vec::Vec;

use postroad_wire::attestation::{self, Attestation};
use postroad_wire::batch::{self, BatchList};
use postroad_wire::{Certificate, HashedId8, PROTOCOL_VERSION, Psid, Time64};

use super::lists::SignedList;
use super::{Chain, TrustStore, proven};
use crate::event::SignatureState;
use crate::rejection::{Gap, Occasion, Rejection};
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
    /// An authority's sealed batches.
    BatchList {
        /// How many.
        batches: usize,
    },
    /// None of these.
    Unreadable,
}

pub(super) enum Item<'a> {
    Certificate(Certificate),
    Attestation(Attestation),
    List(SignedList<'a>),
    BatchList(BatchList),
}

impl<'a> Item<'a> {
    pub fn is_attestation(bytes: &[u8]) -> bool {
        bytes.first() == Some(&attestation::MARKER)
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self, Rejection> {
        match bytes.first() {
            Some(&attestation::MARKER) => Ok(Self::Attestation(Attestation::decode(bytes)?)),
            Some(&batch::LIST_MARKER) => Ok(Self::BatchList(BatchList::decode(bytes)?)),
            Some(&batch::PATH_MARKER) => Err(Rejection::Unsupported(
                "this is a ticket's batch path, which counts when its holder sends it",
            )),
            Some(&PROTOCOL_VERSION) => Ok(Self::List(SignedList::decode(bytes)?)),
            _ => Ok(Self::Certificate(Certificate::decode(bytes)?)),
        }
    }
}

impl TrustStore {
    /// Checks an encoded certificate, attestation or list against the store, which stays as it
    /// is. Without a time, validity periods are only compared with each other.
    pub fn check(&self, encoded: &[u8], at: Option<Time64>) -> Finding {
        let mut scratch = self.clone();
        match Item::decode(encoded) {
            Ok(Item::Certificate(certificate)) => {
                let handle = scratch.remember(certificate);
                scratch.examine(handle, at)
            }
            Ok(Item::Attestation(attestation)) => scratch.add_one(&attestation),
            Ok(Item::List(list)) => scratch.add_list(&list, at),
            Ok(Item::BatchList(list)) => scratch.add_batch_list(&list, at),
            Err(rejection) => Finding::unreadable(rejection),
        }
    }

    pub(super) fn examine(&mut self, handle: Handle, at: Option<Time64>) -> Finding {
        let identity = match self.cache.identity(handle) {
            Ok(identity) => identity,
            Err(rejection) => return Finding::unreadable(rejection),
        };
        let id = identity.id;
        let issuer = identity.certificate.issuer().digest();
        self.cache.start_checking_linkage(handle);
        let result = self.settle(handle).and_then(|chain| {
            if let Some(at) = at {
                identity.check_validity(at, Occasion::Check)?;
            }
            Ok(proven(chain)?.protection())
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
        for candidate in self.cache.candidates(issuer).collect::<Vec<_>>() {
            let identity = |handle| self.cache.identity(handle).ok();
            let (Some(subject), Some(issuer)) = (identity(handle), identity(candidate)) else {
                continue;
            };
            let Ok(key) = self.cache.key_of(candidate) else {
                continue;
            };
            // An implicit certificate has no signature to check.
            if subject.key.is_none() {
                continue;
            }
            match self.verifying(|walker| walker.require_signature(handle, &subject, &issuer, &key))
            {
                Ok(()) => return SignatureState::Valid,
                Err(Rejection::BadCertificateSignature { .. }) => state = SignatureState::Invalid,
                Err(_) => {}
            }
        }
        state
    }

    pub(super) fn add_one(&mut self, attestation: &Attestation) -> Finding {
        let subject = attestation.claims().subject;
        let result = self.add_attestation(attestation);
        let signature = match result {
            Ok(_) => SignatureState::Valid,
            Err(Rejection::Unattested(Gap::BadAttestation(_))) => SignatureState::Invalid,
            Err(_) => SignatureState::Unchecked,
        };
        let handle = self.cache.candidates(subject).next();
        let identity = handle.and_then(|handle| self.cache.identity(handle).ok());
        let signer = identity.map(|it| it.certificate.issuer().digest().unwrap_or(subject));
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
    pub(super) fn unreadable(rejection: Rejection) -> Self {
        Self {
            material: Material::Unreadable,
            signer: None,
            signature: SignatureState::Unchecked,
            result: Err(rejection),
        }
    }
}
