//! The `derived` values of batches and delayed keys.

use postroad_crypto::short_hash::{Purpose, short_hash, step_down};
use postroad_crypto::{SigningKey, Zeroizing};
use postroad_station::batches;
use postroad_station::delayed_keys::{self, DelayedKeys, KeySchedule, SEGMENT_LEN, segments_for};
use postroad_station::hash_tree::{HashTree, leaf_position};
use postroad_station::signing::{attestation_input, binding};
use postroad_wire::attestation::Attestation;
use postroad_wire::batch::{BatchList, BatchPath};
use postroad_wire::trailer::{Entry, Trailer};
use postroad_wire::tree::{Node, SegmentPath};
use postroad_wire::{Certificate, Ieee1609Dot2Data};
use serde_json::{Value, json};

use crate::derive::{Holder, bytes, items, parts, text};

/// Sets `derived` in the lists of cases that only these files have.
pub fn fill(file: &mut Value) {
    let given = file.clone();
    let mut each = |key, derive: &dyn Fn(&Value) -> Value| {
        for case in file
            .get_mut(key)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            case["derived"] = derive(case);
        }
    };
    each("batch_lists", &|case| of_list(case, &given));
    each("batch_paths", &|case| of_path(case, &given));
    each("commitments", &|case| of_commitment(case, &given));
    each("segments", &|case| of_segment(case, &Keys::of(&given)));
    each("tags", &|case| of_tag(case, &Keys::of(&given)));
}

/// All of a ticket's delayed keys, from its secret.
pub struct Keys {
    pub ticket: Certificate,
    made: DelayedKeys,
    salt: Node,
}

impl Keys {
    pub fn new(ticket: &Certificate, key: &SigningKey, secret: [u8; 32]) -> Self {
        let lifetime = std::time::Duration::from_micros(ticket.tbs().validity.duration.as_micros());
        let count = segments_for(lifetime);
        Self {
            ticket: ticket.clone(),
            made: DelayedKeys::make(Zeroizing::new(secret), key.public_key(), count, 0..count)
                .unwrap(),
            salt: delayed_keys::salt_of(key.public_key()),
        }
    }

    fn of(file: &Value) -> Self {
        let secrets = &file["test_only_secret_keys"];
        let algorithm = secrets["ticket"]["algorithm"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        let key =
            SigningKey::from_secret_bytes(algorithm, &bytes(&secrets["ticket"]["secret"])).unwrap();
        let secret = bytes(&secrets["delayed_keys"]).try_into().unwrap();
        Self::new(&Holder::named(file, "ticket").certificate, &key, secret)
    }

    pub fn key(&self, index: u32) -> Node {
        let last = index | (SEGMENT_LEN - 1);
        let seeded = short_hash(
            Purpose::SegmentSeed,
            &self.salt,
            index / SEGMENT_LEN,
            &[&**self.made.secret()],
        );
        step_down(&self.salt, last, seeded, last - index)
    }

    pub fn path(&self, segment: u32) -> SegmentPath {
        let first = segment * SEGMENT_LEN;
        let depth = self.made.commitment().depth;
        let leaves = (0..).zip(self.made.leaves());
        let tree = HashTree::new(
            Purpose::SegmentNode,
            &self.salt,
            depth,
            leaves,
            self.made.secret(),
        );
        SegmentPath {
            segment,
            anchor: step_down(&self.salt, first, self.key(first), 1),
            siblings: tree.siblings(segment).unwrap(),
        }
    }
}

fn of_list(case: &Value, file: &Value) -> Value {
    let list = BatchList::decode(&bytes(&case["list"])).unwrap();
    let signer = Holder::named(file, "authority").certificate;
    let input = batches::list_input(
        list.signature.algorithm(),
        (list.authority, &signer),
        &list.batches,
    );
    let batches = list.batches.iter().map(|it| {
        json!({
            "number": it.number, "start": it.start.0, "end": it.end.0, "depth": it.depth,
            "salt": text(it.salt), "root": text(it.root),
        })
    });
    json!({"batches": batches.collect::<Value>(), "signature_input": text(input)})
}

fn of_path(case: &Value, file: &Value) -> Value {
    let path = BatchPath::decode(&bytes(&case["path"])).unwrap();
    let list = BatchList::decode(&bytes(&items(&file["batch_lists"])[0]["list"])).unwrap();
    let batch = list
        .batches
        .iter()
        .find(|it| it.number == path.batch)
        .unwrap();
    let [ticket, issuer] =
        ["ticket", "authority"].map(|name| Holder::named(file, name).certificate);
    let input = attestation_input(
        list.signature.algorithm(),
        &path.claims.encode(),
        &ticket,
        &issuer,
    );
    let leaf = batches::leaf(&batch.salt, leaf_position(batch.depth, path.index), &input);
    json!({"batch": path.batch, "index": path.index, "leaf_input": text(input), "leaf": text(leaf)})
}

fn of_commitment(case: &Value, file: &Value) -> Value {
    let attestation = Attestation::decode(&bytes(&case["attestation"])).unwrap();
    let keys = Keys::of(file);
    let issuer = Holder::named(file, "authority").certificate;
    let algorithm = attestation.signature().algorithm();
    let commitment = keys.made.commitment();
    assert_eq!(attestation.claims().commitment, Some(commitment));
    json!({
        "salt": text(keys.salt),
        "segments": keys.made.segments().end,
        "depth": commitment.depth,
        "root": text(commitment.root),
        "signature_input": text(attestation_input(algorithm, attestation.signed_bytes(), &keys.ticket, &issuer)),
    })
}

fn of_segment(case: &Value, keys: &Keys) -> Value {
    let segment = case["segment"].as_u64().unwrap() as u32;
    let path = keys.path(segment);
    json!({
        "last_key": text(keys.key((segment + 1) * SEGMENT_LEN - 1)),
        "first_key": text(keys.key(segment * SEGMENT_LEN)),
        "anchor": text(path.anchor),
        "leaf": text(keys.made.leaves().nth(segment as usize).unwrap()),
        "path": text(path.encode()),
    })
}

fn of_tag(case: &Value, keys: &Keys) -> Value {
    let frame = bytes(&case["frame"]);
    let (message, trailer) = parts(&frame);
    let tagged = trailer
        .iter()
        .flat_map(Trailer::entries)
        .find_map(|entry| match entry {
            Entry::Tagged(tagged) => Some(tagged),
            _ => None,
        });
    let (data, _) = Ieee1609Dot2Data::decode(message).unwrap();
    let signed = data.signed().unwrap();
    let schedule = KeySchedule::of(&keys.ticket);
    let generated = signed.header.generation_time.unwrap();
    let index = schedule
        .tag_index(generated, tagged.unwrap().margin)
        .unwrap();
    let key = keys.key(index);
    let tag = delayed_keys::tag(
        &keys.salt,
        (index, &key),
        &binding(&keys.ticket),
        &signed.canonical_tbs_data(),
    );
    json!({
        "shown_index": schedule.newest_released(generated),
        "index": index,
        "release_time": schedule.release_time(index).0,
        "key": text(key),
        "tag_key": text(short_hash(Purpose::TagKey, &keys.salt, index, &[&key])),
        "tag": text(tag),
    })
}
