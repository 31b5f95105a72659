//! Stations that listen to each other: requests, schedules and pseudonym changes.

use postroad_station::{
    Credentials, Outgoing, Protection, Reason, Schedule, Sender, SenderEvent, TrustStore,
};
use postroad_wire::trailer::{Entry, ObjectKind};
use postroad_wire::{Ieee1609Dot2Data, Psid, Signer};

use crate::support::*;

struct Station {
    sender: Sender,
    listener: Listener,
}

impl Station {
    fn new(ticket: Credentials, trust: &TrustStore) -> Self {
        let sender = configured(ticket, |config| config.schedule = Schedule::Adaptive);
        Self {
            sender,
            listener: Listener::new(trust, Protection::Classical),
        }
    }

    fn beacon(&mut self, ms: u64) -> Frames {
        self.sender.listen(&mut self.listener.receiver);
        cam(&mut self.sender, ms)
    }
}

/// Lets two stations talk from `ms` on, and gives what the second makes of the first's messages.
fn converse(first: &mut Station, second: &mut Station, ms: u64, messages: u64) -> Vec<Verdict> {
    let turn = |ms| {
        let tag = second.listener.hear(&first.beacon(ms), ms);
        first.listener.hear(&second.beacon(ms + 50), ms + 50);
        second.listener.verdicts[&tag]
    };
    (0..messages).map(|n| ms + n * 100).map(turn).collect()
}

fn carries_attestation(frames: &Frames) -> bool {
    pieces(frames)
        .iter()
        .any(|piece| piece.object.kind == ObjectKind::Attestation)
}

fn carries_ticket(frames: &Frames) -> bool {
    let (data, _) = Ieee1609Dot2Data::decode(&frames[0]).unwrap();
    matches!(data.signed().unwrap().signer, Signer::Certificates(_))
}

#[test]
fn each_schedule_keeps_its_rhythm_when_nobody_asks() {
    let ticket = pki("partial:falcon-1024").ticket().unwrap();
    for (schedule, expected) in [
        (Schedule::Continuous, Vec::from_iter(0..60)),
        (
            Schedule::Periodic,
            vec![0, 1, 10, 11, 20, 21, 30, 31, 40, 41, 50, 51],
        ),
        (Schedule::Adaptive, vec![0, 1, 50, 51]),
    ] {
        let mut sender = configured(ticket.clone(), |config| config.schedule = schedule);
        let sent: Vec<Frames> = (0..60).map(|n| cam(&mut sender, n * 100)).collect();
        let numbers =
            |test: fn(&Frames) -> bool| (0..60).filter(|n| test(&sent[*n])).collect::<Vec<_>>();
        assert_eq!(numbers(carries_attestation), expected, "{schedule}");
        assert_eq!(numbers(carries_ticket), [0, 10, 20, 30, 40, 50]);
        assert!(
            sent.iter().all(|frames| frames.len() == 1),
            "pieces ride in the spare room"
        );
    }
}

#[test]
fn a_newcomer_asks_and_is_protected_at_the_next_message() {
    let pki = pki("partial:falcon-512");
    let trust = trust(&pki);
    let [mut resident, mut newcomer] = [0; 2].map(|_| Station::new(pki.ticket().unwrap(), &trust));
    (0..23).for_each(|n| _ = resident.beacon(n * 100));
    newcomer.beacon(2250);
    let verdicts = converse(&mut resident, &mut newcomer, 2300, 3);
    assert_eq!(
        verdicts,
        [
            Err(Reason::UnknownSigner),
            Ok(Protection::PqCertificate),
            Ok(Protection::PqCertificate)
        ]
    );
}

#[test]
fn an_unknown_authority_and_its_attestation_are_learned_from_a_neighbour() {
    for name in [
        "classical",
        "hybrid:ml-dsa-44",
        "inline:falcon-512",
        "pure:falcon-512",
    ] {
        let pki = pki(name);
        let mut resident = Station::new(pki.ticket().unwrap(), &trust(&pki));
        let mut visitor = Station::new(pki.ticket().unwrap(), &store(root_files(&pki)));
        let verdicts = converse(&mut resident, &mut visitor, 0, 20);
        assert_eq!(
            (verdicts[0], verdicts[19]),
            (Err(Reason::UnknownIssuer), Ok(suite(name).protection())),
            "{name}: {verdicts:?}"
        );
    }
}

