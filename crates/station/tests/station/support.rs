use std::collections::BTreeMap;
use std::time::Duration;

use postroad_pki::{Holder, KeySpec, Keys, TestPki};
use postroad_station::{
    Credentials, Event, InlineExecutor, Outgoing, Policy, Protection, Reason, Receiver, Reception,
    Schedule, Sender, SenderConfig, Suite, TrustStore, signing,
};
use postroad_wire::trailer::{self, Entry, Piece, Trailer};
use postroad_wire::{
    HeaderInfo, Ieee1609Dot2Data, Payload, Psid, Signer, Time64, ToBeSignedCertificate,
    encode_signed, encode_tbs_data,
};

pub type Frames = Vec<Vec<u8>>;
pub type Verdict = Result<Protection, Reason>;

/// Milliseconds after the start of every test.
pub fn at(ms: u64) -> Time64 {
    "2026-12-01T12:00:00Z".parse::<Time64>().unwrap() + Duration::from_millis(ms)
}

pub fn suite(name: &str) -> Suite {
    name.parse().unwrap()
}

pub fn pki(name: &str) -> TestPki {
    TestPki::new(suite(name), at(0)).unwrap()
}

pub fn trust(pki: &TestPki) -> TrustStore {
    store(pki.trust_files().into_iter().map(|(_, bytes)| bytes))
}

/// The root and its attestation, without the authority below it.
pub fn root_files(pki: &TestPki) -> Frames {
    files_of(&pki.root)
}

pub fn store(files: impl IntoIterator<Item = Vec<u8>>) -> TrustStore {
    let mut store = TrustStore::new();
    let files = Vec::from_iter(files);
    for finding in store.add_all(files.iter().map(Vec::as_slice)) {
        assert!(finding.result.is_ok(), "{finding:?}");
    }
    store
}

pub fn sender(credentials: Credentials) -> Sender {
    configured(credentials, |config| config.schedule = Schedule::Continuous)
}

pub fn configured(credentials: Credentials, change: impl FnOnce(&mut SenderConfig)) -> Sender {
    let mut config = SenderConfig::default();
    change(&mut config);
    Sender::new(credentials, config).unwrap()
}

pub fn cam(sender: &mut Sender, ms: u64) -> Frames {
    sender
        .send(&Outgoing::new(Psid::CAM, &[0xca; 140]), at(ms))
        .unwrap()
        .frames
}

/// The standard message at the start of a frame.
pub fn stripped(frame: &[u8]) -> Vec<u8> {
    Ieee1609Dot2Data::decode(frame).unwrap().0.bytes.to_vec()
}

pub fn entries(frame: &[u8]) -> Vec<Entry<'_>> {
    let rest = Ieee1609Dot2Data::decode(frame).map_or(frame, |(_, rest)| rest);
    Trailer::read(rest)
        .unwrap()
        .iter()
        .flat_map(Trailer::entries)
        .collect()
}

pub fn pieces(frames: &[Vec<u8>]) -> Vec<Piece<'_>> {
    let entries = frames.iter().flat_map(|frame| entries(frame));
    entries
        .filter_map(|entry| {
            if let Entry::Piece(piece) = entry {
                Some(piece)
            } else {
                None
            }
        })
        .collect()
}

pub fn continuation(piece: Piece<'_>) -> Vec<u8> {
    let mut frame = Vec::new();
    trailer::append(&mut frame, &[Entry::Piece(piece)]);
    frame
}

/// A receiver with its executor, and the latest verdict on each tag.
pub struct Listener {
    pub receiver: Receiver,
    pub executor: InlineExecutor,
    pub verdicts: BTreeMap<u64, Verdict>,
    pub events: Vec<Event>,
    tags: u64,
}

impl Listener {
    pub fn new(trust: &TrustStore, require: Protection) -> Self {
        Self::with_policy(trust, Policy::requiring(require))
    }

    pub fn with_policy(trust: &TrustStore, policy: Policy) -> Self {
        let receiver = Receiver::new(trust.clone(), policy);
        let executor = InlineExecutor::default();
        Self {
            receiver,
            executor,
            verdicts: BTreeMap::new(),
            events: Vec::new(),
            tags: 0,
        }
    }

