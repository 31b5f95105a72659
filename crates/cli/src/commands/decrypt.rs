//! `postroad decrypt`.

use std::path::{Path, PathBuf};

use postroad_files::read_bytes;
use postroad_pki::files::KeyFile;
use postroad_station::Protection;
use postroad_station::encryption::{self, DecryptError, Received, verify_whole};
use postroad_wire::{Content, Ieee1609Dot2Data, Time64};

use super::pki::options::{PassphraseArg, load_trust};
use crate::outcome::{Error, Outcome, Status};
use crate::output;

/// The longest plaintext, and room for its recipients.
const MAX_INPUT_LEN: u64 = 17 << 20;

/// Decrypt a message, and verify it if it is signed
///
/// Nothing is written unless the whole message is authentic.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// One binary message [default: standard input]
    file: Option<PathBuf>,
    /// The recipient's key file, such as TICKETS/0.key
    #[arg(long)]
    key: PathBuf,
    /// Accept only a signed message whose signer leads to this; may be repeated
    #[arg(long, value_name = "FILE|DIR")]
    trust: Vec<PathBuf>,
    /// The least protection of the signature: classical, pq-certificate or pq-message
    #[arg(long, value_name = "LEVEL", requires = "trust")]
    require: Option<Protection>,
    /// The time of reception [default: the message's own, but now for a cut-over date]
    #[arg(long, value_name = "TIME", requires = "trust")]
    at: Option<Time64>,
    /// Write the inner IEEE 1609.2 message as it is, unverified, for `inspect` or `verify`
    #[arg(long, conflicts_with = "trust")]
    raw: bool,
    #[command(flatten)]
    passphrase: PassphraseArg,
}

pub fn run(args: Args) -> Outcome {
    let file = KeyFile::read_with_addition(&args.key, args.passphrase.read()?.as_ref())?;
    let keys = file.decryption_keys(&args.key)?;
    let message = read_bytes(
        args.file.as_deref().unwrap_or(Path::new("-")),
        MAX_INPUT_LEN,
    )?;

    let plaintext = match encryption::decrypt(&message, keys) {
        Ok(opened) => opened.plaintext,
        Err(error) => return not_accepted(error),
    };
    if args.raw {
        return output::bytes(&plaintext).map(|()| Status::Done);
    } else if !args.trust.is_empty() {
        let trust = load_trust(&args.trust)?;
        let require = args.require.unwrap_or_default();
        let clock = postroad_host::now();
        let received = args
            .at
            .map_or(Received::WhenGenerated { clock }, Received::At);
        return match verify_whole(&plaintext, trust, require, received) {
            Ok(delivery) => {
                let protection = delivery.protection();
                let signer = delivery.signer();
                let psid = delivery.psid();
                let time = delivery.generation_time();
                output::note(format_args!(
                    "signed by {signer} for PSID {psid} at {time}, with {protection} protection"
                ));
                output::bytes(delivery.payload()).map(|()| Status::Done)
            }
            Err(rejection) => not_accepted(format_args!(
                "not accepted ({}): {rejection}",
                rejection.reason()
            )),
        };
    }
    match Ieee1609Dot2Data::decode(&plaintext).map(|(inner, _)| inner.content) {
        Ok(Content::Unsecured(payload)) => output::bytes(payload).map(|()| Status::Done),
        Ok(Content::Signed(_)) => Err(Error::new(
            "the message is signed: give --trust to verify it, or --raw to see it as it is",
        )),
        Ok(_) => Err(Error::new(
            "the message holds another secured message: --raw writes that out",
        )),
        Err(_) => not_accepted(DecryptError),
    }
}

fn not_accepted(why: impl std::fmt::Display) -> Outcome {
    output::note(why);
    Ok(Status::NotAccepted)
}
