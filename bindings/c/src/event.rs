//! A receiver's events, as C sees them.

use std::ffi::{CString, c_char};

use postroad::{
    Delivery, Event, MessageEvidence, PayloadKind, Protection, Refusal, SignatureState,
};

use crate::boundary::c_string;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PostroadEventKind {
    /// A message passed every check. Only this kind has a payload.
    Accepted = 1,
    /// An accepted message's protection rose.
    Upgraded = 2,
    /// A message was rejected, or could not be decided.
    Rejected = 3,
    /// The last event of a message that was accepted with `may_rise`.
    Settled = 4,
    /// A frame repeated a message to bring more of its co-signature, and is no message of its own.
    Merged = 5,
    /// A neighbour's ticket was found to have post-quantum protection. It has no tag.
    TicketProtected = 6,
}

/// Weakest first.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PostroadProtection {
    None = 0,
    Classical = 1,
    PqCertificate = 2,
    PqMessage = 3,
}

/// What gave a message pq-message.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PostroadEvidence {
    None = 0,
    Signature = 1,
    /// A tag that came before its key was released. That rests on this receiver's clock.
    DelayedKey = 2,
}

/// Whether a message's standard signature verifies, apart from whether its signer is trusted.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PostroadSignature {
    Unchecked = 0,
    Valid = 1,
    Invalid = 2,
}

/// What an accepted message's payload is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PostroadPayloadKind {
    /// The application's bytes.
    Data = 0,
    /// Another secured message, which is not verified by this one.
    Secured = 1,
    /// The hash of data sent some other way, or nothing.
    External = 2,
}

/// News of a message. Its strings are never null, and last until the receiver's next event.
#[repr(C)]
pub struct PostroadEvent {
    pub kind: PostroadEventKind,
    pub protection: PostroadProtection,
    /// The tag given with the message's first frame.
    pub tag: u64,
    /// The generation time, or 0 if unknown.
    pub generated_unix_us: i64,
    /// The application, or 0 if unknown.
    pub psid: u32,
    /// The ticket's HashedId8, or zeros if unknown.
    pub signer: [u8; 8],
    /// Whether an upgrade may follow. If so, `SETTLED` does.
    pub may_rise: bool,
    pub payload_len: usize,
    /// The ticket's permissions within the application, which last as the strings do.
    pub ssp: *const u8,
    pub ssp_len: usize,
    /// Of a rejection: a fixed name such as "stale".
    pub reason: *const c_char,
    /// Of a rejection: a sentence for people.
    pub detail: *const c_char,
    /// Where an accepted message says that it comes from, or NAN.
    pub latitude_degrees: f64,
    pub longitude_degrees: f64,
    /// An accepted message's ticket, which lasts as the strings do.
    pub ticket: *const u8,
    pub ticket_len: u32,
    pub signature: PostroadSignature,
    pub payload_kind: PostroadPayloadKind,
    /// Of a replay: whether it is only one more copy of a standing roadside message, such as a MAP.
    pub is_repeat: bool,
    pub evidence: PostroadEvidence,
    /// Zeros. Later releases add their fields here, so that the size stays the same.
    pub reserved: [u64; 2],
}

#[cfg(target_pointer_width = "64")]
const _: () = assert!(
    size_of::<PostroadEvent>() == 144,
    "the size in released programs"
);

/// What an event's pointers lead to. The receiver keeps it until its next event.
#[derive(Default)]
pub(crate) struct EventBuffers {
    ssp: Vec<u8>,
    ticket: Vec<u8>,
    reason: CString,
    detail: CString,
}

pub(crate) fn is_verdict(event: &Event) -> bool {
    matches!(
        event,
        Event::Accepted(_) | Event::Upgraded { .. } | Event::Rejected(_)
    )
}

