//! A PKI with one ticket, and sequences of frames from it.

use std::time::Duration;

use postroad_crypto::SigningKey;
use postroad_crypto::hash::sha256;
use postroad_pki::{Holder, KeySpec, Keys, Profile};
use postroad_station::{ClockReading, Outgoing, Schedule, Sender, SenderConfig, Split, Suite};
use postroad_wire::attestation::RequiredFrom;
use postroad_wire::trailer::{self, Entry, ObjectKind, ObjectName, Piece, Subject};
use postroad_wire::{Psid, Time64};
use serde_json::{Value, json};

use crate::derive::{parts, text};
use crate::{Outcome, START};

/// Short enough that no message stops waiting for its pieces.
const MESSAGE_INTERVAL: Duration = Duration::from_millis(40);

pub struct Pki {
    pub root: Holder,
    pub authority: Holder,
    pub ticket: Holder,
    pub lists: Vec<Value>,
    pub sequences: Vec<Value>,
}

pub fn authority_keys(suite: &str) -> Outcome<KeySpec> {
    Ok(KeySpec::authority(suite.parse()?))
}

impl Pki {
    /// The ticket's suite gives the mode.
    pub fn new(
        [root, authority]: [KeySpec; 2],
        ticket: &str,
        required_from: Option<RequiredFrom>,
    ) -> Outcome<Self> {
        let suite: Suite = ticket.parse()?;
        let profile = Profile {
            required_from,
            ..Profile::root("Test root", START)
        };
        let root = Holder::self_signed(suite.mode(), &profile, Keys::generate(root)?)?;
        let profile = Profile::authorisation_authority("Test authority", START);
        let authority = root.issue_to(&profile, Keys::generate(authority)?)?;
        let keys = Keys::generate(KeySpec::ticket(suite))?;
        let ticket = authority.issue_to(&Profile::ticket(START), keys)?;
        Ok(Self {
            root,
            authority,
            ticket,
            lists: Vec::new(),
            sequences: Vec::new(),
        })
    }

    pub fn uniform(suite: &str) -> Outcome<Self> {
        Self::new([authority_keys(suite)?; 2], suite, None)
    }

    /// The names of the root's and the authority's files, then `more`.
    pub fn trust(&self, more: &[&str]) -> Vec<String> {
        let mut names = Vec::new();
        for (name, holder) in [("root", &self.root), ("authority", &self.authority)] {
            names.push(format!("{name}.oer"));
            names.extend(holder.attestation.as_ref().map(|_| format!("{name}.att")));
        }
        names.extend(more.iter().map(|name| name.to_string()));
        names
    }

    pub fn add(
        &mut self,
        name: &str,
        trust: &[String],
        require: &str,
        traffic: Traffic,
        expected: Expected,
    ) {
        let verdict = |payload: &Vec<u8>| match expected {
            Expected::Accepted(protection) => {
                json!({"verdict": "accepted", "protection": protection, "payload": text(payload)})
            }
            Expected::Rejected(reason) => json!({"verdict": "rejected", "reason": reason}),
        };
        let frame =
            |(time, frame): &(Time64, Vec<u8>)| json!({"time": time.0, "frame": text(frame)});
        let mut sequence = json!({"name": name, "trust": trust, "require": require});
        if let Some(sender) = traffic.sender {
            sequence["sender"] = sender;
        }
        sequence["frames"] = traffic.frames.iter().map(frame).collect();
        sequence["expected"] = traffic.payloads.iter().map(verdict).collect();
        self.sequences.push(sequence);
    }

    pub fn into_file(self, description: &str) -> Outcome {
        let certificate = |name: &str, issuer: &str, holder: &Holder| {
            let mut entry = json!({"name": name, "issuer": issuer, "certificate": text(holder.certificate.as_bytes())});
            if let Some(attestation) = &holder.attestation {
                entry["attestation"] = text(attestation.as_bytes());
            }
            entry
        };
        let secret = |key: &SigningKey| -> Outcome {
            Ok(json!({"algorithm": key.algorithm().name(), "secret": text(key.to_secret_bytes()?)}))
        };
        let mut secrets = json!({"ticket": secret(&self.ticket.keys.signing)?});
        if let Some(key) = &self.ticket.keys.post_quantum {
            secrets["co_signing"] = secret(key)?;
        }
        Ok(json!({
            "format": 1,
            "description": description,
            "certificates": [
                certificate("root", "root", &self.root),
                certificate("authority", "root", &self.authority),
                certificate("ticket", "authority", &self.ticket),
            ],
            "test_only_secret_keys": secrets,
            "lists": self.lists,
            "sequences": self.sequences,
        }))
    }
}

