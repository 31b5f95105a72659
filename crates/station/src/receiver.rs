//! Frames in, verdicts out.
/// Checks messages.
#[derive(Debug)]
pub struct Receiver;
impl Receiver {
    pub(crate) fn exchange_hints(&mut self, hints: crate::hints::Hints) -> crate::hints::Hints {
        hints
    }
}
