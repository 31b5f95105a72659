//! `postroad tls serve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use postroad_report::tls::{event_line, totals_line};
use postroad_tls::net::Address;
use postroad_tls::server::{Limits, Server};
use postroad_tls::{Identity, Roots, ServerConfig, Time};
use serde_json::json;

use super::{MAX_THREADS, PolicyArgs, timeout};
use crate::outcome::{Outcome, Status};
use crate::values::count;
use crate::{interrupt, output};

/// Lines that may wait for a slow terminal before the log starts to skip.
const LOG_BACKLOG: usize = 4096;

/// Run a server that echoes what it receives, until Ctrl-C
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The server's certificate, followed by any intermediates (PEM)
    #[arg(long, value_name = "FILE", default_value = "tls/server.pem")]
    cert: PathBuf,
    /// Its private key [default: the certificate's name, ending in .key]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Require client certificates that lead to a root in this file
    #[arg(long, value_name = "FILE")]
    client_trust: Option<PathBuf>,
    /// Where to listen; 0.0.0.0:4433 lets other devices in
    #[arg(long, value_name = "ADDRESS", default_value_t)]
    listen: Address,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Worker threads [default: one per processor]
    #[arg(long, value_name = "N", value_parser = count::<MAX_THREADS>)]
    threads: Option<NonZeroUsize>,
    /// Beyond this many, each new connection replaces the one that has waited longest
    #[arg(long, value_name = "N", value_parser = count::<1_000_000>)]
    #[arg(default_value_t = NonZeroUsize::new(Limits::default().connections).expect("it admits some"))]
    max_connections: NonZeroUsize,
    /// The time for a whole handshake [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = timeout)]
    handshake_timeout: Option<Duration>,
    /// The time for which an established connection may be silent [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = timeout)]
    idle_timeout: Option<Duration>,
    /// Print no line for each connection
    #[arg(long)]
    quiet: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let identity = Identity::load_beside(&args.cert, args.key.as_deref())?;
    let client_roots = args.client_trust.as_ref().map(Roots::load).transpose()?;
    let config = ServerConfig::new(&identity, client_roots.as_ref(), &args.policy.policy())?;
    let own = identity.certificate();
    if !own.validity.contains(Time::now()) {
        let file = args.cert.display();
        let validity = own.validity;
        output::warning(format_args!(
            "clients will refuse {file}, which is valid only from {validity}"
        ));
    }

    interrupt::check()?;
    let (sender, events) = sync_channel(LOG_BACKLOG);
    let log = (!args.quiet).then(|| sender.clone());
    let server = Server::start(args.listen.listen()?, &config, &args.limits(), log)?;
    let address = server.address();
    match args.json {
        true => output::json_line(
            &json!({"type": "listening", "format": output::FORMAT, "address": address}),
        )?,
        false => output::line(format_args!(
            "Listening on {address} with {}. Ctrl-C stops.",
            own.key
        ))?,
    }
    let print = |event| match args.json {
        true => output::json_line(&event),
        false => output::line(event_line(&event)),
    };
    while interrupt::check().is_ok() {
        events
            .recv_timeout(Duration::from_millis(100))
            .map_or(Ok(()), print)?;
    }

    let stats = server.stop();
    events.try_iter().try_for_each(print)?;
    if args.json {
        let mut summary = serde_json::to_value(stats)?;
        summary["type"] = "summary".into();
        summary["format"] = output::FORMAT.into();
        output::json_line(&summary)?;
    } else {
        output::line(totals_line(&stats))?;
    }
    Ok(Status::Done)
}

impl Args {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.threads = self.threads.map_or(limits.threads, NonZeroUsize::get);
        limits.connections = self.max_connections.get();
        limits.handshake_timeout = self.handshake_timeout.unwrap_or(limits.handshake_timeout);
        limits.idle_timeout = self.idle_timeout.unwrap_or(limits.idle_timeout);
        limits
    }
}
