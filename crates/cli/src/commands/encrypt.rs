//! `postroad encrypt`.

use std::path::{Path, PathBuf};

use postroad_crypto::ccm::MAX_PLAINTEXT_LEN;
use postroad_files::{FileError, read_bytes};
use postroad_pki::files::read_certified;
use postroad_station::encryption::{NoScheme, Recipient, Scheme, choose_scheme, sign_whole};
use postroad_wire::{Time64, encode_unsecured};
use zeroize::Zeroizing;

use super::pki::options::{load_trust, note_research};
use super::sign::MessageArgs;
use crate::outcome::{Error, Outcome, Status};
use crate::output;

/// What AES-CCM takes, less the envelope of unsecured data.
const MAX_INPUT_LEN: u64 = MAX_PLAINTEXT_LEN as u64 - 6;

/// Encrypt to a certificate's holder
///
/// Reads bytes, and writes one binary IEEE 1609.2 message to standard output.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// What to encrypt: under 16 MiB, or under 64 KiB with --tickets [default: standard input]
    file: Option<PathBuf>,
    /// The recipient's certificate; its attestation lies beside it, as NAME.att
    #[arg(long, value_name = "CERTIFICATE")]
    to: PathBuf,
    /// What the certificate must lead to; may be repeated
    #[arg(long, value_name = "FILE|DIR", required = true)]
    trust: Vec<PathBuf>,
    /// ml-kem-768+p256, ml-kem-512, -768 or -1024, newhope-512-cca or -1024-cca (research), or the standard's
    /// ecies-p256 or ecies-brainpool-p256 [default: the recipient's best post-quantum one]
    #[arg(long, value_name = "NAME")]
    kem: Option<Scheme>,
    /// Sign first, with a ticket from this folder
    #[arg(long)]
    tickets: Option<PathBuf>,
    #[command(flatten)]
    message: MessageArgs,
    /// The time at which the certificate must be valid, and of any signature [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<Time64>,
}

pub fn run(args: Args) -> Outcome {
    let now = args.at.unwrap_or_else(postroad_pki_service::now);
    let certified = read_certified(&args.to)?;
    let refusal = |rejection: postroad_station::Rejection| {
        FileError::new(
            &args.to,
            format_args!("not accepted ({}): {rejection}", rejection.reason()),
        )
    };
    let chain = load_trust(&args.trust)?
        .validate(&certified.certificate, certified.attestation.as_ref(), now)
        .map_err(refusal)?;
    let recipient = Recipient::new(&chain);
    let scheme = choose_scheme(&chain, args.kem)
        .map_err(|lack| FileError::new(&args.to, with_remedy(&lack)))?;
    note_research(scheme);
    let credentials = args
        .tickets
        .as_ref()
        .map(|tickets| args.message.credentials(tickets, now))
        .transpose()?;
    if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        return Err(Error::new(
            "the message is binary: send it to a file with > FILE",
        ));
    }

    let input = Zeroizing::new(read_bytes(
        args.file.as_deref().unwrap_or(Path::new("-")),
        MAX_INPUT_LEN,
    )?);
    let plaintext = Zeroizing::new(match credentials {
        Some(credentials) => {
            let now = args.at.unwrap_or_else(postroad_pki_service::now);
            sign_whole(credentials, &args.message.outgoing(&input), now)?
        }
        None => encode_unsecured(&input),
    });
    output::bytes(&recipient.encrypt(scheme, &plaintext)?.message)?;
    Ok(Status::Done)
}

fn with_remedy(lack: &NoScheme) -> String {
    let flags = lack.offered.iter().map(|scheme| format!("--kem {scheme}"));
    match flags.collect::<Vec<_>>().join(" or ").as_str() {
        "" => format!("{lack}; `pki ticket --encryption` issues tickets that have one"),
        flags => format!("{lack}; it can take {flags}"),
    }
}
