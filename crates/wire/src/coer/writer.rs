use alloc::vec::Vec;

/// One extension addition: its encoding, or `None` where it is absent.
pub type Extension = Option<Vec<u8>>;

/// The counterpart of [`Reader`](super::Reader), method for method.
#[derive(Debug, Clone, Default)]
pub struct Writer {
    bytes: Vec<u8>,
}

impl Writer {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(capacity),
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn u8(&mut self, value: u8) {
        self.bytes.push(value);
    }

    #[inline]
    pub fn u16(&mut self, value: u16) {
        self.bytes(&value.to_be_bytes());
    }

    #[inline]
    pub fn u32(&mut self, value: u32) {
        self.bytes(&value.to_be_bytes());
    }

    #[inline]
    pub fn u64(&mut self, value: u64) {
        self.bytes(&value.to_be_bytes());
    }

    #[inline]
    pub fn i32(&mut self, value: i32) {
        self.bytes(&value.to_be_bytes());
    }

    pub fn boolean(&mut self, value: bool) {
        self.u8(if value { 0xff } else { 0 });
    }

    pub fn length(&mut self, len: usize) {
        if len < 0x80 {
            return self.u8(len as u8);
        }
        let digits = Self::length_len(len) - 1;
        self.u8(0x80 | digits as u8);
        self.bytes(&(len as u64).to_be_bytes()[8 - digits..]);
    }

    /// How many bytes [`length`](Self::length) writes.
    pub const fn length_len(len: usize) -> usize {
        if len < 0x80 {
            1
        } else {
            2 + len.ilog2() as usize / 8
        }
    }

    pub fn octets(&mut self, bytes: &[u8]) {
        self.length(bytes.len());
        self.bytes(bytes);
    }

    pub fn text(&mut self, text: &str) {
        self.octets(text.as_bytes());
    }

    pub fn unsigned(&mut self, value: u64) {
        let skipped = (value | 1).leading_zeros() as usize / 8;
        self.octets(&value.to_be_bytes()[skipped..]);
    }

    pub fn signed(&mut self, value: i64) {
        let sign_bits = (value ^ (value >> 63)).leading_zeros() as usize;
        self.octets(&value.to_be_bytes()[(sign_bits - 1) / 8..]);
    }

    /// `alternative` is below 63.
    pub fn choice(&mut self, alternative: u8) {
        debug_assert!(alternative < 63);
        self.u8(0x80 | alternative);
    }

    /// `value` is below 128.
    pub fn enumerated(&mut self, value: u8) {
        debug_assert!(value < 0x80);
        self.u8(value);
    }

    pub fn preamble<const N: usize>(&mut self, bits: [bool; N]) {
        for chunk in bits.chunks(8) {
            self.bit_chunk(chunk.iter().copied());
        }
    }

    fn bit_chunk(&mut self, bits: impl Iterator<Item = bool>) {
        self.u8(bits
            .enumerate()
            .map(|(index, set)| u8::from(set) << (7 - index))
            .sum());
    }

    pub fn open_type(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.position();
        write(self);
        let len = self.position() - start;
        self.length(len);
        self.bytes[start..].rotate_right(Self::length_len(len));
    }

    /// The bitmap and those additions that are present; nothing at all if none is.
    pub fn extensions(&mut self, additions: &[Extension]) {
        if additions.iter().all(Option::is_none) {
            return;
        }
        let bitmap_len = additions.len().div_ceil(8);
        self.length(1 + bitmap_len);
        self.u8((bitmap_len * 8 - additions.len()) as u8);
        for chunk in additions.chunks(8) {
            self.bit_chunk(chunk.iter().map(Option::is_some));
        }
        for addition in additions.iter().flatten() {
            self.octets(addition);
        }
    }

    pub fn quantity(&mut self, count: usize) {
        self.unsigned(count as u64);
    }

    pub fn sequence_of<T>(&mut self, elements: &[T], mut write: impl FnMut(&T, &mut Self)) {
        self.quantity(elements.len());
        for element in elements {
            write(element, self);
        }
    }
}
