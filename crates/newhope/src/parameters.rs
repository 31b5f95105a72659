//! The four parameter sets and the lengths that follow from them.

use crate::ring::Degree;

/// The length of every seed, message and hash inside the scheme.
pub(crate) const SEED_LEN: usize = 32;
pub(crate) type Seed = [u8; SEED_LEN];

/// A ring size, and whether keys withstand chosen ciphertexts (CCA) or are for one use (CPA).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParameterSet {
    Cpa512,
    Cca512,
    Cpa1024,
    Cca1024,
}

impl ParameterSet {
    pub const ALL: [Self; 4] = [Self::Cpa512, Self::Cca512, Self::Cpa1024, Self::Cca1024];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Cpa512 => "newhope-512-cpa",
            Self::Cca512 => "newhope-512-cca",
            Self::Cpa1024 => "newhope-1024-cpa",
            Self::Cca1024 => "newhope-1024-cca",
        }
    }

    /// Whether a key may decapsulate more than once.
    pub const fn is_cca(self) -> bool {
        matches!(self, Self::Cca512 | Self::Cca1024)
    }

    pub const fn public_key_len(self) -> usize {
        self.degree().packed_len() + SEED_LEN
    }

    /// A CCA key also holds the public key, its hash and the secret for implicit rejection.
    pub const fn secret_key_len(self) -> usize {
        let polynomial = self.degree().packed_len();
        if self.is_cca() {
            polynomial + self.public_key_len() + 2 * SEED_LEN
        } else {
            polynomial
        }
    }

    /// A CCA ciphertext ends in a hash that confirms the message.
    pub const fn ciphertext_len(self) -> usize {
        let confirmation = if self.is_cca() { SEED_LEN } else { 0 };
        self.degree().packed_len() + self.degree().compressed_len() + confirmation
    }

    pub(crate) const fn degree(self) -> Degree {
        match self {
            Self::Cpa512 | Self::Cca512 => Degree::N512,
            Self::Cpa1024 | Self::Cca1024 => Degree::N1024,
        }
    }
}
