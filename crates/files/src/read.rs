use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::FileError;

/// Opens a file for streaming, unbuffered. `-` is standard input.
pub fn open(path: impl AsRef<Path>) -> Result<Box<dyn Read + Send>, FileError> {
    let path = path.as_ref();
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    if path.is_dir() {
        return Err(FileError::reading(
            path,
            &io::ErrorKind::IsADirectory.into(),
        ));
    }
    match File::open(path) {
        Ok(file) => Ok(Box::new(file)),
        Err(error) => Err(FileError::reading(path, &error)),
    }
}

/// Reads a whole file of at most `limit` bytes. `-` is standard input.
pub fn read_bytes(path: impl AsRef<Path>, limit: u64) -> Result<Vec<u8>, FileError> {
    let path = path.as_ref();
    let mut bytes = Vec::new();
    open(path)?
        .take(limit.saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(|error| FileError::reading(path, &error))?;
    if bytes.len() as u64 > limit {
        let message = format!("larger than the limit of {limit} bytes; is it the right file?");
        return Err(FileError::new(path, message));
    }
    Ok(bytes)
}

/// Reads text as editors and spreadsheets save it, and ends every line with `\n` alone.
///
/// A byte-order mark selects UTF-8 or UTF-16. Without one, what is not UTF-8 is taken as Windows-1252.
pub fn read_text(path: impl AsRef<Path>, limit: u64) -> Result<String, FileError> {
    let path = path.as_ref();
    let bytes = read_bytes(path, limit)?;
    let encoding = match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding,
        None if str::from_utf8(&bytes).is_ok() => UTF_8,
        None => WINDOWS_1252,
    };
    let (text, damaged) = encoding.decode_with_bom_removal(&bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let fault = text.find(|c| c == '\0' || (damaged && c == char::REPLACEMENT_CHARACTER));
    match fault {
        None => Ok(text),
        Some(offset) => Err(FileError::at_line(
            path,
            line_at(&text, offset),
            "this is not text, or it is damaged; save it as UTF-8",
        )),
    }
}

/// Streams text as UTF-8: drops a byte-order mark, and converts UTF-16 that has one. Line ends stay.
pub fn utf8_reader<R: Read>(reader: R) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

pub(crate) fn line_at(text: &str, offset: usize) -> u64 {
    1 + text.bytes().take(offset).filter(|&b| b == b'\n').count() as u64
}