#[test]
fn requests_and_answers_are_rate_limited() {
    let pki = pki("partial:falcon-512");
    let trust = trust(&pki);
    let mut asked = Station::new(pki.ticket().unwrap(), &trust);
    let mut requests = 0;
    let mut answers = 0;
    let mut patient = Station::new(pki.ticket().unwrap(), &trust);
    for ms in (0..10_000).step_by(100) {
        let frames = asked.beacon(ms);
        answers += usize::from(carries_attestation(&frames));
        // The answers never arrive. One neighbour backs off, and another asks with every message.
        patient.listener.hear(&[stripped(&frames[0])], ms);
        requests += entries(&patient.beacon(ms)[0])
            .iter()
            .filter(|entry| matches!(entry, Entry::Request(_)))
            .count();
        let mut request = Vec::new();
        postroad_wire::trailer::append(
            &mut request,
            &[Entry::Request(&[asked.sender.ticket_id().0])],
        );
        asked.listener.hear(&[request], ms);
    }
    // After 0.1, 0.3, 0.7, 1.5, 3.1, 6.3 and 9.5 s; and one round in 1.25 s, with one in advance.
    assert_eq!((requests, answers), (7, 9));
}

#[test]
fn a_pseudonym_change_leaves_nothing_of_the_old_ticket_on_the_air() {
    let pki = pki("hybrid:ml-dsa-65");
    let mut station = Station::new(pki.ticket().unwrap(), &trust(&pki));
    let mut neighbour = sender(pki.classical_ticket().unwrap());
    station.beacon(0);
    station.listener.hear(&cam(&mut neighbour, 50), 50);
    assert_eq!(station.sender.poll_event(), None);

    station.sender.change_pseudonym(pki.ticket().unwrap());
    let new = station.sender.ticket_id();
    assert!(matches!(
        station.sender.poll_event(),
        Some(SenderEvent::PseudonymChanged { ticket, .. }) if ticket == new
    ));
    let frames = station.beacon(100);
    assert!(carries_ticket(&frames));
    let attestations = pieces(&frames)
        .into_iter()
        .filter(|piece| piece.object.kind == ObjectKind::Attestation);
    assert_eq!(
        attestations
            .map(|piece| (piece.object.subject, piece.index))
            .collect::<Vec<_>>(),
        [(new.0, 0)]
    );
    assert!(
        !frames
            .iter()
            .flat_map(|frame| entries(frame))
            .any(|entry| matches!(entry, Entry::Request(_)))
    );
}

#[test]
fn a_table_too_small_for_its_authorities_misjudges_nothing() {
    let pkis = [pki("partial:falcon-512"), pki("partial:falcon-512")];
    let roots = store(pkis.iter().flat_map(root_files));
    let mut visitor = Station::new(pkis[0].ticket().unwrap(), &roots);
    // One authority and one ticket fill it.
    let mut policy = postroad_station::Policy::default();
    policy.max_signers = 2;
    visitor.listener = Listener::with_policy(&roots, policy);
    for (turn, pki) in (0..).zip(pkis.iter().cycle().take(4)) {
        let mut resident = Station::new(pki.ticket().unwrap(), &trust(pki));
        visitor.listener.wait(turn * 100_000);
        let verdicts = converse(&mut resident, &mut visitor, turn * 100_000, 20);
        assert!(visitor.listener.receiver.usage().signers <= 3);
        assert!(
            verdicts
                .iter()
                .all(|verdict| verdict.is_ok() || verdict.is_err_and(Reason::is_undecided)),
            "{verdicts:?}"
        );
    }
}

