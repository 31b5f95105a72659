//! What a caller gives a [`Sender`](super::Sender), and gets back.

use alloc::vec::Vec;
use core::{fmt, str::FromStr, time::Duration};

use postroad_crypto::SignerFailure;
use postroad_wire::trailer::Split;
use postroad_wire::{HashedId8, HeaderInfo, Location, Psid, Time64};

use super::clock::ClockFault;

/// How a sender fits its bytes into frames, and how often it repeats itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SenderConfig {
    /// The limit on a secured message with its trailer, within [`Self::MTU_RANGE`].
    pub mtu: usize,
    /// `Structured` applies to ML-DSA signatures on messages, and leaves attestations coded.
    pub split: Split,
    /// Repair pieces for a coded message or co-signature, per hundred needed, rounded up.
    pub redundancy_percent: u16,
    /// Puts the whole message beside each piece of its signature, as Kim and Seo do.
    pub repeat_message: bool,
    /// When the ticket's attestation is sent.
    pub schedule: Schedule,
    /// How often each application's messages carry the whole ticket unasked. For BSMs, anything from
    /// 450 ms up to the default of a second counts as 450 ms.
    pub certificate_interval: Duration,
    /// Neighbours can draw one round of an attestation in this time, on average.
    pub answer_interval: Duration,
    /// The length of the header's extension bitmap, where it has requests or answers: 2 or 4. Some
    /// stacks accept only that of their own edition of IEEE 1609.2. Stock Vanetza needs the default
    /// of 2, and its post-quantum build needs 4, which `inline` always has.
    pub header_bitmap_bits: u8,
    /// Under `+batch` and `tesla`: the least time between two signed attestations for neighbours that
    /// cannot use the ticket's rounds.
    pub fallback_interval: Duration,
    /// Under `tesla`: the least time from a message to the release of its key, in steps of 5 ms up to
    /// 1275. It must cover signing, channel access and twice the receivers' clock bound. It shows on
    /// the air, so set it for the radio and not for the vehicle.
    pub key_margin: Duration,
}

impl SenderConfig {
    /// Below this a frame is mostly headers, and above it a trailer cannot state its length.
    pub const MTU_RANGE: core::ops::RangeInclusive<usize> = 100..=65_535;
    /// The [`key_margin`](Self::key_margin) on IEEE 802.11 radios, and the default.
    pub const KEY_MARGIN_802_11: Duration = Duration::from_millis(40);
    /// That on a sidelink, where a frame may wait 100 ms for its resource.
    pub const KEY_MARGIN_SIDELINK: Duration = Duration::from_millis(130);
}

/// For ITS-G5.
impl Default for SenderConfig {
    fn default() -> Self {
        Self {
            mtu: 1428,
            split: Split::Coded,
            redundancy_percent: 0,
            repeat_message: false,
            schedule: Schedule::Periodic,
            certificate_interval: Duration::from_secs(1),
            answer_interval: Duration::from_millis(1250),
            header_bitmap_bits: HeaderInfo::BITMAP_2017,
            fallback_interval: Duration::from_secs(5),
            key_margin: Self::KEY_MARGIN_802_11,
        }
    }
}

/// When a round of the ticket's attestation starts. A round sends one piece with each message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Schedule {
    /// As soon as the last one ends.
    Continuous,
    /// Once a second, or when the last one ends if that is later.
    #[default]
    Periodic,
    /// After a pseudonym change, on request, for a new neighbour, and otherwise every 5 s.
    Adaptive,
}

impl Schedule {
    /// Every schedule.
    pub const ALL: &'static [Self] = &[Self::Continuous, Self::Periodic, Self::Adaptive];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Continuous => "continuous",
            Self::Periodic => "periodic",
            Self::Adaptive => "adaptive",
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Schedule {
    type Err = UnknownSchedule;

    fn from_str(name: &str) -> Result<Self, UnknownSchedule> {
        let named = |schedule: &Self| schedule.name().eq_ignore_ascii_case(name.trim());
        Self::ALL.iter().copied().find(named).ok_or(UnknownSchedule)
    }
}

/// A name that is not that of a [`Schedule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the schedules are continuous, periodic and adaptive")]
#[non_exhaustive]
pub struct UnknownSchedule;

/// A message to sign.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outgoing<'a> {
    /// The application, which the ticket must permit.
    pub psid: Psid,
    /// Under GeoNetworking, all that follows the basic header.
    pub payload: &'a [u8],
    /// For the header's `generationLocation`, which a DENM must have and a CAM must not.
    pub location: Option<Location>,
    /// For the header's `expiryTime`. It is signed as given, and receivers reject the message
    /// unless it is after the generation time.
    pub expiry: Option<Time64>,
    /// Sends the whole ticket even if it is not due. A DENM always does.
    pub with_certificate: bool,
}

