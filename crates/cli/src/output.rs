//! Standard output and standard error, without the panics of `println!`.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use postroad_files::inert_lines;
use postroad_report::Table;
use serde::Serialize;

use crate::outcome::Error;

/// The version of every JSON document that the commands print.
pub const FORMAT: u32 = 1;

/// Prints text for people and ends the line. Control characters other than line feeds are spelt out.
pub fn line(text: impl Display) -> Result<(), Error> {
    bytes(format!("{}\n", inert_lines(&text.to_string())).as_bytes())
}

/// Prints sentences. On a terminal they are wrapped, with later lines indented; in a pipe they stay one line.
pub fn paragraph(text: impl Display, indent: usize) -> Result<(), Error> {
    const WIDTH: usize = 100;
    let text = text.to_string();
    let Some((_, columns)) = console::Term::stdout().size_checked() else {
        return line(text);
    };
    let mut wrapped = String::new();
    let mut column = 0;
    for word in text.split_inclusive(' ') {
        let length = word.chars().count();
        if column > indent && column + length > WIDTH.min(columns.into()) {
            wrapped = format!("{}\n{:indent$}", wrapped.trim_end(), "");
            column = indent;
        }
        wrapped += word;
        column += length;
    }
    line(wrapped)
}

/// Prints a table, with its bands in colour on a terminal.
pub fn table(table: &Table) -> Result<(), Error> {
    bytes(table.to_terminal(wants_colour()).as_bytes())
}

/// Prints bytes as they are.
pub fn bytes(bytes: &[u8]) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(bytes)
        .and_then(|()| stdout.flush())
        .map_err(write_failure)
}

/// Prints one JSON document: `"format": 1`, then the fields of `body`, which is a struct or a map.
pub fn json(body: &impl Serialize) -> Result<(), Error> {
    bytes(json_document(body)?.as_bytes())
}

/// What [`json`] prints, for saving in a file.
pub fn json_document(body: &impl Serialize) -> Result<String, Error> {
    let mut document = serde_json::Map::from_iter([("format".to_owned(), FORMAT.into())]);
    match serde_json::to_value(body)? {
        serde_json::Value::Object(fields) => document.extend(fields),
        other => document.extend([("results".to_owned(), other)]),
    }
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

/// Prints one line of JSON Lines, with nothing added.
pub fn json_line(value: &impl Serialize) -> Result<(), Error> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    bytes(&line)
}

/// Tells the user something on standard error, so that it never mixes with results.
pub fn note(text: impl Display) {
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", inert_lines(&text.to_string()));
}

/// A [`note`] that starts with `warning:`.
pub fn warning(text: impl Display) {
    note(format_args!("warning: {text}"));
}

/// Whether standard output is a terminal that wants colour.
pub fn wants_colour() -> bool {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    io::stdout().is_terminal()
        && set("NO_COLOR").is_none()
        && set("TERM").is_none_or(|term| term != "dumb")
}

/// The error for a failed write to standard output, for commands that buffer it themselves.
pub fn write_failure(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Error::PipeClosed,
        _ => Error::new(format_args!("cannot write to standard output: {error}")),
    }
}
