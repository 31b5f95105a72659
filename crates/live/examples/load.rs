//! Loads one station on loopback, and shows what it accepts, what it sheds, and its memory.
//!
//! Arguments: suite, senders, messages a second, seconds, and optionally how many times each frame
//! is sent, which overloads the station without more signing.

use std::error::Error;
use std::net::UdpSocket;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use postroad_host::now;
use postroad_live::{
    Counters, Framing, Line, LinkSettings, Neighbour, Observer, Settings, Station,
};
use postroad_pki::TestPki;
use postroad_station::{Outgoing, Sender, SenderConfig, Suite};
use postroad_wire::Psid;
use postroad_wire::network::{Headers, Network};

struct Progress {
    next_s: u64,
    best: &'static str,
    at_best: u64,
}

impl Observer for Progress {
    fn line(&mut self, line: &Line) {
        if let Line::Message { protection, .. } | Line::Upgraded { protection, .. } = line {
            self.at_best += u64::from(*protection == self.best);
        }
    }

    fn status(&mut self, uptime: Duration, counters: &Counters, _: &[Neighbour]) {
        if uptime.as_secs() >= self.next_s {
            self.next_s += 10;
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let memory = status
                .lines()
                .find_map(|line| line.strip_prefix("VmRSS:"))
                .unwrap_or("unknown")
                .trim();
            println!(
                "{:3} s: {} accepted, {} frames shed, memory {memory}",
                uptime.as_secs(),
                counters.accepted,
                counters.shed
            );
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |at, default: &str| std::env::args().nth(at).unwrap_or(default.into());
    let suite: Suite = argument(1, "hybrid:ml-dsa-44").parse()?;
    let number = |at, default| {
        argument(at, default)
            .parse::<std::num::NonZeroU32>()
            .map(u32::from)
    };
    let count = number(2, "200")?;
    let rate = number(3, "2000")?;
    let seconds = number(4, "60")?;
    let copies = number(5, "1")?;

    let pki = TestPki::new(suite, now())?;
    let folder = tempfile::tempdir()?;
    pki.trust_files()
        .iter()
        .try_for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes))?;
    let mut senders = Vec::new();
    for _ in 0..count {
        senders.push(Sender::new(pki.ticket()?, SenderConfig::default())?);
    }
    let link = LinkSettings::Udp {
        listen: "127.0.0.1:0".parse()?,
        peers: Vec::new(),
        framing: Framing::Packet,
    };
    let station = Station::open(Settings::listening(link, vec![folder.path().into()]))?;
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.connect(station.address().ok_or("the station has no address")?)?;

    let stop = AtomicBool::new(false);
    let total = rate.saturating_mul(seconds);
    let mut progress = Progress {
        next_s: 10,
        best: suite.protection().name(),
        at_best: 0,
    };
    let headers = Headers::new(Network::Wsmp, Psid::CAM, Default::default());
    let mut send_all = || -> Result<Duration, Box<dyn Error>> {
        let started = Instant::now();
        for number in 0..total {
            std::thread::sleep(
                (Duration::from_secs(1) * number / rate).saturating_sub(started.elapsed()),
            );
            let sent = senders[(number % count) as usize]
                .send(&Outgoing::new(Psid::CAM, &[0; 140]), now())?;
            for frame in &sent.frames {
                let packet = headers.wrap(frame)?;
                (0..copies).try_for_each(|_| socket.send(&packet).map(drop))?;
            }
        }
        Ok(started.elapsed())
    };
    let (elapsed, counters) = std::thread::scope(|scope| {
        let running = scope.spawn(|| station.run(None, &stop, &mut progress));
        let elapsed = send_all();
        std::thread::sleep(Duration::from_secs(1));
        stop.store(true, Ordering::Relaxed);
        (elapsed, running.join())
    });
    let counters = counters.map_err(|_| "the station panicked")??;
    println!(
        "{total} messages of {suite} in {:.1} s: {} accepted, {} at {}, rejected {:?}; {} frames read, {} shed",
        elapsed?.as_secs_f64(),
        counters.accepted,
        progress.at_best,
        progress.best,
        counters.rejected,
        counters.frames_received,
        counters.shed
    );
    Ok(())
}
