//! Cooperative Awareness Messages (ETSI EN 302 637-2) in unaligned PER: the mandatory containers.

use crate::bits::{self, LATITUDE_OFFSET, LONGITUDE_OFFSET};
use crate::coer::{DecodeError, Problem, Result};
use crate::{Location, Time64};
use alloc::vec::Vec;

/// The size of a CAM with nothing optional.
pub const MIN_LEN: usize = 41;

const PROTOCOL_VERSION: u32 = 2;
const MESSAGE_ID: u32 = 2;
const PASSENGER_CAR: u32 = 5;
const HEADING_UNAVAILABLE: u32 = 3601;
const SPEED_UNAVAILABLE: u32 = 16_383;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cam {
    pub station_id: u32,
    /// TAI milliseconds since 2004, modulo 65 536.
    pub generation_delta_ms: u16,
    pub location: Location,
    pub speed_cm_s: Option<u16>,
    /// Clockwise from north.
    pub heading_decidegrees: Option<u16>,
}

impl Cam {
    /// Without speed and heading; set them afterwards.
    pub fn new(station_id: u32, time: Time64, location: Location) -> Self {
        let generation_delta_ms = (time.0 / 1000) as u16;
        Self {
            station_id,
            generation_delta_ms,
            location,
            speed_cm_s: None,
            heading_decidegrees: None,
        }
    }

    /// A passenger car's CAM, followed by zeros up to `len`, and never shorter than [`MIN_LEN`].
    pub fn encode(&self, len: usize) -> Vec<u8> {
        let location = if self.location.is_known() {
            self.location
        } else {
            Location::UNKNOWN
        };
        let heading = self
            .heading_decidegrees
            .map_or(HEADING_UNAVAILABLE, |value| u32::from(value) % 3600);
        let speed = self.speed_cm_s.map_or(SPEED_UNAVAILABLE, |value| {
            u32::from(value).min(SPEED_UNAVAILABLE - 1)
        });
        // Each field is its distance from its lower bound, and its width in bits.
        let fields = [
            (PROTOCOL_VERSION, 8),
            (MESSAGE_ID, 8),
            (self.station_id, 32),
            (self.generation_delta_ms.into(), 16),
            (0, 4), // no extension or optional container
            (PASSENGER_CAR, 8),
            (location.latitude.wrapping_add(LATITUDE_OFFSET) as u32, 31),
            (location.longitude.wrapping_add(LONGITUDE_OFFSET) as u32, 32),
            (4095, 12), // semi-major confidence: unavailable, like all that we do not know
            (4095, 12), // semi-minor confidence
            (3601, 12), // orientation
            (900_001, 20), // altitude
            (15, 4),    // its confidence
            (0, 9),     // a vehicle's high-frequency container, with no optional field
            (heading, 12),
            (126, 7), // its confidence
            (speed, 14),
            (126, 7),     // its confidence
            (0, 2),       // driving forward
            (1022, 10),   // length
            (4, 3),       // its confidence
            (61, 6),      // width
            (321, 9),     // acceleration
            (102, 7),     // its confidence
            (2046, 11),   // curvature
            (7, 3),       // its confidence
            (2, 3),       // how it was calculated
            (65_533, 16), // yaw rate
            (8, 4),       // its confidence
            (0, 6),       // to the end of the byte
        ];
        let mut bytes = Vec::with_capacity(len.max(MIN_LEN));
        let mut pending = 0u64;
        let mut pending_bits = 0;
        for (value, width) in fields {
            pending = pending << width | u64::from(value);
            pending_bits += width;
            while pending_bits >= 8 {
                pending_bits -= 8;
                bytes.push((pending >> pending_bits) as u8);
            }
        }
        bytes.resize(len.max(MIN_LEN), 0);
        bytes
    }

    /// Reads the start of any station's CAM of version 1 or 2, which agree that far.
    pub fn decode(input: &[u8]) -> Result<Self> {
        let fault = |problem| DecodeError {
            field: "CAM",
            offset: 0,
            problem,
        };
        let cut_short = |end_bit: usize| {
            fault(Problem::Truncated {
                needed: end_bit.div_ceil(8),
                left: input.len(),
            })
        };
        let field = |start, width| bits::field(input, start, width).ok_or(cut_short(start + width));
        if field(8, 8)? != MESSAGE_ID {
            return Err(fault(Problem::Invalid("has another message's id")));
        }
        if !(1..=PROTOCOL_VERSION).contains(&field(0, 8)?) {
            return Err(fault(Problem::UnknownVersion(input[0])));
        }
        let mut cam = Self {
            station_id: field(16, 32)?,
            generation_delta_ms: field(48, 16)? as u16,
            location: bits::location(input, 76, LONGITUDE_OFFSET).ok_or(cut_short(76 + 63))?,
            speed_cm_s: None,
            heading_decidegrees: None,
        };
        let basic_container_extended = field(67, 1)? == 1;
        let is_vehicle = field(199, 2)? == 0;
        if is_vehicle && !basic_container_extended {
            let heading = field(208, 12)?;
            let speed = field(227, 14)?;
            cam.heading_decidegrees = (heading < HEADING_UNAVAILABLE).then_some(heading as u16);
            cam.speed_cm_s = (speed < SPEED_UNAVAILABLE).then_some(speed as u16);
        }
        Ok(cam)
    }
}
