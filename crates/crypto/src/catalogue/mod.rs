//! Names, sizes and security levels. Nothing here depends on a cargo feature.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

/// Defines an algorithm enum from one line per entry.
macro_rules! catalogue {
    ($(#[$meta:meta])* $type:ident, $kind:literal, $wrapper:ident; $(
        $(#[$entry_meta:meta])*
        $variant:ident: $name:literal, $family:ident, level $level:literal,
            sizes($public:literal, $secret:literal, $output:literal), also[$($old:literal),*];
    )*) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$entry_meta])* $variant,)*
        }

        impl $type {
            /// Every entry, whether or not this build can run it.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            pub(super) const fn entry(self) -> &'static super::Entry {
                match self {
                    $(Self::$variant => &super::Entry {
                        name: $name,
                        old_names: &[$($old),*],
                        family: super::Family::$family,
                        level: $level,
                        public_key_len: $public,
                        secret_key_len: $secret,
                        output_len: $output,
                    },)*
                }
            }

            /// The name on the command line and in files, such as `ml-dsa-44`.
            pub const fn name(self) -> &'static str {
                self.entry().name
            }

            /// Other accepted names, mostly from before standardisation.
            pub const fn old_names(self) -> &'static [&'static str] {
                self.entry().old_names
            }

            pub const fn family(self) -> super::Family {
                self.entry().family
            }

            /// The NIST security category, 1 to 5; `None` for what a quantum computer breaks.
            pub const fn nist_level(self) -> Option<u8> {
                self.entry().nist_level()
            }

            pub const fn is_post_quantum(self) -> bool {
                self.nist_level().is_some()
            }

            /// Bytes in a public key; for a SEC 1 point, in its compressed form.
            pub const fn public_key_len(self) -> usize {
                self.entry().public_key_len
            }

            /// Bytes in a secret key as Postroad holds it.
            pub const fn secret_key_len(self) -> usize {
                self.entry().secret_key_len
            }
        }

        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        impl core::str::FromStr for $type {
            type Err = super::UnknownAlgorithm;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                super::find(text, $kind, Self::ALL.iter().copied())
            }
        }

        impl From<$type> for super::Algorithm {
            fn from(algorithm: $type) -> Self {
                Self::$wrapper(algorithm)
            }
        }
    };
}

mod kem;
mod signature;

pub use kem::KemAlgorithm;
pub use signature::SignatureAlgorithm;

/// Any entry of the catalogue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Algorithm {
    Signature(SignatureAlgorithm),
    Kem(KemAlgorithm),
}

impl Algorithm {
    /// Every entry, signatures first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let signatures = SignatureAlgorithm::ALL.iter().copied().map(Self::from);
        signatures.chain(KemAlgorithm::ALL.iter().copied().map(Self::from))
    }

    pub const fn name(self) -> &'static str {
        self.entry().name
    }

    pub const fn family(self) -> Family {
        self.entry().family
    }

    /// The NIST security category, 1 to 5; `None` for what a quantum computer breaks.
    pub const fn nist_level(self) -> Option<u8> {
        self.entry().nist_level()
    }

    pub(crate) const fn public_key_len(self) -> usize {
        self.entry().public_key_len
    }

    pub(crate) const fn secret_key_len(self) -> usize {
        self.entry().secret_key_len
    }

    /// The cargo feature with which every operation of the algorithm runs.
    pub const fn feature(self) -> &'static str {
        match self.family() {
            Family::Lms | Family::Xmss | Family::Hqc => "catalogue",
            Family::Bike | Family::ClassicMcEliece | Family::Mayo | Family::Uov => "survey",
            _ => "host",
        }
    }

    /// Keys of the algorithms that are only benchmarked never leave the process. Nor do NewHope's CPA keys,
    /// which are safe for one exchange only.
    pub(crate) fn has_storable_keys(self) -> bool {
        let is_single_use = matches!(
            self,
            Self::Kem(KemAlgorithm::NewHope512Cpa | KemAlgorithm::NewHope1024Cpa)
        );
        self.feature() == "host" && !is_single_use
    }

    const fn entry(self) -> &'static Entry {
        match self {
            Self::Signature(algorithm) => algorithm.entry(),
            Self::Kem(algorithm) => algorithm.entry(),
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Algorithm {
    type Err = UnknownAlgorithm;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        find(text, "algorithm", Self::all())
    }
}

/// A scheme, of which the catalogue's entries are parameter sets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Family {
    Ecdsa,
    MlDsa,
    Falcon,
    SlhDsa,
    Lms,
    Xmss,
    Mayo,
    Uov,
    Ecies,
    X25519,
    MlKem,
    NewHope,
    Hqc,
    Bike,
    ClassicMcEliece,
}

/// A name that the catalogue does not have. Its message lists those that it has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown {kind} {given:?}; choose from: {}", .known.join(", "))]
pub struct UnknownAlgorithm {
    kind: &'static str,
    given: String,
    known: Vec<&'static str>,
}

struct Entry {
    name: &'static str,
    old_names: &'static [&'static str],
    family: Family,
    /// Zero for classical algorithms.
    level: u8,
    public_key_len: usize,
    secret_key_len: usize,
    /// Of a signature or a ciphertext.
    output_len: usize,
}

impl Entry {
    const fn nist_level(&self) -> Option<u8> {
        if self.level == 0 {
            None
        } else {
            Some(self.level)
        }
    }

    fn answers_to(&self, text: &str) -> bool {
        let mut names = self.old_names.iter().chain([&self.name]);
        names.any(|name| significant(name).eq(significant(text)))
    }
}

/// Papers and libraries differ in case and separators: `Kyber-768`, `ML_DSA_44`, `BIKE L1`.
fn significant(name: &str) -> impl Iterator<Item = u8> {
    name.bytes()
        .filter(|byte| !matches!(byte, b'-' | b'_' | b' ' | b'+'))
        .map(|byte| byte.to_ascii_lowercase())
}

fn find<A: Copy + Into<Algorithm>>(
    text: &str,
    kind: &'static str,
    all: impl Iterator<Item = A> + Clone,
) -> Result<A, UnknownAlgorithm> {
    let found = all.clone().find(|&a| a.into().entry().answers_to(text));
    found.ok_or_else(|| UnknownAlgorithm {
        kind,
        given: text.chars().take(64).collect(),
        known: all.map(|a| a.into().name()).collect(),
    })
}
