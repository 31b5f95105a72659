//! The files for `+batch` and `tesla`.

use std::time::Duration;

use postroad_pki::{Holder, KeySpec, Keys, Profile, Sealer};
use postroad_station::Split;
use postroad_station::delayed_keys::KeySchedule;
use postroad_wire::trailer::ObjectKind::{
    Attestation, BatchPath, CommittedAttestation, SegmentPath,
};
use postroad_wire::trailer::{self, Entry, LoneKey, Margin, ObjectKind, Tagged, Trailer};
use postroad_wire::{Time64, ValidityPeriod};
use serde_json::{Value, json};

use crate::derive::{parts, text};
use crate::traffic::Expected::{self, Accepted, Rejected};
use crate::traffic::{Pki, Traffic, authority_keys, config};
use crate::{Outcome, START, derive_hashes};

const CLOCK_BOUND: Duration = Duration::from_millis(5);

/// Seals the ticket with two others, and gives the batch list.
fn seal(pki: &mut Pki) -> Outcome<Vec<u8>> {
    let mut tickets = vec![pki.ticket.clone()];
    for _ in 0..2 {
        let mut profile = Profile::ticket(START);
        profile.validity = pki.ticket.certificate.tbs().validity;
        let keys = Keys::generate(KeySpec::ticket("classical".parse()?))?;
        tickets.push(pki.authority.issue_to(&profile, keys)?);
    }
    let batch = pki.authority.seal(&mut tickets)?;
    pki.ticket = tickets.swap_remove(0);
    Ok(pki.authority.sealer()?.list(vec![batch])?)
}

fn path_of(ticket: &Holder) -> Outcome<Vec<u8>> {
    Ok(ticket
        .supplements
        .batch_path
        .as_ref()
        .ok_or("not sealed")?
        .encode())
}

pub fn batch() -> Outcome {
    const SUITE: &str = "partial:ml-dsa-44+batch";
    let mut pki = Pki::uniform(SUITE)?;
    let list = seal(&mut pki)?;
    let listed = pki.trust(&["sealed.batches"]);
    let stale = pki.trust(&[]);
    let ticket = pki.ticket.clone();
    let path = path_of(&pki.ticket)?;

    let sent = Traffic::send(&ticket, config(1428, Split::Coded), 2, START)?.changed(|_| ());
    let protected = Accepted("pq-certificate");
    pki.add(
        "the path in place of the attestation",
        &listed,
        "pq-certificate",
        sent.clone(),
        protected,
    );
    pki.add(
        "a receiver without the list",
        &stale,
        "classical",
        sent.clone(),
        Accepted("classical"),
    );

    let bare = Traffic::bare(&ticket, START)?;
    let with = |kind, object: &[u8]| bare.with_objects(&[(kind, ticket.id().0, object)]);
    let attestation = ticket.attestation.as_ref().ok_or("no attestation")?;
    let fallback = with(Attestation, attestation.as_bytes());
    pki.add(
        "the signed attestation, for such a receiver",
        &stale,
        "pq-certificate",
        fallback,
        protected,
    );
    let mut changed = path.clone();
    *changed.last_mut().ok_or("no path")? ^= 1;
    pki.add(
        "a changed sibling",
        &listed,
        "pq-certificate",
        with(BatchPath, &changed),
        Rejected("pq-invalid"),
    );
    let mut short = ticket.supplements.batch_path.clone().ok_or("not sealed")?;
    short.siblings.pop();
    let short = with(BatchPath, &short.encode());
    pki.add(
        "a path that is shorter than its batch is deep",
        &listed,
        "pq-certificate",
        short,
        Rejected("pq-invalid"),
    );

    let forger = Keys::generate(authority_keys(SUITE)?)?;
    let forger = Sealer {
        certificate: &pki.authority.certificate,
        key: forger.post_quantum.as_ref().ok_or("no second key")?,
    };
    let forged = forger.list(postroad_wire::batch::BatchList::decode(&list)?.batches)?;
    let misled = pki.trust(&["forged.batches"]);
    pki.add(
        "a list under another key is refused",
        &misled,
        "classical",
        sent,
        Accepted("classical"),
    );

    let mut file = pki.into_file("partial:ml-dsa-44+batch: a batch of three tickets.")?;
    file["batch_lists"] =
        json!([{"name": "sealed", "list": text(list)}, {"name": "forged", "list": text(forged)}]);
    file["batch_paths"] = json!([{"name": "the ticket's", "path": text(path)}]);
    Ok(file)
}