#[test]
fn a_request_has_the_bytes_that_stock_vanetza_hashes() {
    // The header alone: PSID 36, the time, the bitmap, and a request for one certificate.
    let two_bits = "020680";
    let four_bits = "020480";
    for (name, setting, bitmap) in [
        ("classical", 2, two_bits),
        ("partial:falcon-512", 2, two_bits),
        ("hybrid:falcon-512", 2, two_bits),
        ("hybrid:falcon-512", 4, four_bits),
        ("inline:falcon-512", 2, four_bits),
    ] {
        let pki = pki(name);
        let mut station = Station::new(pki.ticket().unwrap(), &trust(&pki));
        station.sender = configured(pki.ticket().unwrap(), |config| {
            config.header_bitmap_bits = setting
        });
        let mut stranger = sender(pki.ticket().unwrap());
        station.beacon(0);
        cam(&mut stranger, 0);
        station.listener.hear(&cam(&mut stranger, 100), 100);

        let frames = station.beacon(200);
        let (data, _) = Ieee1609Dot2Data::decode(&frames[0]).unwrap();
        let written: String = data
            .signed()
            .unwrap()
            .tbs_data
            .iter()
            .map(|it| format!("{it:02x}"))
            .collect();
        let wanted = &stranger.ticket_id().to_string()[10..];
        let header = format!("c00124{:016x}{bitmap}050101{wanted}", at(200).0);
        assert!(written.ends_with(&header), "{name}: {written}");
        assert!(
            Listener::new(&trust(&pki), Protection::Classical)
                .judge(&frames, 200)
                .is_ok()
        );
    }
}

#[test]
fn each_application_has_its_own_timer_for_the_ticket() {
    let mut sender = sender(pki("classical").ticket().unwrap());
    let mut cams = Vec::new();
    let mut bsms = Vec::new();
    for ms in (0..2100).step_by(100) {
        let mut carries = |psid| {
            carries_ticket(
                &sender
                    .send(&Outgoing::new(psid, b"body"), at(ms))
                    .unwrap()
                    .frames,
            )
        };
        assert!(carries(Psid::DENM));
        cams.extend(carries(Psid::CAM).then_some(ms));
        bsms.extend(carries(Psid::BSM).then_some(ms));
    }
    assert_eq!(
        (cams, bsms),
        (vec![0, 1000, 2000], vec![0, 500, 1000, 1500, 2000])
    );
}

#[test]
fn the_next_cam_after_an_unknown_station_carries_the_ticket() {
    let ours = pki("classical");
    let theirs = pki("classical");
    let mut station = Station::new(ours.ticket().unwrap(), &trust(&ours));
    let [mut with_ticket, mut with_digest] =
        [&ours, &theirs].map(|pki| sender(pki.ticket().unwrap()));
    cam(&mut with_digest, 0);
    let mut carrying = Vec::new();
    for ms in (0..900).step_by(100) {
        carrying.extend(carries_ticket(&station.beacon(ms)).then_some(ms));
        station.listener.hear(&cam(&mut with_ticket, ms), ms);
        if ms >= 400 {
            station.listener.hear(&cam(&mut with_digest, ms), ms);
        }
    }
    assert_eq!(carrying, [0, 100, 500]);
}

#[test]
fn any_valid_authority_at_hand_is_supplied_if_todays_receivers_can_read_it() {
    for (name, is_supplied) in [("classical", true), ("inline:falcon-512", false)] {
        let ours = pki("classical");
        let theirs = pki(name);
        let both = store(
            ours.trust_files()
                .into_iter()
                .chain(theirs.trust_files())
                .map(|file| file.1),
        );
        let mut helper = Station::new(ours.ticket().unwrap(), &both);
        let roots = store(
            [
                files_of(&ours.authorisation),
                root_files(&ours),
                root_files(&theirs),
            ]
            .concat(),
        );
        let mut visitor = Station::new(ours.ticket().unwrap(), &roots);
        // It listens to nobody, and so answers no request.
        let mut foreigner = sender(theirs.ticket().unwrap());
        let mut last = 0;
        for ms in (0..1500).step_by(100) {
            helper.listener.hear(&visitor.beacon(ms), ms);
            visitor.listener.hear(&helper.beacon(ms), ms);
            last = visitor.listener.hear(&cam(&mut foreigner, ms), ms);
        }
        assert_eq!(
            visitor.listener.verdicts[&last].is_ok(),
            is_supplied,
            "{name}"
        );
    }
}
