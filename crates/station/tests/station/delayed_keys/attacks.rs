//! A forger who holds every ECDSA key and every released key.

use postroad_pki::Holder;
use postroad_station::delayed_keys::{salt_of, tag};
use postroad_station::signing::binding;
use postroad_station::{Reason, Reception};
use postroad_wire::attestation::{Attestation, Claims};
use postroad_wire::trailer::{self, LoneKey, Margin};
use postroad_wire::tree::Node;
use postroad_wire::{HeaderInfo, Ieee1609Dot2Data};

use super::*;
use crate::forgers::whole_object;

const MARGIN: Margin = Margin(8);

/// An honest sender, and a receiver that has followed it for its first second.
struct Scene {
    pki: TestPki,
    victim: Holder,
    sender: Sender,
    listener: Listener,
}

impl Scene {
    fn new() -> Self {
        let pki = tesla_pki(PROMPT);
        let victim = pki.holder(&pki.ticket_profile).unwrap();
        let mut scene = Self {
            sender: configured(victim.credentials().unwrap(), |_| {}),
            listener: listener(&trust(&pki), Protection::PqMessage),
            victim,
            pki,
        };
        scene.go_on(0..1000);
        assert_eq!(scene.listener.deliveries(), 9);
        scene
    }

    fn go_on(&mut self, times: std::ops::Range<u64>) {
        for ms in times.step_by(100) {
            self.listener.hear(&tagged_cam(&mut self.sender, ms), ms);
        }
    }

    /// The key that is released at a time, as a forger would have heard it.
    fn key_of(ticket: &Holder, ms: u64) -> (u32, Node) {
        let ticket = ticket.credentials().unwrap();
        let index = schedule(&ticket).newest_released(at(ms)).unwrap();
        let frames = tagged_cam(&mut configured(ticket, |_| {}), ms);
        (index, tag_in(&frames[0]).unwrap().key.unwrap())
    }

    /// A message under the victim's ticket, with a tag under any key.
    fn forge(&self, generated_ms: u64, margin: Margin, (index, key): (u32, Node)) -> Vec<u8> {
        let header = HeaderInfo::new(Psid::CAM, at(generated_ms));
        let message = signed_by(&self.victim, &[&b"forged"[..], &key].concat(), &header);
        let (data, _) = Ieee1609Dot2Data::decode(&message).unwrap();
        let tbs_data = data.signed().unwrap().canonical_tbs_data();
        let salt = salt_of(self.victim.keys.signing.public_key());
        let tag = tag(
            &salt,
            (index, &key),
            &binding(&self.victim.certificate),
            &tbs_data,
        );
        with_tag(
            &message,
            Tagged {
                margin,
                tag,
                key: None,
            },
        )
    }

    /// Why a frame that arrives at a time is refused, once the honest keys have followed.
    fn refusal(mut self, frames: &[Vec<u8>], ms: u64) -> Option<Gap> {
        let forged = self.listener.hear(frames, ms);
        self.go_on(1100..2500);
        assert!(self.listener.verdicts[&forged].is_err());
        gap_of(&self.listener, forged)
    }
}

fn with_tag(message: &[u8], tagged: Tagged) -> Vec<u8> {
    let mut frame = stripped(message);
    trailer::append(&mut frame, &[Entry::Tagged(tagged)]);
    frame
}

fn lone_key(ticket: &Holder, (index, key): (u32, Node)) -> Vec<u8> {
    let mut frame = Vec::new();
    let ticket = ticket.id().0;
    trailer::append(&mut frame, &[Entry::Key(LoneKey { ticket, index, key })]);
    frame
}

/// The control for all below: only the time of arrival keeps these tags out.
#[test]
fn a_forgery_passes_exactly_when_the_receivers_clock_is_further_behind_than_its_bound() {
    // The key is released at 1000 ms by the sender's clock, and the forgery arrives at that moment.
    for (behind_ms, passes) in [(0, false), (5, false), (6, true), (40, true)] {
        let mut scene = Scene::new();
        let frame = scene.forge(960, MARGIN, Scene::key_of(&scene.victim, 1000));
        let forged = scene.listener.hear(&[frame], 1000 - behind_ms);
        scene.go_on(1100..2500);
        assert_eq!(
            scene.listener.verdicts[&forged].is_ok(),
            passes,
            "{behind_ms}"
        );
    }
}

