//! Revocation and trust lists: who may issue them, and what they change.

use alloc::{collections::BTreeMap, sync::Arc, vec::Vec};

use postroad_wire::lists::{List, TrustCommand, TrustEntry, TrustList, TrustListKind};
use postroad_wire::trailer::{ObjectKind, Trailer};
use postroad_wire::{
    Certificate, Content, HashedId8, Ieee1609Dot2Data, SignedData, Signer, Time64,
};

use super::identity::Identity;
use super::load::{Finding, Material};
use super::revocation::Revoked;
use super::table::Origin;
use super::{Chain, TrustStore};
use crate::event::SignatureState;
use crate::executor::verify_once;
use crate::job::Checked;
use crate::key::KeyId;
use crate::rejection::{Gap, Occasion, Rejection};
use crate::signing;
use crate::slots::Handle;
use crate::suite::Protection;

pub(super) struct SignedList<'a> {
    signed: SignedData<'a>,
    list: List,
    trailer: Option<Trailer<'a>>,
}

impl<'a> SignedList<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Rejection> {
        const NO_LIST: Rejection =
            Rejection::Unsupported("this is a message, not a certificate, attestation or list");
        let (data, rest) = Ieee1609Dot2Data::decode(bytes)?;
        let Content::Signed(signed) = data.content else {
            return Err(NO_LIST);
        };
        let list = List::in_message(&signed).ok_or(NO_LIST)??;
        Ok(Self {
            signed,
            list,
            trailer: Trailer::read(rest).ok().flatten(),
        })
    }

    /// Earlier lists first, and a delta before the full list that includes it.
    pub fn order(&self) -> impl Ord + use<> {
        (
            self.issued(),
            self.sequence(),
            matches!(&self.list, List::Trust(list) if list.is_full),
        )
    }

    fn issued(&self) -> Option<Time64> {
        match &self.list {
            List::EtsiCrl(list) => Some(list.this_update.into()),
            List::HashCrl(list) => Some(list.issue_date.into()),
            List::Trust(_) => self.signed.header.generation_time,
        }
    }

    fn next_update(&self) -> Time64 {
        match &self.list {
            List::EtsiCrl(list) => list.next_update.into(),
            List::HashCrl(list) => list.next_crl.into(),
            List::Trust(list) => list.next_update.into(),
        }
    }

    fn sequence(&self) -> u32 {
        match &self.list {
            List::EtsiCrl(_) => 0,
            List::HashCrl(list) => list.serial,
            List::Trust(list) => list.sequence.into(),
        }
    }

    fn series(&self) -> Series {
        match &self.list {
            List::EtsiCrl(_) => Series::EtsiCrl,
            List::HashCrl(list) => Series::HashCrl(list.series),
            List::Trust(_) => Series::Trust,
        }
    }

    /// What the list is worth. Below an authority with a post-quantum key, ECDSA alone is refused.
    fn protection(&self, signer: &Chain) -> Result<Protection, Rejection> {
        let refused = |gap| {
            Err(Rejection::Unprotected {
                required: Protection::PqMessage,
                gap,
            })
        };
        let key = match (&signer.post_quantum_key, signer.gap()) {
            (Some(_), _) if signer.key.algorithm().is_post_quantum() => {
                return Ok(Protection::PqMessage);
            }
            (Some(key), _) => key,
            (None, Some(gap)) if signer.links().any(|link| link.post_quantum_key.is_some()) => {
                return refused(gap);
            }
            (None, _) => return Ok(Protection::Classical),
        };
        let mut pieces = self.trailer.iter().flat_map(Trailer::pieces);
        let Some(piece) = pieces.find(|piece| piece.object.kind == ObjectKind::ListSignature)
        else {
            return refused(Gap::NoCoSignature);
        };
        let tbs_data = self.signed.canonical_tbs_data();
        let input =
            signing::list_signature_input(key.algorithm(), &signer.identity.binding, &tbs_data);
        match verify_once(key, &input, piece.data) {
            Checked::Valid => Ok(Protection::PqMessage),
            Checked::Unsupported => Err(Rejection::UnsupportedAlgorithm(key.algorithm())),
            _ => refused(Gap::BadCoSignature),
        }
    }
}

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
                    .0
                    .get(&name)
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
        self.marks.0.insert(name, mark);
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

/// The latest list of each issuer and series, behind which no other may fall.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks(BTreeMap<(KeyId, Series), Mark>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Series {
    EtsiCrl,
    HashCrl(u16),
    Trust,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    signer: HashedId8,
    issued: Time64,
    sequence: u32,
}

impl Marks {
    fn check(&self, name: &(KeyId, Series), mark: &Mark) -> Result<(), Rejection> {
        let Some(last) = self.0.get(name) else {
            return Ok(());
        };
        let goes_back = match name.1 {
            // A trust list counts modulo 256.
            Series::Trust => (mark.sequence.wrapping_sub(last.sequence) as i8) < 0,
            _ => mark.sequence < last.sequence,
        };
        match goes_back || mark.issued < last.issued {
            true => Err(Rejection::Superseded {
                signer: last.signer,
                newest: last.issued,
            }),
            false => Ok(()),
        }
    }

    /// Changes nothing if any of the other's lists is older.
    pub fn advance_to(&mut self, other: &Self) -> Result<(), Rejection> {
        other
            .0
            .iter()
            .try_for_each(|(name, mark)| self.check(name, mark))?;
        self.0.extend(&other.0);
        Ok(())
    }
}
