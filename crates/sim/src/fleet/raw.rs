//! Unsigned frames, for comparing a radio with its reference.

use super::{Author, Effort, Fleet, FleetEvent, Outbound, Packet};
use crate::error::Error;
use crate::results::{ByteShares, Cause, Role};
use crate::scenario::RawFrames;
use crate::time::Nanos;
use crate::traffic::Content;
use crate::world::World;

/// Gives no verdicts: a raw message counts as accepted when all its frames have arrived.
pub(crate) struct RawFleet {
    frames: RawFrames,
    link_header_bytes: usize,
    events: Vec<FleetEvent>,
}

impl RawFleet {
    pub(crate) fn new(frames: RawFrames, link_header_bytes: usize) -> Self {
        Self {
            frames,
            link_header_bytes,
            events: Vec::new(),
        }
    }
}

impl Fleet for RawFleet {
    fn role(&self, _: usize) -> Role {
        Role::Upgraded
    }

    fn ticket(&self, _: usize) -> Option<u32> {
        None
    }

    fn prepare(&mut self, _: usize, _: bool, _: Nanos) -> Result<Option<Cause>, Error> {
        Ok(None)
    }

    fn compose(
        &mut self,
        _: usize,
        message: u64,
        _: Content,
        _: Nanos,
        _: &World,
    ) -> Result<Outbound, Error> {
        let RawFrames { count, bytes } = self.frames;
        self.events.push(FleetEvent::Signed { message });
        let packet = |_| Packet {
            link_address: [0; 6],
            bytes: vec![0; bytes],
            network_header_bytes: 0,
            bytes_on_air: bytes + self.link_header_bytes,
            is_forged: false,
        };
        Ok(Outbound {
            packets: (0..count).map(packet).collect(),
            message_frames: count,
            bytes: ByteShares {
                headers: (count * self.link_header_bytes) as u64,
                payload: (count * bytes) as u64,
                ..ByteShares::default()
            },
            author: Author::Honest,
        })
    }

    fn hear(&mut self, _: &[usize], _: u64, _: &Packet, _: Nanos) {}

    fn next_time(&self) -> Option<Nanos> {
        None
    }

    fn step(&mut self) {}

    fn events(&mut self) -> &mut Vec<FleetEvent> {
        &mut self.events
    }

    fn effort(&self) -> Effort {
        Effort::default()
    }
}
