//! NewHope-CPA-KEM and NewHope-CCA-KEM: hashing around the encryption scheme.

use core::fmt;

use crate::implementation::Implementation;
use crate::parameters::{ParameterSet, SEED_LEN, Seed};
use crate::scheme::PublicKey;
use crate::secret::{SharedSecret, Wiped, replace_if_different};

/// Random bytes for a key pair. CPA uses the first half; CCA keeps the second for implicit rejection.
pub const KEY_SEED_LEN: usize = 2 * SEED_LEN;
/// Random bytes for one encapsulation.
pub const ENCAPSULATION_SEED_LEN: usize = SEED_LEN;

// First bytes of hash inputs, which version 1.1 added to keep the uses of SHAKE256 apart.
const KEY_DOMAIN: &[u8] = &[0x01];
const CPA_MESSAGE_DOMAIN: &[u8] = &[0x02];
const CCA_MESSAGE_DOMAIN: &[u8] = &[0x04];
const CCA_COINS_DOMAIN: &[u8] = &[0x08];

/// Key generation, encapsulation and decapsulation for one parameter set.
#[derive(Clone, Copy, Debug)]
pub struct Kem {
    set: ParameterSet,
    implementation: Implementation,
}

/// A key, ciphertext or buffer does not have the length that the parameter set gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LengthError {
    pub set: ParameterSet,
    pub item: &'static str,
    pub expected: usize,
    pub found: usize,
}

impl fmt::Display for LengthError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            set,
            item,
            expected,
            found,
        } = self;
        write!(
            formatter,
            "a {} {item} has {expected} bytes, not {found}",
            set.name()
        )
    }
}

impl core::error::Error for LengthError {}

impl Kem {
    /// Uses the fastest implementation for this processor.
    pub fn new(set: ParameterSet) -> Self {
        Self::with_implementation(set, Implementation::tuned())
    }

    pub const fn with_implementation(set: ParameterSet, implementation: Implementation) -> Self {
        Self {
            set,
            implementation,
        }
    }

    /// Fills `public_key` and `secret_key`. `seed` must be fresh, uniform and secret.
    pub fn generate(
        &self,
        seed: &[u8; KEY_SEED_LEN],
        public_key: &mut [u8],
        secret_key: &mut [u8],
    ) -> Result<(), LengthError> {
        self.check("public key", self.set.public_key_len(), public_key)?;
        self.check("secret key", self.set.secret_key_len(), secret_key)?;
        let (degree, scheme) = (self.set.degree(), self.implementation.scheme);

        let mut expanded = Wiped::<u8, { 2 * SEED_LEN }>::zero();
        scheme.hash(&[KEY_DOMAIN, seed_at(seed, 0)], &mut *expanded);
        let (public_seed, noise_seed) = (seed_at(&*expanded, 0), seed_at(&*expanded, 1));
        let (public, seed_copy) = public_key.split_at_mut(degree.packed_len());
        let (secret, cca_part) = secret_key.split_at_mut(degree.packed_len());
        #[cfg(all(feature = "valgrind", target_arch = "x86_64"))]
        crate::valgrind::mark_public(public_seed);
        seed_copy.copy_from_slice(public_seed);
        scheme.generate(degree, public_seed, noise_seed, public, secret);

        if self.set.is_cca() {
            let (key_copy, tail) = cca_part.split_at_mut(public_key.len());
            key_copy.copy_from_slice(public_key);
            scheme.hash(&[public_key], &mut tail[..SEED_LEN]);
            tail[SEED_LEN..].copy_from_slice(seed_at(seed, 1));
        }
        Ok(())
    }

    /// Fills `ciphertext` and returns the key that it carries. `seed` must be fresh, uniform and secret.
    pub fn encapsulate(
        &self,
        public_key: &[u8],
        seed: &[u8; ENCAPSULATION_SEED_LEN],
        ciphertext: &mut [u8],
    ) -> Result<SharedSecret, LengthError> {
        self.check("public key", self.set.public_key_len(), public_key)?;
        self.check("ciphertext", self.set.ciphertext_len(), ciphertext)?;
        let scheme = self.implementation.scheme;

        if self.set.is_cca() {
            let mut message = Wiped::zero();
            let mut key_hash = [0; SEED_LEN];
            let mut pre_key = Wiped::zero();
            scheme.hash(&[CCA_MESSAGE_DOMAIN, seed], &mut *message);
            scheme.hash(&[public_key], &mut key_hash);
            self.encrypt_cca(public_key, &key_hash, &message, ciphertext, &mut pre_key);
            Ok(self.bind_to_ciphertext(&pre_key, ciphertext))
        } else {
            let mut expanded = Wiped::<u8, { 2 * SEED_LEN }>::zero();
            scheme.hash(&[CPA_MESSAGE_DOMAIN, seed], &mut *expanded);
            let (message, coins) = (seed_at(&*expanded, 0), seed_at(&*expanded, 1));
            self.encrypt(public_key, message, coins, ciphertext);
            Ok(self.shared_secret(&[message]))
        }
    }