    /// Hears frames under one new tag, which it returns.
    pub fn hear(&mut self, frames: &[impl AsRef<[u8]>], ms: u64) -> u64 {
        self.tags += 1;
        for frame in frames {
            self.receiver
                .receive(frame.as_ref(), Reception::tagged(self.tags), at(ms));
            self.work(ms);
        }
        self.tags
    }

    /// The verdict on frames if nothing follows them.
    pub fn judge(&mut self, frames: &[impl AsRef<[u8]>], ms: u64) -> Verdict {
        let tag = self.hear(frames, ms);
        self.finish(ms);
        self.verdicts[&tag]
    }

    pub fn finish(&mut self, ms: u64) {
        self.receiver.finish();
        self.work(ms);
    }

    pub fn wait(&mut self, ms: u64) {
        self.receiver.advance(at(ms));
        self.work(ms);
    }

    pub fn work(&mut self, ms: u64) {
        self.executor.run(&mut self.receiver, at(ms));
        for event in self.receiver.take_events() {
            self.verdicts.extend(match &event {
                Event::Accepted(delivery) => Some((delivery.tag(), Ok(delivery.protection()))),
                Event::Upgraded {
                    tag, protection, ..
                } => Some((*tag, Ok(*protection))),
                Event::Rejected(refusal) => Some((refusal.tag, Err(refusal.rejection.reason()))),
                _ => None,
            });
            self.events.push(event);
        }
    }

    pub fn deliveries(&self) -> usize {
        self.events
            .iter()
            .filter(|event| matches!(event, Event::Accepted(_)))
            .count()
    }
}

/// The verdict on the last of ten messages, by when any attestation is complete.
pub fn settled_verdict(
    trust: &TrustStore,
    require: Protection,
    credentials: Credentials,
) -> Verdict {
    let mut sender = sender(credentials);
    let mut listener = Listener::new(trust, require);
    (0..9).for_each(|n| _ = listener.hear(&cam(&mut sender, n * 100), n * 100));
    listener.judge(&cam(&mut sender, 900), 900)
}

pub fn classical_keys() -> Keys {
    Keys::generate(KeySpec::ticket(Suite::CLASSICAL)).unwrap()
}

/// A holder's certificate, and its attestation if it has one.
pub fn files_of(holder: &Holder) -> Frames {
    let attestation = holder.attestation.iter().map(|it| it.as_bytes().to_vec());
    attestation
        .chain([holder.certificate.as_bytes().to_vec()])
        .collect()
}

/// A ticket with fields that no profile gives.
pub fn changed_ticket(pki: &TestPki, change: impl FnOnce(&mut ToBeSignedCertificate)) -> Holder {
    let ticket = pki.holder(&pki.ticket_profile).unwrap();
    let mut tbs = ticket.certificate.tbs().clone();
    change(&mut tbs);
    Holder {
        certificate: pki.authorisation.sign_certificate(&tbs).unwrap(),
        ..ticket
    }
}

/// A message with `tbs_data` in it and a signature over `covered`. By default it carries the ticket.
pub fn sign_bytes(
    ticket: &Holder,
    tbs_data: &[u8],
    covered: &[u8],
    signer: Option<Signer<'_>>,
) -> Vec<u8> {
    let input = |algorithm| signing::primary_input(algorithm, covered, Some(&ticket.certificate));
    let signature = signing::sign(&ticket.keys.signing, input).unwrap();
    let signer = signer.unwrap_or(Signer::certificate(ticket.certificate.as_bytes()));
    encode_signed(signature.algorithm().hash(), tbs_data, &signer, &signature)
}

/// A message with a header that no sender writes.
pub fn signed_by(ticket: &Holder, payload: &[u8], header: &HeaderInfo<'_>) -> Vec<u8> {
    let tbs_data = encode_tbs_data(&Payload::unsecured(payload), header);
    sign_bytes(ticket, &tbs_data, &tbs_data, None)
}

/// A CAM that carries an authority after its ticket.
pub fn signed_with_chain(ticket: &Holder, authority: &Holder, ms: u64) -> Vec<u8> {
    let tbs_data = encode_tbs_data(
        &Payload::unsecured(b"body"),
        &HeaderInfo::new(Psid::CAM, at(ms)),
    );
    let signer = Signer::chain(
        ticket.certificate.as_bytes(),
        authority.certificate.as_bytes(),
    );
    sign_bytes(ticket, &tbs_data, &tbs_data, Some(signer.unwrap()))
}
