//! Suites, and the protection that they give.

use alloc::string::String;
use core::{fmt, str::FromStr};

use postroad_crypto::SignatureAlgorithm;
use postroad_wire::Algorithm;
pub use postroad_wire::attestation::Protection;

use crate::key::catalogue_entry;

/// A mode with its post-quantum algorithm, written like `partial:falcon-512`, or `classical`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Suite {
    mode: Mode,
    algorithm: Option<Algorithm>,
}

/// Where the post-quantum signatures are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Nowhere: today's ECDSA.
    Classical,
    /// In an attestation of the ticket, sent in a trailer.
    Partial,
    /// In an attestation of the ticket and a co-signature on each message, both in trailers.
    Hybrid,
    /// In an extension of the ticket, which today's receivers cannot read.
    Inline,
    /// In place of ECDSA throughout.
    Pure,
}

impl Suite {
    /// Today's ECDSA.
    pub const CLASSICAL: Self = Self {
        mode: Mode::Classical,
        algorithm: None,
    };

    /// The algorithms that a suite can have.
    pub const ALGORITHMS: [Algorithm; 6] = [
        Algorithm::Falcon512,
        Algorithm::Falcon1024,
        Algorithm::MlDsa44,
        Algorithm::MlDsa65,
        Algorithm::MlDsa87,
        Algorithm::SlhDsaShake128s,
    ];

    /// A post-quantum suite. `None` if the mode is classical or the algorithm is ECDSA.
    pub fn new(mode: Mode, algorithm: Algorithm) -> Option<Self> {
        (mode != Mode::Classical && algorithm.is_post_quantum()).then_some(Self {
            mode,
            algorithm: Some(algorithm),
        })
    }

    /// Where the post-quantum signatures are.
    pub const fn mode(self) -> Mode {
        self.mode
    }

    /// The post-quantum algorithm, which only `classical` lacks.
    pub const fn algorithm(self) -> Option<Algorithm> {
        self.algorithm
    }

    /// The best protection that its messages can reach.
    pub const fn protection(self) -> Protection {
        match self.mode {
            Mode::Classical => Protection::Classical,
            Mode::Partial | Mode::Inline => Protection::PqCertificate,
            Mode::Hybrid | Mode::Pure => Protection::PqMessage,
        }
    }

    /// Whether receivers that know nothing of post-quantum signatures verify its messages.
    pub const fn is_compatible(self) -> bool {
        matches!(self.mode, Mode::Classical | Mode::Partial | Mode::Hybrid)
    }

    /// Reads the name of a suite's algorithm, in any case and under its old names too.
    pub fn parse_algorithm(name: &str) -> Result<Algorithm, SuiteError> {
        let entry = name.trim().parse::<SignatureAlgorithm>().ok();
        let named = |algorithm: &Algorithm| Some(catalogue_entry(*algorithm)) == entry;
        Self::ALGORITHMS
            .into_iter()
            .find(named)
            .ok_or_else(|| SuiteError::Algorithm(name.into()))
    }
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 5] = [
        Self::Classical,
        Self::Partial,
        Self::Hybrid,
        Self::Inline,
        Self::Pure,
    ];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Classical => "classical",
            Self::Partial => "partial",
            Self::Hybrid => "hybrid",
            Self::Inline => "inline",
            Self::Pure => "pure",
        }
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.algorithm {
            Some(algorithm) => f.pad(&alloc::format!("{}:{}", self.mode.name(), algorithm.name())),
            None => f.pad(self.mode.name()),
        }
    }
}

impl FromStr for Suite {
    type Err = SuiteError;

    fn from_str(text: &str) -> Result<Self, SuiteError> {
        let (mode, algorithm) = text
            .split_once(':')
            .map_or((text, None), |(m, a)| (m, Some(a)));
        let named = |known: &Mode| known.name().eq_ignore_ascii_case(mode.trim());
        match (Mode::ALL.into_iter().find(named), algorithm) {
            (None, _) => Err(SuiteError::Mode(mode.into())),
            (Some(Mode::Classical), None) => Ok(Self::CLASSICAL),
            (Some(Mode::Classical), Some(_)) => Err(SuiteError::ClassicalWithAlgorithm),
            (Some(mode), None) => Err(SuiteError::NoAlgorithm(mode.name())),
            (Some(mode), Some(name)) => Ok(Self {
                mode,
                algorithm: Some(Self::parse_algorithm(name)?),
            }),
        }
    }
}

/// Why a text is not the name of a suite.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SuiteError {
    /// The part before the colon is wrong.
    #[error(
        "{0:?} is not a mode: a suite is classical, or one of partial, hybrid, inline and pure, \
         a colon, and one of {AlgorithmNames}"
    )]
    Mode(String),
    /// The part after the colon is wrong.
    #[error("{0:?} is not a suite's algorithm: use one of {AlgorithmNames}")]
    Algorithm(String),
    /// A post-quantum mode stands alone.
    #[error("{0} needs an algorithm, as in {0}:falcon-512: use one of {AlgorithmNames}")]
    NoAlgorithm(&'static str),
    /// `classical` was given an algorithm.
    #[error("classical takes no algorithm")]
    ClassicalWithAlgorithm,
}

struct AlgorithmNames;

impl fmt::Display for AlgorithmNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &Suite::ALGORITHMS
                .map(|algorithm| algorithm.name())
                .join(", "),
        )
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn names_ignore_case_and_accept_old_ones() {
        for (text, name) in [
            ("Classical", "classical"),
            ("HYBRID:Dilithium2", "hybrid:ml-dsa-44"),
            (" pure : slh-dsa-shake-128s ", "pure:slh-dsa-shake-128s"),
        ] {
            assert_eq!(text.parse::<Suite>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn a_wrong_name_lists_the_right_ones() {
        for text in [
            "hybird:falcon-512",
            "hybrid",
            "hybrid:ecdsa-p256",
            "pure:rsa",
        ] {
            assert!(
                text.parse::<Suite>()
                    .unwrap_err()
                    .to_string()
                    .contains("ml-dsa-87"),
                "{text}"
            );
        }
    }
}