#[test]
fn a_late_frame_gets_nothing_under_any_released_key_or_margin() {
    for (generated_ms, margin, key_ms) in [
        (960, 8, 1000),
        (1000, 0, 1000),
        (0, 200, 1000),
        (410, 8, 450),
    ] {
        let scene = Scene::new();
        let frame = scene.forge(
            generated_ms,
            Margin(margin),
            Scene::key_of(&scene.victim, key_ms),
        );
        assert_eq!(scene.refusal(&[frame], 1000), Some(Gap::LateTag));
    }
}

#[test]
fn a_tag_after_its_key_is_late_even_if_the_clock_says_otherwise() {
    let mut scene = Scene::new();
    let key = Scene::key_of(&scene.victim, 1000);
    scene.listener.hear(&[lone_key(&scene.victim, key)], 950);
    let frame = scene.forge(950, MARGIN, key);
    assert_eq!(scene.refusal(&[frame], 951), Some(Gap::LateTag));
}

#[test]
fn a_key_of_another_index_segment_or_ticket_gets_nothing() {
    for case in 0..4 {
        let scene = Scene::new();
        let other = scene.pki.holder(&scene.pki.ticket_profile).unwrap();
        let (index, _) = Scene::key_of(&scene.victim, 1050);
        let (own_index, key) = match case {
            0 | 1 => Scene::key_of(&scene.victim, 1000),
            2 => Scene::key_of(&scene.victim, 1050 + 102_400),
            _ => Scene::key_of(&other, 1050),
        };
        let frame = scene.forge(
            1000,
            MARGIN,
            (if case == 0 { own_index } else { index }, key),
        );
        let false_key = lone_key(&scene.victim, (index, key));
        assert_eq!(
            scene.refusal(&[frame, false_key], 1000),
            Some(Gap::BadTag),
            "{case}"
        );
    }
}

#[test]
fn a_tag_moved_to_another_message_gets_nothing() {
    let mut scene = Scene::new();
    let honest = tagged_cam(&mut scene.sender, 1000).remove(0);
    let own = signed_by(
        &scene.victim,
        b"forged",
        &HeaderInfo::new(Psid::CAM, at(1000)),
    );
    let frame = with_tag(&own, tag_in(&honest).unwrap());
    assert_eq!(scene.refusal(&[frame], 1000), Some(Gap::BadTag));
}

#[test]
fn a_tag_on_a_later_copy_or_in_another_frame_does_not_borrow_the_first_arrival() {
    for in_own_frame in [false, true] {
        let mut scene = Scene::new();
        let frame = scene.forge(1000, MARGIN, Scene::key_of(&scene.victim, 1050));
        let message = stripped(&frame);
        let mut guess = tag_in(&frame).unwrap();
        guess.tag[0] ^= 1;
        let forged = scene.listener.hear(&[with_tag(&message, guess)], 1000);
        match in_own_frame {
            true => scene.listener.hear(&[&frame[message.len()..]], 1001),
            false => scene.listener.hear(&[&frame], 1050),
        };
        scene.go_on(1100..2500);
        assert_eq!(scene.listener.verdicts[&forged], Err(Reason::PqInvalid));
    }
}

#[test]
fn a_stripped_or_falsely_tagged_copy_does_not_shut_out_the_original() {
    for is_stripped in [true, false] {
        let mut scene = Scene::new();
        let honest = tagged_cam(&mut scene.sender, 1000).remove(0);
        let mut false_tag = tag_in(&honest).unwrap();
        false_tag.tag[0] ^= 1;
        let copy = if is_stripped {
            stripped(&honest)
        } else {
            with_tag(&honest, false_tag)
        };
        let first = scene.listener.hear(&[copy], 1000);
        scene.listener.hear(&[honest], 1001);
        scene.go_on(1100..1200);
        assert_eq!(scene.listener.verdicts[&first], Ok(Protection::PqMessage));
    }
}

#[test]
fn a_split_message_arrives_with_its_last_piece() {
    let mut scene = Scene::new();
    set_clock(&mut scene.sender, 1000);
    let sent = scene
        .sender
        .send(&Outgoing::new(Psid::CAM, &[1; 2000]), at(1000));
    let frames = sent.unwrap().frames;
    let message = scene.listener.hear(&frames[..1], 1000);
    scene.listener.hear(&frames[1..], 1050);
    scene.go_on(1100..2500);
    assert_eq!(gap_of(&scene.listener, message), Some(Gap::LateTag));
}

