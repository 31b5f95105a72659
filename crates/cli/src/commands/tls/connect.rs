//! `postroad tls connect`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use postroad_files::inert;
use postroad_tls::net::Address;
use postroad_tls::{Cause, ClientConfig, Failure, Identity, Roots, Stream};
use serde_json::json;

use super::{PolicyArgs, timeout};
use crate::outcome::{Error, Outcome, Status};
use crate::output;

/// The most that is read of a server's answer.
const ANSWER_LIMIT: u64 = 64 << 10;

/// Make one handshake, and print what was negotiated and the bytes each way
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The server, as HOST:PORT
    #[arg(default_value_t)]
    address: Address,
    /// The roots to trust (PEM); the system's are not used
    #[arg(long, value_name = "FILE", default_value = "tls/root.pem")]
    trust: PathBuf,
    /// The name that the server's certificate must have [default: HOST]
    #[arg(long)]
    name: Option<String>,
    /// A client certificate, followed by any intermediates (PEM)
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,
    /// Its private key [default: the certificate's name, ending in .key]
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Send this as a line, and print the first line of the answer
    #[arg(long, value_name = "TEXT")]
    send: Option<String>,
    /// The time for each of connecting, the handshake and the answer
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = timeout)]
    timeout: Duration,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let roots = Roots::load(&args.trust)?;
    let load = |certificate| Identity::load_beside(certificate, args.key.as_deref());
    let identity = args.cert.as_deref().map(load).transpose()?;
    let config = ClientConfig::new(&roots, identity.as_ref(), &args.policy.policy())?;
    let name = args.name.as_deref().unwrap_or(args.address.host());

    let socket = args.address.connect(args.timeout)?;
    let start = Instant::now();
    let mut stream = match config.connect(socket, name, args.timeout) {
        Err(postroad_tls::Error::Connection(failure)) => return args.print_failure(&failure),
        other => other?,
    };
    let handshake_ms = start.elapsed().as_secs_f64() * 1e3;
    stream.set_deadline(Instant::now() + args.timeout);
    let answer = match &args.send {
        Some(text) => exchange(&mut stream, text).map(Some),
        None => say_farewell(&mut stream).map(|()| None),
    };
    match answer {
        Ok(answer) => args.print(&stream, handshake_ms, answer)?,
        Err(error) => return args.print_failure(&stream.failure(&error)),
    }
    Ok(Status::Done)
}

fn exchange(stream: &mut Stream, text: &str) -> io::Result<String> {
    stream.write_all(format!("{text}\n").as_bytes())?;
    let mut line = Vec::new();
    BufReader::new(stream.take(ANSWER_LIMIT)).read_until(b'\n', &mut line)?;
    // The answer is in, whatever becomes of the farewell.
    let _ = stream.close();
    Ok(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
}

/// A server judges our certificate after our handshake has ended, so this waits for its word.
fn say_farewell(stream: &mut Stream) -> io::Result<()> {
    // Many servers just hang up, and some say nothing.
    let is_silence = |cause| matches!(cause, Cause::Network | Cause::TimedOut);
    match stream.close().and_then(|()| stream.read(&mut [0])) {
        Err(error) if !is_silence(stream.failure(&error).cause) => Err(error),
        _ => Ok(()),
    }
}

impl Args {
    fn print(
        &self,
        stream: &Stream,
        handshake_ms: f64,
        answer: Option<String>,
    ) -> Result<(), Error> {
        let negotiated = stream.negotiated();
        let traffic = stream.handshake_traffic();
        if self.json {
            return output::json(&json!({
                "connected": true,
                "key_exchange": negotiated.key_exchange,
                "signature": negotiated.peer_signature(),
                "cipher_suite": negotiated.cipher_suite,
                "hello_retry": negotiated.hello_retry,
                "post_quantum_key_exchange": negotiated.key_exchange.is_post_quantum(),
                "post_quantum_authentication": negotiated.peer_is_post_quantum(),
                "bytes_sent": traffic.sent,
                "bytes_received": traffic.received,
                "handshake_ms": handshake_ms,
                "chain": negotiated.peer_chain,
                "answer": answer,
            }));
        }
        output::line(format_args!("Connected to {} with TLS 1.3", self.address))?;
        let mut facts = postroad_report::tls::handshake_facts(negotiated, traffic, handshake_ms);
        facts.extend(answer.map(|answer| ("Answer", answer)));
        let print = |(label, fact): &(_, String)| {
            output::line(format_args!("  {label:<14}{}", inert(fact)))
        };
        facts.iter().try_for_each(print)
    }

    fn print_failure(&self, failure: &Failure) -> Outcome {
        if self.json {
            let cause = failure.cause;
            let message = &failure.message;
            output::json(&json!({"connected": false, "cause": cause, "message": message}))?;
        }
        let message = inert(&failure.message);
        output::note(format_args!("error: {}: {message}", self.address));
        Ok(Status::NotAccepted)
    }
}
