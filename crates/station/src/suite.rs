//! Suites, and the protection that they give.

use alloc::string::String;
use core::{fmt, str::FromStr};

use postroad_crypto::SignatureAlgorithm;
use postroad_wire::Algorithm;
pub use postroad_wire::attestation::Protection;

use crate::key::catalogue_entry;

/// A mode with its post-quantum algorithm and its options, written like `partial:falcon-512+batch`,
/// or `classical`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Suite {
    mode: Mode,
    algorithm: Option<Algorithm>,
    batch: bool,
    prompt: bool,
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
    /// In an attestation of the ticket, which commits to keys. Each message has a tag, whose key follows.
    Tesla,
}

impl Suite {
    /// Today's ECDSA.
    pub const CLASSICAL: Self = Self {
        mode: Mode::Classical,
        algorithm: None,
        batch: false,
        prompt: false,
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
            ..Self::CLASSICAL
        })
    }

    /// With or without `+batch`. A mode that has no attestations stays without.
    #[must_use]
    pub const fn with_batch(mut self, batch: bool) -> Self {
        self.batch = batch && self.mode.is_attested();
        self
    }

    /// With or without `+prompt`. A mode other than `tesla` stays without.
    #[must_use]
    pub const fn with_prompt(mut self, prompt: bool) -> Self {
        self.prompt = prompt && matches!(self.mode, Mode::Tesla);
        self
    }

    /// The same mode and options under another algorithm. `None` as for [`Self::new`].
    pub fn with_algorithm(self, algorithm: Algorithm) -> Option<Self> {
        let plain = Self::new(self.mode, algorithm)?;
        Some(plain.with_batch(self.batch).with_prompt(self.prompt))
    }

    /// Whether a ticket's rounds carry its path in a batch, in place of its attestation.
    pub const fn is_batched(self) -> bool {
        self.batch
    }

    /// Whether delayed keys are sent soon after their release, in frames of their own.
    pub const fn is_prompt(self) -> bool {
        self.prompt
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
            Mode::Hybrid | Mode::Pure | Mode::Tesla => Protection::PqMessage,
        }
    }

    /// Whether receivers that know nothing of post-quantum signatures verify its messages.
    pub const fn is_compatible(self) -> bool {
        !matches!(self.mode, Mode::Inline | Mode::Pure)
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
    pub const ALL: [Self; 6] = [
        Self::Classical,
        Self::Partial,
        Self::Hybrid,
        Self::Inline,
        Self::Pure,
        Self::Tesla,
    ];

    /// Whether certificates are today's, with post-quantum attestations beside them.
    pub const fn is_attested(self) -> bool {
        matches!(self, Self::Partial | Self::Hybrid | Self::Tesla)
    }

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Classical => "classical",
            Self::Partial => "partial",
            Self::Hybrid => "hybrid",
            Self::Inline => "inline",
            Self::Pure => "pure",
            Self::Tesla => "tesla",
        }
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = self.mode.name();
        let Some(algorithm) = self.algorithm else {
            return f.pad(mode);
        };
        let batch = if self.batch { "+batch" } else { "" };
        let prompt = if self.prompt { "+prompt" } else { "" };
        f.pad(&alloc::format!(
            "{mode}:{}{batch}{prompt}",
            algorithm.name()
        ))
    }
}

impl FromStr for Suite {
    type Err = SuiteError;

    /// An old name of SLH-DSA has a plus sign, so options are taken from the end.
    fn from_str(text: &str) -> Result<Self, SuiteError> {
        let mut rest = text;
        let mut batch = false;
        let mut prompt = false;
        while let Some((before, option)) = rest.rsplit_once('+') {
            match option.trim().to_ascii_lowercase().as_str() {
                "batch" => batch = true,
                "prompt" => prompt = true,
                _ if Self::without_options(before).is_ok() => {
                    return Err(SuiteError::Option(option.into()));
                }
                _ => break,
            }
            rest = before;
        }
        let suite = Self::without_options(rest)?;
        let suite = suite.with_batch(batch).with_prompt(prompt);
        match (suite.batch == batch, suite.prompt == prompt) {
            (false, _) => Err(SuiteError::CannotBatch(suite.mode.name())),
            (_, false) => Err(SuiteError::CannotPrompt(suite.mode.name())),
            _ => Ok(suite),
        }
    }
}

impl Suite {
    fn without_options(text: &str) -> Result<Self, SuiteError> {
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
                ..Self::CLASSICAL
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
        "{0:?} is not a mode: a suite is classical, or one of partial, hybrid, tesla, inline and pure, \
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
    /// What follows a plus sign is wrong.
    #[error("{0:?} is not a suite's option: those are +batch and +prompt")]
    Option(String),
    /// `+batch` follows a mode that has no attestations.
    #[error("+batch replaces attestations, which {0} does not send: use partial, hybrid or tesla")]
    CannotBatch(&'static str),
    /// `+prompt` follows a mode that has no delayed keys.
    #[error("+prompt hurries delayed keys, which {0} does not have: use tesla")]
    CannotPrompt(&'static str),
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
            (
                "Tesla:falcon-512 +Prompt+batch",
                "tesla:falcon-512+batch+prompt",
            ),
            ("hybrid:ml-dsa-44+batch", "hybrid:ml-dsa-44+batch"),
        ] {
            assert_eq!(text.parse::<Suite>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn an_option_that_does_not_apply_is_named() {
        for (text, error) in [
            ("classical+batch", SuiteError::CannotBatch("classical")),
            ("pure:falcon-512+batch", SuiteError::CannotBatch("pure")),
            (
                "partial:falcon-512+prompt",
                SuiteError::CannotPrompt("partial"),
            ),
            ("tesla:falcon-512+bach", SuiteError::Option("bach".into())),
            ("tesla+batch", SuiteError::NoAlgorithm("tesla")),
        ] {
            assert_eq!(text.parse::<Suite>(), Err(error));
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