    /// Recovers the key. A wrong ciphertext is no error: under CCA it gives an unrelated key.
    pub fn decapsulate(
        &self,
        secret_key: &[u8],
        ciphertext: &[u8],
    ) -> Result<SharedSecret, LengthError> {
        self.check("secret key", self.set.secret_key_len(), secret_key)?;
        self.check("ciphertext", self.set.ciphertext_len(), ciphertext)?;
        let (degree, scheme) = (self.set.degree(), self.implementation.scheme);

        let (secret, cca_part) = secret_key.split_at(degree.packed_len());
        let encrypted = &ciphertext[..degree.packed_len() + degree.compressed_len()];
        let mut message = Wiped::zero();
        scheme.decrypt(degree, secret, encrypted, &mut message);
        Ok(if self.set.is_cca() {
            self.confirm(cca_part, &message, ciphertext)
        } else {
            self.shared_secret(&[&*message])
        })
    }

    /// Encrypts `message` again and falls back to the rejection secret if that gives another ciphertext.
    // Not inlined, so that CPA does not pay for the second ciphertext in stack.
    #[inline(never)]
    fn confirm(&self, cca_part: &[u8], message: &Seed, ciphertext: &[u8]) -> SharedSecret {
        let (public_key, tail) = cca_part.split_at(self.set.public_key_len());
        let (key_hash, rejection_secret) = (seed_at(tail, 0), seed_at(tail, 1));
        let mut buffer = Wiped::<u8, { ParameterSet::Cca1024.ciphertext_len() }>::zero();
        let expected = &mut buffer[..ciphertext.len()];
        let mut pre_key = Wiped::zero();
        self.encrypt_cca(public_key, key_hash, message, expected, &mut pre_key);
        replace_if_different(&mut *pre_key, rejection_secret, expected, ciphertext);
        self.bind_to_ciphertext(&pre_key, ciphertext)
    }

    fn encrypt_cca(
        &self,
        public_key: &[u8],
        key_hash: &Seed,
        message: &Seed,
        ciphertext: &mut [u8],
        pre_key: &mut Seed,
    ) {
        let mut derived = Wiped::<u8, { 3 * SEED_LEN }>::zero();
        self.implementation
            .scheme
            .hash(&[CCA_COINS_DOMAIN, message, key_hash], &mut *derived);
        let (encrypted, confirmation) = ciphertext.split_at_mut(ciphertext.len() - SEED_LEN);
        pre_key.copy_from_slice(seed_at(&*derived, 0));
        self.encrypt(public_key, message, seed_at(&*derived, 1), encrypted);
        confirmation.copy_from_slice(seed_at(&*derived, 2));
    }

    fn encrypt(&self, public_key: &[u8], message: &Seed, coins: &Seed, ciphertext: &mut [u8]) {
        let degree = self.set.degree();
        let (polynomial, seed) = public_key.split_at(degree.packed_len());
        let key = PublicKey {
            polynomial,
            seed: seed_at(seed, 0),
        };
        self.implementation
            .scheme
            .encrypt(degree, key, message, coins, ciphertext);
    }

    fn bind_to_ciphertext(&self, pre_key: &Seed, ciphertext: &[u8]) -> SharedSecret {
        let mut ciphertext_hash = [0; SEED_LEN];
        self.implementation
            .scheme
            .hash(&[ciphertext], &mut ciphertext_hash);
        self.shared_secret(&[pre_key, &ciphertext_hash])
    }

    fn shared_secret(&self, parts: &[&[u8]]) -> SharedSecret {
        let mut secret = SharedSecret(Wiped::zero());
        self.implementation.scheme.hash(parts, &mut *secret.0);
        secret
    }

    fn check(&self, item: &'static str, expected: usize, bytes: &[u8]) -> Result<(), LengthError> {
        if bytes.len() == expected {
            return Ok(());
        }
        Err(LengthError {
            set: self.set,
            item,
            expected,
            found: bytes.len(),
        })
    }
}

fn seed_at(bytes: &[u8], index: usize) -> &Seed {
    &bytes.as_chunks().0[index]
}
