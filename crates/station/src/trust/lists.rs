//! Revocation and trust lists: who may issue them, and what they change.

mod marks;
mod signed;

use alloc::{sync::Arc, vec::Vec};

use postroad_wire::lists::{List, TrustCommand, TrustEntry, TrustList, TrustListKind};
use postroad_wire::{Certificate, HashedId8, SignedData, Signer, Time64};

use marks::Mark;
pub(super) use marks::Marks;
pub(super) use signed::SignedList;

use super::identity::Identity;
use super::load::{Finding, Material};
use super::revocation::Revoked;
use super::table::Origin;
use super::{Chain, TrustStore};
use crate::event::SignatureState;
use crate::executor::verify_once;
use crate::job::Checked;
use crate::rejection::{Occasion, Rejection};
use crate::signing;
use crate::slots::Handle;
use crate::suite::Protection;

impl TrustStore {
    /// With a time, the list must also be current and its signer valid then.
    pub(super) fn add_list(&mut self, list: &SignedList<'_>, at: Option<Time64>) -> Finding {
        let material = Material::List {
            psid: list.list.psid(),
            next_update: list.next_update(),
        };
        let mut finding = Finding {
            material,
            signer: None,
            signature: SignatureState::Unchecked,
            result: Ok(Protection::Classical),
        };
        finding.result = self
            .list_signer(&list.signed, &mut finding)
            .and_then(|handle| {
                let signer = self.settle(handle)?;
                let issued = list.issued().ok_or(Rejection::NoGenerationTime)?;
                signer.identity.permission(list.list.psid())?;
                signer.identity.check_validity(issued, Occasion::Message)?;
                let protection = list.protection(&signer)?;
                if let Some(now) = at {
                    signer.identity.check_validity(now, Occasion::Check)?;
                    if now > list.next_update() {
                        return Err(Rejection::Lapsed {
                            expiry: list.next_update(),
                            now,
                        });
                    }
                }
                self.apply(list, issued, &signer, protection)
                    .map(|()| protection)
            });
        finding
    }

    /// The certificate under which the list's signature verifies.
    fn list_signer(
        &mut self,
        signed: &SignedData<'_>,
        finding: &mut Finding,
    ) -> Result<Handle, Rejection> {
        let id = match signed.signer {
            Signer::Digest(id) => id,
            Signer::Certificates(chain) => {
                for certificate in chain.iter() {
                    self.remember(Certificate::decode(certificate)?);
                }
                signing::hashed_id8(&Certificate::decode(chain.first())?)
            }
            Signer::SelfSigned => {
                return Err(Rejection::Unsupported(
                    "the list names no certificate as its signer",
                ));
            }
        };
        finding.signer = Some(id);
        let mut failure = Rejection::UnknownSigner(id);
        for handle in self.table.candidates(id).collect::<Vec<_>>() {
            let key = self.key_of(handle)?;
            let signer = self
                .table
                .get(handle)
                .map(|node| &node.identity.certificate);
            let input =
                signing::primary_input(key.algorithm(), &signed.canonical_tbs_data(), signer);
            match verify_once(&key, &input, signed.signature.as_bytes()) {
                Checked::Valid if key.could_have_signed(signed) => {
                    finding.signature = SignatureState::Valid;
                    return Ok(handle);
                }
                Checked::Unsupported => {
                    return Err(Rejection::UnsupportedAlgorithm(key.algorithm()));
                }
                _ => {
                    (finding.signature, failure) = (
                        SignatureState::Invalid,
                        Rejection::BadSignature { signer: id },
                    )
                }
            }
        }
        Err(failure)
    }

    fn apply(
        &mut self,
        list: &SignedList<'_>,
        issued: Time64,
        signer: &Chain,
        protection: Protection,
    ) -> Result<(), Rejection> {
        let name = (*signer.key.id(), list.series());
        let mark = Mark {
            signer: signer.id(),
            issued,
            sequence: list.sequence(),
        };
        self.marks.check(&name, &mark)?;
        match &list.list {
            List::EtsiCrl(crl) => self
                .revocations
                .add(signer, crl.entries.iter().copied().map(Revoked::Etsi)),
            List::HashCrl(crl) => {
                let refusal = Rejection::NotPermittedToRevoke {
                    signer: signer.id(),
                    authority: crl.craca,
                };
                let authority = signer
                    .links()
                    .take(2)
                    .find(|link| link.id() == crl.craca)
                    .ok_or(refusal)?;
                self.revocations.add(
                    authority,
                    crl.entries.iter().map(|entry| Revoked::Ieee(entry.id)),
                );
            }
            List::Trust(trust) => {
                let step = self
                    .marks
                    .latest(&name)
                    .map(|last| trust.sequence.wrapping_sub(last.sequence as u8));
                if !trust.is_full && !matches!(step, Some(0 | 1)) {
                    return Err(Rejection::Unsupported(
                        "a delta trust list needs the list before it",
                    ));
                }
                check_entries(trust, signer)?;
                self.apply_trust_list(trust, signer, protection == Protection::PqMessage);
            }
        }
        self.marks.set(name, mark);
        self.table.epoch += 1;
        Ok(())
    }

    fn apply_trust_list(&mut self, list: &TrustList, signer: &Chain, post_quantum: bool) {
        let by = signer.identity.fingerprint;
        let withdraw = |store: &mut Self, only: Option<HashedId8>| {
            let listed = store.table.iter().filter(|(_, node)| {
                matches!(node.origin, Origin::Listed { by: lister, .. } if lister == by)
                    && only.is_none_or(|id| id == node.identity.id)
            });
            for handle in listed.map(|(handle, _)| handle).collect::<Vec<_>>() {
                store.table.set_origin(handle, Origin::Local);
            }
        };
        if list.is_full {
            withdraw(self, None);
        }
        for command in &list.commands {
            match command {
                TrustCommand::Add(entry) => {
                    let Some(certificate) = entry.certificate() else {
                        continue;
                    };
                    let is_anchor =
                        matches!(entry, TrustEntry::Root { .. } | TrustEntry::Manager { .. });
                    let origin = if is_anchor {
                        Origin::Listed { post_quantum, by }
                    } else {
                        Origin::Local
                    };
                    self.table
                        .insert(Arc::new(Identity::new(certificate.clone())), origin);
                }
                TrustCommand::DeleteCertificate(id) => withdraw(self, Some(*id)),
                TrustCommand::DeleteDistributionCentre(_) => {}
            }
        }
    }
}

/// Only a list manager may name anchors. The SSP's second byte says what a signer may list
/// (ETSI TS 102 941, annex B).
fn check_entries(list: &TrustList, signer: &Chain) -> Result<(), Rejection> {
    let ssp = signer
        .identity
        .permission(postroad_wire::Psid::CTL)?
        .ssp
        .as_ref();
    let bits = ssp
        .and_then(|ssp| ssp.as_bytes().get(1).copied())
        .unwrap_or(0xff);
    let is_manager = list.kind == TrustListKind::Manager && signer.issuer().is_none();
    list.entries().try_for_each(|entry| {
        let (permitted, entries) = match entry {
            TrustEntry::Manager { .. } => (is_manager && bits & 0x80 != 0, "list managers"),
            TrustEntry::Root { .. } => (is_manager && bits & 0x40 != 0, "roots"),
            // Authorities validate by their own chains, and addresses grant nothing.
            _ => return Ok(()),
        };
        permitted
            .then_some(())
            .ok_or(Rejection::NotPermittedToList {
                signer: signer.id(),
                entries,
            })
    })
}
