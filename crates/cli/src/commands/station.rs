//! `postroad station`.

mod demo;
mod display;
mod maintain;

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use postroad_files::FileError;
use postroad_live::{
    Fix, Framing, LinkSettings, Positions, Sending, Settings, Station, follow_gpsd, follow_nmea,
};
use postroad_pki::files::Tickets;
use postroad_pki::settings::Position;
use postroad_sim::{Map, Scenario, mobility};
use postroad_station::{Backend, Policy, Protection, Suite};
use postroad_wire::network::Network;

use super::pki::options::PassphraseArg;
use super::sender_flags::SenderFlags;
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output};
use demo::Demo;
use display::Display;
use maintain::MaintainArgs;

/// V2Verifier listens on this port too.
const DEFAULT_LISTEN: &str = "127.0.0.1:4444";

/// Run a live station on the real clock
///
/// Verifies what it hears and shows its neighbours. With --tickets it also sends: CAMs if it has a position, and
/// what applications hand it on --socket. Try `postroad station --demo 5`.
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("place").requires("ticket_source"))]
#[command(group = clap::ArgGroup::new("ticket_source").args(["tickets", "maintain"]).multiple(true))]
pub struct Args {
    /// Start this many senders (up to 200) on loopback under a throw-away PKI, and listen to them
    #[arg(long, value_name = "N", conflicts_with_all = ["trust", "tickets", "maintain", "interface", "peer"], value_parser = clap::value_parser!(u16).range(1..=200))]
    demo: Option<u16>,
    /// The demonstration's suite [default: hybrid:falcon-512]
    #[arg(long, requires = "demo")]
    suite: Option<Suite>,
    /// Stop after this many seconds [default: at Ctrl-C]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    duration: Option<Duration>,
    /// Record all frames in a new pcapng file
    #[arg(long, value_name = "FILE")]
    pcap: Option<PathBuf>,
    /// A local socket on which applications write payloads and read JSON Lines
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Print JSON Lines instead of the table
    #[arg(long)]
    json: bool,

    /// The UDP address to listen on [default: 127.0.0.1:4444]
    #[arg(long, value_name = "ADDRESS:PORT", help_heading = "Link")]
    listen: Option<SocketAddr>,
    /// Where to send each frame; may be repeated, broadcast or multicast
    #[arg(long, value_name = "ADDRESS:PORT", help_heading = "Link")]
    peer: Vec<SocketAddr>,
    /// What precedes the network header in a datagram: packet (nothing), llc or ethernet
    #[arg(long, default_value_t, help_heading = "Link")]
    framing: Framing,
    /// Use raw Ethernet frames on this interface instead of UDP
    #[arg(long, value_name = "NAME", conflicts_with_all = ["listen", "peer", "framing"], help_heading = "Link")]
    interface: Option<String>,
    /// Send under WSMP instead of GeoNetworking
    #[arg(long, help_heading = "Link")]
    wsmp: bool,

