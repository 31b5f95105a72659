//! Signing revocation and trust lists.

use std::time::Duration;

use postroad_crypto::hash::sha256;
use postroad_station::signing::{
    self, co_sign_list, hashed_id8, hashed_id10, primary_input, to_be_signed_id,
};
use postroad_wire::enrolment::RootPolicy;
use postroad_wire::lists::{
    EtsiCrl, HashCrl, List, RevokedHash, TrustCommand, TrustEntry, TrustList, TrustListKind,
};
use postroad_wire::{
    Certificate, HashedId8, HeaderInfo, Payload, Psid, Signer, Time64, encode_signed,
    encode_tbs_data,
};

use crate::{Error, Holder};

/// When a list is made, and how it follows on the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edition {
    pub issued: Time64,
    /// The time until the next is due.
    pub lifetime: Duration,
    /// A trust list carries this modulo 256. An ETSI revocation list has its date only.
    pub sequence: u32,
}

impl Edition {
    /// Due again after 90 days.
    pub fn new(issued: Time64, sequence: u32) -> Self {
        Self {
            issued,
            lifetime: Duration::from_secs(90 * 24 * 3600),
            sequence,
        }
    }

    pub(crate) fn due(self) -> postroad_wire::Time32 {
        (self.issued + self.lifetime).to_time32()
    }
}

impl Holder {
    /// ETSI's revocation list, by which a root revokes its authorities.
    pub fn etsi_crl(&self, revoked: &[Certificate], edition: Edition) -> Result<Vec<u8>, Error> {
        let entries = revoked_ids(revoked);
        let list = EtsiCrl {
            this_update: edition.issued.to_time32(),
            next_update: edition.due(),
            entries,
        };
        self.sign_list(&List::EtsiCrl(list), edition.issued)
    }

    /// IEEE 1609.2's full hash-based revocation list, of series 0.
    pub fn hash_crl(&self, revoked: &[Certificate], edition: Edition) -> Result<Vec<u8>, Error> {
        self.hash_crl_of(revoked.iter().flat_map(revoked_hashes).collect(), edition)
    }

    /// The same from [`revoked_hashes`], for more certificates than should be in memory at once.
    pub fn hash_crl_of(
        &self,
        entries: Vec<RevokedHash>,
        edition: Edition,
    ) -> Result<Vec<u8>, Error> {
        let list = HashCrl {
            series: 0,
            craca: self.id(),
            issue_date: edition.issued.to_time32(),
            next_crl: edition.due(),
            priority: None,
            is_full: true,
            serial: edition.sequence,
            entries,
        };
        self.sign_list(&List::HashCrl(list), edition.issued)
    }

    /// A full trust list: a root's own, of authorities, or a manager's, of roots, like the ECTL.
    pub fn trust_list(&self, entries: Vec<TrustEntry>, edition: Edition) -> Result<Vec<u8>, Error> {
        let list = self.full_list(entries, edition);
        self.sign_list(&List::Trust(list), edition.issued)
    }

    /// A root's trust list that also names its post-quantum key and its cut-over, if it has such a key.
    pub fn root_trust_list(
        &self,
        entries: Vec<TrustEntry>,
        edition: Edition,
    ) -> Result<Vec<u8>, Error> {
        let Some(post_quantum_key) = crate::enrolment::post_quantum_fingerprint(&self.certified())
        else {
            return self.trust_list(entries, edition);
        };
        let policy = RootPolicy {
            post_quantum_key,
            required_from: (self.attestation.as_ref()).and_then(|it| it.claims().required_from),
        };
        let payload = policy.add_to(self.full_list(entries, edition));
        self.sign_published(Psid::CTL, &payload, Some(edition.issued))
    }

    fn full_list(&self, entries: Vec<TrustEntry>, edition: Edition) -> TrustList {
        let is_root = !self.certificate.tbs().issue_permissions.is_empty();
        TrustList {
            kind: if is_root {
                TrustListKind::Root
            } else {
                TrustListKind::Manager
            },
            next_update: edition.due(),
            is_full: true,
            sequence: edition.sequence as u8,
            commands: entries.into_iter().map(TrustCommand::Add).collect(),
        }
    }

    /// Signs any list, with the signer's certificate in it. A second key adds its co-signature in a trailer.
    pub fn sign_list(&self, list: &List, now: Time64) -> Result<Vec<u8>, Error> {
        let generation_time = (list.psid() != Psid::IEEE_CRL).then_some(now);
        self.sign_published(list.psid(), &list.encode(), generation_time)
    }

    pub(crate) fn sign_published(
        &self,
        psid: Psid,
        payload: &[u8],
        generation_time: Option<Time64>,
    ) -> Result<Vec<u8>, Error> {
        let header = HeaderInfo {
            psid,
            generation_time,
            ..HeaderInfo::default()
        };
        let tbs_data = encode_tbs_data(&Payload::unsecured(payload), &header);
        let input = |algorithm| primary_input(algorithm, &tbs_data, Some(&self.certificate));
        let signature = signing::sign(&self.keys.signing, input)?;
        let signer = Signer::certificate(self.certificate.as_bytes());
        let mut signed =
            encode_signed(signature.algorithm().hash(), &tbs_data, &signer, &signature);
        if let Some(key) = &self.keys.post_quantum {
            co_sign_list(&mut signed, &tbs_data, &self.certificate, key)?;
        }
        Ok(signed)
    }
}

/// Names what a certificate says, whoever signed it and how often: the end of the SHA-256 of its canonical
/// `toBeSigned` without any `altSignatureValue`.
pub fn content_id(certificate: &Certificate) -> HashedId8 {
    match to_be_signed_id(certificate) {
        Some(id) => id.into(),
        None => HashedId8::from_hash(&sha256(&[certificate.canonical_tbs()])),
    }
}

/// The entries of an ETSI revocation list: each authority's HashedId8, which every stack knows, and its
/// [`content_id`], since whoever breaks the root's ECDSA key can sign the same content anew.
pub fn revoked_ids(revoked: &[Certificate]) -> Vec<HashedId8> {
    let mut ids = Vec::new();
    for certificate in revoked {
        for id in [hashed_id8(certificate), content_id(certificate)] {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
    }
    ids
}

/// A certificate's entries in a hash-based revocation list: one, and a second if it is `inline`.
pub fn revoked_hashes(certificate: &Certificate) -> impl Iterator<Item = RevokedHash> + use<> {
    let expiry = certificate.tbs().validity.end().to_time32();
    let ids = [Some(hashed_id10(certificate)), to_be_signed_id(certificate)];
    ids.into_iter()
        .flatten()
        .map(move |id| RevokedHash { id, expiry })
}
