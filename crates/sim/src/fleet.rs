//! What the vehicles do with messages: make them, and judge those that they hear.

mod blueprint;
mod bsm;
mod costs;
mod forger;
mod framing;
mod implicit;
mod issuer;
mod processor;
mod raw;
mod secured;
mod shared_checks;

pub(crate) use blueprint::Blueprint;
pub(crate) use costs::{Costs, DEFAULT_DEVICE};
pub use framing::Map;
pub(crate) use framing::{FrameLimit, calendar_time};
pub(crate) use raw::RawFleet;
pub(crate) use secured::run_secured;
pub(crate) use shared_checks::PREPARED_KEY_BYTES;

use postroad_wire::Psid;

use crate::error::Error;
use crate::results::{ByteShares, Cause, Role};
use crate::scenario::Protection;
use crate::time::Nanos;
use crate::traffic::Content;
use crate::world::World;

/// All vehicles of one run, above their radios.
pub(crate) trait Fleet {
    fn role(&self, vehicle: usize) -> Role;

    /// The post-quantum ticket that the vehicle uses now, numbered within the run.
    fn ticket(&self, vehicle: usize) -> Option<u32>;

    /// Called at each of a vehicle's turns to send. Gives the reason if it cannot. Its radio is idle
    /// when all its earlier frames have gone.
    fn prepare(
        &mut self,
        vehicle: usize,
        is_radio_idle: bool,
        now: Nanos,
    ) -> Result<Option<Cause>, Error>;

    /// Makes a message. It goes to the radio once [`FleetEvent::Signed`] says so.
    fn compose(
        &mut self,
        vehicle: usize,
        message: u64,
        content: Content,
        now: Nanos,
        world: &World,
    ) -> Result<Outbound, Error>;

    /// Gives a frame to the vehicles whose radios have decoded it.
    fn hear(&mut self, receivers: &[usize], message: u64, packet: &Packet, now: Nanos);

    /// Lets every vehicle work until `now`, and hands over what each has found, with its number and the time.
    fn collect(&mut self, _now: Nanos, _take: &mut dyn FnMut(usize, Nanos, Finding)) {}

    /// Called at the turns of a vehicle that is not on the road, so that its memory can be freed.
    /// Returns whether that is done.
    fn park(&mut self, _vehicle: usize, _is_gone_for_good: bool, _now: Nanos) -> bool {
        true
    }

    fn next_time(&self) -> Option<Nanos>;

    /// Does the one thing that is due at [`Fleet::next_time`].
    fn step(&mut self);

    /// The events that the engine has not taken yet.
    fn events(&mut self) -> &mut Vec<FleetEvent>;

    fn effort(&self) -> Effort;
}

/// One message as frames.
pub(crate) struct Outbound {
    pub packets: Vec<Packet>,
    /// The first so many carry the message and its signatures; the rest, an attestation alone.
    pub message_frames: usize,
    pub bytes: ByteShares,
    pub author: Author,
}

/// One frame's content.
#[derive(Clone)]
pub(crate) struct Packet {
    pub link_address: [u8; 6],
    /// From the network header on.
    pub bytes: Vec<u8>,
    pub network_header_bytes: usize,
    /// With link headers too.
    pub bytes_on_air: usize,
    /// Only forgers are told this, as they know each other's frames.
    pub is_forged: bool,
}

impl Packet {
    /// The secured message and trailer, or a trailer alone.
    pub(crate) fn secured(&self) -> &[u8] {
        &self.bytes[self.network_header_bytes..]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    Honest,
    /// A forger, under a ticket that it made with the authority's broken key.
    Minter,
    /// A forger, under a real ticket whose key it broke.
    Thief,
    /// A forger, who sends a genuine frame again once its delayed key is out.
    Replayer,
}

/// What the fleet asks the engine to put on the air.
pub(crate) enum FleetEvent {
    Signed {
        message: u64,
    },
    /// A frame that is to go out now, between its sender's turns: a delayed key, or a forger's answer to one.
    Unscheduled {
        sender: usize,
        psid: Psid,
        outbound: Box<Outbound>,
    },
}

/// What a vehicle's Receiver has found. It changes nothing on the road.
pub(crate) enum Finding {
    /// It has post-quantum protection for a ticket.
    TicketProtected { ticket: u32 },
    /// An acceptance, a later rise in protection, or a rejection.
    Verdict {
        message: u64,
        outcome: Result<Protection, Cause>,
        work: Work,
    },
}

/// The time that the verifications behind a verdict took, one after the other.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Work {
    pub waiting: Nanos,
    pub verifying: Nanos,
}

/// Totals over the whole run, warm-up included.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Effort {
    pub pseudonym_changes: u64,
    pub processor_time: u128,
}
