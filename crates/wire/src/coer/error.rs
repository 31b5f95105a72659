use core::fmt;

/// Why bytes could not be read, and where.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DecodeError {
    /// The standard's name for the field.
    pub field: &'static str,
    /// Bytes from the start of the input.
    pub offset: usize,
    pub problem: Problem,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    Truncated {
        needed: usize,
        left: usize,
    },
    TrailingBytes(usize),
    NotCanonical,
    OutOfRange,
    TooDeep,
    /// Against the standard. The text continues a sentence that starts with the field.
    Invalid(&'static str),
    /// A CHOICE alternative or ENUMERATED value that a later standard may define.
    UnknownAlternative(u8),
    /// Of one of the standards' structures.
    UnknownVersion(u8),
    /// One of our own formats, as a later release writes it.
    NewerFormat {
        found: u8,
        newest: u8,
    },
    /// Allowed by the standard but not implemented. The text is as for `Invalid`.
    Unsupported(&'static str),
}

impl DecodeError {
    /// Whether the bytes may be right by a standard that we do not implement.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self.problem,
            Problem::UnknownAlternative(_)
                | Problem::UnknownVersion(_)
                | Problem::NewerFormat { .. }
                | Problem::Unsupported(_)
        )
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problem {
            // The whole object is newer, so no place in it is at fault.
            Problem::NewerFormat { .. } => write!(f, "the {} ", self.field)?,
            _ => write!(f, "{} at byte {} ", self.field, self.offset)?,
        }
        match self.problem {
            Problem::Truncated { needed, left } => {
                write!(f, "is cut short, with {left} of {needed} bytes")
            }
            Problem::TrailingBytes(1) => f.write_str("is followed by 1 stray byte"),
            Problem::TrailingBytes(count) => write!(f, "is followed by {count} stray bytes"),
            Problem::NotCanonical => f.write_str("is not in canonical OER"),
            Problem::OutOfRange => f.write_str("is out of range"),
            Problem::TooDeep => write!(f, "is nested more than {} deep", super::MAX_NESTING),
            Problem::Invalid(text) | Problem::Unsupported(text) => f.write_str(text),
            Problem::UnknownAlternative(number) => {
                write!(f, "has alternative {number}, which is not supported")
            }
            Problem::UnknownVersion(version) => {
                write!(f, "has version {version}, which is not supported")
            }
            Problem::NewerFormat { found, newest } => {
                write!(f, "is format {found}; this release reads up to {newest}")
            }
        }
    }
}

impl core::error::Error for DecodeError {}