#[test]
fn a_time_from_the_message_or_an_assumed_one_is_no_arrival() {
    for is_assumed in [false, true] {
        let mut scene = Scene::new();
        let frame = scene.forge(1000, MARGIN, Scene::key_of(&scene.victim, 1050));
        let mut reception = Reception::tagged(999);
        reception.time_is_assumed = is_assumed;
        reception.time_from_message = !is_assumed;
        scene.listener.receiver.receive(&frame, reception, at(1000));
        scene.go_on(1100..2500);
        assert_eq!(gap_of(&scene.listener, 999), Some(Gap::NoArrivalTime));
    }
}

#[test]
fn a_tag_far_ahead_of_the_clock_is_not_kept() {
    let scene = Scene::new();
    let frame = scene.forge(1200, Margin::MAX, Scene::key_of(&scene.victim, 1000));
    assert_eq!(scene.refusal(&[frame], 1000), Some(Gap::EarlyTag));
}

#[test]
fn its_own_commitment_for_anothers_ticket_gets_nothing() {
    let pki = tesla_pki(TESLA);
    let victim = pki.holder(&pki.ticket_profile).unwrap();
    // The forger's own keys for the victim's ticket, and an honest attestation of them for its own ticket.
    let mut thief = victim.clone();
    pki.add_delayed_keys(&mut thief).unwrap();
    thief.supplements.batch_path = None;
    let (_, unobtainable) = thief.supplements.delayed_keys.clone().unwrap();
    let claims = unobtainable.claims();
    let own = pki.holder(&pki.ticket_profile).unwrap();
    let commitment = claims.commitment.unwrap();
    let for_own = pki
        .authorisation
        .attest_commitment(&own.certified(), commitment)
        .unwrap();
    let version_1 = victim.attestation.clone().unwrap();
    let mut path = victim.supplements.batch_path.clone().unwrap();
    path.claims = Claims::clone(claims);

    let signed = |signature| {
        Attestation::assemble(claims, signature)
            .unwrap()
            .as_bytes()
            .to_vec()
    };
    for (kind, object, is_control) in [
        (
            ObjectKind::CommittedAttestation,
            for_own.as_bytes().to_vec(),
            false,
        ),
        (
            ObjectKind::CommittedAttestation,
            signed(for_own.signature()),
            false,
        ),
        (
            ObjectKind::CommittedAttestation,
            signed(version_1.signature()),
            false,
        ),
        (ObjectKind::BatchPath, path.encode(), false),
        (
            ObjectKind::CommittedAttestation,
            unobtainable.as_bytes().to_vec(),
            true,
        ),
    ] {
        let mut sender = configured(thief.credentials().unwrap(), |_| {});
        let mut listener = listener(&trust(&pki), Protection::PqMessage);
        for ms in (0..500).step_by(100) {
            let sent = tagged_cam(&mut sender, ms);
            let mut frames = vec![
                with_tag(&sent[0], tag_in(&sent[0]).unwrap()),
                crate::forgers::over_the_air(&victim.certificate, &version_1),
                whole_object(kind, victim.id().0, &object),
            ];
            let segments = pieces(&sent)
                .into_iter()
                .filter(|it| it.object.kind == ObjectKind::SegmentPath);
            frames.extend(segments.map(continuation));
            listener.hear(&frames, ms);
        }
        assert_eq!(listener.deliveries(), if is_control { 4 } else { 0 });
    }
}

#[test]
fn its_own_segment_under_anothers_commitment_gets_nothing() {
    let mut scene = Scene::new();
    let mut thief = scene.victim.clone();
    scene.pki.add_delayed_keys(&mut thief).unwrap();
    thief.supplements.batch_path = None;
    let mut sender = configured(thief.credentials().unwrap(), |_| {});
    // In the next segment too, of which the receiver has heard no true path.
    for start in [1000, BOUNDARY_MS] {
        let delivered = scene.listener.deliveries();
        for ms in (start..start + 1000).step_by(100) {
            scene.listener.hear(&tagged_cam(&mut sender, ms), ms);
        }
        assert_eq!(scene.listener.deliveries(), delivered);
        // The victim goes on, so that the receiver keeps its commitment.
        if start < BOUNDARY_MS {
            scene.go_on(BOUNDARY_MS / 2..BOUNDARY_MS / 2 + 1000);
        }
    }
}
