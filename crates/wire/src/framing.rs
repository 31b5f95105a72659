//! From an application's message to the payload that is signed, and the headers around its frames.

use alloc::vec::Vec;
use core::fmt;

use crate::cam::Cam;
use crate::geo_broadcast::{self, DEFAULT_RADIUS_M, MAX_RADIUS_M};
use crate::geonet::{self, PositionVector};
use crate::network::{Headers, Network, WrapError};
use crate::{Fix, Location, Psid, Time64};

/// An application's bytes, to be signed and broadcast.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Message<'a> {
    /// The application, which the ticket must permit.
    pub psid: Psid,
    /// Such as a CAM or a DENM in its own encoding.
    pub body: &'a [u8],
    /// The BTP port, if it is not the usual one for the PSID. WSMP has no ports, and does not use it.
    pub port: Option<u16>,
    /// Asks for a GeoBroadcast to this circle around the station, of 1 to 1784 m. A DENM is one
    /// anyway, of 1000 m.
    pub radius_m: Option<u16>,
    /// For the security header's `expiryTime`, which CAMs and DENMs must not have.
    pub expiry: Option<Time64>,
    /// Sends the whole ticket even if it is not due.
    pub with_certificate: bool,
}

impl<'a> Message<'a> {
    /// To the application's usual port and range.
    pub fn new(psid: Psid, body: &'a [u8]) -> Self {
        Self {
            psid,
            body,
            port: None,
            radius_m: None,
            expiry: None,
            with_certificate: false,
        }
    }
}

/// A station's place in the network under one pseudonym.
#[derive(Clone, Debug)]
pub struct Source {
    pub network: Network,
    /// The station id is its last four bytes.
    pub link_address: [u8; 6],
    /// Of the last GeoBroadcast packet.
    pub sequence: u16,
}

/// A message that is ready to be signed.
#[derive(Clone, Debug)]
pub struct Framed {
    pub payload: Vec<u8>,
    /// For the security header. Of ETSI's messages only a DENM has one (TS 103 097, 7.1.2).
    pub location: Option<Location>,
    /// They go around each of its frames.
    pub headers: Headers,
}

impl Source {
    /// The body of a CAM from this station, padded to `len`.
    pub fn cam(&self, fix: Fix, now: Time64, len: usize) -> Vec<u8> {
        let [_, _, station_id @ ..] = self.link_address;
        Cam::of_fix(u32::from_be_bytes(station_id), now, fix).encode(len)
    }

    /// For a single hop.
    pub fn headers(&self, psid: Psid, fix: Option<Fix>, now: Time64) -> Headers {
        let fix = fix.unwrap_or(Location::UNKNOWN.into());
        let source = PositionVector::of_fix(self.link_address, now, fix);
        Headers::new(self.network, psid, source)
    }

    /// Without a position, a DENM goes a single hop.
    pub fn frame(
        &mut self,
        message: &Message<'_>,
        fix: Option<Fix>,
        now: Time64,
    ) -> Result<Framed, FramingError> {
        let fix = fix.filter(|fix| fix.location.is_known());
        match message.radius_m {
            Some(_) if fix.is_none() || self.network == Network::Wsmp => {
                return Err(FramingError::NoArea);
            }
            Some(radius_m) if !(1..=MAX_RADIUS_M).contains(&radius_m) => {
                return Err(FramingError::Radius(radius_m));
            }
            _ => {}
        }
        let location = match (message.psid, fix) {
            (Psid::DENM, Some(fix)) => Some(fix.location),
            _ => None,
        };
        let mut headers = self.headers(message.psid, fix, now);
        let payload = match self.network {
            Network::Wsmp => message.body.to_vec(),
            Network::GeoNetworking => {
                let port = message.port.or(geonet::port_of_psid(message.psid));
                let port = port.ok_or(FramingError::NoPort)?;
                let fits = self.network.check_len(message.body.len());
                fits.map_err(FramingError::Wrap)?;
                let source = &headers.source;
                match message.radius_m.or(location.map(|_| DEFAULT_RADIUS_M)) {
                    Some(radius_m) => {
                        headers.basic = geo_broadcast::BASIC_HEADER;
                        self.sequence = self.sequence.wrapping_add(1);
                        geo_broadcast::circle(source, self.sequence, radius_m, port, message.body)
                    }
                    None => geonet::single_hop(source, port, message.body),
                }
            }
        };
        Ok(Framed {
            payload,
            location,
            headers,
        })
    }
}

/// Why a [`Message`] cannot be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FramingError {
    NoArea,
    Radius(u16),
    NoPort,
    Wrap(WrapError),
}

impl fmt::Display for FramingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoArea => f.write_str("\"radius\" needs GeoNetworking and a known position"),
            Self::Radius(radius_m) => {
                write!(f, "a radius of {radius_m} m is outside 1 to {MAX_RADIUS_M}")
            }
            Self::NoPort => f.write_str("this PSID has no usual BTP port: give \"port\""),
            Self::Wrap(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for FramingError {}