pub fn tesla() -> Outcome {
    const SUITE: &str = "tesla:falcon-512+batch";
    let mut pki = Pki::uniform(SUITE)?;
    // A quarter of an hour has nine segments. The second begins 0.4 s after the first message.
    let mut profile = Profile::ticket(START);
    profile.validity = ValidityPeriod {
        start: (START - Duration::from_secs(102)).to_time32(),
        duration: postroad_wire::Duration::at_most(Duration::from_secs(900)),
    };
    pki.ticket = pki.authority.issue_to(&profile, pki.ticket.keys.clone())?;
    pki.authority
        .add_delayed_keys(&mut pki.ticket, SUITE.parse()?, None)?;
    let list = seal(&mut pki)?;
    let ticket = pki.ticket.clone();
    let (delayed_keys, committed) = ticket.supplements.delayed_keys.as_ref().ok_or("no keys")?;
    let secret = **delayed_keys.secret();

    let sent = Traffic::with_keys(&ticket, 8, START)?;
    add_traffic(&mut pki, &sent)?;
    add_single_messages(
        &mut pki,
        &derive_hashes::Keys::new(&ticket.certificate, &ticket.keys.signing, secret),
    )?;

    let mut file = pki.into_file("tesla:falcon-512+batch, with a ticket of 15 minutes.")?;
    file["test_only_secret_keys"]["delayed_keys"] = text(secret);
    file["batch_lists"] = json!([{"name": "sealed", "list": text(list)}]);
    file["batch_paths"] = json!([{"name": "the ticket's", "path": text(path_of(&ticket)?)}]);
    file["commitments"] =
        json!([{"name": "the ticket's", "attestation": text(committed.as_bytes())}]);
    let segment = |(name, segment)| json!({"name": name, "segment": segment});
    file["segments"] = [("the first", 0), ("the second", 1), ("the last", 8)]
        .map(segment)
        .into();
    let messages = sent
        .frames
        .iter()
        .filter(|(_, frame)| !trailer::is_continuation(frame));
    let tag = |(number, (_, frame)): (usize, &(Time64, Vec<u8>))| json!({"name": format!("message {number}"), "frame": text(frame)});
    file["tags"] = messages.enumerate().skip(2).take(3).map(tag).collect();
    Ok(file)
}

/// A sequence for a receiver that has a clock bound.
fn add(pki: &mut Pki, name: &str, trust: &[String], traffic: Traffic, expected: Expected) {
    let require = match expected {
        Accepted("pq-certificate") => "classical",
        _ => "pq-message",
    };
    pki.add(name, trust, require, traffic, expected);
    if let Some(sequence) = pki.sequences.last_mut() {
        sequence["clock_bound_us"] = json!(CLOCK_BOUND.as_micros());
    }
}

/// Frames as the Sender makes them.
fn add_traffic(pki: &mut Pki, sent: &Traffic) -> Outcome<()> {
    let listed = pki.trust(&["sealed.batches"]);
    let protected = Accepted("pq-message");
    add(
        pki,
        "messages across the end of a segment",
        &listed,
        sent.clone(),
        protected,
    );
    pki.add(
        "the same, without a clock bound",
        &listed,
        "classical",
        sent.clone(),
        Accepted("pq-certificate"),
    );

    let mut prompt = pki.ticket.clone();
    prompt
        .supplements
        .delayed_keys
        .iter_mut()
        .for_each(|(keys, _)| keys.prompt = true);
    let prompt = Traffic::with_keys(&prompt, 3, START)?;
    add(
        pki,
        "under +prompt each key has a frame",
        &listed,
        prompt,
        protected,
    );
    Ok(())
}