impl<'a> Outgoing<'a> {
    /// With no optional header field.
    pub fn new(psid: Psid, payload: &'a [u8]) -> Self {
        Self {
            psid,
            payload,
            location: None,
            expiry: None,
            with_certificate: false,
        }
    }
}

/// One signed message, ready for the network layer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transmission {
    /// To be sent in order. A frame that starts with 3 is a secured packet. Any other is a
    /// continuation frame, for an unsecured single-hop packet to our own port or PSID.
    pub frames: Vec<Vec<u8>>,
    /// How many of the first frames carry the message and its signatures. Any more carry an
    /// attestation, a path or an earlier message's key alone.
    pub message_frames: usize,
    /// Where the bytes go.
    pub sizes: Sizes,
}

/// The bytes of a [`Transmission`] by purpose. They add up to those of its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// The application's bytes.
    pub payload: usize,
    /// The rest of `tbsData` and the envelope.
    pub headers: usize,
    /// The ticket or its digest, and a requested certificate.
    pub certificate: usize,
    /// The standard signature field, which is post-quantum under `pure`.
    pub signature: usize,
    /// One copy of the co-signature.
    pub co_signature: usize,
    /// Pieces of attestations, of batch paths and of segment paths.
    pub attestation: usize,
    /// Under `tesla`: the tag and the keys.
    pub delayed_key: usize,
    /// Trailer and piece headers, requests, repair pieces and repeated messages.
    pub splitting: usize,
}

/// What a sender's host must act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SenderEvent {
    /// The host must now change its link and network addresses and its station id, and drop the
    /// frames that it still has queued, or the two pseudonyms can be linked.
    #[non_exhaustive]
    PseudonymChanged {
        /// The new ticket.
        ticket: HashedId8,
    },
    /// The ticket's delayed keys are used no more, so its messages stay at `pq-certificate`. The host
    /// should store the ticket's record of released keys, and mend its clock.
    #[non_exhaustive]
    DelayedKeysStopped {
        /// The ticket.
        ticket: HashedId8,
        /// Why.
        fault: ClockFault,
    },
    /// A signer gave no valid signature, so its message was not sent. The sender is as it was
    /// before that message, and the next one carries whatever was due.
    #[non_exhaustive]
    SigningFailed {
        /// The message's application.
        psid: Psid,
        /// The message's time.
        generation_time: Time64,
        /// What the signer did. The error that `send` returned has its words.
        failure: SignerFailure,
        /// The messages lost since this event was last taken. The other fields are of the latest.
        lost: u32,
    },
}

/// Why a message was not signed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The configured limit is outside [`SenderConfig::MTU_RANGE`].
    #[error("a frame limit of {0} bytes is outside 100 to 65535")]
    Mtu(usize),
    /// The configured [`SenderConfig::key_margin`] cannot be sent.
    #[error("a key margin of {0:?} is outside 5 to 1275 ms")]
    KeyMargin(Duration),
    /// Receivers would reject the message.
    #[error("the ticket does not permit PSID {0}")]
    NotPermitted(Psid),
    /// Receivers would reject the message.
    #[error("the ticket is valid from {start} to {end}, and the time is {now}")]
    NotValidNow {
        /// The start of the ticket's validity.
        start: Time64,
        /// Its end.
        end: Time64,
        /// The message's time.
        now: Time64,
    },
    /// An object is over 65,535 bytes or would need over 256 pieces.
    #[error(
        "the {what} has {len} bytes: more than 65535, or than 256 frames of {mtu} bytes can carry"
    )]
    TooLarge {
        /// The kind of object.
        what: &'static str,
        /// Its length.
        len: usize,
        /// The frame limit.
        mtu: usize,
    },
    /// `repeat_message` leaves no room for the signature.
    #[error(
        "a message of {len} bytes, repeated in frames of {mtu}, leaves too little room for its signature"
    )]
    NoRoomToRepeat {
        /// The length of what is repeated.
        len: usize,
        /// The frame limit.
        mtu: usize,
    },
    /// The library failed, or the key's signer did.
    #[error("signing failed: {0}")]
    Signing(#[from] postroad_crypto::Error),
}
