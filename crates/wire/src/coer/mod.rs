//! The Canonical Octet Encoding Rules (ITU-T X.696), as far as V2X security uses them.
//!
//! The reader refuses second spellings of a length, an integer or a preamble. Parts of a
//! certificate are hashed but not signed, so each spelling would be a new identity for it.

mod error;
mod reader;
mod writer;

pub use error::{DecodeError, Problem};
pub use reader::{MAX_NESTING, Reader};
pub use writer::{Extension, Writer};

pub type Result<T> = core::result::Result<T, DecodeError>;

/// Reads a value that must fill the whole of `input`.
pub fn decode<'a, T>(
    field: &'static str,
    input: &'a [u8],
    read: impl FnOnce(&mut Reader<'a>) -> Result<T>,
) -> Result<T> {
    let mut reader = Reader::new(input);
    let value = read(&mut reader)?;
    reader.finish(field)?;
    Ok(value)
}

/// Collects what `write` writes.
pub fn encode(write: impl FnOnce(&mut Writer)) -> alloc::vec::Vec<u8> {
    let mut writer = Writer::new();
    write(&mut writer);
    writer.into_bytes()
}