/// One message with all its evidence in its frame, and then a key.
fn add_single_messages(pki: &mut Pki, keys: &derive_hashes::Keys) -> Outcome<()> {
    let ticket = pki.ticket.clone();
    let listed = pki.trust(&["sealed.batches"]);
    let stale = pki.trust(&[]);
    let sent = Traffic::with_keys(&ticket, 1, START)?;
    let tagged = parts(&sent.frames[0].1)
        .1
        .iter()
        .flat_map(Trailer::entries)
        .find_map(|entry| match entry {
            Entry::Tagged(tagged) => Some(tagged),
            _ => None,
        });
    let tagged = tagged.ok_or("no tag")?;
    let bare = sent.changed(|frames| *frames = vec![(frames[0].0, parts(&frames[0].1).0.to_vec())]);
    let schedule = KeySchedule::of(&ticket.certificate);
    let index = schedule.tag_index(START, tagged.margin).ok_or("no index")?;

    let segment = keys.path(0).encode();
    let single = |(kind, word): (ObjectKind, &[u8]), tagged: Tagged, key: (u32, u32)| {
        let id = ticket.id().0;
        let objects = [(kind, id, word), (SegmentPath, id, &segment[..])];
        let (named, shown) = key;
        let mut frame = Vec::new();
        let key = LoneKey {
            ticket: id,
            index: named,
            key: keys.key(shown),
        };
        trailer::append(&mut frame, &[Entry::Key(key)]);
        let arrival = schedule.release_time(named.max(shown)) + Duration::from_millis(2);
        bare.with_entries(&objects, Some(Entry::Tagged(tagged)))
            .changed(|frames| frames.push((arrival, frame)))
    };
    let path = path_of(&ticket)?;
    let path = (BatchPath, &path[..]);
    let protected = Accepted("pq-message");
    let unprotected = Accepted("pq-certificate");

    let last_moment = schedule.release_time(index) - CLOCK_BOUND;
    for (name, arrival, expected) in [
        (
            "a frame that is in time by a microsecond",
            last_moment - Duration::from_micros(1),
            protected,
        ),
        (
            "a frame that is a microsecond later",
            last_moment,
            unprotected,
        ),
    ] {
        let delayed = single(path, tagged, (index, index)).changed(|frames| frames[0].0 = arrival);
        add(pki, name, &listed, delayed, expected);
    }
    add(
        pki,
        "a later key stands in for a lost one",
        &listed,
        single(path, tagged, (index + 3, index + 3)),
        protected,
    );
    add(
        pki,
        "a key under another index",
        &listed,
        single(path, tagged, (index, index + 1)),
        unprotected,
    );
    let mut changed = tagged;
    changed.tag[0] ^= 1;
    add(
        pki,
        "a changed tag",
        &listed,
        single(path, changed, (index, index)),
        Rejected("pq-invalid"),
    );
    let moved = Tagged {
        margin: Margin(tagged.margin.0 + 10),
        ..tagged
    };
    add(
        pki,
        "a tag under a longer margin than it was made for",
        &listed,
        single(path, moved, (index + 1, index + 1)),
        Rejected("pq-invalid"),
    );

    let (_, committed) = ticket.supplements.delayed_keys.as_ref().ok_or("no keys")?;
    let signed = single(
        (CommittedAttestation, committed.as_bytes()),
        tagged,
        (index, index),
    );
    add(
        pki,
        "the signed commitment, for a receiver without the list",
        &stale,
        signed,
        protected,
    );
    let plain = ticket.attestation.as_ref().ok_or("no attestation")?;
    let uncommitted = single((Attestation, plain.as_bytes()), tagged, (index, index));
    add(
        pki,
        "the attestation of version 1 has no commitment",
        &stale,
        uncommitted,
        unprotected,
    );
    Ok(())
}

pub fn trailers() -> Value {
    let case = |name: &str, entries: &[Entry<'_>]| {
        let mut bytes = Vec::new();
        trailer::append(&mut bytes, entries);
        json!({"name": name, "bytes": text(bytes)})
    };
    let tagged = |key| {
        Entry::Tagged(Tagged {
            margin: Margin(8),
            tag: [0x7a; 8],
            key,
        })
    };
    let key = LoneKey {
        ticket: [9; 8],
        index: 2049,
        key: [0x4b; 16],
    };
    let misshapen = |entry_type, body| Entry::Unknown { entry_type, body };
    json!({
        "format": 1,
        "description": "The trailer's entries for +batch and tesla.",
        "trailers": [
            case("a tag and a key", &[tagged(Some([0x4b; 16]))]),
            case("a tag alone", &[tagged(None)]),
            case("a key alone", &[Entry::Key(key)]),
            case("requests for two kinds", &[
                Entry::ObjectRequest(BatchPath, &[[8; 8], [9; 8]]),
                Entry::ObjectRequest(SegmentPath, &[[9; 8]]),
            ]),
            case("entries of other lengths, and a request for co-signatures", &[
                misshapen(3, &[8; 10]),
                misshapen(4, &[9; 27]),
                misshapen(5, &[7; 8]),
                misshapen(5, &[2; 9]),
            ]),
        ],
    })
}
