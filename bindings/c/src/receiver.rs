//! Verifying.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use postroad::network::Network;
use postroad::{Event, Policy, Receiver, Reception, Time64, TrustStore};

use crate::boundary::{
    Outcome, PostroadStatus, bytes, check_reserved, classified, copy_out, guarded, invalid, named,
    new_object, optional_bytes, optional_name, required, store_time, text,
};
use crate::event::{EventBuffers, PostroadEvent, convert, is_verdict};
use crate::message::PostroadPosition;
use crate::policy::{PostroadPolicy, postroad_policy_default};
use crate::trust::PostroadTrust;

/// Beyond this many unread events, frames are refused: the queue must not grow with what is heard.
const MAX_EVENTS: usize = 65_536;

/// Verifies what a radio hears.
pub struct PostroadReceiver {
    pub(crate) receiver: Receiver,
    /// Where `postroad_receiver_open` read its trust.
    trust_path: Option<String>,
    /// Programs that use `postroad_receiver_open` know three kinds of event.
    wants_verdicts_only: bool,
    events: VecDeque<Event>,
    buffers: EventBuffers,
}

/// What the host knows about a frame. Set what is not used to zero.
#[repr(C)]
pub struct PostroadReception {
    /// Comes back in the message's events.
    pub tag: u64,
    /// "geonetworking" or "wsmp" if the frame starts with that network's header, or null.
    pub network: *const c_char,
    /// Where the sender is, for messages that do not say so themselves, or null.
    pub position: *const PostroadPosition,
    /// What was signed in place of an omitted payload, or null.
    pub omitted_data: *const u8,
    pub omitted_data_len: usize,
    /// The time of reception is unknown: each message is judged at its own generation time.
    pub time_from_message: bool,
    /// Zeros. Later releases add their fields here.
    pub reserved: [u64; 4],
}

/// How full a receiver's tables are.
#[repr(C)]
pub struct PostroadUsage {
    /// Certificates in use around it.
    pub signers: usize,
    /// Messages being verified, waiting for pieces, or able to rise.
    pub messages: usize,
    /// Signatures that other threads are checking.
    pub unanswered_jobs: usize,
    /// An upper estimate of what counts against the policy's `memory_bytes`.
    pub memory_bytes: usize,
    /// Zeros. Later releases add their fields here.
    pub reserved: [u64; 4],
}

impl PostroadReceiver {
    fn new(receiver: Receiver, trust_path: Option<&str>) -> Self {
        Self {
            receiver,
            trust_path: trust_path.map(String::from),
            wants_verdicts_only: trust_path.is_some(),
            events: VecDeque::new(),
            buffers: EventBuffers::default(),
        }
    }

    fn queue(&mut self, call: impl FnOnce(&mut Receiver) -> Outcome<Vec<Event>>) -> Outcome {
        let mut events = call(&mut self.receiver)?;
        events.retain(|event| is_verdict(event) || !self.wants_verdicts_only);
        self.events.extend(events);
        Ok(PostroadStatus::Ok)
    }

    fn hear(
        &mut self,
        frame: &[u8],
        omitted_data: Option<&[u8]>,
        reception: Reception,
        unix_us: i64,
    ) -> Outcome {
        if self.events.len() >= MAX_EVENTS {
            return Err(invalid("receiver", "too many events are unread"));
        }
        let now = Time64::from_unix_micros(unix_us);
        self.queue(|receiver| {
            Ok(match omitted_data {
                Some(data) => receiver.receive_with_data(frame, data, reception, now),
                None => receiver.receive(frame, reception, now),
            })
        })
    }
}

/// Trusts the certificates, attestations and lists in the file or folder `trust`; `postroad verify`
/// shows any that grant nothing. `require` is "classical", "pq-certificate" or "pq-message", and
/// null means the first. Its events are `ACCEPTED`, `UPGRADED` and `REJECTED` alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_receiver_open(
    trust: *const c_char,
    require: *const c_char,
    receiver: *mut *mut PostroadReceiver,
) -> PostroadStatus {
    // SAFETY: by the header's contract it is null or writable, and the strings are terminated.
    guarded(|| unsafe {
        new_object(receiver, "receiver", || {
            let path = required(text(trust, "trust")?, "trust")?;
            let policy = Policy::requiring(named(require, "require")?);
            let receiver = Receiver::new(TrustStore::load([path])?.0, policy);
            Ok(PostroadReceiver::new(receiver, Some(path)))
        })
    })
}

