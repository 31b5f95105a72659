//! Text with one frame a line, in hex as tools print it and people paste it.

use crate::record::{Filler, Input, SIZE_LIMIT, Stop, too_large};
use std::borrow::Cow;
use std::io::{BufRead, BufReader};

/// Room for the largest frame written as `0x00, `.
const LINE_LIMIT: usize = 6 * SIZE_LIMIT;
/// Beyond this, the text is not a titled list of frames but something else.
const MAX_TITLE_LINES: usize = 20;

pub struct HexLines {
    input: Input,
    text: Vec<u8>,
    after_carriage_return: bool,
    frame_seen: bool,
    /// The number of the line last read.
    pub line: u64,
    /// Lines before the first frame that were taken as a title or a column heading.
    pub titles: Vec<u64>,
    /// Whether the input ended in the middle of a byte.
    pub cut_off: bool,
}

/// Why a line is not hex.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum HexError {
    #[error("{0:?} is not a hex digit; give one item a line, and start comments with #")]
    NotHex(char),
    #[error("it has an odd number of hex digits; is one missing?")]
    HalfByte,
}

/// The bytes of one line: none if it is blank or a comment.
pub fn parse_hex_line(line: &str) -> Result<Vec<u8>, HexError> {
    let mut bytes = Vec::new();
    parse(without_comment(line), &mut bytes).map(|()| bytes)
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or_default()
}

impl HexLines {
    pub fn recognises(start: &[u8]) -> bool {
        let is_utf16 = matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        is_utf16
            || start
                .iter()
                .all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
    }

    pub fn new(input: Input) -> Self {
        Self {
            input: Box::new(BufReader::with_capacity(
                1 << 16,
                postroad_files::utf8_reader(input),
            )),
            text: Vec::new(),
            after_carriage_return: false,
            frame_seen: false,
            line: 0,
            titles: Vec::new(),
            cut_off: false,
        }
    }

    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Stop> {
        let mut filler = Filler::default();
        while let Some(ended) = self.read_line()? {
            let text = String::from_utf8_lossy(&self.text);
            let text = without_comment(&text);
            let mut bytes = Vec::with_capacity(text.len() / 2);
            match parse(text, &mut bytes) {
                Ok(()) if bytes.is_empty() => {
                    filler.pass(self.text.len(), "lines")?;
                    continue;
                }
                _ if bytes.len() > SIZE_LIMIT => return Err(too_large("a frame", bytes.len())),
                Ok(()) => {}
                Err(HexError::HalfByte) if !ended && self.frame_seen => self.cut_off = true,
                Err(HexError::NotHex(_))
                    if !self.frame_seen
                        && self.titles.len() < MAX_TITLE_LINES
                        && is_title(text) =>
                {
                    filler.pass(self.text.len(), "lines")?;
                    self.titles.push(self.line);
                    continue;
                }
                Err(error) => return Err(Stop::Damaged(error.to_string())),
            }
            self.frame_seen = true;
            return Ok(Some(bytes));
        }
        Ok(None)
    }

    /// Whether there has been nothing but titles, and too many of them.
    pub fn is_prose(&self) -> bool {
        !self.frame_seen && self.titles.len() == MAX_TITLE_LINES
    }

    /// Fills `text`, and says whether a line end followed. `None` at the end of the input.
    fn read_line(&mut self) -> Result<Option<bool>, Stop> {
        self.text.clear();
        self.line += 1;
        loop {
            let available = self.input.fill_buf()?;
            let Some(&first) = available.first() else {
                return Ok((!self.text.is_empty()).then_some(false));
            };
            if std::mem::take(&mut self.after_carriage_return) && first == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = available
                .iter()
                .position(|byte| matches!(byte, b'\n' | b'\r'));
            let len = end.unwrap_or(available.len());
            self.text.extend(&available[..len]);
            self.after_carriage_return = available.get(len) == Some(&b'\r');
            self.input.consume(len + usize::from(end.is_some()));
            if self.text.len() > LINE_LIMIT {
                return Err(Stop::Damaged(format!(
                    "the line is over the limit of {} MiB",
                    LINE_LIMIT >> 20
                )));
            }
            if end.is_some() {
                return Ok(Some(true));
            }
        }
    }
}

fn is_separator(character: char) -> bool {
    character.is_whitespace()
        || matches!(
            character,
            ':' | ','
                | ';'
                | '-'
                | '"'
                | '\''
                | '\\'
                | '['
                | ']'
                | '{'
                | '}'
                | '\u{feff}'
                | '\u{1a}'
        )
}

fn without_prefixes(text: &str) -> Cow<'_, str> {
    if text.contains('x') || text.contains('X') {
        text.replace("0x", " ")
            .replace("0X", " ")
            .replace("\\x", " ")
            .into()
    } else {
        text.into()
    }
}

/// Appends the bytes up to the first fault.
fn parse(text: &str, bytes: &mut Vec<u8>) -> Result<(), HexError> {
    let mut half = None;
    let text = without_prefixes(text);
    let is_lone_character = text.trim().len() <= 1;
    for digits in text.split(is_separator) {
        // A lone digit between separators is a byte printed without its zero.
        if digits.len() == 1 && !is_lone_character && half.is_none() {
            half = Some(0);
        }
        for character in digits.chars() {
            let digit = character.to_digit(16).ok_or(HexError::NotHex(character))? as u8;
            match half.take() {
                Some(high) => bytes.push(high << 4 | digit),
                None => half = Some(digit),
            }
        }
    }
    if half.is_some() {
        Err(HexError::HalfByte)
    } else {
        Ok(())
    }
}

/// Words, and not a frame with a slip in it.
fn is_title(text: &str) -> bool {
    const FEWEST_DIGITS_OF_A_FRAME: usize = 32;
    let digits = text.chars().filter(char::is_ascii_hexdigit).count();
    let others = text
        .chars()
        .filter(|c| c.is_alphabetic() && !c.is_ascii_hexdigit() && *c != 'x')
        .count();
    !text.trim_start().starts_with("03")
        && (digits < FEWEST_DIGITS_OF_A_FRAME || digits < 4 * others)
}
