//! Signing.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use postroad::network::Framer;
use postroad::{Credentials, Sender, SenderConfig, Tickets, Time64};

use crate::boundary::{
    Outcome, PostroadStatus, classified, copy_out, guarded, invalid, named, new_object, required,
    text,
};
use crate::credentials::PostroadCredentials;
use crate::message::{PostroadMessage, PostroadSenderConfig, unframed};
use crate::receiver::PostroadReceiver;

/// Signs payloads under one ticket at a time.
pub struct PostroadSender {
    pub(crate) sender: Sender,
    /// `None` if its credentials came from memory.
    pub(crate) tickets: Option<Tickets>,
    pub(crate) framing: Framing,
    pub(crate) frames: VecDeque<Vec<u8>>,
}

pub(crate) enum Framing {
    Off,
    On(Framer, [u8; 6]),
    /// The pseudonym has changed, and the link address has not yet.
    NeedsNewAddress([u8; 6]),
}

impl Framing {
    pub fn framer(&mut self) -> Outcome<Option<&mut Framer>> {
        match self {
            Self::Off => Ok(None),
            Self::On(framer, _) => Ok(Some(framer)),
            Self::NeedsNewAddress(_) => Err(invalid(
                "sender",
                "its pseudonym has changed: give it a new link address with postroad_sender_set_network",
            )),
        }
    }
}

impl PostroadSender {
    fn new(
        credentials: Credentials,
        tickets: Option<Tickets>,
        config: SenderConfig,
    ) -> Outcome<Self> {
        Ok(Self {
            sender: Sender::new(credentials, config).map_err(|error| invalid("mtu", error))?,
            tickets,
            framing: Framing::Off,
            frames: VecDeque::new(),
        })
    }

    /// The caller vouches for the strings.
    unsafe fn open(
        folder: *const c_char,
        passphrase: *const c_char,
        config: SenderConfig,
        unix_us: i64,
    ) -> Outcome<Self> {
        // SAFETY: the caller's word is passed on.
        let (folder, passphrase) =
            unsafe { (text(folder, "tickets")?, text(passphrase, "passphrase")?) };
        let mut tickets = Tickets::new(required(folder, "tickets")?, passphrase);
        let credentials = tickets.next_valid(Time64::from_unix_micros(unix_us))?;
        Self::new(credentials, Some(tickets), config)
    }

    fn change_to(&mut self, credentials: Credentials) -> Outcome {
        self.sender.change_pseudonym(credentials);
        self.frames.clear();
        if let Framing::On(_, address) = self.framing {
            self.framing = Framing::NeedsNewAddress(address);
        }
        Ok(PostroadStatus::Ok)
    }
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
    // SAFETY: by the header's contract it is null or writable, and the strings are terminated.
    guarded(|| unsafe {
        new_object(sender, "sender", || {
            let mut config = SenderConfig::default();
            config.split = named(split, "split")?;
            config.schedule = named(schedule, "schedule")?;
            if mtu != 0 {
                config.mtu = mtu;
            }
            PostroadSender::open(tickets, passphrase, config, unix_us)
        })
    })
}

/// As `postroad_sender_open`, with every setting. A null `config` means the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_open_with(
    tickets: *const c_char,
    passphrase: *const c_char,
    config: Option<&PostroadSenderConfig>,
    unix_us: i64,
    sender: *mut *mut PostroadSender,
) -> PostroadStatus {
    // SAFETY: by the header's contract it is null or writable, and the strings are terminated.
    guarded(|| unsafe {
        new_object(sender, "sender", || {
            let config = PostroadSenderConfig::read(config)?;
            PostroadSender::open(tickets, passphrase, config, unix_us)
        })
    })
}

/// Starts with credentials from memory, which may then be freed. A null `config` means the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_new(
    credentials: Option<&PostroadCredentials>,
    config: Option<&PostroadSenderConfig>,
    sender: *mut *mut PostroadSender,
) -> PostroadStatus {
    // SAFETY: by the header's contract it is null or writable, and the strings are terminated.
    guarded(|| unsafe {
        new_object(sender, "sender", || {
            let credentials = required(credentials, "credentials")?.0.clone();
            PostroadSender::new(credentials, None, PostroadSenderConfig::read(config)?)
        })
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
    let message = PostroadMessage {
        psid,
        payload,
        payload_len,
        position: std::ptr::null(),
        expiry_unix_us: 0,
        port: 0,
        radius_m: 0,
        with_certificate: false,
        reserved: [0; 4],
    };
    // SAFETY: the caller's word is passed on.
    unsafe { postroad_sender_send(sender, Some(&message), unix_us) }
}

/// As `postroad_sender_sign`, with a position and all else that a message can have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_send(
    sender: Option<&mut PostroadSender>,
    message: Option<&PostroadMessage>,
    unix_us: i64,
) -> PostroadStatus {
    guarded(|| {
        let sender = required(sender, "sender")?;
        // SAFETY: by the header's contract, each pointer is null or valid for its length.
        let (message, fix) = unsafe { required(message, "message")?.read() }?;
        let now = Time64::from_unix_micros(unix_us);
        let frames = match sender.framing.framer()? {
            Some(framer) => framer.send(&mut sender.sender, &message, fix, now),
            None => (sender.sender.send(&unframed(&message, fix)?, now)).map(|sent| sent.frames),
        };
        sender.frames = frames.map_err(classified)?.into();
        Ok(PostroadStatus::Ok)
    })
}

/// Copies out the next frame, which is never longer than the limit, and stores its length. A frame
/// that starts with 3 is a secured packet. Any other is a continuation frame, to be sent unsecured
/// over one hop, to BTP port 49232 or WSMP PSID 0x7f. With a network, each frame has its headers
/// already, and is longer by those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn postroad_sender_next_frame(
    sender: Option<&mut PostroadSender>,
    buffer: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> PostroadStatus {
    guarded(|| {
        let frames = &mut required(sender, "sender")?.frames;
        let len = required(len, "len")?;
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
        let tickets = sender.tickets.as_mut().ok_or_else(|| {
            invalid(
                "sender",
                "it has no folder: use postroad_sender_change_credentials",
            )
        })?;
        let credentials = tickets.next_valid(Time64::from_unix_micros(unix_us))?;
        sender.change_to(credentials)
    })
}

/// As `postroad_sender_change_pseudonym`, to credentials from memory.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_sender_change_credentials(
    sender: Option<&mut PostroadSender>,
    credentials: Option<&PostroadCredentials>,
) -> PostroadStatus {
    guarded(|| {
        let credentials = required(credentials, "credentials")?.0.clone();
        required(sender, "sender")?.change_to(credentials)
    })
}

/// Wipes its keys. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_sender_free(sender: Option<Box<PostroadSender>>) {
    crate::boundary::free(sender);
}
