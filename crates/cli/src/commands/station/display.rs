//! What a running station prints: JSON Lines, a table that redraws itself, or notes and a last table.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use postroad_live::{Counters, Line, Neighbour, Observer};
use postroad_report::live;
use postroad_report::number::counted;

use crate::outcome::Error;
use crate::output;
use crate::side_output::SideOutput;

/// With the counters, this fits a terminal of 24 lines.
const LIVE_ROWS: usize = 16;

/// The station's side. It never waits for the reader, so the station goes on sending when there is none.
pub struct Display {
    queue: SideOutput<Item>,
    latest: Option<Status>,
    failure: Arc<Mutex<Option<Error>>>,
    json: bool,
    is_live: bool,
}

type Status = (Duration, Counters, Vec<Neighbour>);

enum Item {
    Line(Line),
    /// With the most rows to show.
    Table(Status, usize),
}

impl Display {
    /// Output that fails, as to a closed pipe, sets `stop`.
    pub fn start(json: bool, stop: Arc<AtomicBool>) -> Result<Self, Error> {
        let is_live = !json && std::io::stdout().is_terminal();
        let mut printer = Printer {
            json,
            is_live,
            drawn: 0,
        };
        let failure = Arc::new(Mutex::new(None));
        let first_failure = Arc::clone(&failure);
        let queue = SideOutput::start(move |item| {
            let written = match item {
                Item::Line(line) => printer.show(&line),
                Item::Table(status, most_rows) => printer.draw(&status, most_rows),
            };
            if let Err(error) = written {
                first_failure
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .get_or_insert(error);
                stop.store(true, Ordering::Relaxed);
            }
        })?;
        Ok(Self {
            queue,
            latest: None,
            failure,
            json,
            is_live,
        })
    }

    /// Leaves the whole table standing. Returns false if the reader has stalled, and some output is lost.
    pub fn finish(self) -> Result<bool, Error> {
        if !self.json
            && let Some(status) = self.latest
        {
            self.queue.offer(Item::Table(status, usize::MAX), 0, true);
        }
        let is_read = self.queue.finish();
        let failure = self
            .failure
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        failure.map_or(Ok(is_read), Err)
    }
}

impl Observer for Display {
    fn line(&mut self, line: &Line) {
        let mut line = line.clone();
        let (len, is_traffic) = match &mut line {
            Line::Message { payload, .. } => (payload.len(), true),
            Line::Rejected { detail, .. } => (detail.len(), true),
            Line::Upgraded { .. } => (0, true),
            Line::Summary(counters) => {
                counters.lines_dropped += self.queue.dropped();
                (0, false)
            }
            _ => (0, false),
        };
        if self.json || !is_traffic {
            self.queue.offer(Item::Line(line), len, !is_traffic);
        }
    }

    fn status(&mut self, uptime: Duration, counters: &Counters, neighbours: &[Neighbour]) {
        let status = (uptime, counters.clone(), neighbours.to_vec());
        if self.is_live && self.queue.is_idle() {
            self.queue
                .offer(Item::Table(status.clone(), LIVE_ROWS), 0, false);
        }
        self.latest = Some(status);
    }
}

struct Printer {
    json: bool,
    is_live: bool,
    /// The lines on the terminal that the next table replaces.
    drawn: usize,
}

impl Printer {
    fn draw(
        &mut self,
        (uptime, counters, neighbours): &Status,
        most_rows: usize,
    ) -> Result<(), Error> {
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
            Line::Maintained { tickets, files } => {
                format!(
                    "Fetched {} and {} from the PKI.",
                    counted(*tickets, "ticket"),
                    counted(files.len(), "trust file")
                )
            }
            Line::Warning { detail } => format!("warning: {detail}"),
            _ => return Ok(()),
        };
        self.erase()?;
        output::note(note);
        Ok(())
    }
}
