//! The exact bytes that each signature covers. Issuers, senders and receivers all come here.

use alloc::vec::Vec;
use core::ops::Deref;

use postroad_crypto::SigningKey;
use postroad_crypto::hash::{sha256, sha384, sha512};
use postroad_wire::trailer::{self, Entry, ObjectKind, Split};
use postroad_wire::{Algorithm, Certificate, HashAlgorithm, HashedId8, HashedId10, Signature};

use crate::key::wire_algorithm;
use crate::split::{Cut, Rooms, prefix};

/// What a key signs under IEEE 1609.2, for certificates and messages alike.
///
/// `data` is a canonical `toBeSigned` or `tbsData`, and `signer` is `None` for a self-signed one.
/// The inline profile's `altSignatureValue` signs this too.
pub fn primary_input(algorithm: Algorithm, data: &[u8], signer: Option<&Certificate>) -> Vec<u8> {
    let signer_hash = hash(
        algorithm.hash(),
        &[signer.map_or(&[], Certificate::canonical)],
    );
    double_hash_input(algorithm, &hash(algorithm.hash(), &[data]), &signer_hash)
}

/// ECDSA takes the outer hash itself, while a post-quantum algorithm is given its result.
pub(crate) fn double_hash_input(
    algorithm: Algorithm,
    data_hash: &[u8],
    signer_hash: &[u8],
) -> Vec<u8> {
    match algorithm.is_post_quantum() {
        true => hash(algorithm.hash(), &[data_hash, signer_hash]).to_vec(),
        false => [data_hash, signer_hash].concat(),
    }
}

/// What an issuer signs to attest `subject`. `claims` is the attestation up to its signature, and
/// a root is its own `issuer`.
pub fn attestation_input(
    algorithm: Algorithm,
    claims: &[u8],
    subject: &Certificate,
    issuer: &Certificate,
) -> Vec<u8> {
    // Claims and certificates delimit themselves, so the parts need no lengths.
    labelled(
        "postroad attestation",
        algorithm,
        &[claims, subject.canonical(), &binding(issuer)],
    )
}

/// What a ticket's holder co-signs. `tbs_data` is canonical.
pub fn co_signature_input(algorithm: Algorithm, signer: &Binding, tbs_data: &[u8]) -> Vec<u8> {
    labelled("postroad co-signature", algorithm, &[signer, tbs_data])
}

/// What the issuer of a revocation or trust list co-signs. `tbs_data` is canonical.
pub fn list_signature_input(algorithm: Algorithm, signer: &Binding, tbs_data: &[u8]) -> Vec<u8> {
    labelled("postroad list signature", algorithm, &[signer, tbs_data])
}

/// Binds an input to its purpose and algorithm, so that no signature serves for another.
pub fn labelled(label: &str, algorithm: Algorithm, parts: &[&[u8]]) -> Vec<u8> {
    let len = 2 + label.len() + parts.iter().map(|part| part.len()).sum::<usize>();
    let mut input = Vec::with_capacity(len);
    input.push(label.len() as u8);
    input.extend(label.as_bytes());
    input.push(algorithm.id());
    parts.iter().for_each(|part| input.extend(*part));
    input
}

/// The hash that ties a post-quantum signature to a certificate.
pub type Binding = [u8; 64];

pub fn binding(certificate: &Certificate) -> Binding {
    sha512(&[certificate.canonical()])
}

/// Identifies a message whatever its signature's bytes. Its start is the subject of a co-signature.
pub fn message_id(tbs_data: &[u8], signer: &Certificate) -> [u8; 32] {
    let algorithm = signer.hash_algorithm();
    id_of_hashes(
        &hash(algorithm, &[tbs_data]),
        &hash(algorithm, &[signer.canonical()]),
    )
}

pub(crate) fn id_of_hashes(data_hash: &[u8], signer_hash: &[u8]) -> [u8; 32] {
    sha256(&[data_hash, signer_hash])
}

pub fn hashed_id8(certificate: &Certificate) -> HashedId8 {
    hashed_id10(certificate).into()
}

pub fn hashed_id10(certificate: &Certificate) -> HashedId10 {
    HashedId10::from_hash(&hash(
        certificate.hash_algorithm(),
        &[certificate.canonical()],
    ))
}

/// Revokes an inline certificate under any ECDSA signature, which a forger can make anew.
/// `None` for other certificates.
pub fn to_be_signed_id(certificate: &Certificate) -> Option<HashedId10> {
    let tbs = certificate.canonical_tbs_without_alt_signature()?;
    Some(HashedId10::from_hash(&sha256(&[&tbs])))
}

/// Signs what `input` makes for the key's algorithm.
pub fn sign(
    key: &SigningKey,
    input: impl FnOnce(Algorithm) -> Vec<u8>,
) -> Result<Signature<'static>, postroad_crypto::Error> {
    let unusable = || postroad_crypto::Error::WrongAlgorithm {
        algorithm: key.algorithm().into(),
        operation: "IEEE 1609.2 signatures",
    };
    let algorithm = wire_algorithm(key.algorithm()).ok_or_else(unusable)?;
    Signature::new(algorithm, key.sign(&input(algorithm))?).ok_or_else(unusable)
}

/// Appends to a signed list the trailer with its co-signature.
pub fn co_sign_list(
    list: &mut Vec<u8>,
    tbs_data: &[u8],
    signer: &Certificate,
    key: &SigningKey,
) -> Result<(), postroad_crypto::Error> {
    let signature = sign(key, |algorithm| {
        list_signature_input(algorithm, &binding(signer), tbs_data)
    })?;
    let bytes = signature.as_bytes();
    let subject = prefix(&message_id(tbs_data, signer));
    let whole = Rooms::all(bytes.len());
    let cut = Cut::new(
        ObjectKind::ListSignature,
        subject,
        bytes.to_vec(),
        Split::Plain,
        whole,
    )
    .expect("every signature of the protocol fits one piece");
    trailer::append(list, &[Entry::Piece(cut.nth_piece(0).as_piece())]);
    Ok(())
}

/// The result of any [`HashAlgorithm`].
#[derive(Clone, Copy, Debug)]
pub struct Digest {
    bytes: [u8; 64],
    len: u8,
}

impl Deref for Digest {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }
}

pub fn hash(algorithm: HashAlgorithm, parts: &[&[u8]]) -> Digest {
    let mut bytes = [0; 64];
    match algorithm {
        HashAlgorithm::Sha256 => bytes[..32].copy_from_slice(&sha256(parts)),
        HashAlgorithm::Sha384 => bytes[..48].copy_from_slice(&sha384(parts)),
        HashAlgorithm::Sha512 => bytes = sha512(parts),
    }
    Digest {
        bytes,
        len: algorithm.digest_len() as u8,
    }
}
