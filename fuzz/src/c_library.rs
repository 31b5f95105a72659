//! The C library, called in any order with any numbers, names and buffer sizes. Its pointers are always valid.

#![allow(unsafe_code, reason = "the library's functions take raw pointers")]

mod arguments;

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use postroad_c::*;
use postroad_pki::files::TicketWriter;
use postroad_pki::{Holder, TestPki};
use postroad_station::Suite;

use crate::input::Input;
use crate::samples::{self, at};
use crate::scratch::{Files, Scratch, files_under};

/// A ticket that can also decrypt, as a holder and as the folders `tickets/` and `trust/`.
static VEHICLES: LazyLock<[(Holder, Files); 3]> = LazyLock::new(|| {
    let suites = ["classical", "hybrid:ml-dsa-44", samples::SMALL_EVIDENCE[0]];
    suites.map(|suite| vehicle(samples::pki(suite), suite.parse().unwrap()))
});

type Call = fn(&mut Unit, &mut Input<'_>);
const CALLS: [Call; 10] = [
    Unit::send,
    Unit::receive,
    Unit::take_events,
    Unit::set_clock,
    Unit::send_keys,
    Unit::make_cam,
    Unit::set_network,
    Unit::encrypt,
    Unit::maintain,
    Unit::load_credentials,
];

pub fn run(input: &[u8]) -> bool {
    let input = &mut Input(input);
    let Some(mut unit) = Unit::open(input) else {
        return false;
    };
    for _ in 0..64 {
        if input.is_empty() {
            break;
        }
        input.pick(&CALLS)(&mut unit, input);
    }
    true
}

/// Zeros ask for the usual value of every argument, and for a message to be sent.
pub fn seeds() -> Vec<Vec<u8>> {
    let script =
        |vehicle, call| [&[vehicle][..], &[0; 50], &[call], &[0; 20], &[1, 0, 0, 0]].concat();
    let scripts = |vehicle| (0..CALLS.len() as u8).map(move |call| script(vehicle, call));
    (0..3).flat_map(scripts).collect()
}

fn vehicle(mut pki: TestPki, suite: Suite) -> (Holder, Files) {
    pki.ticket_keys = pki.ticket_keys.with_encryption(suite);
    let holder = pki.holder(&pki.ticket_profile).unwrap();
    let scratch = Scratch::with_files(&[]);
    let mut writer = TicketWriter::new(scratch.path.join("tickets"), None).unwrap();
    writer.add(&holder).unwrap();
    for (name, bytes) in pki.trust_files() {
        scratch.add(format!("trust/{name}"), bytes);
    }
    (holder, files_under(&scratch.path))
}

/// Whether a call succeeded. `Internal` means that it panicked.
#[track_caller]
fn succeeded(status: PostroadStatus) -> bool {
    assert!(!matches!(status, PostroadStatus::Internal));
    matches!(status, PostroadStatus::Ok)
}

/// Takes over the object that a constructor makes.
fn made<T>(construct: impl FnOnce(*mut *mut T) -> PostroadStatus) -> Option<Box<T>> {
    let mut object = null_mut();
    // SAFETY: a constructor that succeeds has stored a box, as the `_free` functions take one.
    succeeded(construct(&raw mut object)).then(|| unsafe { Box::from_raw(object) })
}

/// What a call writes into a buffer of the size that the input chooses.
fn written(
    input: &mut Input<'_>,
    write: impl FnOnce(*mut u8, usize, Option<&mut MaybeUninit<usize>>) -> PostroadStatus,
) -> Option<Vec<u8>> {
    let mut buffer = arguments::buffer(input);
    let mut len = MaybeUninit::new(0);
    let status = write(buffer.as_mut_ptr(), buffer.len(), Some(&mut len));
    // SAFETY: it was initialised above.
    let len = unsafe { len.assume_init() };
    succeeded(status).then(|| buffer[..len].to_vec())
}

/// An on-board unit that hears its own frames.
struct Unit {
    sender: Box<PostroadSender>,
    receiver: Box<PostroadReceiver>,
    trust: Box<PostroadTrust>,
    holder: &'static Holder,
    files: Scratch,
    unix_us: i64,
}

impl Unit {
    fn open(input: &mut Input<'_>) -> Option<Self> {
        let (holder, files) = input.pick(&*VEHICLES);
        let files = Scratch::with_files(files);
        let unix_us = at(0).to_unix_micros();
        let config = arguments::sender_config(input);
        let policy = arguments::policy(input);
        let tickets = c_path(&files, "tickets");
        let trust = c_path(&files, "trust");
        // SAFETY: here and below, each pointer is null or leads to a value that outlives the call, with its true length.
        let trust = made(|out| unsafe { postroad_trust_new(trust.as_ptr(), out) }).unwrap();
        // SAFETY: as above.
        let mut sender = made(|out| unsafe {
            postroad_sender_open_with(tickets.as_ptr(), null(), Some(&config), unix_us, out)
        })?;
        succeeded(postroad_sender_declare_clock(Some(&mut sender), unix_us, 0));
        // SAFETY: as above.
        let receiver =
            made(|out| unsafe { postroad_receiver_new(Some(&trust), Some(&policy), out) })?;
        Some(Self {
            sender,
            receiver,
            trust,
            holder,
            files,
            unix_us,
        })
    }

    fn send(&mut self, input: &mut Input<'_>) {
        // SAFETY: as in `open`.
        arguments::with_message(input, |message| unsafe {
            succeeded(postroad_sender_send(
                Some(&mut self.sender),
                Some(message),
                self.unix_us,
            ))
        });
    }

    /// The sender's next frame, damaged.
    fn receive(&mut self, input: &mut Input<'_>) {
        // SAFETY: as in `open`.
        let frame = written(input, |buffer, capacity, len| unsafe {
            postroad_sender_next_frame(Some(&mut self.sender), buffer, capacity, len)
        });
        let frame = input.damage(&frame.unwrap_or_default());
        let position = arguments::position(input);
        let [has_position, time_from_message, ..] = input.flags();
        let reception = PostroadReception {
            tag: input.number_or(0),
            network: arguments::name(input, arguments::NETWORKS),
            position: if has_position {
                &raw const position
            } else {
                null()
            },
            omitted_data: null(),
            omitted_data_len: 0,
            time_from_message,
            reserved: [0; 4],
        };
        let receiver = Some(&mut *self.receiver);
        // SAFETY: as in `open`.
        succeeded(unsafe {
            postroad_receiver_receive_with(
                receiver,
                frame.as_ptr(),
                frame.len(),
                Some(&reception),
                self.unix_us,
            )
        });
    }

    fn take_events(&mut self, input: &mut Input<'_>) {
        let mut payload = arguments::buffer(input);
        let mut event = MaybeUninit::uninit();
        // SAFETY: as in `open`.
        while succeeded(unsafe {
            postroad_receiver_next_event(
                Some(&mut self.receiver),
                Some(&mut event),
                payload.as_mut_ptr(),
                payload.len(),
            )
        }) {}
        let mut event = MaybeUninit::uninit();
        while succeeded(postroad_sender_next_event(
            Some(&mut self.sender),
            Some(&mut event),
        )) {}
    }

    fn set_clock(&mut self, input: &mut Input<'_>) {
        let usual = self.unix_us.wrapping_add(1000 * i64::from(input.byte()));
        self.unix_us = input.number_or(usual as u64) as i64;
        let elapsed_us = self.unix_us.wrapping_sub(at(0).to_unix_micros());
        let monotonic_us = input.number_or(elapsed_us as u64);
        succeeded(postroad_sender_declare_clock(
            Some(&mut self.sender),
            self.unix_us,
            monotonic_us,
        ));
        succeeded(postroad_receiver_advance(
            Some(&mut self.receiver),
            self.unix_us,
        ));
    }

    fn send_keys(&mut self, input: &mut Input<'_>) {
        let [is_last, ..] = input.flags();
        let deadline = &mut MaybeUninit::uninit();
        succeeded(postroad_sender_next_deadline(
            Some(&self.sender),
            is_last,
            Some(deadline),
        ));
        let position = arguments::position(input);
        succeeded(postroad_sender_send_keys(
            Some(&mut self.sender),
            is_last,
            Some(&position),
            self.unix_us,
        ));
    }

    fn make_cam(&mut self, input: &mut Input<'_>) {
        let position = arguments::position(input);
        // SAFETY: as in `open`.
        let cam = written(input, |buffer, capacity, len| unsafe {
            postroad_sender_make_cam(
                Some(&mut self.sender),
                Some(&position),
                self.unix_us,
                buffer,
                capacity,
                len,
            )
        });
        assert!(cam.is_none_or(|it| !it.is_empty()));
        let payload = input.damage(&samples::cam_payload(1, 0));
        let [mut offset, mut len] = [MaybeUninit::new(0); 2];
        let port = &mut MaybeUninit::uninit();
        // SAFETY: as in `open`, and both numbers were initialised above.
        let end = unsafe {
            succeeded(postroad_geonetworking_body(
                payload.as_ptr(),
                payload.len(),
                Some(port),
                Some(&mut offset),
                Some(&mut len),
            ));
            offset.assume_init() + len.assume_init()
        };
        assert!(end <= payload.len());
    }

    fn set_network(&mut self, input: &mut Input<'_>) {
        let network = arguments::name(input, arguments::NETWORKS);
        let address: [u8; 6] = input.array();
        // SAFETY: as in `open`.
        succeeded(unsafe {
            postroad_sender_set_network(Some(&mut self.sender), network, address.as_ptr())
        });
    }

    /// To its own ticket.
    fn encrypt(&mut self, input: &mut Input<'_>) {
        let scheme = arguments::name(input, &[c"ml-kem-768+p256", c"ml-kem-768", c"ecies-p256"]);
        let [is_signed, ..] = input.flags();
        let signer = is_signed.then_some(&*self.sender);
        let recipient = arguments::Certified::damaged(input, &self.holder.certified());
        let script = input.counted();
        let encrypted = arguments::with_message(&mut Input(script), |message| {
            // SAFETY: as in `open`.
            written(input, |buffer, capacity, len| unsafe {
                postroad_encrypt(
                    Some(&recipient.view()),
                    Some(&self.trust),
                    scheme,
                    signer,
                    Some(message),
                    self.unix_us,
                    buffer,
                    capacity,
                    len,
                )
            })
        });
        let encrypted = input.damage(&encrypted.unwrap_or_default());
        let path = c_path(&self.files, "tickets/0.key");
        // SAFETY: as in `open`.
        let key = made(|out| unsafe { postroad_decryption_key_open(path.as_ptr(), null(), out) });
        let is_secured = &mut MaybeUninit::uninit();
        // SAFETY: as in `open`.
        written(input, |buffer, capacity, len| unsafe {
            postroad_decrypt(
                key.as_deref(),
                encrypted.as_ptr(),
                encrypted.len(),
                buffer,
                capacity,
                len,
                Some(is_secured),
            )
        });
    }

    /// The calls that take no number.
    fn maintain(&mut self, input: &mut Input<'_>) {
        let receiver = Some(&mut *self.receiver);
        succeeded(match input.index(7) {
            0 => postroad_receiver_flush(receiver),
            1 => postroad_receiver_finish(receiver),
            2 => postroad_receiver_set_trust(receiver, Some(&self.trust)),
            3 => postroad_receiver_usage(receiver.as_deref(), Some(&mut MaybeUninit::uninit())),
            4 => postroad_receiver_next_deadline(
                receiver.as_deref(),
                Some(&mut MaybeUninit::uninit()),
            ),
            5 => postroad_sender_listen(Some(&mut self.sender), receiver),
            _ => postroad_sender_change_pseudonym(Some(&mut self.sender), self.unix_us),
        });
    }

    /// From memory, with damaged certificates and secrets.
    fn load_credentials(&mut self, input: &mut Input<'_>) {
        let ticket = arguments::Certified::damaged(input, &self.holder.certified());
        let issuer = arguments::Certified::damaged(input, &self.holder.chain[0]);
        let keys = &self.holder.keys;
        let secret = input.damage(&keys.signing.to_secret_bytes().unwrap());
        let pq_secret =
            (keys.post_quantum.as_ref()).map(|it| input.damage(&it.to_secret_bytes().unwrap()));
        let key = arguments::key(&secret);
        let pq_key = pq_secret.as_deref().map(arguments::key);
        // SAFETY: as in `open`.
        let credentials = made(|out| unsafe {
            postroad_credentials_new(
                Some(&ticket.view()),
                Some(&key),
                pq_key.as_ref(),
                &issuer.view(),
                1,
                out,
            )
        });
        succeeded(postroad_sender_change_credentials(
            Some(&mut self.sender),
            credentials.as_deref(),
        ));
    }
}

fn c_path(files: &Scratch, name: &str) -> CString {
    CString::new(files.path.join(name).to_str().unwrap()).unwrap()
}
