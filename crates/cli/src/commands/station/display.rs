//! What a running station prints: JSON Lines, a table that redraws itself, or notes and a last table.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use postroad_live::{Counters, Line, Neighbour, Observer};
use postroad_report::live;

use crate::outcome::Error;
use crate::output;

/// With the counters, this fits a terminal of 24 lines.
const LIVE_ROWS: usize = 16;

pub struct Display {
    json: bool,
    is_live: bool,
    /// The lines on the terminal that the next table replaces.
    drawn: usize,
    latest: Option<(Duration, Counters, Vec<Neighbour>)>,
    /// Output that fails stops the station.
    stop: Arc<AtomicBool>,
    failure: Option<Error>,
}

impl Display {
    pub fn new(json: bool, stop: Arc<AtomicBool>) -> Self {
        let is_live = !json && std::io::stdout().is_terminal();
        Self {
            json,
            is_live,
            drawn: 0,
            latest: None,
            stop,
            failure: None,
        }
    }

    /// Leaves the whole table standing.
    pub fn finish(mut self) -> Result<(), Error> {
        match self.failure.take() {
            Some(failure) => Err(failure),
            None if self.json => Ok(()),
            None => self.draw(usize::MAX),
        }
    }

    fn draw(&mut self, most_rows: usize) -> Result<(), Error> {
        let Some((uptime, counters, neighbours)) = &self.latest else {
            return Ok(());
        };
        let (shown, hidden) = neighbours.split_at(neighbours.len().min(most_rows));
        let mut text = match shown {
            [] => "No verified neighbour.\n".into(),
            _ => live::neighbours(shown).to_terminal(output::wants_colour()),
        };
        if !hidden.is_empty() {
            text += &format!("and {} more\n", hidden.len());
        }
        text += &format!("\n{}\n", live::counters(*uptime, counters));
        self.erase()?;
        if self.is_live && most_rows != usize::MAX {
            self.drawn = text.lines().count();
            // Without wrapping, so that the count of lines is right on a narrow terminal.
            text = format!("\x1b[?7l{text}\x1b[?7h");
        }
        output::bytes(text.as_bytes())
    }

    fn erase(&mut self) -> Result<(), Error> {
        match std::mem::take(&mut self.drawn) {
            0 => Ok(()),
            lines => output::bytes(format!("\r\x1b[{lines}A\x1b[J").as_bytes()),
        }
    }

    fn show(&mut self, line: &Line) -> Result<(), Error> {
        let note = match line {
            _ if self.json => return output::json_line(line),
            Line::Started {
                listen: Some(address),
                ..
            } => format!("Listening on {address}. Ctrl-C stops."),
            Line::Pseudonym { ticket, suite } => format!("Sending as {ticket}, under {suite}."),
            Line::TrustReloaded { items } => {
                format!("Reloaded {items} certificates, attestations and lists.")
            }
            Line::Warning { detail } => format!("warning: {detail}"),
            _ => return Ok(()),
        };
        self.erase()?;
        output::note(note);
        Ok(())
    }

    fn check(&mut self, written: Result<(), Error>) {
        if let Err(failure) = written {
            self.failure.get_or_insert(failure);
            self.stop.store(true, Ordering::Relaxed);
        }
    }
}

impl Observer for Display {
    fn line(&mut self, line: &Line) {
        let written = self.show(line);
        self.check(written);
    }

    fn status(&mut self, uptime: Duration, counters: &Counters, neighbours: &[Neighbour]) {
        self.latest = Some((uptime, counters.clone(), neighbours.to_vec()));
        if self.is_live {
            let written = self.draw(LIVE_ROWS);
            self.check(written);
        }
    }
}
