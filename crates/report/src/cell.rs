use crate::number;

/// How a value stands against its requirement. Shown by colour and, in HTML, by a sign as well.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Band {
    Good,
    Fair,
    Poor,
    Bad,
}

/// One value of a [`Table`](crate::Table). Text, integers, floats and options of them convert with `into`.
#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub(crate) shown: String,
    pub(crate) value: Value,
    pub(crate) band: Option<Band>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Text,
    /// In full, for CSV.
    Number(String),
    Missing,
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self {
            shown: text.to_string(),
            value: Value::Text,
            band: None,
        }
    }

    /// A dash for people, and an empty field in CSV.
    pub fn missing() -> Self {
        Self {
            value: Value::Missing,
            ..Self::text(number::MISSING)
        }
    }

    /// A missing value with words that say why, such as `not reached`.
    pub fn missing_as(words: impl ToString) -> Self {
        Self {
            value: Value::Missing,
            ..Self::text(words)
        }
    }

    pub fn number(value: f64, decimals: usize) -> Self {
        Self::shown_as(value, number::fixed(value, decimals))
    }

    /// A percentage for people, and the ratio itself in CSV.
    pub fn percent(ratio: f64, decimals: usize) -> Self {
        Self::shown_as(ratio, number::percent(ratio, decimals))
    }

    /// A number with wording of its own, such as `1.25×`.
    pub fn shown_as(value: f64, shown: impl ToString) -> Self {
        match value.is_finite() {
            true => Self {
                value: Value::Number(value.to_string()),
                ..Self::text(shown)
            },
            false => Self::missing(),
        }
    }

    pub fn band(self, band: impl Into<Option<Band>>) -> Self {
        Self {
            band: band.into(),
            ..self
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self::shown_as(value, number::rounded(value))
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        Self {
            value: Value::Number(value.to_string()),
            ..Self::number(value as f64, 0)
        }
    }
}

impl From<u32> for Cell {
    fn from(value: u32) -> Self {
        u64::from(value).into()
    }
}

impl From<usize> for Cell {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(Self::missing, Into::into)
    }
}
