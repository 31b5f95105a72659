//! One table, four renderings. In each of them text stays text.

use postroad_files::inert;
use unicode_width::UnicodeWidthStr;

use crate::cell::Value;
use crate::{Band, Cell, Element, Html};

/// Rows under headings. Columns that hold numbers are aligned to the right.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A line feed in a heading breaks it on the terminal and in HTML, and is a space elsewhere.
    pub fn new(headings: impl IntoIterator<Item: ToString>) -> Self {
        Self {
            headings: headings
                .into_iter()
                .map(|heading| heading.to_string())
                .collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row; a short one is filled with missing values.
    pub fn row(&mut self, cells: impl IntoIterator<Item: Into<Cell>>) -> &mut Self {
        let mut cells: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        debug_assert!(
            cells.len() <= self.headings.len(),
            "more cells than headings"
        );
        cells.resize(self.headings.len(), Cell::missing());
        self.rows.push(cells);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Aligned lines, each ending in a line feed. With `colour` they hold escape sequences of our own.
    pub fn to_terminal(&self, colour: bool) -> String {
        let columns = 0..self.headings.len();
        let numeric = self.numeric_columns();
        let widths: Vec<usize> = columns.clone().map(|column| self.width(column)).collect();
        let line = |cells: Vec<(&str, Option<&str>)>| {
            let padded = cells.iter().enumerate().map(|(column, &(text, style))| {
                let text = inert(text);
                let padding = " ".repeat(widths[column].saturating_sub(text.width()));
                let text = match style.filter(|_| colour && !text.is_empty()) {
                    Some(style) => format!("\x1b[{style}m{text}\x1b[0m"),
                    None => text.into_owned(),
                };
                if numeric[column] {
                    padding + &text
                } else {
                    text + &padding
                }
            });
            padded.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
        };
        let height = self
            .headings
            .iter()
            .map(|heading| heading.split('\n').count())
            .max();
        let mut text = String::new();
        for from_bottom in (0..height.unwrap_or(0)).rev() {
            let parts = self
                .headings
                .iter()
                .map(|heading| heading.rsplit('\n').nth(from_bottom));
            text += &line(parts.map(|part| (part.unwrap_or(""), Some("1"))).collect());
        }
        let rules: Vec<String> = widths.iter().map(|&width| "─".repeat(width)).collect();
        text += &line(
            rules
                .iter()
                .map(|rule| (rule.as_str(), Some("2")))
                .collect(),
        );
        for row in &self.rows {
            text += &line(
                row.iter()
                    .map(|cell| (cell.shown.as_str(), cell.band.map(terminal_style)))
                    .collect(),
            );
        }
        text
    }

    /// Numbers in full. Text that a spreadsheet would run as a formula gets a leading apostrophe.
    pub fn to_csv(&self) -> String {
        let headings = self
            .one_line_headings()
            .map(|heading| formula_safe(&heading))
            .collect();
        let field = |cell: &Cell| match &cell.value {
            Value::Text => formula_safe(&cell.shown),
            Value::Number(full) => full.clone(),
            Value::Missing => String::new(),
        };
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(field).collect::<Vec<_>>());
        let mut writer = csv::Writer::from_writer(Vec::new());
        for record in std::iter::once(headings).chain(rows) {
            writer
                .write_record(record)
                .expect("rows are as long as the headings");
        }
        let bytes = writer.into_inner().expect("writing to memory succeeds");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// CSV for keeping, with the version of its columns in a last one, `format`.
    pub fn into_versioned_csv(mut self, format: u32) -> String {
        self.headings.push("format".to_owned());
        for row in &mut self.rows {
            row.reserve_exact(1);
            row.push(format.into());
        }
        self.to_csv()
    }

    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = |numeric| String::from(if numeric { "---:" } else { "---" });
        let mut text = line(
            self.one_line_headings()
                .map(|heading| markdown_safe(&heading))
                .collect(),
        );
        text += &line(self.numeric_columns().into_iter().map(rule).collect());
        for row in &self.rows {
            text += &line(row.iter().map(|cell| markdown_safe(&cell.shown)).collect());
        }
        text
    }

    pub fn to_html(&self) -> Html {
        let numeric = self.numeric_columns();
        let alignment = |column: usize| if numeric[column] { "number" } else { "text" };
        let headings = self.headings.iter().enumerate().map(|(column, heading)| {
            Element::new("th")
                .attr("scope", "col")
                .class(alignment(column))
                .text(heading)
        });
        let cell = |(column, cell): (usize, &Cell)| {
            let element = match column {
                0 => Element::new("th").attr("scope", "row"),
                _ => Element::new("td"),
            };
            let element = match cell.band.map(band_name) {
                Some(band) => element
                    .class(format!("{} {band}", alignment(column)))
                    .attr("title", band),
                None => element.class(alignment(column)),
            };
            element.text(&cell.shown)
        };
        let rows = self
            .rows
            .iter()
            .map(|row| Element::new("tr").children(row.iter().enumerate().map(cell)));
        let table = Element::new("table")
            .child(Element::new("thead").child(Element::new("tr").children(headings)))
            .child(Element::new("tbody").children(rows));
        Element::new("div").class("scroll").child(table).into()
    }

    fn one_line_headings(&self) -> impl Iterator<Item = String> {
        self.headings
            .iter()
            .map(|heading| heading.replace('\n', " "))
    }

    fn numeric_columns(&self) -> Vec<bool> {
        let is_numeric = |column: usize| {
            let values = || self.rows.iter().map(|row| &row[column].value);
            values().any(|value| matches!(value, Value::Number(_)))
                || values().all(|value| *value == Value::Missing)
        };
        (0..self.headings.len()).map(is_numeric).collect()
    }

    fn width(&self, column: usize) -> usize {
        let cells = self.rows.iter().map(|row| row[column].shown.as_str());
        let texts = self.headings[column].split('\n').chain(cells);
        texts.map(|text| inert(text).width()).max().unwrap_or(0)
    }
}

fn terminal_style(band: Band) -> &'static str {
    match band {
        Band::Good => "32",
        Band::Fair => "33",
        Band::Poor => "35",
        Band::Bad => "1;31",
    }
}

fn band_name(band: Band) -> &'static str {
    match band {
        Band::Good => "good",
        Band::Fair => "fair",
        Band::Poor => "poor",
        Band::Bad => "bad",
    }
}

fn formula_safe(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

pub(crate) fn markdown_safe(text: &str) -> String {
    let mut safe = String::new();
    for c in inert(text).chars() {
        if "\\`*_[]<>|&~".contains(c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}
