//! `postroad sign`.

use std::path::{Path, PathBuf};

use postroad_files::{FileError, read_utf8};
use postroad_pki::files::{Series, SeriesRequest, TicketFolder, TimedFrame};
use postroad_pki::settings::{Application, Position};
use postroad_station::{Credentials, Outgoing, SendError};
use postroad_wire::{Psid, Time64};

use super::pki::options::PassphraseArg;
use super::sender_flags::SenderFlags;
use crate::outcome::{Error, Outcome, Status};
use crate::{output, progress};

/// All lines are read first, because the last is the one sent now.
const INPUT_LIMIT: u64 = 64 << 20;
const MAX_PAYLOADS: usize = 1_000_000;

/// Sign payloads into frames
///
/// Each line of hex is a payload. They become messages 100 ms apart, the last one now, and each frame is printed
/// as a line of hex, which `postroad verify` reads. Under tesla, keys are released by this machine's clock, which
/// must be right.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Payloads in hex, one a line [default: standard input]
    file: Option<PathBuf>,
    /// A folder from `pki ticket` or `pki refill`
    #[arg(long, value_name = "DIR")]
    tickets: PathBuf,
    #[command(flatten)]
    message: MessageArgs,
    /// The time of the last message, as in 2026-12-01T12:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<Time64>,
    /// Start each line with its frame's time, which `verify --clock-bound` takes for its arrival
    #[arg(long)]
    timestamps: bool,
    #[command(flatten)]
    sender: SenderFlags,
}

/// How messages are signed, here and in `encrypt`.
#[derive(Debug, clap::Args)]
pub struct MessageArgs {
    /// The number of the ticket to use [default: the first that is valid]
    #[arg(long, value_name = "N", requires = "tickets")]
    ticket: Option<u32>,
    /// The application, by number or name
    #[arg(long, value_name = "N", default_value = "36")]
    psid: Application,
    /// The sender's position for the header, which a DENM needs
    #[arg(
        long,
        value_name = "LAT,LON",
        allow_hyphen_values = true,
        requires = "tickets"
    )]
    position: Option<Position>,
    #[command(flatten)]
    passphrase: PassphraseArg,
}

impl MessageArgs {
    /// A ticket for one message.
    pub fn credentials(&self, tickets: &Path, now: Time64) -> Result<Credentials, Error> {
        let folder = TicketFolder::open(tickets)?;
        let number = match self.ticket {
            Some(number) => number,
            None => folder.choose(self.psid.0, now, now)?,
        };
        Ok(folder.credentials(number, self.passphrase.read()?.as_ref())?)
    }

    pub fn outgoing<'a>(&self, payload: &'a [u8]) -> Outgoing<'a> {
        let mut outgoing = Outgoing::new(self.psid.0, payload);
        outgoing.location = self.position.map(|position| position.0);
        outgoing
    }
}

pub fn run(args: Args) -> Outcome {
    let path = args.file.as_deref().unwrap_or(Path::new("-"));
    // Before the input, which may be someone typing.
    TicketFolder::open(&args.tickets)?;
    let payloads = read_payloads(path)?;
    let passphrase = args.message.passphrase.read()?;
    let mut series = Series::start(SeriesRequest {
        tickets: &args.tickets,
        ticket: args.message.ticket,
        passphrase: passphrase.as_ref(),
        config: args.sender.config(),
        psid: args.message.psid.0,
        messages: payloads.len() as u32,
        last: args.at.unwrap_or_else(postroad_host::now),
    })?;
    if args.message.psid.0 == Psid::DENM && args.message.position.is_none() {
        output::warning("ETSI TS 103 097 requires a position in a DENM's header; give --position");
    }

    let bar = progress::bar(payloads.len() as u64, "signing");
    if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        bar.finish_and_clear();
    }
    let print = |(time, frame): TimedFrame| match args.timestamps {
        true => output::line(format_args!("{time} {}", hex::encode(frame))),
        false => output::line(hex::encode(frame)),
    };
    let signing = payloads.iter().try_for_each(|(line, payload)| {
        let frames = series.sign(&args.message.outgoing(payload));
        let frames = frames.map_err(|error| match error {
            SendError::TooLarge { .. } | SendError::NoRoomToRepeat { .. } => {
                FileError::at_line(path, *line, error)
            }
            _ => FileError::new(&args.tickets, error),
        })?;
        bar.inc(1);
        frames.into_iter().try_for_each(print)
    });
    drop(bar);
    let end = series.finish()?;
    signing.and(end.frames.into_iter().try_for_each(print))?;
    for warning in end.warnings {
        output::warning(warning);
    }
    if end.lacks_attestation {
        output::note(
            "note: the attestation goes out a piece with each message, and these were too few to carry all of it",
        );
    }
    Ok(Status::Done)
}

/// Each payload with its line's number. There is at least one.
fn read_payloads(path: &Path) -> Result<Vec<(u64, Vec<u8>)>, FileError> {
    let mut payloads = Vec::new();
    let text = read_utf8(path, INPUT_LIMIT)?.replace("\r\n", "\n");
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let payload = postroad_capture::parse_hex_line(line)
            .map_err(|error| FileError::at_line(path, number, error))?;
        if payload.is_empty() {
            continue;
        }
        if payloads.len() == MAX_PAYLOADS {
            let problem = format!(
                "more than {MAX_PAYLOADS} payloads; sign them in parts, each with its --at"
            );
            return Err(FileError::at_line(path, number, problem));
        }
        payloads.push((number, payload));
    }
    match payloads.is_empty() {
        true => Err(FileError::new(
            path,
            "nothing to sign: give one payload a line, in hex",
        )),
        false => Ok(payloads),
    }
}
