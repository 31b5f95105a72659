//! `postroad inspect`.

use std::path::PathBuf;

use postroad_audit::inspect::{Facts, Inspector, Item};
use postroad_capture::{Capture, Format, Unread};
use postroad_files::FileError;
use postroad_report::audit as report;

use crate::outcome::{Error, Outcome, Status};
use crate::output;

/// Show what a capture, message, certificate or list holds
///
/// Prints each frame as a tree, with the size of each part in the margin. Nothing is verified.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// pcap, pcapng or a US DOT log (gzipped too), hex lines or dumps, or raw messages, certificates, attestations or lists; - is standard input
    file: PathBuf,
    /// Show only this frame, counted from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frame: Option<u64>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut capture = Capture::open(&args.file)?;
    let format = capture.format();
    let mut inspector = Inspector::default();
    let mut frames = 0;
    let mut failure = None;
    let mut input = capture.by_ref().peekable();
    let mut listing = Listing::new(args.json, format);
    while let Some(frame) = input.next() {
        let Ok(frame) = frame.map_err(|error| failure = Some(error)) else {
            break;
        };
        frames = frame.number;
        if args.frame > Some(frames) {
            inspector.pass_over(&frame);
            continue;
        }
        let item = inspector.inspect(&frame);
        // A raw file of one item is that item, and needs no heading.
        let is_whole_file = format == Format::Raw && frames == 1 && input.peek().is_none();
        if let (true, Some(error), [_] | []) = (is_whole_file, &item.facts.error, &item.parts[..]) {
            let problem = format!("unreadable {}: {error}", item.facts.kind);
            return Err(FileError::new(&args.file, problem).into());
        }
        listing.add(item, !is_whole_file, args.frame.is_some())?;
        // The packets of an aggregate share their number.
        if args.frame.is_some()
            && !input
                .peek()
                .is_some_and(|next| next.as_ref().is_ok_and(|next| next.number == frames))
        {
            break;
        }
    }
    if let Some(wanted) = args.frame.filter(|&wanted| wanted > frames) {
        failure.get_or_insert(FileError::new(
            &args.file,
            format_args!("it has no frame {wanted}, only {frames}"),
        ));
    }
    if listing.items > 0 || failure.is_none() {
        // What lies in other frames is not asked for.
        listing.finish(
            &args
                .frame
                .map_or_else(|| capture.unread(), |_| Unread::default()),
        )?;
    }
    capture.warnings().iter().for_each(output::warning);
    match failure {
        Some(error) => Err(error.into()),
        None if listing.has_unreadable => Ok(Status::NotAccepted),
        None => Ok(Status::Done),
    }
}

/// Prints items as they come. The JSON document is written in parts too, since it can be huge.
struct Listing {
    json: bool,
    format: Format,
    items: u64,
    trees: u64,
    first: Option<Facts>,
    has_unreadable: bool,
}

impl Listing {
    fn new(json: bool, format: Format) -> Self {
        Self {
            json,
            format,
            items: 0,
            trees: 0,
            first: None,
            has_unreadable: false,
        }
    }

    fn add(&mut self, item: Item, as_frame: bool, is_asked_for: bool) -> Result<(), Error> {
        self.has_unreadable |= item.facts.error.is_some();
        if self.json {
            let before = if self.items == 0 {
                self.json_start()
            } else {
                ",".into()
            };
            output::bytes(format!("{before}\n{}", serde_json::to_string(&item)?).as_bytes())?;
        } else if let Some(traffic) = item.facts.traffic {
            if is_asked_for {
                output::line(format_args!("Frame {} is not read: {traffic}.", item.frame))?;
            }
        } else {
            let before = if self.trees == 0 { " bytes" } else { "" };
            output::bytes(format!("{before}\n{}", report::tree(&item, as_frame)).as_bytes())?;
            self.trees += 1;
        }
        self.items += 1;
        self.first = (self.items == 1).then_some(item.facts);
        Ok(())
    }

    fn json_start(&self) -> String {
        format!(
            r#"{{"format":{},"input":"{}","frames":["#,
            output::FORMAT,
            self.format.name()
        )
    }

    fn finish(&mut self, unread: &Unread) -> Result<(), Error> {
        if !self.json {
            return match report::unread(unread) {
                Some(sentence) if self.trees > 0 => output::line(format_args!("\n{sentence}")),
                Some(sentence) => output::line(sentence),
                None if self.items == 0 => output::line("The capture holds no frame."),
                None => Ok(()),
            };
        }
        let start = if self.items == 0 {
            self.json_start()
        } else {
            String::new()
        };
        // The facts of a lone item are the document's own, and their object's brace closes it.
        let end = match &self.first {
            Some(facts) => serde_json::to_string(facts)?.replacen('{', ",", 1),
            None => "}".into(),
        };
        let unread = serde_json::to_string(unread)?;
        output::bytes(format!("{start}\n],\"unread\":{unread}{end}\n").as_bytes())
    }
}