    /// Certificates, attestations and lists, read again when they change; may be repeated
    #[arg(long, value_name = "FILE|DIR", help_heading = "Receiving")]
    trust: Vec<PathBuf>,
    /// The least protection: classical, pq-certificate or pq-message
    #[arg(
        long,
        value_name = "LEVEL",
        default_value_t,
        help_heading = "Receiving"
    )]
    require: Protection,
    /// For tesla: declares this machine's clock synchronised, and at most this far behind any sender's; without it no tag is sent or heeded
    #[arg(long, value_name = "MS", value_parser = super::verify::parse_clock_bound, help_heading = "Receiving")]
    clock_bound: Option<Duration>,
    /// Whose arithmetic verifies: tuned (Postroad's own, with prepared keys) or library
    #[arg(long, default_value_t, help_heading = "Receiving")]
    backend: Backend,
    /// Threads that verify signatures; at most 32 are used
    #[arg(
        long,
        value_name = "N",
        default_value = "1",
        help_heading = "Receiving"
    )]
    threads: NonZeroUsize,
    /// Frames that may wait; beyond that the oldest are shed
    #[arg(long, value_name = "FRAMES", default_value_t = Settings::DEFAULT_QUEUE, value_parser = crate::values::count::<{ Settings::MAX_QUEUE }>, help_heading = "Receiving")]
    queue: NonZeroUsize,

    /// A folder from `pki ticket` or `pki refill`
    #[arg(long, value_name = "DIR", help_heading = "Sending")]
    tickets: Option<PathBuf>,
    /// Send CAMs from this fixed position
    #[arg(
        long,
        value_name = "LAT,LON",
        group = "place",
        allow_hyphen_values = true,
        help_heading = "Sending"
    )]
    position: Option<Position>,
    /// Take the position from NMEA sentences: a device, a log, or - for standard input
    #[arg(long, value_name = "FILE", group = "place", help_heading = "Sending")]
    nmea: Option<PathBuf>,
    /// Take the position from gpsd [default: 127.0.0.1:2947]
    #[arg(long, value_name = "HOST:PORT", group = "place", num_args = 0..=1, default_missing_value = "127.0.0.1:2947", help_heading = "Sending")]
    gpsd: Option<String>,
    /// Take the position from a SUMO or V2Verifier trace, round and round
    #[arg(
        long,
        value_name = "FILE|DIR",
        group = "place",
        help_heading = "Sending"
    )]
    trace: Option<PathBuf>,
    /// Which of the trace's vehicles to be, from 0
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        requires = "trace",
        help_heading = "Sending"
    )]
    vehicle: usize,
    /// CAMs a second; 0 sends only applications' payloads
    #[arg(long, value_name = "HZ", default_value_t = 10, value_parser = clap::value_parser!(u32).range(..=1000), help_heading = "Sending")]
    rate: u32,
    /// The size to which a CAM is padded
    #[arg(long, value_name = "BYTES", default_value_t = 100, value_parser = clap::value_parser!(u16).range(41..=60_000), help_heading = "Sending")]
    payload: u16,
    /// The time between pseudonym changes
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds, help_heading = "Sending")]
    pseudonym_change: Duration,
    #[command(flatten, next_help_heading = "Sending")]
    passphrase: PassphraseArg,
    #[command(flatten)]
    sender: SenderFlags,
    #[command(flatten, next_help_heading = "Maintenance")]
    maintenance: MaintainArgs,
    /// For the demonstration's senders, which must not outlive it
    #[arg(long, hide = true)]
    until_input_ends: bool,
}

pub fn run(mut args: Args) -> Outcome {
    let stop = interrupt::flag();
    args.network()
        .check_len(args.sender.config().mtu)
        .map_err(|error| Error::new(format_args!("--mtu: {error}")))?;
    let mut demo = args
        .demo
        .map(|senders| Demo::prepare(senders, args.suite))
        .transpose()?;
    if let Some(demo) = &demo {
        args.trust = vec![demo.trust()];
        // All its stations read one clock.
        args.clock_bound.get_or_insert(Duration::ZERO);
        args.listen.get_or_insert(([127, 0, 0, 1], 0).into());
    }
    if let Some(vehicle) = &args.maintenance.maintain {
        args.trust.push(vehicle.join("trust"));
        // A position, a peer, or a socket beside an interface shows that the station is meant to send, and needs tickets.
        if args.has_place()
            || !args.peer.is_empty()
            || (args.socket.is_some() && args.interface.is_some())
        {
            args.tickets.get_or_insert_with(|| vehicle.join("tickets"));
        }
    }
    let maintainer = args
        .maintenance
        .prepare(args.tickets.clone(), args.passphrase.read()?)?;
    let (news, supply) = mpsc::channel();
    let station = Station::open(Settings {
        supply: maintainer.is_some().then_some(supply),
        ..args.settings()?
    })?;
    let _maintenance = maintainer.map(|it| maintain::start(it, news)).transpose()?;
    if let Some((demo, address)) = demo.as_mut().zip(station.address()) {
        demo.start(address, &args.sending_flags())?;
    }
    if args.until_input_ends {
        let stop = stop.clone();
        let watch = move || {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            stop.store(true, std::sync::atomic::Ordering::Relaxed);
        };
        let started = std::thread::Builder::new().spawn(watch);
        started.map_err(|error| Error::new(format_args!("cannot start a thread: {error}")))?;
    }
    let mut display = Display::start(args.json, stop.clone())?;
    let ending = station.run(args.duration, &stop, &mut display);
    let is_read = display.finish();
    match ending {
        Ok(_) => is_read.map(|_| Status::Done),
        Err(error @ postroad_live::Error::CannotSend(_)) => {
            // A reader that has stalled may be that of standard error too.
            if is_read? {
                output::note(format_args!("error: {error}"));
            }
            Ok(Status::NotAccepted)
        }
        Err(error) => Err(error.into()),
    }
}