/// What is to become of every message of a sequence. It is stated here, and not asked of the Receiver.
#[derive(Clone, Copy)]
pub enum Expected {
    Accepted(&'static str),
    Rejected(&'static str),
}

#[derive(Clone)]
pub struct Traffic {
    /// The Sender's settings and inputs, as long as the frames are just as it made them.
    sender: Option<Value>,
    payloads: Vec<Vec<u8>>,
    pub frames: Vec<(Time64, Vec<u8>)>,
}

pub fn config(mtu: usize, split: Split) -> SenderConfig {
    let mut config = SenderConfig::default();
    config.mtu = mtu;
    config.split = split;
    config.schedule = Schedule::Continuous;
    config
}

impl Traffic {
    /// Messages under the CAM's PSID, with a few words as their payloads.
    pub fn send(ticket: &Holder, config: SenderConfig, count: u32, start: Time64) -> Outcome<Self> {
        let mut sender = Sender::new(ticket.credentials()?, config.clone())?;
        let mut messages = Vec::new();
        let mut payloads = Vec::new();
        let mut frames = Vec::new();
        for number in 0..count {
            let time = start + MESSAGE_INTERVAL * number;
            let payload = format!("test message {number}").into_bytes();
            let sent = sender.send(&Outgoing::new(Psid::CAM, &payload), time)?;
            frames.extend(sent.frames.into_iter().map(|frame| (time, frame)));
            messages.push(json!({"time": time.0, "psid": Psid::CAM.0, "payload": text(&payload)}));
            payloads.push(payload);
        }
        let sender = Some(json!({
            "mtu": config.mtu,
            "split": config.split.name(),
            "schedule": config.schedule.name(),
            "redundancy_percent": config.redundancy_percent,
            "repeat_message": config.repeat_message,
            "messages": messages,
        }));
        Ok(Self {
            sender,
            payloads,
            frames,
        })
    }

    /// Under `tesla`: messages 100 ms apart, and the frames with their keys. Each frame takes 2 ms to arrive.
    pub fn with_keys(ticket: &Holder, count: u32, start: Time64) -> Outcome<Self> {
        let mut sender = Sender::new(ticket.credentials()?, SenderConfig::default())?;
        let reading = |time: Time64| ClockReading::new(time, time.since(start));
        let arriving = |time: Time64| move |frame| (time + Duration::from_millis(2), frame);
        let mut payloads = Vec::new();
        let mut frames = Vec::new();
        for number in 0..count {
            let time = start + Duration::from_millis(100) * number;
            while let Some(due) = sender.next_deadline().filter(|due| *due <= time) {
                sender.declare_clock(reading(due));
                frames.extend(sender.poll_key().map(arriving(due)));
            }
            let payload = format!("test message {number}").into_bytes();
            sender.declare_clock(reading(time));
            let sent = sender.send(&Outgoing::new(Psid::CAM, &payload), time)?;
            frames.extend(sent.frames.into_iter().map(arriving(time)));
            payloads.push(payload);
        }
        let end = sender.last_key_time().ok_or("no key is owed")?;
        sender.declare_clock(reading(end));
        frames.extend(std::iter::from_fn(|| sender.flush_key()).map(arriving(end)));
        Ok(Self {
            sender: None,
            payloads,
            frames,
        })
    }

    /// One message with its ticket, and no trailer.
    pub fn bare(ticket: &Holder, time: Time64) -> Outcome<Self> {
        let sent = Self::send(ticket, config(65_535, Split::Plain), 1, time)?;
        Ok(sent.changed(|frames| frames[0].1 = parts(&frames[0].1).0.to_vec()))
    }

    pub fn changed(&self, change: impl FnOnce(&mut Vec<(Time64, Vec<u8>)>)) -> Self {
        let mut changed = Self {
            sender: None,
            ..self.clone()
        };
        change(&mut changed.frames);
        changed
    }

    /// With a trailer after the first frame that holds each object in one piece.
    pub fn with_objects(&self, objects: &[(ObjectKind, Subject, &[u8])]) -> Self {
        self.with_entries(objects, None)
    }

    /// The same, with one more entry.
    pub fn with_entries(
        &self,
        objects: &[(ObjectKind, Subject, &[u8])],
        more: Option<Entry<'_>>,
    ) -> Self {
        let whole = |&(kind, subject, data)| {
            let object = name_of(kind, subject, data, Split::Plain, data.len());
            Entry::Piece(Piece {
                object,
                index: 0,
                data,
            })
        };
        let entries: Vec<_> = objects.iter().map(whole).chain(more).collect();
        self.changed(|frames| trailer::append(&mut frames[0].1, &entries))
    }
}

pub fn name_of(
    kind: ObjectKind,
    subject: Subject,
    object: &[u8],
    split: Split,
    piece_len: usize,
) -> ObjectName {
    let [a, b, c, ..] = sha256(&[object]);
    ObjectName {
        kind,
        subject,
        check: [a, b, c],
        len: object.len() as u16,
        split,
        piece_len: piece_len as u16,
    }
}
