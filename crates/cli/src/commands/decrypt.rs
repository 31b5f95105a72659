//! `postroad decrypt`.

use std::path::{Path, PathBuf};

use postroad_files::{FileError, read_bytes};
use postroad_pki::files::KeyFile;
use postroad_station::encryption::{self, DecryptError, DecryptionKeys};
use postroad_station::{
    Backend, Delivery, Event, InlineExecutor, Policy, Protection, Receiver, Reception, Rejection,
};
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
    /// The time of reception [default: the message's own]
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
    let no_key = || {
        FileError::new(
            &args.key,
            "it holds no key for decrypting; `pki ticket --encryption` issues such keys",
        )
    };
    let certificate = file
        .certificate
        .as_ref()
        .filter(|_| file.ecies.is_some() || file.kem.is_some())
        .ok_or_else(no_key)?;
    let keys = DecryptionKeys {
        certificate,
        ecies: file.ecies.as_ref(),
        kem: file.kem.as_ref(),
    };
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
        return match verify(&args, &plaintext)? {
            Ok((delivery, protection)) => {
                let (signer, psid, time) = (
                    delivery.signer(),
                    delivery.psid(),
                    delivery.generation_time(),
                );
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

/// The delivery with its final protection.
fn verify(args: &Args, frame: &[u8]) -> Result<Result<(Delivery, Protection), Rejection>, Error> {
    let mut receiver = Receiver::new(
        load_trust(&args.trust)?,
        Policy::requiring(args.require.unwrap_or_default()),
    );
    let (mut executor, mut reception) =
        (InlineExecutor::new(Backend::Library), Reception::tagged(0));
    reception.time_from_message = args.at.is_none();
    receiver.receive(frame, reception, args.at.unwrap_or_default());
    let now = receiver.time();
    executor.run(&mut receiver, now);
    receiver.finish();
    let mut verdict = Err(Rejection::Unsupported("the plaintext is no whole message"));
    while let Some(event) = receiver.poll_event() {
        match (event, &mut verdict) {
            (Event::Accepted(delivery), _) => {
                verdict = Ok((delivery.clone(), delivery.protection()))
            }
            (Event::Upgraded { protection, .. }, Ok((_, best))) => *best = protection,
            (Event::Rejected(refusal), _) => verdict = Err(refusal.rejection),
            _ => {}
        }
    }
    Ok(verdict)
}
