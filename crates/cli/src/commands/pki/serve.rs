//! `postroad pki serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use postroad_pki::files::{Passphrase, PkiFolder};
use postroad_pki_service::batches::{Sealed, USUAL_CROWD, next_sealing, seal_waiting};
use postroad_pki_service::store::{Moved, move_to};
use postroad_pki_service::{Duties, RateLimit, Server, Service, now, overview};
use postroad_tls::{Roots, ServerConfig};
use postroad_wire::Time64;
use serde_json::json;

use super::options::{PassphraseArg, TlsArgs};
use crate::outcome::{Error, Outcome, Status};
use crate::side_output::SideOutput;
use crate::{interrupt, output};

/// Answer enrolment and ticket requests over HTTP (ETSI TS 102 941 or IEEE 1609.2.1), and offer the lists
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The PKI's folder; the root's key need not be in it
    dir: PathBuf,
    /// A port on loopback, or ADDRESS:PORT; port 0 takes a free one [default: loopback, at the port of the PKI's url]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Run the enrolment authority alone
    #[arg(long, conflicts_with = "enrolment_url")]
    enrolment_only: bool,
    /// Run the authorisation authority alone, and ask the enrolment authority at this address
    #[arg(long, value_name = "URL")]
    enrolment_url: Option<String>,
    /// PostgreSQL in place of the folder's SQLite files, as in postgresql://USER@HOST/NAME; an empty database is filled as by `pki move`
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// Requests a second from one address; 0 for no limit [default: 100, and none for loopback]
    #[arg(long, value_name = "N")]
    rate_limit: Option<u32>,
    /// All connections come from a proxy; take each client's address from the end of X-Forwarded-For
    #[arg(long)]
    behind_proxy: bool,
    /// Under +batch, seal a period's tickets only once this many wait; 0 leaves sealing to `pki seal`
    #[arg(long, value_name = "TICKETS", default_value_t = USUAL_CROWD)]
    seal_crowd: u32,
    #[command(flatten)]
    tls: TlsArgs,
    /// Admit only clients with a TLS certificate under these roots
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_client_trust: Option<PathBuf>,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print the address as one line of JSON
    #[arg(long)]
    json: bool,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text
        .strip_prefix("localhost:")
        .unwrap_or(text)
        .parse()
        .map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback
        .or_else(|_| text.parse())
        .map_err(|_| "give a port, or an address like 127.0.0.1:8941")
}

pub fn run(args: Args) -> Outcome {
    let pki = PkiFolder::open(&args.dir)?;
    if let Some(url) = &args.database {
        let moved = move_to(&pki, url)?;
        if moved != Moved::Already {
            output::note(super::moving::describe(moved));
        }
    }
    // The first three are the ones that issue.
    for row in overview::authorities(&pki, now())?
        .iter()
        .take(3)
        .filter(|row| row.status != "valid")
    {
        output::warning(format_args!(
            "the {} certificate is not accepted ({}), so requests will be refused",
            row.role, row.status
        ));
    }
    let duties = match &args.enrolment_url {
        Some(url) => Duties::Authorisation(Box::new(args.tls.endpoint(url, None)?)),
        None if args.enrolment_only => Duties::Enrolment,
        None => Duties::Both,
    };
    let client_roots = args
        .tls_client_trust
        .as_ref()
        .map(Roots::load)
        .transpose()?;
    let configure =
        |identity| ServerConfig::new(&identity, client_roots.as_ref(), &args.tls.policy());
    let tls = args.tls.identity()?.map(configure).transpose()?;
    if tls.is_none() && args.tls.requires_tls() {
        return Err(Error::new("--require-pq is about TLS: give --tls-cert"));
    }
    let suite = pki.settings().suite();
    let listen = args
        .listen
        .unwrap_or((Ipv4Addr::LOCALHOST, pki.settings().port()).into());
    let mut rate_limit = RateLimit {
        is_behind_proxy: args.behind_proxy,
        ..RateLimit::default()
    };
    if let Some(per_second) = args.rate_limit {
        rate_limit.per_second = NonZeroU32::new(per_second);
        rate_limit.includes_loopback = true;
    }
    // A log that nobody reads must not hold requests up.
    let log = Arc::new(SideOutput::start(|line: String| output::note(line))?);
    let queue = Arc::clone(&log);
    let passphrase = args.passphrase.read()?;
    let mut sealing = next_sealing(pki.settings(), now());
    let service = Service::open(pki, duties, passphrase.as_ref())?
        .limiting(rate_limit)
        .logging(move |line| {
            let line = line.to_string();
            let len = line.len();
            queue.offer(line, len, false);
        });
    interrupt::check()?;
    let server = Server::start(service, listen, tls)?;
    if args.json {
        output::json_line(
            &json!({"format": output::FORMAT, "url": server.url(), "suite": suite.to_string()}),
        )?;
    } else {
        output::line(format_args!(
            "Serving the PKI ({suite}) until Ctrl-C, on {}",
            server.url()
        ))?;
    }
    while interrupt::check().is_ok() {
        std::thread::sleep(Duration::from_millis(100));
        if now() >= sealing && args.seal_crowd > 0 && !args.enrolment_only {
            sealing = seal(&args, passphrase.as_ref(), |line| {
                let len = line.len();
                log.offer(line, len, false);
            });
        }
    }
    drop(server);
    if log.finish() && log.dropped() > 0 {
        output::warning(format_args!(
            "{} lines of the log were not read in time, and are lost",
            log.dropped()
        ));
    }
    Ok(Status::Done)
}

/// Seals under the settings as they are now, and returns when to do so again.
fn seal(args: &Args, passphrase: Option<&Passphrase>, log: impl Fn(String)) -> Time64 {
    const RETRY: Duration = Duration::from_secs(60);
    let attempt = || {
        let pki = PkiFolder::open(&args.dir)?;
        if pki.settings().suite().is_batched() {
            let sealed = seal_waiting(&pki, passphrase, args.seal_crowd, now())?;
            for warning in &sealed.warnings {
                log(format!("warning: {warning}"));
            }
            if sealed.tickets + sealed.waiting > 0 {
                let time = now().to_time32();
                let Sealed {
                    tickets,
                    batches,
                    waiting,
                    ..
                } = sealed;
                log(format!(
                    "time={time} sealed={tickets} batches={batches} waiting={waiting}"
                ));
            }
        }
        Ok(next_sealing(pki.settings(), now()))
    };
    attempt().unwrap_or_else(|error: postroad_pki_service::Error| {
        log(format!(
            "warning: sealing failed, and will be tried again: {error}"
        ));
        now() + RETRY
    })
}
