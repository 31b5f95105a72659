//! TOML and JSON into typed values, with errors that give file, line and field.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::read::line_at;
use crate::toml_depth::{MAX_DEPTH, too_deep_at};
use crate::{FileError, read_text};

/// Settings have some kilobytes, and a profile of every algorithm fifty. Parsed, TOML takes up to
/// some hundred times its size.
const DOCUMENT_LIMIT: u64 = 1 << 20;

/// The text of a file of settings, requirements or timings.
pub fn read_document(path: impl AsRef<Path>) -> Result<String, FileError> {
    read_text(path, DOCUMENT_LIMIT)
}

/// Read before the rest, so that a newer file is refused for its version and not for a new key.
#[derive(Deserialize)]
#[serde(expecting = "a table of keys and values")]
struct Version {
    format: Option<u32>,
}

/// Its `format` key, which people may leave out, must be at most `newest`. `path` only names it in errors.
pub fn parse_versioned_toml<T: DeserializeOwned>(
    path: impl AsRef<Path>,
    text: &str,
    newest: u32,
) -> Result<T, FileError> {
    let path = path.as_ref();
    if let Some(found) = parse_toml::<Version>(path, text)?.format {
        check_format(path, found, newest).map_err(|error| FileError {
            line: line_of_toml_key(text, "format"),
            ..error
        })?;
    }
    parse_toml(path, text)
}

/// As [`parse_versioned_toml`].
pub fn parse_versioned_json<T: DeserializeOwned>(
    path: impl AsRef<Path>,
    text: &str,
    newest: u32,
) -> Result<T, FileError> {
    let path = path.as_ref();
    if let Some(found) = parse_json::<Version>(path, text)?.format {
        check_format(path, found, newest)?;
    }
    parse_json(path, text)
}

/// Refuses a stored format that this build does not know.
pub fn check_format(path: impl AsRef<Path>, found: u32, newest: u32) -> Result<(), FileError> {
    let message = match found {
        0 => "there is no format 0; the first is format 1".to_owned(),
        _ if found > newest => format!(
            "this file has format {found}, and this version of Postroad reads up to format {newest}; use a newer Postroad"
        ),
        _ => return Ok(()),
    };
    Err(FileError::new(path, message))
}

/// Parses TOML without looking at its version.
pub fn parse_toml<T: DeserializeOwned>(path: impl AsRef<Path>, text: &str) -> Result<T, FileError> {
    if let Some(offset) = too_deep_at(text) {
        let message = format!("nested more than {MAX_DEPTH} levels deep");
        return Err(FileError::at_line(path, line_at(text, offset), message));
    }
    let located = |field: String, error: &toml::de::Error| FileError {
        line: error.span().map(|span| line_at(text, span.start)),
        ..FileError::new(&path, in_field(&field, error.message().trim_end()))
    };
    let document = toml::Deserializer::parse(text).map_err(|e| located(String::new(), &e))?;
    serde_path_to_error::deserialize(document).map_err(|e| located(e.path().to_string(), e.inner()))
}

/// Parses JSON without looking at its version.
pub fn parse_json<T: DeserializeOwned>(path: impl AsRef<Path>, text: &str) -> Result<T, FileError> {
    let located = |field: String, error: &serde_json::Error| {
        let full = error.to_string();
        let place = format!(" at line {} column {}", error.line(), error.column());
        let message = match error.is_eof() {
            true => "the file ends too early; was it cut off?",
            false => full.strip_suffix(&place).unwrap_or(&full),
        };
        FileError::at_line(&path, error.line().max(1) as u64, in_field(&field, message))
    };
    let mut document = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut document)
        .map_err(|e| located(e.path().to_string(), e.inner()))?;
    document.end().map_err(|e| located(String::new(), &e))?;
    Ok(value)
}

fn in_field(field: &str, message: &str) -> String {
    match field {
        "" | "." | "?" => message.to_owned(),
        _ => format!("{field}: {message}"),
    }
}

/// The line of a dotted key such as `radio.power_dbm` or `rule.2.limit`, or of its nearest parent.
///
/// For values that parse but that a later check finds impossible.
pub fn line_of_toml_key(text: &str, dotted_key: &str) -> Option<u64> {
    if too_deep_at(text).is_some() {
        return None;
    }
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let mut value = &root;
    let mut offset = None;
    for part in dotted_key.split('.') {
        let child = match value {
            DeValue::Array(items) => part.parse().ok().and_then(|index: usize| items.get(index)),
            _ => value.get(part),
        };
        let Some(child) = child else { break };
        (value, offset) = (child.get_ref(), Some(child.span().start));
    }
    offset.map(|offset| line_at(text, offset))
}
