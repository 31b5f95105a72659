//! Reading choices from the fuzzer's bytes. Every input is valid: zeros follow its end.

use std::fmt::Display;

pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.take(1).first().copied().unwrap_or(0)
    }

    pub fn number(&mut self) -> u16 {
        u16::from_be_bytes([self.byte(), self.byte()])
    }

    /// `usual` after a zero byte. Otherwise any number, and most likely one at the edge of some integer type.
    pub fn number_or(&mut self, usual: u64) -> u64 {
        match self.byte() {
            0 => usual,
            shift @ 1..=64 => u64::MAX >> (shift - 1),
            shift @ 65..=128 => 1 << (shift - 65),
            129..=191 => self.number().into(),
            _ => u64::from_be_bytes(self.array()),
        }
    }

    pub fn flags(&mut self) -> [bool; 8] {
        let byte = self.byte();
        std::array::from_fn(|bit| byte >> bit & 1 == 1)
    }

    pub fn index(&mut self, len: usize) -> usize {
        usize::from(self.byte()) % len
    }

    pub fn pick<'b, T>(&mut self, choices: &'b [T]) -> &'b T {
        &choices[self.index(choices.len())]
    }

    /// Bytes after their length, as [`counted`] writes them.
    pub fn counted(&mut self) -> &'a [u8] {
        let len = self.number();
        self.take(len.into())
    }

    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.rest()).ok()
    }

    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.byte())
    }

    /// A copy with up to seven edits. A zero byte asks for none.
    pub fn damage(&mut self, original: &[u8]) -> Vec<u8> {
        let mut bytes = original.to_vec();
        for _ in 0..self.index(8) {
            let edit = self.byte();
            let len = self.index(64) + 1;
            let from_start = usize::from(self.number()) % (bytes.len() + 1);
            let at = match edit & 0x80 {
                0 => from_start,
                _ => bytes.len() - from_start,
            };
            let span = at..bytes.len().min(at + len);
            match edit % 8 {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(span)),
                2 => drop(bytes.splice(at..at, self.take(len).iter().copied())),
                3 => drop(bytes.splice(span, self.take(len).iter().copied())),
                4 => bytes[span].fill(self.byte()),
                _ => {
                    if let Some(byte) = bytes.get_mut(at) {
                        *byte ^= self.byte();
                    }
                }
            }
        }
        bytes
    }

    fn take(&mut self, len: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(len.min(self.0.len()));
        self.0 = rest;
        taken
    }
}

pub fn counted(bytes: &[u8]) -> Vec<u8> {
    let len = u16::try_from(bytes.len()).expect("seeds are small");
    [&len.to_be_bytes(), bytes].concat()
}

/// A seed that starts with choices.
pub fn seed(choices: &[u8], body: impl AsRef<[u8]>) -> Vec<u8> {
    [choices, body.as_ref()].concat()
}

/// Gives `None` if the input was refused.
pub type Reader = fn(&mut Input<'_>) -> Option<()>;

/// The first byte chooses the reader.
pub fn dispatch(readers: &[Reader], input: &[u8]) -> bool {
    let input = &mut Input(input);
    input.pick(readers)(input).is_some()
}

/// As `Result::ok`, but the error must be able to explain itself.
pub fn explained<T>(result: Result<T, impl Display>) -> Option<T> {
    let explain = |error: &_| assert!(!format!("{error}").is_empty());
    result.inspect_err(explain).ok()
}
