//! The Receiver under a script that loses, reorders, repeats, damages and forges genuine traffic.

mod listener;
mod traffic;

use std::time::Duration;

use postroad_crypto::hash::sha256;
use postroad_station::{Outgoing, Sender, SenderConfig, Split};
use postroad_wire::trailer::{self, Entry, ObjectKind, ObjectName, Piece};
use postroad_wire::{
    HeaderInfo, Ieee1609Dot2Data, InnerData, Payload, Psid, Signer, encode_tbs_data,
};

use crate::input::{Input, counted, seed};
use crate::samples::{self, PARIS, at};
use listener::Listener;
use traffic::{HONEST, TRAFFIC, Vehicle, cut};

/// Longer scripts find no more, and are slow.
const MAX_FRAMES: u64 = 300;
const MAX_STEPS: usize = 40;
/// The last of a listener's flags.
const CLOCK_BOUND_FLAG: u8 = 0x80;

type Step = fn(&mut Input<'_>, &Vehicle, &mut Listener);
const STEPS: [Step; 10] = [
    play, damage, graft, recut, sign, wait, work, set_trust, invent, answer,
];

pub fn run(input: &[u8]) -> bool {
    let input = &mut Input(input);
    let mut listener = Listener::new(input);
    for _ in 0..MAX_STEPS {
        if input.is_empty() || listener.frames_heard() > MAX_FRAMES {
            break;
        }
        let step = input.pick(&STEPS);
        let vehicle = input.pick(&TRAFFIC.vehicles);
        step(input, vehicle, &mut listener);
    }
    listener.finish();
    listener.deliveries > 0
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let header = HeaderInfo {
        generation_location: Some(PARIS.into()),
        ..HeaderInfo::new(Psid::DENM, at(900))
    };
    let tbs_data = counted(&encode_tbs_data(&Payload::unsecured(b"ice"), &header));
    for (number, vehicle) in (0..).zip(&TRAFFIC.vehicles[..HONEST]) {
        let best = vehicle.best.unwrap() as u8;
        let play_all = [0, number, 0, 47, 0, 0, number, 48, 47, 0];
        if vehicle.holder.supplements.delayed_keys.is_some() {
            // With every flag but the clock bound off, and a second earlier, so that the first tags are in time.
            let go_back = [5, number, 2, (-10i8).cast_unsigned()];
            let first = [0, number, 0, 0, 0, 5, number, 2, 9];
            seeds.push(
                [
                    &[best, CLOCK_BOUND_FLAG, 0][..],
                    &go_back,
                    &first,
                    &play_all,
                ]
                .concat(),
            );
        } else {
            seeds.push(seed(&[best, 0, 0], play_all));
        }
        let steps: [&[u8]; 9] = [
            &[0, number, 0, 14, 0],
            &[1, number, 3, 1, 5, 0, 0, 9, 1],
            &[2, number, 0, number + 1, 1],
            &[3, number, 2, 0, 0, 0, 2, 64, 0],
            &[5, number, 1, 50],
            &[6, number, 1, 0],
            &[9, number],
            &[0, number, 10, 8, 2],
            &[7, number, 2],
        ];
        seeds.push(seed(&[0, number & 1, number % 3], steps.concat()));
        if number % 6 == 0 {
            seeds.push(seed(&[0, 16, 0, 4, number, 1], &tbs_data));
        }
    }
    seeds.push(seed(
        &[0, 8, 1, 0, 0, 0, 9, 0, 8, 0, 9],
        counted(&TRAFFIC.vehicles[6].frames[0]),
    ));
    seeds
}

/// A run of frames, less those that a pattern loses.
fn play(input: &mut Input<'_>, vehicle: &Vehicle, listener: &mut Listener) {
    let first = input.index(vehicle.frames.len());
    let count = input.index(48);
    let lost = input.flags();
    let frames = vehicle.frames[first..].iter().take(count + 1);
    for (frame, _) in frames.zip(lost.iter().cycle()).filter(|(_, lost)| !**lost) {
        listener.hear(frame);
    }
}

fn damage(input: &mut Input<'_>, vehicle: &Vehicle, listener: &mut Listener) {
    let frame = input.pick(&vehicle.frames);
    listener.hear(&input.damage(frame));
}

/// One frame's message with another's trailer, which may be none.
fn graft(input: &mut Input<'_>, vehicle: &Vehicle, listener: &mut Listener) {
    let (message, _) = cut(input.pick(&vehicle.frames).as_slice());
    let other = input.pick(&TRAFFIC.vehicles);
    let (_, trailer) = cut(input.pick(&other.frames).as_slice());
    listener.hear(&[message, trailer].concat());
}

/// Any object, damaged, under any name and in pieces of any size, but with the right hash.
fn recut(input: &mut Input<'_>, vehicle: &Vehicle, listener: &mut Listener) {
    use ObjectKind::*;
    let (kind, subject, bytes) = input.pick(&vehicle.objects);
    let bytes = input.damage(bytes);
    let kinds = [
        *kind,
        Attestation,
        CoSignature,
        ListSignature,
        Message,
        MessageHead,
        MessageSignature,
        BatchPath,
        CommittedAttestation,
        SegmentPath,
    ];
    let kind = *input.pick(&kinds);
    let hash = sha256(&[&bytes]);
    let subject = match input.index(TRAFFIC.vehicles.len() + 1).checked_sub(1) {
        _ if matches!(kind, Message | MessageHead) => *hash.first_chunk().unwrap(),
        Some(other) => input.pick(&TRAFFIC.vehicles[other].objects).1,
        None => *subject,
    };
    let object = ObjectName {
        kind,
        subject,
        check: *hash.first_chunk().unwrap(),
        len: bytes.len() as u16,
        piece_len: input.number().min(bytes.len() as u16).max(1),
        split: *input.pick(Split::ALL),
    };
    for (index, data) in (0..32).zip(bytes.chunks(object.piece_len.into())) {
        let mut frame = Vec::new();
        trailer::append(
            &mut frame,
            &[Entry::Piece(Piece {
                object,
                index,
                data,
            })],
        );
        listener.hear(&frame);
    }
}

/// A ticket's own holder signs any `tbsData`, and may send its whole chain.
fn sign(input: &mut Input<'_>, vehicle: &Vehicle, listener: &mut Listener) {
    let holder = &vehicle.holder;
    let form = input.index(3);
    let tbs_data = input.counted();
    let ticket = &holder.certificate;
    let signer = match form {
        0 => Signer::certificate(ticket.as_bytes()),
        1 => Signer::chain(ticket.as_bytes(), holder.chain[0].certificate.as_bytes()).unwrap(),
        _ => Signer::Digest(vehicle.id),
    };
    let frame = samples::sign(tbs_data, &holder.keys.signing, Some(ticket), &signer);
    if let Ok((data, _)) = Ieee1609Dot2Data::decode(&frame) {
        let payload = data.signed().unwrap().payload;
        let bytes = match payload.data {
            Some(InnerData::Unsecured(bytes) | InnerData::Secured(bytes)) => bytes,
            None => payload
                .external_hash
                .map_or(&[][..], |hash| hash.as_bytes()),
        };
        listener.signed.push((vehicle.id, bytes.to_vec()));
    }
    listener.hear(&frame);
}

/// From milliseconds to months, forwards or back.
fn wait(input: &mut Input<'_>, _: &Vehicle, listener: &mut Listener) {
    let unit_ms = *input.pick(&[1, 10, 100, 10_000, 100_000_000]);
    let steps = input.byte().cast_signed();
    let step = Duration::from_millis(unit_ms * u64::from(steps.unsigned_abs()));
    let now = listener.now;
    listener.set_time(if steps < 0 { now - step } else { now + step });
}

fn work(input: &mut Input<'_>, _: &Vehicle, listener: &mut Listener) {
    listener.work_badly(input.byte().into(), input.flags());
    listener.is_lazy ^= true;
}

fn set_trust(input: &mut Input<'_>, _: &Vehicle, listener: &mut Listener) {
    listener.set_trust(input.index(TRAFFIC.stores.len()));
}

/// The fuzzer's own bytes, as a flood in which the end of a leading piece's subject counts up.
fn invent(input: &mut Input<'_>, _: &Vehicle, listener: &mut Listener) {
    let copies = input.index(64);
    let mut frame = input.counted().to_vec();
    for _ in 0..=copies {
        listener.hear(&frame);
        if let Some(byte) = frame.get_mut(16) {
            *byte = byte.wrapping_add(1);
        }
    }
}

/// The listening station's own sender acts on what was asked of it.
fn answer(_: &mut Input<'_>, vehicle: &Vehicle, listener: &mut Listener) {
    let config = SenderConfig::default();
    let mut sender = Sender::new(vehicle.holder.credentials().unwrap(), config.clone()).unwrap();
    sender.listen(&mut listener.receiver);
    let sent = sender
        .send(&Outgoing::new(Psid::CAM, b"here"), at(0))
        .unwrap();
    assert!(sent.frames.iter().all(|frame| frame.len() <= config.mtu));
}
