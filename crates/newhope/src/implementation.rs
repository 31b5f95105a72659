//! The choice among implementations, which all give the same bytes.

use crate::plain::Plain;
use crate::scheme::Scheme;
use crate::tuned;

/// One way to compute NewHope. Only those that this processor can run can be made.
#[derive(Clone, Copy)]
pub struct Implementation {
    name: &'static str,
    pub(crate) scheme: &'static dyn Scheme,
}

impl Implementation {
    /// Follows the specification step by step: the baseline for speed and the oracle for tests.
    pub const PLAIN: Self = Self {
        name: "plain",
        scheme: &Plain,
    };

    const TUNED_32: Self = Self {
        name: "tuned-32",
        scheme: tuned::FOR_32_BITS,
    };

    const TUNED_64: Self = Self {
        name: "tuned-64",
        scheme: tuned::FOR_64_BITS,
    };

    /// The fastest on this processor.
    pub fn tuned() -> Self {
        if cfg!(target_pointer_width = "64") {
            Self::avx2().unwrap_or(Self::TUNED_64)
        } else {
            Self::TUNED_32
        }
    }

    /// All that this processor can run, the plain one first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::PLAIN, Self::TUNED_32, Self::TUNED_64]
            .into_iter()
            .chain(Self::avx2())
    }

    fn avx2() -> Option<Self> {
        tuned::for_avx2().map(|scheme| Self {
            name: "avx2",
            scheme,
        })
    }

    pub fn name(self) -> &'static str {
        self.name
    }
}

impl core::fmt::Debug for Implementation {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.write_str(self.name)
    }
}