impl Args {
    fn settings(&self) -> Result<Settings, Error> {
        if self.trust.is_empty() && self.tickets.is_none() {
            return Err(Error::new(
                "give --trust to listen, --tickets to send, --maintain for both, or --demo N for a demonstration",
            ));
        }
        let link = match self.interface.clone() {
            Some(interface) => LinkSettings::Ethernet { interface },
            None if self.tickets.is_some() && self.peer.is_empty() => {
                return Err(Error::new("nowhere to send: give --peer or --interface"));
            }
            None => {
                let listen = self.listen.map_or_else(|| DEFAULT_LISTEN.parse(), Ok)?;
                LinkSettings::Udp {
                    listen,
                    peers: self.peer.clone(),
                    framing: self.framing,
                }
            }
        };
        let positions: Positions = match (&self.position, &self.nmea, &self.gpsd, &self.trace) {
            (&Some(Position(location)), ..) => Box::new(move |_| Some(location.into())),
            (_, Some(path), ..) => follow_nmea(path)?,
            (.., Some(address), _) => follow_gpsd(address)?,
            (.., Some(path)) => follow_trace(path, self.vehicle)?,
            _ if self.tickets.is_some() && self.socket.is_none() => {
                return Err(Error::new(
                    "nothing to send: give --position, --nmea, --gpsd or --trace for CAMs, or --socket",
                ));
            }
            _ => Box::new(|_| None),
        };
        let mut policy = Policy::requiring(self.require);
        policy.clock_bound = self.clock_bound;
        Ok(Settings {
            policy,
            backend: self.backend,
            threads: self.threads,
            queue: self.queue,
            sending: self
                .tickets
                .clone()
                .map(|tickets| self.sending(tickets))
                .transpose()?,
            positions,
            socket: self.socket.clone(),
            record: self.pcap.clone(),
            ..Settings::listening(link, self.trust.clone())
        })
    }

    fn sending(&self, tickets: PathBuf) -> Result<Sending, Error> {
        Ok(Sending {
            tickets: Tickets::new(tickets, self.passphrase.read()?),
            config: self.sender.config(),
            network: self.network(),
            beacon_interval: if self.has_place() {
                Duration::from_secs(1).checked_div(self.rate)
            } else {
                None
            },
            payload: self.payload.into(),
            pseudonym_interval: self.pseudonym_change,
            has_synchronised_clock: self.clock_bound.is_some(),
        })
    }

    fn has_place(&self) -> bool {
        self.position.is_some()
            || self.nmea.is_some()
            || self.gpsd.is_some()
            || self.trace.is_some()
    }

    fn network(&self) -> Network {
        match self.wsmp {
            true => Network::Wsmp,
            false => Network::GeoNetworking,
        }
    }

    /// What the demonstration passes on to its senders.
    fn sending_flags(&self) -> Vec<String> {
        let mut flags = self.sender.to_arguments();
        flags.push(format!("--rate={}", self.rate));
        flags.push(format!("--payload={}", self.payload));
        flags.push(format!("--framing={}", self.framing));
        flags.extend(self.wsmp.then(|| "--wsmp".into()));
        flags
    }
}

fn follow_trace(path: &Path, vehicle: usize) -> Result<Positions, Error> {
    let mut scenario = Scenario::default();
    scenario.trace = Some(path.into());
    scenario.duration = 86_400.0;
    let source = mobility::Source::load(&scenario)?;
    source.notes().into_iter().for_each(output::note);
    let trace = source.for_run(&scenario, 0);
    if vehicle >= trace.vehicles() {
        let problem = format!(
            "there is no vehicle {vehicle}: the trace has {}, numbered from 0",
            trace.vehicles()
        );
        return Err(FileError::new(path, problem).into());
    }
    let map = Map::new(trace.origin_degrees());
    Ok(Box::new(move |elapsed| {
        let lap_s = trace
            .end_s()
            .filter(|end| *end > 0.0)
            .unwrap_or(f64::INFINITY);
        let state = trace.state(vehicle, elapsed.as_secs_f64() % lap_s)?;
        Some(Fix::new(
            map.location(state),
            Some(state.speed_mps),
            Some(state.heading_degrees),
        ))
    }))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse::<f64>()
        .ok()
        .filter(|seconds| (0.001..=1e9).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds, from 0.001 to a billion")
}
