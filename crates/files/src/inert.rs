use std::borrow::Cow;

/// Text from a file or from the air, made safe to print on one line of a terminal.
///
/// Characters that would move the cursor, change colours or reorder the line are spelt out (`\u{1b}`).
pub fn inert(text: &str) -> Cow<'_, str> {
    spell_out(text, acts_on_terminal)
}

/// As [`inert`], but line feeds stay, for messages of several lines.
pub fn inert_lines(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| c != '\n' && acts_on_terminal(c))
}

fn acts_on_terminal(c: char) -> bool {
    let bidirectional = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || bidirectional || matches!(c, '\u{2028}' | '\u{2029}')
}

fn spell_out(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.chars().any(&unwanted) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unwanted(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}
