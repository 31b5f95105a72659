//! The frames that a receiver hears from its neighbours when none is lost.

use postroad_host::memory::Allowance;
use postroad_pki::TestPki;
use postroad_station::key::catalogue_entry;
use postroad_station::{ClockReading, Mode, Outgoing, Sender, SenderConfig, Suite, TrustStore};
use postroad_wire::cam::Cam;
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::{Location, Psid, Time64};

use super::{Error, Plan, Revocation, revoked};

/// Any date will do, since the receiver is told the time.
const START_UNIX_S: i64 = 1_800_000_000;
const INTERVAL_US: u64 = 100_000;
const BODY_BYTES: usize = 100;

pub(super) struct Traffic {
    pub(super) suite: Suite,
    /// The root, the authority and any batch list. Tickets and their evidence come over the air.
    pub(super) trust: TrustStore,
    /// The same with the plan's revocation list.
    pub(super) with_list: Option<(TrustStore, Revocation)>,
    /// With their times of reception.
    pub(super) frames: Vec<(Time64, Vec<u8>)>,
}

impl Traffic {
    /// Each sender sends a CAM every 100 ms, evenly spread. `step` is called before each ticket, and
    /// with 1 before each message.
    pub(super) fn new(
        suite: Suite,
        plan: &Plan,
        step: &dyn Fn(u64) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let start = Time64::from_unix_seconds(START_UNIX_S);
        let mut pki = TestPki::new(suite, start)?;
        let end = Time64(start.0 + plan.messages.get() as u64 * INTERVAL_US);
        pki.key_window = Some(start..end);
        let mut tickets = Vec::new();
        for _ in 0..plan.senders.get() {
            step(0)?;
            tickets.push(match plan.revoked {
                Some(_) => revoked::ticket(&pki)?,
                None => pki.unsealed(&pki.ticket_profile)?,
            });
        }
        pki.seal(&mut tickets)?;
        let mut trust = TrustStore::new();
        trust.add_all(pki.trust_files().iter().map(|(_, bytes)| &bytes[..]));
        let mut with_list = None;
        if let Some(vehicles) = plan.revoked {
            let mut trust = trust.clone();
            let revocation = revoked::add_list(&mut trust, &pki, vehicles.get(), start)?;
            with_list = Some((trust, revocation));
        }
        let mut config = SenderConfig::default();
        config.split = plan.split;

        let count = plan.senders.get() as u64;
        let mut senders = Vec::new();
        for ticket in tickets {
            senders.push(Sender::new(ticket.credentials()?, config.clone())?);
        }
        let mut frames = Vec::new();
        let mut memory = Allowance::of_this_process();
        for number in 0..plan.messages_per_suite() {
            step(1)?;
            let station = number % count;
            let now = Time64(start.0 + number * INTERVAL_US / count);
            let sender = &mut senders[station as usize];
            let payload = cam(station as u32, now);
            declare_clock(sender, now);
            let sent = sender.send(&Outgoing::new(Psid::CAM, &payload), now)?;
            let mut sent = Vec::from_iter(sent.frames.into_iter().map(|frame| (now, frame)));
            // No message follows the last to bring its key.
            let is_last = number + count >= plan.messages_per_suite();
            if suite.is_prompt() || is_last {
                sent.extend(key_frames(sender));
            }
            memory.take(sent.iter().map(|(_, frame)| frame.capacity()).sum())?;
            if frames.capacity() - frames.len() < sent.len() {
                let more = sent.len() + frames.len() / 4;
                memory.take(more * size_of::<(Time64, Vec<u8>)>())?;
                frames.reserve_exact(more);
            }
            frames.extend(sent);
        }
        if suite.mode() == Mode::Tesla {
            frames.sort_by_key(|(time, _)| *time);
        }
        Ok(Self {
            suite,
            trust,
            with_list,
            frames,
        })
    }

    /// About the least that a message's frames take in memory.
    pub(super) fn bytes_per_message(suite: Suite) -> u64 {
        let signature = match (suite.mode(), suite.algorithm()) {
            (Mode::Hybrid | Mode::Pure, Some(algorithm)) => {
                catalogue_entry(algorithm).signature_len()
            }
            _ => 0,
        };
        (3 * BODY_BYTES + signature) as u64
    }
}

fn declare_clock(sender: &mut Sender, now: Time64) {
    sender.declare_clock(ClockReading::new(now, now.since(Time64(0))));
}

/// Those that follow if the sender makes no message meanwhile.
fn key_frames(sender: &mut Sender) -> impl Iterator<Item = (Time64, Vec<u8>)> {
    std::iter::from_fn(|| {
        let due = sender.next_deadline()?;
        declare_clock(sender, due);
        Some((due, sender.poll_key()?))
    })
}

fn cam(station: u32, now: Time64) -> Vec<u8> {
    let location = Location::from_degrees(48.0, 11.0 + f64::from(station) * 1e-5);
    let [a, b, c, d] = station.to_be_bytes();
    let source = PositionVector::new([2, 0, a, b, c, d], now, location);
    geonet::single_hop(
        &source,
        geonet::CAM_PORT,
        &Cam::new(station, now, location).encode(BODY_BYTES),
    )
}
