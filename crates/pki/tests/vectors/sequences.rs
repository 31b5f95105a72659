//! The sequences of frames, through the Receiver and out of the Sender.

use std::collections::BTreeMap;
use std::time::Duration;

use postroad_crypto::SigningKey;
use postroad_station::{
    Backend, Certified, Credentials, Event, InlineExecutor, Outgoing, Policy, Receiver, Reception,
    Sender, SenderConfig, TrustStore,
};
use postroad_wire::trailer::{ObjectKind, Trailer};
use postroad_wire::{Ieee1609Dot2Data, Psid, Time64};
use serde_json::{Value, json};

use crate::derive::{Holder, bytes, items, named, parts, text};
use crate::{MODES, load};

#[test]
fn each_sequence_gets_its_published_verdicts() {
    let mut count = 0;
    for name in MODES {
        let file = load(name);
        for sequence in items(&file["sequences"]) {
            for backend in [Backend::Tuned, Backend::Library] {
                let verdicts = receive(&file, sequence, backend);
                assert_eq!(
                    verdicts, sequence["expected"],
                    "{name}: {}",
                    sequence["name"]
                );
            }
            count += 1;
        }
    }
    assert_eq!(count, 44);
}

#[test]
fn the_sender_makes_the_published_frames_up_to_fresh_signatures() {
    let mut count = 0;
    for name in MODES {
        let file = load(name);
        for sequence in items(&file["sequences"]) {
            let Some(settings) = sequence.get("sender") else {
                continue;
            };
            let published = items(&sequence["frames"]).iter();
            let published = published.map(|frame| without_randomness(&bytes(&frame["frame"])));
            let sent = send(&file, settings);
            assert_eq!(
                sent.iter()
                    .map(|frame| without_randomness(frame))
                    .collect::<Vec<_>>(),
                published.collect::<Vec<_>>(),
                "{name}: {}",
                sequence["name"]
            );
            count += 1;
        }
    }
    assert_eq!(count, 11);
}

fn time(entry: &Value) -> Time64 {
    Time64(entry["time"].as_u64().unwrap())
}

fn trust(file: &Value, names: &Value) -> TrustStore {
    let material = |name: &Value| match name.as_str().unwrap().rsplit_once('.').unwrap() {
        (holder, "oer") => bytes(&named(&file["certificates"], holder).unwrap()["certificate"]),
        (holder, "att") => bytes(&named(&file["certificates"], holder).unwrap()["attestation"]),
        (list, "batches") => bytes(&named(&file["batch_lists"], list).unwrap()["list"]),
        (list, _) => bytes(&named(&file["lists"], list).unwrap()["list"]),
    };
    let files = Vec::from_iter(items(names).iter().map(material));
    let mut trust = TrustStore::new();
    trust.add_all(files.iter().map(Vec::as_slice));
    trust
}

/// Where each message stands once nothing more can change, in the order of their first frames.
fn receive(file: &Value, sequence: &Value, backend: Backend) -> Value {
    let mut policy = Policy::requiring(sequence["require"].as_str().unwrap().parse().unwrap());
    policy.clock_bound = sequence["clock_bound_us"]
        .as_u64()
        .map(Duration::from_micros);
    let mut receiver = Receiver::new(trust(file, &sequence["trust"]), policy);
    let mut executor = InlineExecutor::new(backend);
    for (tag, frame) in (0..).zip(items(&sequence["frames"])) {
        receiver.receive(&bytes(&frame["frame"]), Reception::tagged(tag), time(frame));
        executor.run(&mut receiver, time(frame));
    }
    let end = receiver.time();
    receiver.finish();
    executor.run(&mut receiver, end);

    let mut verdicts = BTreeMap::new();
    while let Some(event) = receiver.poll_event() {
        match event {
            Event::Accepted(delivery) => {
                let verdict = json!({
                    "verdict": "accepted",
                    "protection": delivery.protection().name(),
                    "payload": text(delivery.payload()),
                });
                verdicts.insert(delivery.tag(), verdict);
            }
            Event::Upgraded {
                tag, protection, ..
            } => {
                verdicts.get_mut(&tag).unwrap()["protection"] = protection.name().into();
            }
            Event::Rejected(refusal) => {
                let reason = refusal.rejection.reason();
                let verdict = json!({"verdict": reason.verdict(), "reason": reason.name()});
                verdicts.insert(refusal.tag, verdict);
            }
            _ => {}
        }
    }
    verdicts.into_values().collect()
}

fn send(file: &Value, settings: &Value) -> Vec<Vec<u8>> {
    let key = |name| {
        let key = file["test_only_secret_keys"].get(name)?;
        let algorithm = key["algorithm"].as_str().unwrap().parse().unwrap();
        Some(SigningKey::from_secret_bytes(algorithm, &bytes(&key["secret"])).unwrap())
    };
    let Holder {
        certificate,
        attestation,
    } = Holder::named(file, "ticket");
    let ticket = Certified {
        certificate,
        attestation,
    };
    let credentials = Credentials::new(ticket, key("ticket").unwrap(), key("co_signing"), vec![]);

    let mut config = SenderConfig::default();
    config.mtu = settings["mtu"].as_u64().unwrap() as usize;
    config.split = settings["split"].as_str().unwrap().parse().unwrap();
    config.schedule = settings["schedule"].as_str().unwrap().parse().unwrap();
    config.redundancy_percent = settings["redundancy_percent"].as_u64().unwrap() as u16;
    config.repeat_message = settings["repeat_message"].as_bool().unwrap();
    let mut sender = Sender::new(credentials.unwrap(), config).unwrap();
    let frames_of = |message: &Value| {
        let psid = Psid(message["psid"].as_u64().unwrap() as u32);
        let payload = bytes(&message["payload"]);
        sender
            .send(&Outgoing::new(psid, &payload), time(message))
            .unwrap()
            .frames
    };
    items(&settings["messages"])
        .iter()
        .flat_map(frames_of)
        .collect()
}

/// All of a frame that does not depend on a signature made just now. Pieces of attestations stay whole.
fn without_randomness(frame: &[u8]) -> Vec<String> {
    let (message, trailer) = parts(frame);
    let signature_len = Ieee1609Dot2Data::decode(message).map_or(0, |(data, _)| {
        data.signed().unwrap().signature.as_bytes().len()
    });
    let mut shape = vec![
        format!("{} bytes", frame.len()),
        hex::encode(&message[..message.len() - signature_len]),
    ];
    for piece in trailer.iter().flat_map(Trailer::pieces) {
        let mut name = piece.object;
        let mut data = piece.data.to_vec();
        if !matches!(name.kind, ObjectKind::Attestation | ObjectKind::MessageHead) {
            name.check = [0; 3];
            data.fill(0);
        }
        if name.kind == ObjectKind::Message {
            name.subject = [0; 8];
        }
        shape.push(format!("{name:?} {} {}", piece.index, hex::encode(data)));
    }
    shape
}
