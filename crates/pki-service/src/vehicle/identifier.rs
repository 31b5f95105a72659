//! A vehicle's canonical identifier, as bytes and as people write it.

use crate::Error;

/// A canonical identifier as people write it; [`vehicle_id`] reads that.
pub(crate) fn vehicle_name(id: &[u8]) -> String {
    match str::from_utf8(id) {
        Ok(text) if !text.starts_with("0x") && !text.contains(char::is_control) => text.into(),
        _ => format!("0x{}", hex::encode(id)),
    }
}

/// Text stands for its UTF-8, and `0x` starts hex.
pub(crate) fn vehicle_id(name: &str) -> Result<Vec<u8>, Error> {
    let id = name
        .strip_prefix("0x")
        .map_or(Ok(name.into()), hex::decode)
        .ok();
    let wrong = || {
        Error::Usage(format!(
            "{name:?} is not a vehicle's identifier: give 1 to 64 bytes, as text or as 0x and hex"
        ))
    };
    id.filter(|id| (1..=64).contains(&id.len()))
        .ok_or_else(wrong)
}
