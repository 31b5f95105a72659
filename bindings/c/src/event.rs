//! A receiver's events, as C sees them.

use std::ffi::{CString, c_char};

use postroad::{Event, Protection};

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
    /// Whether an upgrade may follow within a second.
    pub may_rise: bool,
    pub payload_len: usize,
    /// The ticket's permissions within the application, which last as the strings do.
    pub ssp: *const u8,
    pub ssp_len: usize,
    /// Of a rejection: a fixed name such as "stale".
    pub reason: *const c_char,
    /// Of a rejection: a sentence for people.
    pub detail: *const c_char,
    /// Zeros. Later releases add their fields here, so that the size stays the same.
    pub reserved: [u64; 8],
}

/// What an event's pointers lead to.
#[derive(Default)]
pub(crate) struct Lent {
    ssp: Vec<u8>,
    reason: CString,
    detail: CString,
}

pub(crate) fn concerns_c(event: &Event) -> bool {
    matches!(
        event,
        Event::Accepted(_) | Event::Upgraded { .. } | Event::Rejected(_)
    )
}

/// With the payload.
pub(crate) fn convert<'a>(event: &'a Event, lent: &mut Lent) -> (PostroadEvent, &'a [u8]) {
    *lent = match event {
        Event::Accepted(delivery) => Lent {
            ssp: delivery.ssp().unwrap_or_default().into(),
            ..Lent::default()
        },
        Event::Rejected(refusal) => Lent {
            ssp: Vec::new(),
            reason: c_string(refusal.reason()),
            detail: c_string(refusal),
        },
        _ => Lent::default(),
    };
    let mut out = PostroadEvent {
        kind: PostroadEventKind::Rejected,
        protection: PostroadProtection::None,
        tag: 0,
        generated_unix_us: 0,
        psid: 0,
        signer: [0; 8],
        may_rise: false,
        payload_len: 0,
        ssp: lent.ssp.as_ptr(),
        ssp_len: lent.ssp.len(),
        reason: lent.reason.as_ptr(),
        detail: lent.detail.as_ptr(),
        reserved: [0; 8],
    };
    let mut payload = &[][..];
    match event {
        Event::Accepted(delivery) => {
            (out.kind, out.protection) =
                (PostroadEventKind::Accepted, level(delivery.protection()));
            (out.tag, out.psid, out.signer) =
                (delivery.tag(), delivery.psid().0, delivery.signer().0);
            (out.generated_unix_us, out.may_rise) = (
                delivery.generation_time().to_unix_micros(),
                delivery.may_rise(),
            );
            (payload, out.payload_len) = (delivery.payload(), delivery.payload().len());
        }
        Event::Upgraded {
            tag,
            signer,
            protection,
            ..
        } => {
            (out.kind, out.protection, out.tag, out.signer) = (
                PostroadEventKind::Upgraded,
                level(*protection),
                *tag,
                signer.0,
            );
        }
        Event::Rejected(refusal) => {
            (out.tag, out.psid, out.signer) = (
                refusal.tag(),
                refusal.psid().unwrap_or_default().0,
                refusal.signer().unwrap_or_default().0,
            );
            out.generated_unix_us = refusal
                .generation_time()
                .map_or(0, |time| time.to_unix_micros());
        }
        _ => {}
    }
    (out, payload)
}

fn level(protection: Protection) -> PostroadProtection {
    match protection {
        Protection::Classical => PostroadProtection::Classical,
        Protection::PqCertificate => PostroadProtection::PqCertificate,
        Protection::PqMessage => PostroadProtection::PqMessage,
    }
}
