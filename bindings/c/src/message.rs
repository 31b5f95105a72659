//! What C gives a sender: its settings, messages and positions.

use std::ffi::c_char;
use std::time::Duration;

use postroad::network::{Fix, Message};
use postroad::{Location, Outgoing, Psid, SenderConfig, Time64};

use crate::boundary::{Outcome, bytes, check_reserved, invalid, micros, named};

/// How a sender fits its bytes into frames. Start from `postroad_sender_config_default`.
#[repr(C)]
pub struct PostroadSenderConfig {
    /// The limit on a secured message with its trailer, from 100 to 65535.
    pub mtu: usize,
    /// "plain", "structured" or "coded". Null means the last.
    pub split: *const c_char,
    /// When the attestation is sent: "continuous", "periodic" or "adaptive". Null means periodic.
    pub schedule: *const c_char,
    /// How often each application's messages carry the whole ticket unasked.
    pub certificate_interval_us: u64,
    /// Neighbours can draw one round of an attestation in this time, on average.
    pub answer_interval_us: u64,
    /// Under +batch and tesla: the least time between two signed attestations for neighbours that
    /// cannot use the ticket's rounds.
    pub fallback_interval_us: u64,
    /// Under tesla: the least time from a message to its key. A sidelink needs 130 ms.
    pub key_margin_us: u64,
    /// Repair pieces for a coded message or co-signature, per hundred needed.
    pub redundancy_percent: u16,
    /// The length of the header's extension bitmap: 2 or 4.
    pub header_bitmap_bits: u8,
    /// Puts the whole message beside each piece of its signature.
    pub repeat_message: bool,
    /// Zeros. Later releases add their fields here.
    pub reserved: [u64; 8],
}

/// The defaults, for ITS-G5.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_sender_config_default() -> PostroadSenderConfig {
    let config = SenderConfig::default();
    PostroadSenderConfig {
        mtu: config.mtu,
        split: std::ptr::null(),
        schedule: std::ptr::null(),
        certificate_interval_us: micros(config.certificate_interval),
        answer_interval_us: micros(config.answer_interval),
        fallback_interval_us: micros(config.fallback_interval),
        key_margin_us: micros(config.key_margin),
        redundancy_percent: config.redundancy_percent,
        header_bitmap_bits: config.header_bitmap_bits,
        repeat_message: config.repeat_message,
        reserved: [0; 8],
    }
}

impl PostroadSenderConfig {
    /// The defaults for null. The caller vouches for the strings.
    pub(crate) unsafe fn read(given: Option<&Self>) -> Outcome<SenderConfig> {
        let mut config = SenderConfig::default();
        let Some(given) = given else {
            return Ok(config);
        };
        check_reserved(&given.reserved, "config")?;
        // SAFETY: the caller's word is passed on.
        unsafe {
            config.split = named(given.split, "split")?;
            config.schedule = named(given.schedule, "schedule")?;
        }
        if ![2, 4].contains(&given.header_bitmap_bits) {
            let problem = "2 or 4; start from postroad_sender_config_default";
            return Err(invalid("header_bitmap_bits", problem));
        }
        if !(5000..=1_275_000).contains(&given.key_margin_us) {
            return Err(invalid("key_margin_us", "from 5 to 1275 ms"));
        }
        config.mtu = given.mtu;
        config.certificate_interval = Duration::from_micros(given.certificate_interval_us);
        config.answer_interval = Duration::from_micros(given.answer_interval_us);
        config.fallback_interval = Duration::from_micros(given.fallback_interval_us);
        config.key_margin = Duration::from_micros(given.key_margin_us);
        config.redundancy_percent = given.redundancy_percent;
        config.header_bitmap_bits = given.header_bitmap_bits;
        config.repeat_message = given.repeat_message;
        Ok(config)
    }
}

/// Where a station is, in WGS 84, and how it moves. Speed and heading may be NAN for unknown.
#[repr(C)]
pub struct PostroadPosition {
    pub latitude_degrees: f64,
    pub longitude_degrees: f64,
    pub speed_mps: f64,
    /// Clockwise from north.
    pub heading_degrees: f64,
}

impl PostroadPosition {
    pub(crate) fn read(&self) -> Outcome<Fix> {
        let location = Location::from_degrees(self.latitude_degrees, self.longitude_degrees);
        if !location.is_known() {
            let problem = "the latitude must be within 90 degrees, and the longitude within 180";
            return Err(invalid("position", problem));
        }
        Ok(Fix::new(
            location,
            Some(self.speed_mps),
            Some(self.heading_degrees),
        ))
    }
}

/// A message to sign. Set what is not used to zero.
#[repr(C)]
pub struct PostroadMessage {
    /// The application: 36 for a CAM, 37 for a DENM, 32 for a BSM.
    pub psid: u32,
    pub payload: *const u8,
    pub payload_len: usize,
    /// Without a network, it goes into the security header, where a DENM must have it and a CAM must
    /// not. With one, give it always: it goes into the network's headers, and into a DENM's security header.
    pub position: *const PostroadPosition,
    /// For the security header's expiryTime, or 0.
    pub expiry_unix_us: i64,
    /// Under GeoNetworking: the BTP port, if it is not the application's usual one.
    pub port: u16,
    /// Under GeoNetworking: asks for a GeoBroadcast to this circle. A DENM is one anyway, of 1000 m.
    pub radius_m: u16,
    /// Sends the whole ticket even if it is not due.
    pub with_certificate: bool,
    /// Zeros. Later releases add their fields here.
    pub reserved: [u64; 4],
}

impl PostroadMessage {
    /// The caller vouches for the pointers.
    pub(crate) unsafe fn read<'a>(&self) -> Outcome<(Message<'a>, Option<Fix>)> {
        check_reserved(&self.reserved, "message")?;
        // SAFETY: the caller's word is passed on.
        let (payload, position) = unsafe {
            let payload = bytes(self.payload, self.payload_len, "payload")?;
            (payload, self.position.as_ref())
        };
        let mut message = Message::new(Psid(self.psid), payload);
        message.port = (self.port != 0).then_some(self.port);
        message.radius_m = (self.radius_m != 0).then_some(self.radius_m);
        message.expiry =
            (self.expiry_unix_us != 0).then(|| Time64::from_unix_micros(self.expiry_unix_us));
        message.with_certificate = self.with_certificate;
        Ok((message, position.map(PostroadPosition::read).transpose()?))
    }
}

/// For a message that gets no network headers.
pub(crate) fn unframed<'a>(message: &Message<'a>, fix: Option<Fix>) -> Outcome<Outgoing<'a>> {
    if message.port.or(message.radius_m).is_some() {
        let problem = "port and radius_m need a sender with a network";
        return Err(invalid("message", problem));
    }
    let mut outgoing = Outgoing::new(message.psid, message.body);
    outgoing.location = fix.map(|fix| fix.location);
    outgoing.expiry = message.expiry;
    outgoing.with_certificate = message.with_certificate;
    Ok(outgoing)
}
