//! Verifying.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use postroad::{Event, Policy, Receiver, Reception, Time64, TrustStore};

use crate::boundary::{
    Outcome, PostroadStatus, bytes, copy_out, guarded, invalid, named, required, text,
};
use crate::event::{Lent, PostroadEvent, concerns_c, convert};

/// Beyond this many unread events, frames are refused: the queue must not grow with what is heard.
const MAX_EVENTS: usize = 65_536;

/// Verifies what a radio hears.
pub struct PostroadReceiver {
    pub(crate) receiver: Receiver,
    trust: String,
    events: VecDeque<Event>,
    lent: Lent,
}

impl PostroadReceiver {
    fn queue(&mut self, call: impl FnOnce(&mut Receiver) -> Outcome<Vec<Event>>) -> Outcome {
        self.events
            .extend(call(&mut self.receiver)?.into_iter().filter(concerns_c));
        Ok(PostroadStatus::Ok)
    }
}

/// Trusts the certificates, attestations and lists in the file or folder `trust`; `postroad verify`
/// shows any that grant nothing. `require` is "classical", "pq-certificate" or "pq-message", and
/// null means the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_receiver_open(
    trust: *const c_char,
    require: *const c_char,
    receiver: *mut *mut PostroadReceiver,
) -> PostroadStatus {
    guarded(|| {
        // SAFETY: by the header's contract it is null or writable, and the strings are terminated.
        let (out, trust, require) = unsafe {
            let out = required(
                receiver
                    .cast::<MaybeUninit<*mut PostroadReceiver>>()
                    .as_mut(),
                "receiver",
            )?;
            (
                out.write(std::ptr::null_mut()),
                required(text(trust, "trust")?, "trust")?,
                named(require, "require")?,
            )
        };
        let receiver = Receiver::new(TrustStore::load([trust])?.0, Policy::requiring(require));
        *out = Box::into_raw(Box::new(PostroadReceiver {
            receiver,
            trust: trust.into(),
            events: VecDeque::new(),
            lent: Lent::default(),
        }));
        Ok(PostroadStatus::Ok)
    })
}

/// Takes a secured message with any trailer, or a continuation frame, without network headers. A
/// bad frame is no error: verdicts come from `postroad_receiver_next_event`, with `tag`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_receiver_receive(
    receiver: Option<&mut PostroadReceiver>,
    frame: *const u8,
    frame_len: usize,
    tag: u64,
    unix_us: i64,
) -> PostroadStatus {
    guarded(|| {
        // SAFETY: by the header's contract it has that many bytes.
        let (receiver, frame) = (required(receiver, "receiver")?, unsafe {
            bytes(frame, frame_len, "frame")
        }?);
        if receiver.events.len() >= MAX_EVENTS {
            return Err(invalid("receiver", "too many events are unread"));
        }
        receiver.queue(|receiver| {
            Ok(receiver.receive(
                frame,
                Reception::tagged(tag),
                Time64::from_unix_micros(unix_us),
            ))
        })
    })
}

/// Stores the next event, and copies an accepted message's payload into the buffer. If that is too
/// short, the event is stored all the same and comes again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_receiver_next_event(
    receiver: Option<&mut PostroadReceiver>,
    event: Option<&mut MaybeUninit<PostroadEvent>>,
    buffer: *mut u8,
    capacity: usize,
) -> PostroadStatus {
    guarded(|| {
        let (receiver, out) = (required(receiver, "receiver")?, required(event, "event")?);
        let Some(next) = receiver.events.front() else {
            return Ok(PostroadStatus::Empty);
        };
        let (converted, payload) = convert(next, &mut receiver.lent);
        out.write(converted);
        // SAFETY: by the header's contract it has that capacity.
        unsafe { copy_out(payload, buffer, capacity) }?;
        receiver.events.pop_front();
        Ok(PostroadStatus::Ok)
    })
}

/// Stores when `postroad_receiver_advance` is next needed, if no frame comes before.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_next_deadline(
    receiver: Option<&PostroadReceiver>,
    unix_us: Option<&mut MaybeUninit<i64>>,
) -> PostroadStatus {
    guarded(|| {
        let (receiver, out) = (
            required(receiver, "receiver")?,
            required(unix_us, "unix_us")?,
        );
        let stored = receiver
            .receiver
            .next_deadline()
            .map(|deadline| out.write(deadline.to_unix_micros()));
        Ok(stored.map_or(PostroadStatus::Empty, |_| PostroadStatus::Ok))
    })
}

/// Lets time pass, so that messages stop waiting for pieces.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_advance(
    receiver: Option<&mut PostroadReceiver>,
    unix_us: i64,
) -> PostroadStatus {
    guarded(|| {
        required(receiver, "receiver")?
            .queue(|receiver| Ok(receiver.advance(Time64::from_unix_micros(unix_us))))
    })
}

/// At the end of the input: decides every message that still waits.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_finish(
    receiver: Option<&mut PostroadReceiver>,
) -> PostroadStatus {
    guarded(|| required(receiver, "receiver")?.queue(|receiver| Ok(receiver.finish())))
}

/// Reads the trust configuration again. After a failure the old one stays in force.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_reload_trust(
    receiver: Option<&mut PostroadReceiver>,
) -> PostroadStatus {
    guarded(|| {
        let receiver = required(receiver, "receiver")?;
        let (trust, _warnings) = TrustStore::load([&receiver.trust])?;
        receiver.queue(|receiver| Ok(receiver.set_trust(&trust)?))
    })
}

/// Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_free(receiver: Option<Box<PostroadReceiver>>) {
    guarded(|| {
        drop(receiver);
        Ok(PostroadStatus::Ok)
    });
}
