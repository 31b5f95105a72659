//! Falcon key generation and signing, from `fn-dsa` in its mode for the original scheme.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use std::sync::Mutex;

use fn_dsa_comm::{codec, mq};
use fn_dsa_kgen::{KeyPairGenerator, KeyPairGeneratorStandard};
use fn_dsa_sign::{
    CryptoRng, DOMAIN_NONE, FN_DSA_LOGN_512, FN_DSA_LOGN_1024, HASH_ID_ORIGINAL_FALCON, RngCore,
    RngError, SigningKey, SigningKey512, SigningKey1024, sign_key_size, signature_size,
    vrfy_key_size,
};

use super::falcon::{Falcon512, Falcon1024};
use super::{Secret, Sign, SigningBackend};
use crate::{Zeroizing, random_bytes};

impl SigningBackend for Falcon512 {
    fn generate(&self) -> Option<Arc<dyn Sign>> {
        Some(Key::<SigningKey512>::generate(FN_DSA_LOGN_512))
    }

    fn load(&self, secret: &[u8]) -> Option<Arc<dyn Sign>> {
        Key::<SigningKey512>::load(secret)
    }
}

impl SigningBackend for Falcon1024 {
    fn generate(&self) -> Option<Arc<dyn Sign>> {
        Some(Key::<SigningKey1024>::generate(FN_DSA_LOGN_1024))
    }

    fn load(&self, secret: &[u8]) -> Option<Arc<dyn Sign>> {
        Key::<SigningKey1024>::load(secret)
    }
}

struct Key<K> {
    secret: Secret,
    public_key: Vec<u8>,
    /// The library's decoded key is also its scratch space, of 57 KiB or more. It is made on first use,
    /// since most tickets of a batch are idle, and lent to one signer at a time.
    decoded: Mutex<Option<Box<K>>>,
}

impl<K: SigningKey + Send + 'static> Key<K> {
    fn generate(logn: u32) -> Arc<dyn Sign> {
        let mut secret = Secret::new(vec![0; sign_key_size(logn)]);
        let mut public_key = vec![0; vrfy_key_size(logn)];
        KeyPairGeneratorStandard::default().keygen(
            logn,
            &mut SystemRng,
            &mut secret,
            &mut public_key,
        );
        Self::shared(secret, public_key)
    }

    fn load(secret: &[u8]) -> Option<Arc<dyn Sign>> {
        let decoded = K::decode(secret).filter(|key| is_basis(key.get_logn(), secret))?;
        let mut public_key = vec![0; vrfy_key_size(decoded.get_logn())];
        decoded.to_verifying_key(&mut public_key);
        Some(Self::shared(secret.to_vec().into(), public_key))
    }

    fn shared(secret: Secret, public_key: Vec<u8>) -> Arc<dyn Sign> {
        Arc::new(Self {
            secret,
            public_key,
            decoded: Mutex::new(None),
        })
    }
}

impl<K: SigningKey + Send> Sign for Key<K> {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let idle = self.decoded.lock().ok()?.take();
        let mut key = idle.or_else(|| K::decode(&self.secret).map(Box::new))?;
        let mut signature = vec![0; signature_size(key.get_logn())];
        key.sign(
            &mut SystemRng,
            &DOMAIN_NONE,
            &HASH_ID_ORIGINAL_FALCON,
            message,
            &mut signature,
        );
        *self.decoded.lock().ok()? = Some(key);
        Some(signature)
    }

    fn public_key(&self) -> Vec<u8> {
        self.public_key.clone()
    }

    fn secret(&self) -> Option<Secret> {
        Some(self.secret.clone())
    }
}

/// Whether a secret that the library has decoded holds `f`, `g` and `F` with a small `G` and `fG - gF = q`.
///
/// Signing with any other never ends. The library does not test the equation, and its AVX2 code lets every `G`
/// pass as small. Damage to `F` leaves the public key as it was, so no certificate shows it either.
fn is_basis(logn: u32, secret: &[u8]) -> bool {
    const Q: i32 = 12_289;
    let n = 1 << logn;
    let small_bits = if logn == FN_DSA_LOGN_512 { 6 } else { 5 };
    let mut basis = [(); 4].map(|()| Zeroizing::new(vec![0; n]));
    let mut rest = &secret[1..];
    for (polynomial, bits) in basis.iter_mut().zip([small_bits, small_bits, 8]) {
        let Some(len) = codec::trim_i8_decode(rest, polynomial, bits) else {
            return false;
        };
        rest = &rest[len..];
    }
    let transformed = |polynomial: &[i8]| {
        let mut values = Zeroizing::new(vec![0; n]);
        mq::mqpoly_small_to_int(logn, polynomial, &mut values);
        mq::mqpoly_int_to_NTT(logn, &mut values);
        values
    };
    let [f, g, big_f, mut big_g] = basis;
    let mut quotient = transformed(&g);
    mq::mqpoly_mul_ntt(logn, &mut quotient, &transformed(&big_f));
    let is_invertible = mq::mqpoly_div_ntt(logn, &mut quotient, &transformed(&f));
    mq::mqpoly_NTT_to_int(logn, &mut quotient);
    let is_small = mq::mqpoly_int_to_small(logn, &quotient, &mut big_g);

    // The equation now holds modulo q. Its constant term tells q from other multiples, such as 0.
    let term = |i: usize, j: usize| {
        i32::from(f[i]) * i32::from(big_g[j]) - i32::from(g[i]) * i32::from(big_f[j])
    };
    is_invertible && is_small && term(0, 0) - (1..n).map(|i| term(i, n - i)).sum::<i32>() == Q
}

struct SystemRng;

impl CryptoRng for SystemRng {}

impl RngCore for SystemRng {
    fn next_u32(&mut self) -> u32 {
        self.next_u64() as u32
    }

    fn next_u64(&mut self) -> u64 {
        let mut bytes = [0; 8];
        random_bytes(&mut bytes);
        u64::from_le_bytes(bytes)
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        random_bytes(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), RngError> {
        random_bytes(bytes);
        Ok(())
    }
}
