//! Numbers for people. Files for programs get the full value instead.

/// What stands in for a value that does not exist.
pub const MISSING: &str = "–";

/// With a fixed number of decimals, and thousands separated from 10,000 on.
pub fn fixed(value: f64, decimals: usize) -> String {
    if !value.is_finite() {
        return MISSING.to_owned();
    }
    let mut text = format!("{:.decimals$}", value.abs());
    let whole_digits = text.find('.').unwrap_or(text.len());
    if whole_digits > 4 {
        for position in (1..whole_digits).rev().skip(2).step_by(3) {
            text.insert(position, ',');
        }
    }
    if value < 0.0 && text.contains(|c| matches!(c, '1'..='9')) {
        text.insert(0, '-');
    }
    text
}

/// "1 ticket", "2 tickets".
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// With three significant digits, but never rounded left of the decimal point.
pub fn rounded(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 => 0.0,
        size => (2.0 - size.log10().floor()).clamp(0.0, 9.0),
    };
    fixed(value, decimals as usize)
}

/// As [`rounded`], without zeros at the end of the decimals.
pub fn short(value: f64) -> String {
    let text = rounded(value);
    match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text,
    }
}

/// A ratio as a percentage. Only all is shown as 100%, and only none as 0%.
pub fn percent(ratio: f64, decimals: usize) -> String {
    let value = ratio * 100.0;
    let least = 0.1f64.powi(decimals as i32);
    match value {
        _ if !value.is_finite() => MISSING.to_owned(),
        _ if value > 0.0 && value <= least / 2.0 => format!("<{}%", fixed(least, decimals)),
        _ if value < 100.0 - 1e-9 && value >= 100.0 - least / 2.0 => {
            format!(">{}%", fixed(100.0 - least, decimals))
        }
        _ => format!("{}%", fixed(value, decimals)),
    }
}