/// With the payload. `None` for a kind of event that the header lacks.
pub(crate) fn convert<'a>(
    event: &'a Event,
    buffers: &mut EventBuffers,
) -> Option<(PostroadEvent, &'a [u8])> {
    use PostroadEventKind as Kind;
    *buffers = EventBuffers::default();
    let converted = match event {
        Event::Accepted(delivery) => {
            return Some((accepted(delivery, buffers), delivery.payload()));
        }
        Event::Rejected(refusal) => rejected(refusal, buffers),
        Event::Upgraded {
            tag,
            signer,
            protection,
            evidence,
            ..
        } => PostroadEvent {
            protection: level(*protection),
            evidence: kind_of(*evidence),
            signer: signer.0,
            signature: PostroadSignature::Valid,
            ..bare(Kind::Upgraded, *tag, buffers)
        },
        Event::Settled { tag, .. } => bare(Kind::Settled, *tag, buffers),
        Event::Merged { tag, .. } => bare(Kind::Merged, *tag, buffers),
        Event::TicketProtected {
            signer, protection, ..
        } => PostroadEvent {
            protection: level(*protection),
            signer: signer.0,
            ..bare(Kind::TicketProtected, 0, buffers)
        },
        _ => return None,
    };
    Some((converted, &[]))
}

fn bare(kind: PostroadEventKind, tag: u64, buffers: &EventBuffers) -> PostroadEvent {
    PostroadEvent {
        kind,
        protection: PostroadProtection::None,
        tag,
        generated_unix_us: 0,
        psid: 0,
        signer: [0; 8],
        may_rise: false,
        payload_len: 0,
        ssp: buffers.ssp.as_ptr(),
        ssp_len: buffers.ssp.len(),
        reason: buffers.reason.as_ptr(),
        detail: buffers.detail.as_ptr(),
        latitude_degrees: f64::NAN,
        longitude_degrees: f64::NAN,
        ticket: buffers.ticket.as_ptr(),
        ticket_len: buffers.ticket.len() as u32,
        signature: PostroadSignature::Unchecked,
        payload_kind: PostroadPayloadKind::Data,
        is_repeat: false,
        evidence: PostroadEvidence::None,
        reserved: [0; 2],
    }
}

fn accepted(delivery: &Delivery, buffers: &mut EventBuffers) -> PostroadEvent {
    buffers.ssp = delivery.ssp().unwrap_or_default().into();
    buffers.ticket = delivery.ticket().into();
    let position = delivery.position();
    PostroadEvent {
        protection: level(delivery.protection()),
        evidence: kind_of(delivery.evidence()),
        generated_unix_us: delivery.generation_time().to_unix_micros(),
        psid: delivery.psid().0,
        signer: delivery.signer().0,
        may_rise: delivery.may_rise(),
        payload_len: delivery.payload().len(),
        latitude_degrees: position.map_or(f64::NAN, |it| it.latitude_degrees()),
        longitude_degrees: position.map_or(f64::NAN, |it| it.longitude_degrees()),
        signature: PostroadSignature::Valid,
        payload_kind: match delivery.payload_kind() {
            PayloadKind::Data => PostroadPayloadKind::Data,
            PayloadKind::Secured => PostroadPayloadKind::Secured,
            _ => PostroadPayloadKind::External,
        },
        ..bare(PostroadEventKind::Accepted, delivery.tag(), buffers)
    }
}

fn rejected(refusal: &Refusal, buffers: &mut EventBuffers) -> PostroadEvent {
    buffers.reason = c_string(refusal.reason());
    buffers.detail = c_string(refusal);
    let generated = refusal.generation_time();
    PostroadEvent {
        generated_unix_us: generated.map_or(0, |time| time.to_unix_micros()),
        psid: refusal.psid().unwrap_or_default().0,
        signer: refusal.signer().unwrap_or_default().0,
        signature: match refusal.signature() {
            SignatureState::Valid => PostroadSignature::Valid,
            SignatureState::Invalid => PostroadSignature::Invalid,
            SignatureState::Unchecked => PostroadSignature::Unchecked,
        },
        is_repeat: refusal.is_repeat(),
        ..bare(PostroadEventKind::Rejected, refusal.tag(), buffers)
    }
}

fn level(protection: Protection) -> PostroadProtection {
    match protection {
        Protection::Classical => PostroadProtection::Classical,
        Protection::PqCertificate => PostroadProtection::PqCertificate,
        Protection::PqMessage => PostroadProtection::PqMessage,
    }
}

fn kind_of(evidence: Option<MessageEvidence>) -> PostroadEvidence {
    match evidence {
        Some(MessageEvidence::Signature) => PostroadEvidence::Signature,
        Some(MessageEvidence::DelayedKey) => PostroadEvidence::DelayedKey,
        _ => PostroadEvidence::None,
    }
}
