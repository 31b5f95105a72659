//! The mechanisms built on Diffie-Hellman: P-256 and X25519 from AWS-LC, brainpoolP256r1 from RustCrypto.

use alloc::sync::Arc;
use alloc::vec::Vec;

use aws_lc_rs::agreement::{self, PrivateKey, UnparsedPublicKey};
use aws_lc_rs::encoding::{AsBigEndian, Curve25519SeedBin, EcPrivateKeyBin};
use bp256::BrainpoolP256r1;
use bp256::elliptic_curve::sec1::ToSec1Point;
use bp256::elliptic_curve::{PublicKey, SecretKey, ecdh};
use zeroize::Zeroizing;

use super::{Decapsulate, KemBackend, Secret};
use crate::ecies::{self, WrappedKey};
use crate::random::{random_bytes, sample_scalar};
use crate::{KemAlgorithm, KemPublicKey, KemSecretKey};

/// ECIES wraps a fresh key: the ciphertext is `v || c || t`. X25519's is the ephemeral key alone.
fn encapsulate(recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)> {
    if recipient.algorithm() == KemAlgorithm::X25519 {
        let ephemeral = KemSecretKey::generate(KemAlgorithm::X25519).ok()?;
        let secret = ephemeral.agree(recipient).ok()?;
        return Some((ephemeral.public_key().bytes().to_vec(), secret));
    }
    let mut key = Zeroizing::new([0; 16]);
    random_bytes(&mut *key);
    let WrappedKey {
        ephemeral,
        ciphertext,
        tag,
    } = ecies::wrap(recipient, &key, &[]).ok()?;
    Some((
        [ephemeral.bytes(), &ciphertext, &tag].concat(),
        key.to_vec().into(),
    ))
}

fn decapsulate(owner: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret> {
    let algorithm = owner.algorithm();
    let (ephemeral, rest) = ciphertext.split_at_checked(algorithm.public_key_len())?;
    let ephemeral = KemPublicKey::new(algorithm, ephemeral).ok()?;
    if algorithm == KemAlgorithm::X25519 {
        return owner.agree(&ephemeral).ok();
    }
    let (&ciphertext, tag) = rest.split_first_chunk()?;
    let wrapped = WrappedKey {
        ephemeral,
        ciphertext,
        tag: tag.try_into().ok()?,
    };
    Some(ecies::unwrap(owner, &wrapped, &[]).ok()?.to_vec().into())
}

pub(super) struct AwsLcCurve(&'static agreement::Algorithm);

pub(super) static P256: AwsLcCurve = AwsLcCurve(&agreement::ECDH_P256);
pub(super) static X25519: AwsLcCurve = AwsLcCurve(&agreement::X25519);

impl KemBackend for AwsLcCurve {
    fn generate(&self) -> Option<Arc<dyn Decapsulate>> {
        AwsLcKey::shared(PrivateKey::generate(self.0).ok()?)
    }

    fn load(&self, secret: &[u8]) -> Option<Arc<dyn Decapsulate>> {
        AwsLcKey::shared(PrivateKey::from_private_key(self.0, secret).ok()?)
    }

    fn encapsulate(&self, recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)> {
        encapsulate(recipient)
    }
}

struct AwsLcKey {
    key: PrivateKey,
    public_key: Vec<u8>,
}

impl AwsLcKey {
    fn shared(key: PrivateKey) -> Option<Arc<dyn Decapsulate>> {
        let public_key = key.compute_public_key().ok()?.as_ref().to_vec();
        Some(Arc::new(Self { key, public_key }))
    }
}

impl Decapsulate for AwsLcKey {
    fn decapsulate(&self, owner: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret> {
        decapsulate(owner, ciphertext)
    }

    fn public_key(&self) -> Vec<u8> {
        self.public_key.clone()
    }

    fn secret(&self) -> Option<Secret> {
        let bytes = if self.key.algorithm() == &agreement::X25519 {
            AsBigEndian::<Curve25519SeedBin>::as_be_bytes(&self.key)
                .ok()?
                .as_ref()
                .to_vec()
        } else {
            AsBigEndian::<EcPrivateKeyBin>::as_be_bytes(&self.key)
                .ok()?
                .as_ref()
                .to_vec()
        };
        Some(bytes.into())
    }

    fn agree(&self, peer: &[u8]) -> Option<Secret> {
        let peer = UnparsedPublicKey::new(self.key.algorithm(), peer);
        agreement::agree(&self.key, peer, (), |secret| Ok(secret.to_vec().into())).ok()
    }
}

pub(super) struct BrainpoolP256;

impl KemBackend for BrainpoolP256 {
    fn generate(&self) -> Option<Arc<dyn Decapsulate>> {
        sample_scalar::<32, _>(|candidate| self.load(candidate))
    }

    fn load(&self, secret: &[u8]) -> Option<Arc<dyn Decapsulate>> {
        Some(Arc::new(
            SecretKey::<BrainpoolP256r1>::from_slice(secret).ok()?,
        ))
    }

    fn encapsulate(&self, recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)> {
        encapsulate(recipient)
    }
}

impl Decapsulate for SecretKey<BrainpoolP256r1> {
    fn decapsulate(&self, owner: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret> {
        decapsulate(owner, ciphertext)
    }

    fn public_key(&self) -> Vec<u8> {
        SecretKey::public_key(self)
            .to_sec1_point(true)
            .as_bytes()
            .to_vec()
    }

    fn secret(&self) -> Option<Secret> {
        Some(Zeroizing::new(self.to_bytes()).to_vec().into())
    }

    fn agree(&self, peer: &[u8]) -> Option<Secret> {
        let peer = PublicKey::<BrainpoolP256r1>::from_sec1_bytes(peer).ok()?;
        let scalar = Zeroizing::new(self.to_nonzero_scalar());
        let secret = ecdh::diffie_hellman(&*scalar, peer.as_affine());
        Some(secret.raw_secret_bytes().to_vec().into())
    }
}
