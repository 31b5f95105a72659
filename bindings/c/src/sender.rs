//! Signing.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use postroad::{Outgoing, Psid, Sender, SenderConfig, Tickets, Time64};

use crate::boundary::{PostroadStatus, bytes, copy_out, guarded, invalid, named, required, text};
use crate::receiver::PostroadReceiver;

/// Signs payloads under one ticket at a time.
pub struct PostroadSender {
    sender: Sender,
    tickets: Tickets,
    frames: VecDeque<Vec<u8>>,
}

/// Starts with the first ticket in the folder `tickets` that is valid now; the tickets decide the
/// suite. `passphrase` may be null. `mtu` limits a frame, and 0 means 1428. `split` is "plain",
/// "structured" or "coded", and `schedule` is "continuous", "periodic" or "adaptive"; null means
/// the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_open(
    tickets: *const c_char,
    passphrase: *const c_char,
    mtu: usize,
    split: *const c_char,
    schedule: *const c_char,
    unix_us: i64,
    sender: *mut *mut PostroadSender,
) -> PostroadStatus {
    guarded(|| {
        // SAFETY: by the header's contract it is null or writable, and the strings are terminated.
        let (out, folder, passphrase, split, schedule) = unsafe {
            let out = required(
                sender.cast::<MaybeUninit<*mut PostroadSender>>().as_mut(),
                "sender",
            )?;
            let out = out.write(std::ptr::null_mut());
            (
                out,
                text(tickets, "tickets")?,
                text(passphrase, "passphrase")?,
                named(split, "split")?,
                named(schedule, "schedule")?,
            )
        };
        let mut config = SenderConfig::default();
        (config.split, config.schedule, config.mtu) =
            (split, schedule, if mtu == 0 { config.mtu } else { mtu });
        let mut tickets = Tickets::new(required(folder, "tickets")?, passphrase);
        let credentials = tickets.next_valid(Time64::from_unix_micros(unix_us))?;
        let sender = Sender::new(credentials, config).map_err(|error| invalid("mtu", error))?;
        *out = Box::into_raw(Box::new(PostroadSender {
            sender,
            tickets,
            frames: VecDeque::new(),
        }));
        Ok(PostroadStatus::Ok)
    })
}

/// Signs a payload for an application (36 for a CAM). Take its frames with
/// `postroad_sender_next_frame`: any that are left from the message before are dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_sign(
    sender: Option<&mut PostroadSender>,
    psid: u32,
    payload: *const u8,
    payload_len: usize,
    unix_us: i64,
) -> PostroadStatus {
    guarded(|| {
        // SAFETY: by the header's contract it has that many bytes.
        let (sender, payload) = (required(sender, "sender")?, unsafe {
            bytes(payload, payload_len, "payload")
        }?);
        let sent = sender.sender.send(
            &Outgoing::new(Psid(psid), payload),
            Time64::from_unix_micros(unix_us),
        )?;
        sender.frames = sent.frames.into();
        Ok(PostroadStatus::Ok)
    })
}

/// Copies out the next frame, which is never longer than the limit, and stores its length. A frame
/// that starts with 3 is a secured packet. Any other is a continuation frame, to be sent unsecured
/// over one hop, to BTP port 49232 or WSMP PSID 0x7f.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_next_frame(
    sender: Option<&mut PostroadSender>,
    buffer: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> PostroadStatus {
    guarded(|| {
        let (frames, len) = (
            &mut required(sender, "sender")?.frames,
            required(len, "len")?,
        );
        len.write(frames.front().map_or(0, Vec::len));
        let Some(frame) = frames.front() else {
            return Ok(PostroadStatus::Empty);
        };
        // SAFETY: by the header's contract it has that capacity.
        unsafe { copy_out(frame, buffer, capacity) }?;
        frames.pop_front();
        Ok(PostroadStatus::Ok)
    })
}

/// Learns from the station's receiver what neighbours have asked for, and what to ask them. Call
/// it before each `postroad_sender_sign`.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_sender_listen(
    sender: Option<&mut PostroadSender>,
    receiver: Option<&mut PostroadReceiver>,
) -> PostroadStatus {
    guarded(|| {
        let receiver = &mut required(receiver, "receiver")?.receiver;
        required(sender, "sender")?.sender.listen(receiver);
        Ok(PostroadStatus::Ok)
    })
}

/// Changes to the folder's next valid ticket, and drops frames not yet taken. The caller must then
/// change its link and network addresses and its station id.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_sender_change_pseudonym(
    sender: Option<&mut PostroadSender>,
    unix_us: i64,
) -> PostroadStatus {
    guarded(|| {
        let sender = required(sender, "sender")?;
        sender.sender.change_pseudonym(
            sender
                .tickets
                .next_valid(Time64::from_unix_micros(unix_us))?,
        );
        sender.frames.clear();
        Ok(PostroadStatus::Ok)
    })
}

/// Wipes its keys. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_sender_free(sender: Option<Box<PostroadSender>>) {
    guarded(|| {
        drop(sender);
        Ok(PostroadStatus::Ok)
    });
}
