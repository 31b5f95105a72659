//! The public-key encryption scheme from which both kinds of KEM are built.

use shake::{ExtendableOutput, Shake256, Update, XofReader};

use crate::parameters::Seed;
use crate::ring::{Degree, MAX_DEGREE};
use crate::secret::Wiped;

/// NewHope-CPA-PKE and its hash. The caller has checked every length.
pub(crate) trait Scheme: Sync {
    /// SHAKE256 of the concatenated `parts`, filling `output` (at most 136 bytes).
    fn hash(&self, parts: &[&[u8]], output: &mut [u8]);

    /// Writes the polynomials of a key pair; the caller appends `public_seed` to the public one.
    fn generate(
        &self,
        degree: Degree,
        public_seed: &Seed,
        noise_seed: &Seed,
        public: &mut [u8],
        secret: &mut [u8],
    );

    fn encrypt(
        &self,
        degree: Degree,
        key: PublicKey<'_>,
        message: &Seed,
        coins: &Seed,
        ciphertext: &mut [u8],
    );

    fn decrypt(&self, degree: Degree, secret: &[u8], ciphertext: &[u8], message: &mut Seed);
}

#[derive(Clone, Copy)]
pub(crate) struct PublicKey<'a> {
    pub(crate) polynomial: &'a [u8],
    pub(crate) seed: &'a Seed,
}

/// The working memory of one operation: three polynomials.
pub(crate) type Storage = Wiped<u16, { 3 * MAX_DEGREE }>;

pub(crate) fn polynomials(storage: &mut Storage, degree: Degree) -> [&mut [u16]; 3] {
    let (first, rest) = storage.split_at_mut(MAX_DEGREE);
    let (second, third) = rest.split_at_mut(MAX_DEGREE);
    [first, second, third].map(|polynomial| &mut polynomial[..degree.n()])
}

/// SHAKE256 as the RustCrypto library computes it.
pub(crate) fn library_shake256(parts: &[&[u8]], output: &mut [u8]) {
    let mut hasher = Shake256::default();
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize_xof().read(output);
}
