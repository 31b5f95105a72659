//! A vehicle's frames on their way to its radio: a message at its turn, or a frame between turns.

use postroad_wire::Psid;

use super::Engine;
use crate::error::Error;
use crate::fleet::{Author, Outbound, Packet};
use crate::radio::{Frame, Request};
use crate::results::Cause;
use crate::time::Nanos;
use crate::traffic::{Content, Stream};

/// The most memory that a message keeps, beside its own bytes.
const MESSAGE_BYTES: usize = 64 << 10;
/// A key frame counts as a second frame, so that on a sidelink it leaves the next message its reservation.
const KEY_FRAME_INDEX: usize = 1;

/// A message that is being signed or sent.
pub(super) struct Underway {
    pub sender: usize,
    packets: Vec<Packet>,
    /// The [`Frame::index`] of the first packet.
    first_index: usize,
    pub frames_left: usize,
}

impl Underway {
    pub(super) fn packet(&self, frame: Frame) -> &Packet {
        &self.packets[frame.index - self.first_index]
    }
}

impl Engine<'_> {
    pub(super) fn send(
        &mut self,
        vehicle: usize,
        stream: Stream,
        content: Content,
        now: Nanos,
    ) -> Result<(), Error> {
        let done = now as f64 / self.end as f64;
        self.observer.advance(done.min(1.0))?;
        self.observer.allow(MESSAGE_BYTES)?;
        let is_radio_idle = self.underway_counts[vehicle] == 0;
        let skip_cause = self.fleet.prepare(vehicle, is_radio_idle, now)?;
        let ticket = self.fleet.ticket(vehicle);

        let message = self
            .ledger
            .open(vehicle, ticket, stream, content.psid, now, &self.world);
        let request = Request {
            vehicle,
            now,
            busy_time: self.medium.busy_time(vehicle, now),
            is_beacon: content.is_beacon(),
        };
        let is_admitted = self.congestion.admits(request, &self.world);
        if skip_cause.is_some() || !is_admitted {
            let cause = skip_cause.unwrap_or(Cause::CongestionControl);
            self.ledger.skip(message, cause, now);
            return Ok(());
        }
        let outbound = self
            .fleet
            .compose(vehicle, message, content, now, &self.world)?;
        let airtime = self.airtime(&outbound);
        self.congestion
            .charge(request, outbound.packets.len(), airtime);
        self.keep(vehicle, message, outbound, 0)
    }

    /// An honest vehicle's key frame, or a forger's frame, which obeys no congestion control.
    pub(super) fn send_unscheduled(
        &mut self,
        sender: usize,
        psid: Psid,
        outbound: Outbound,
        now: Nanos,
    ) -> Result<(), Error> {
        if self.world.state(sender).is_none() {
            return Ok(());
        }
        self.observer.allow(MESSAGE_BYTES)?;
        let (message, first_index) = if outbound.author == Author::Honest {
            let airtime = self.airtime(&outbound);
            self.congestion.charge_key_frame(sender, airtime);
            (self.ledger.open_key_frame(sender, psid), KEY_FRAME_INDEX)
        } else {
            self.medium.lift_gap(sender);

            (
                self.ledger
                    .open(sender, None, Stream::Main, psid, now, &self.world),
                0,
            )
        };
        self.keep(sender, message, outbound, first_index)?;
        self.hand_to_radio(message, now);
        Ok(())
    }

    pub(super) fn hand_to_radio(&mut self, message: u64, now: Nanos) {
        let underway = &self.underway[&message];
        let frame = |(packet, index): (&Packet, usize)| Frame {
            message,
            index,
            bytes: packet.bytes_on_air,
        };
        let numbered = underway.packets.iter().zip(underway.first_index..);
        let frames: Vec<_> = numbered.map(frame).collect();
        self.medium.send(underway.sender, &frames, now);
        self.ledger.sign(message, now);
    }

    fn airtime(&self, outbound: &Outbound) -> Nanos {
        let of_packet = |packet: &Packet| self.technology.airtime(packet.bytes_on_air);
        outbound.packets.iter().map(of_packet).sum()
    }

    fn keep(
        &mut self,
        sender: usize,
        message: u64,
        outbound: Outbound,
        first_index: usize,
    ) -> Result<(), Error> {
        self.ledger.compose(message, &outbound);
        let packets = outbound.packets;
        self.observer
            .allow(packets.iter().map(|packet| packet.bytes.len()).sum())?;
        let underway = Underway {
            sender,
            frames_left: packets.len(),
            packets,
            first_index,
        };
        self.underway_counts[sender] += 1;
        self.underway.insert(message, underway);
        Ok(())
    }
}
