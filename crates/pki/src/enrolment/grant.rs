//! From the keys in a request to the certificate in a response: what both authorities do alike.

use postroad_crypto::hash::sha256;
use postroad_crypto::{KemAlgorithm, KemSecretKey, SignatureAlgorithm, SigningKey};
use postroad_station::Certified;
use postroad_station::encryption::Recipient;
use postroad_wire::attestation::Attestation;
use postroad_wire::enrolment::{Delivery, Proofs, PublicKeys};
use postroad_wire::{
    Algorithm, BaseEncryptionKey, CertificateId, HashedId8, PublicEncryptionKey, VerificationKey,
    encode_unsecured,
};

use super::envelope::{Purpose, Statement, public_key};
use crate::{Authority, Error, Keys, Profile};

/// What is wrong with the keys in a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum KeyFault {
    Unsuitable,
    Unproved,
    BadEncryptionKey,
}

/// The proofs of possession that a post-quantum request adds to the standard's.
///
/// A KEM key cannot sign. Its attestation is encrypted to it instead, and so is of no use to anyone else.
pub(super) fn prove_keys(keys: &Keys, statement: Statement<'_>) -> Result<Proofs<'static>, Error> {
    let encryption_key = keys.ecies.as_ref().map(as_signing_key).transpose()?;
    Ok(Proofs {
        co_signature: None,
        verification_key: statement.prove(Purpose::VerificationKey, keys.post_quantum.as_ref())?,
        encryption_key: statement.prove(Purpose::EncryptionKey, encryption_key.as_ref())?,
    })
}

/// `proofs` is `None` for a classical request. The caller checks the standard's own proof of possession.
pub(super) fn check_keys(
    issuer: &Authority,
    keys: &PublicKeys,
    proofs: Option<(&Proofs<'_>, Statement<'_>)>,
) -> Result<(), KeyFault> {
    let is_pure = !issuer.keys.signing.algorithm().is_ecdsa();
    let second = keys.post_quantum.verification.as_ref();
    let suits = keys.verification.algorithm().is_post_quantum() == is_pure
        && second.is_none_or(|key| key.algorithm().is_post_quantum() && !is_pure)
        && (proofs.is_some() || (!is_pure && keys.post_quantum == Default::default()));
    let is_valid = |key: &VerificationKey| public_key(key).is_some_and(|key| key.parse().is_ok());
    if !suits || !is_valid(&keys.verification) {
        return Err(KeyFault::Unsuitable);
    }
    let encryption = keys
        .encryption
        .as_ref()
        .map(|key| as_verification_key(key).filter(is_valid));
    let encryption = encryption
        .map(|key| key.ok_or(KeyFault::BadEncryptionKey))
        .transpose()?;
    let Some((proofs, statement)) = proofs else {
        return Ok(());
    };
    let proved = second.is_none_or(|key| {
        statement.is_proved(
            Purpose::VerificationKey,
            key,
            proofs.verification_key.as_ref(),
        )
    }) && encryption.is_none_or(|key| {
        statement.is_proved(Purpose::EncryptionKey, &key, proofs.encryption_key.as_ref())
    });
    proved.then_some(()).ok_or(KeyFault::Unproved)
}

/// The profile of a credential for `keys`. Its name must be unique, and need not tell whoever sees the credential which
/// vehicle this is, so it is a hash of the key.
pub(super) fn named_after_key(profile: &Profile, keys: &PublicKeys) -> Profile {
    let name = HashedId8::from_hash(&sha256(&[keys.verification.as_bytes()]));
    Profile {
        id: CertificateId::Name(name.to_string()),
        ..profile.clone()
    }
}

/// Issues a certificate, with the authority's post-quantum signature only for a post-quantum request.
pub(super) fn issue(
    issuer: &Authority,
    profile: &Profile,
    keys: &PublicKeys,
    post_quantum: bool,
) -> Result<Certified, Error> {
    if post_quantum {
        return issuer.issue(profile, keys);
    }
    Ok(Certified {
        certificate: issuer.sign_certificate(&profile.to_be_signed(keys))?,
        attestation: None,
    })
}

/// The attestation as the response carries it, and behind it any with a commitment. Fails if nothing can be encrypted
/// to its KEM key.
pub(super) fn deliver(
    certified: &Certified,
    committed: Option<&Attestation>,
) -> Result<Option<Delivery>, KeyFault> {
    let Some(attestation) = &certified.attestation else {
        return Ok(None);
    };
    let bytes = [
        attestation.as_bytes(),
        committed.map_or(&[], Attestation::as_bytes),
    ]
    .concat();
    let Some(kem_key) = &attestation.claims().kem_key else {
        return Ok(Some(Delivery::Plain(bytes)));
    };
    let holder = Recipient::danger_unvalidated(certified.certificate.clone(), Some(kem_key));
    let scheme = holder.schemes().find(|scheme| scheme.is_post_quantum());
    let sealed = scheme.and_then(|scheme| holder.encrypt(scheme, &encode_unsecured(&bytes)).ok());
    Ok(Some(Delivery::Sealed(
        sealed.ok_or(KeyFault::BadEncryptionKey)?.message,
    )))
}

/// NIST SP 800-57 lets a key for key establishment sign once, to prove its possession in a certificate request.
fn as_signing_key(key: &KemSecretKey) -> Result<SigningKey, postroad_crypto::Error> {
    let curve = match key.algorithm() {
        KemAlgorithm::EciesBrainpoolP256 => SignatureAlgorithm::EcdsaBrainpoolP256,
        _ => SignatureAlgorithm::EcdsaP256,
    };
    SigningKey::from_secret_bytes(curve, &key.to_secret_bytes()?)
}

fn as_verification_key(key: &PublicEncryptionKey) -> Option<VerificationKey> {
    match (key.symmetric_algorithm, &key.key) {
        (0, BaseEncryptionKey::EciesP256(point)) => {
            VerificationKey::new(Algorithm::EcdsaP256, &point.0)
        }
        (0, BaseEncryptionKey::EciesBrainpoolP256(point)) => {
            VerificationKey::new(Algorithm::EcdsaBrainpoolP256, &point.0)
        }
        _ => None,
    }
}