/// A receiver with every setting and every kind of event. It copies `trust`. A null `policy` means
/// the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_receiver_new(
    trust: Option<&PostroadTrust>,
    policy: Option<&PostroadPolicy>,
    receiver: *mut *mut PostroadReceiver,
) -> PostroadStatus {
    // SAFETY: by the header's contract it is null or writable, and the strings are terminated.
    guarded(|| unsafe {
        new_object(receiver, "receiver", || {
            let trust = required(trust, "trust")?.0.clone();
            let (policy, verification) = policy.unwrap_or(&postroad_policy_default()).read()?;
            let receiver = Receiver::with_verification(trust, policy, &verification)?;
            Ok(PostroadReceiver::new(receiver, None))
        })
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
        let receiver = required(receiver, "receiver")?;
        // SAFETY: by the header's contract it has that many bytes.
        let frame = unsafe { bytes(frame, frame_len, "frame") }?;
        receiver.hear(frame, None, Reception::tagged(tag), unix_us)
    })
}

/// As `postroad_receiver_receive`, with all that the host knows. With a network, the status is
/// `EMPTY` for a packet that is neither secured nor a continuation frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_receiver_receive_with(
    receiver: Option<&mut PostroadReceiver>,
    frame: *const u8,
    frame_len: usize,
    reception: Option<&PostroadReception>,
    unix_us: i64,
) -> PostroadStatus {
    guarded(|| {
        let receiver = required(receiver, "receiver")?;
        let given = required(reception, "reception")?;
        check_reserved(&given.reserved, "reception")?;
        // SAFETY: by the header's contract, each pointer is null or valid for its length.
        let (packet, network, position, omitted_data) = unsafe {
            (
                bytes(frame, frame_len, "frame")?,
                optional_name::<Network>(given.network, "network")?,
                given.position.as_ref(),
                optional_bytes(given.omitted_data, given.omitted_data_len, "omitted_data")?,
            )
        };
        let fix = position.map(PostroadPosition::read).transpose()?;
        let mut reception = Reception::tagged(given.tag);
        reception.position = fix.map(|fix| fix.location);
        reception.time_from_message = given.time_from_message;
        match network.map_or(Some(packet), |network| network.frame_in(packet)) {
            Some(frame) => receiver.hear(frame, omitted_data, reception, unix_us),
            None => Ok(PostroadStatus::Empty),
        }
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
        let receiver = required(receiver, "receiver")?;
        let out = required(event, "event")?;
        while let Some(next) = receiver.events.front() {
            let Some((converted, payload)) = convert(next, &mut receiver.buffers) else {
                receiver.events.pop_front();
                continue;
            };
            out.write(converted);
            // SAFETY: by the header's contract it has that capacity.
            unsafe { copy_out(payload, buffer, capacity) }?;
            receiver.events.pop_front();
            return Ok(PostroadStatus::Ok);
        }
        Ok(PostroadStatus::Empty)
    })
}

/// Stores when `postroad_receiver_advance` is next needed, if no frame comes before.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_next_deadline(
    receiver: Option<&PostroadReceiver>,
    unix_us: Option<&mut MaybeUninit<i64>>,
) -> PostroadStatus {
    guarded(|| {
        let receiver = &required(receiver, "receiver")?.receiver;
        store_time(receiver.next_deadline(), unix_us)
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

/// Waits for the signatures that other threads are checking. Call it when no frame is waiting.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_flush(
    receiver: Option<&mut PostroadReceiver>,
) -> PostroadStatus {
    guarded(|| required(receiver, "receiver")?.queue(|receiver| Ok(receiver.flush())))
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
        let path = receiver.trust_path.as_ref().ok_or_else(|| {
            invalid(
                "receiver",
                "it has no folder: use postroad_receiver_set_trust",
            )
        })?;
        let (trust, _warnings) = TrustStore::load([path])?;
        receiver.queue(|receiver| Ok(receiver.set_trust(&trust)?))
    })
}

/// Replaces the trust configuration, and keeps neighbours, replay records and revocations. If one of
/// its lists is older than the known one, the status is `NOT_ACCEPTED` and nothing changes.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_set_trust(
    receiver: Option<&mut PostroadReceiver>,
    trust: Option<&PostroadTrust>,
) -> PostroadStatus {
    guarded(|| {
        let trust = &required(trust, "trust")?.0;
        required(receiver, "receiver")?.queue(|it| it.set_trust(trust).map_err(classified))
    })
}

/// Stores how full its tables are.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_usage(
    receiver: Option<&PostroadReceiver>,
    usage: Option<&mut MaybeUninit<PostroadUsage>>,
) -> PostroadStatus {
    guarded(|| {
        let found = required(receiver, "receiver")?.receiver.usage();
        required(usage, "usage")?.write(PostroadUsage {
            signers: found.signers,
            messages: found.messages,
            unanswered_jobs: found.unanswered_jobs,
            memory_bytes: found.memory_bytes,
            reserved: [0; 4],
        });
        Ok(PostroadStatus::Ok)
    })
}

/// Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_receiver_free(receiver: Option<Box<PostroadReceiver>>) {
    crate::boundary::free(receiver);
}
