//! The choice among implementations, which all give the same bytes.

use crate::plain::Plain;
use crate::scheme::Scheme;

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

    /// The fastest on this processor.
    pub fn tuned() -> Self {
        Self::PLAIN
    }

    /// All that this processor can run, the plain one first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::PLAIN].into_iter()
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
