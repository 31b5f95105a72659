//! The choice of instruction set.

/// An instruction set that this processor is known to run. All paths give the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path(Instructions);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instructions {
    Portable,
}

impl Path {
    /// Plain Rust, for any processor.
    pub const PORTABLE: Self = Self(Instructions::Portable);

    /// The fastest path of this processor.
    pub fn fastest() -> Self {
        Self::PORTABLE
    }

    /// Every path of this processor, the portable one first.
    pub fn available() -> impl Iterator<Item = Self> {
        let fastest = Some(Self::fastest()).filter(|path| *path != Self::PORTABLE);
        core::iter::once(Self::PORTABLE).chain(fastest)
    }

    /// `portable`, `avx2` or `neon`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Instructions::Portable => "portable",
        }
    }

    pub(crate) fn instructions(self) -> Instructions {
        self.0
    }
}
