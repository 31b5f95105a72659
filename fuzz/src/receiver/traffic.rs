//! The genuine traffic that scripts draw on.

use std::sync::LazyLock;

use postroad_pki::{Edition, Holder, TestPki};
use postroad_station::{
    Outgoing, Protection, Reassembler, Schedule, Sender, SenderConfig, Split, TrustStore,
};
use postroad_wire::trailer::{ObjectKind, Subject, Trailer};
use postroad_wire::{HashedId8, Ieee1609Dot2Data, Psid};

use crate::samples::{self, PARIS, PKIS, at};

pub const MESSAGES: u64 = 10;
/// The first vehicles are trusted, and their messages are delivered if nothing is lost.
pub const HONEST: usize = 27;

pub static TRAFFIC: LazyLock<Traffic> = LazyLock::new(Traffic::record);

pub struct Traffic {
    pub vehicles: Vec<Vehicle>,
    /// Everything; the roots alone; everything, with the first vehicle of each PKI revoked.
    pub stores: [TrustStore; 3],
}

pub struct Vehicle {
    pub holder: Holder,
    pub id: HashedId8,
    /// `None` if nothing of it may be delivered.
    pub best: Option<Protection>,
    pub is_revocable: bool,
    pub payloads: Vec<Vec<u8>>,
    pub frames: Vec<Vec<u8>>,
    /// All that it could send in pieces.
    pub objects: Vec<(ObjectKind, Subject, Vec<u8>)>,
}

impl Traffic {
    fn record() -> Self {
        let ticket = |pki: &TestPki| pki.holder(&pki.ticket_profile).unwrap();
        let mut vehicles = vec![];
        let mut files = vec![];
        let mut roots = vec![];
        let mut lists = vec![];
        let mut drive = |holder: Holder, is_trusted: bool, is_revocable, config| {
            let best = is_trusted.then_some(holder.credentials().unwrap().suite().protection());
            let number = vehicles.len() as u32;
            vehicles.push(Vehicle::record(number, holder, best, is_revocable, config));
        };
        let config = |split, mtu, repeat_message| {
            let mut config = SenderConfig::default();
            config.split = split;
            config.mtu = mtu;
            config.repeat_message = repeat_message;
            config.schedule = Schedule::Continuous;
            config.redundancy_percent = 50;
            config
        };
        for pki in &*PKIS {
            for (split, mtu) in [
                (Split::Plain, 1428),
                (Split::Structured, 900),
                (Split::Coded, 500),
            ] {
                let holder = ticket(pki);
                let is_revocable = split == Split::Plain;
                if is_revocable {
                    let revoked = std::slice::from_ref(&holder.certificate);
                    lists.push(pki.root.hash_crl(revoked, Edition::new(at(0), 1)).unwrap());
                }
                drive(holder, true, is_revocable, config(split, mtu, false));
            }
            files.extend(samples::trust_files(pki));
            roots.push(pki.root.certificate.as_bytes().to_vec());
            roots.extend(pki.root.attestation.iter().map(|it| it.as_bytes().to_vec()));
        }
        let hybrid = &PKIS[3];
        let pure = &PKIS[6];
        drive(
            ticket(hybrid),
            true,
            false,
            config(Split::Structured, 1428, true),
        );
        drive(
            ticket(pure),
            true,
            false,
            config(Split::Structured, 3000, false),
        );
        let mut confined = hybrid.ticket_profile.clone();
        confined.region = samples::regions().into_iter().last();
        drive(
            hybrid.holder(&confined).unwrap(),
            true,
            false,
            config(Split::Coded, 9000, false),
        );
        let unattested = Holder {
            attestation: None,
            ..ticket(&PKIS[1])
        };
        drive(unattested, true, false, config(Split::Coded, 100, false));
        for pki in samples::SMALL_EVIDENCE.map(samples::pki) {
            drive(ticket(&pki), true, false, config(Split::Coded, 1428, false));
            files.extend(samples::trust_files(&pki));
        }
        for suite in ["classical", "hybrid:ml-dsa-44"] {
            drive(
                ticket(&samples::pki(suite)),
                false,
                false,
                SenderConfig::default(),
            );
        }
        let revoking = [&files[..], &lists].concat();
        Self {
            vehicles,
            stores: [files, roots, revoking].map(|files| samples::store(&files)),
        }
    }
}

impl Vehicle {
    fn record(
        number: u32,
        holder: Holder,
        best: Option<Protection>,
        is_revocable: bool,
        config: SenderConfig,
    ) -> Self {
        let mut sender = Sender::new(holder.credentials().unwrap(), config).unwrap();
        let mut payloads = Vec::new();
        let mut frames = Vec::new();
        for n in 0..MESSAGES {
            let payload = samples::cam_payload(number, n * 100);
            let mut outgoing = Outgoing::new(Psid::CAM, &payload);
            if n == 4 {
                outgoing.psid = Psid::DENM;
                outgoing.location = Some(PARIS);
            }
            frames.extend(samples::send(&mut sender, &outgoing, n * 100));
            payloads.push(payload);
        }
        let mut objects = vec![(ObjectKind::Message, [0; 8], frames[0].clone())];
        for link in holder.whole_chain().iter().chain([&holder.certified()]) {
            objects.extend(link.attestation.iter().map(|it| {
                (
                    ObjectKind::Attestation,
                    it.claims().subject.0,
                    it.as_bytes().to_vec(),
                )
            }));
        }
        let mut reassembler = Reassembler::default();
        for frame in &frames {
            let trailer = Trailer::read(cut(frame).1).unwrap();
            for piece in trailer.iter().flat_map(Trailer::pieces) {
                let name = piece.object;
                objects.extend(
                    reassembler
                        .add(&piece)
                        .map(|it| (name.kind, name.subject, it)),
                );
            }
        }
        Self {
            id: holder.id(),
            holder,
            best,
            is_revocable,
            payloads,
            frames,
            objects,
        }
    }
}

/// A frame's message and its trailer, either of which may be empty.
pub fn cut(frame: &[u8]) -> (&[u8], &[u8]) {
    Ieee1609Dot2Data::decode(frame).map_or((&[], frame), |(data, rest)| (data.bytes, rest))
}
