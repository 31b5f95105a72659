//! What IEEE 1609.2 calls invalid, and what the security profiles forbid.

use postroad_pki::{Profile, TestPki};
use postroad_station::rejection::{Flaw, Inconsistency};
use postroad_station::{
    Departure, Event, Policy, Protection, Reason, Reception, Rejection, signing,
};
use postroad_wire::{
    Certificate, CompressedPoint, HashAlgorithm, HashedId3, HeaderInfo, InnerData, Issuer,
    KeyIndicator, Location, Payload, Psid, PsidGroupPermissions, PsidSspRange, Rectangle, Region,
    Signer, SspRange, SubjectPermissions, ToBeSignedCertificate, encode_tbs_data,
};

use crate::support::*;

const ACCEPTED: Verdict = Ok(Protection::Classical);

fn judge(pki: &TestPki, frame: Vec<u8>) -> Verdict {
    Listener::new(&trust(pki), Protection::Classical).judge(&[frame], 0)
}

fn all() -> PsidGroupPermissions {
    PsidGroupPermissions::new(SubjectPermissions::All)
}

fn cams(value: &[u8], mask: &[u8]) -> PsidGroupPermissions {
    let range = Some(SspRange::Bitmap {
        value: value.into(),
        mask: mask.into(),
    });
    PsidGroupPermissions::new(SubjectPermissions::Explicit(vec![PsidSspRange {
        psid: Psid::CAM,
        range,
    }]))
}

fn rectangle(north: f64, west: f64, south: f64, east: f64) -> Option<Region> {
    let north_west = Location::from_degrees(north, west);
    let south_east = Location::from_degrees(south, east);
    Some(Region::Rectangles(vec![Rectangle {
        north_west,
        south_east,
    }]))
}

#[test]
fn an_invalid_certificate_is_refused_and_never_issued() {
    type Change = fn(&mut ToBeSignedCertificate);
    let cases: [(Change, Flaw); 12] = [
        (|tbs| tbs.app_permissions.clear(), Flaw::NoPermissions),
        (
            |tbs| tbs.app_permissions[0].psid = Psid::DENM,
            Flaw::PsidTwice(Psid::DENM),
        ),
        (
            |tbs| tbs.issue_permissions = vec![all(), all()],
            Flaw::AllTwice,
        ),
        (
            |tbs| tbs.request_permissions = vec![all(), all()],
            Flaw::AllTwice,
        ),
        (
            |tbs| {
                tbs.issue_permissions = vec![PsidGroupPermissions {
                    min_chain_length: 0,
                    ..all()
                }]
            },
            Flaw::ChainLength,
        ),
        (
            |tbs| {
                tbs.issue_permissions = vec![PsidGroupPermissions {
                    chain_length_range: -2,
                    ..all()
                }]
            },
            Flaw::ChainLength,
        ),
        (
            |tbs| tbs.issue_permissions = vec![cams(&[1, 0], &[0xff])],
            Flaw::BitmaskLength(Psid::CAM),
        ),
        (
            |tbs| {
                tbs.region = Some(Region::Circle {
                    centre: Location::UNKNOWN,
                    radius_m: 9,
                })
            },
            Flaw::UnknownLocation,
        ),
        (
            |tbs| tbs.region = rectangle(47.0, 10.0, 49.0, 12.0),
            Flaw::Rectangle,
        ),
        (
            |tbs| tbs.region = rectangle(48.0, 10.0, 48.0, 12.0),
            Flaw::Rectangle,
        ),
        (
            |tbs| tbs.region = rectangle(49.0, 11.0, 47.0, 11.0),
            Flaw::Rectangle,
        ),
        (
            |tbs| tbs.region = Some(Region::Polygon(vec![Location::default(); 3])),
            Flaw::Polygon,
        ),
    ];
    let pki = pki("classical");
    let mut trust = trust(&pki);
    for (change, flaw) in cases {
        let ticket = changed_ticket(&pki, change);
        let invalid = Rejection::InvalidCertificate {
            certificate: ticket.id(),
            flaw,
        };
        assert_eq!(
            trust
                .validate(&ticket.certificate, None, at(0))
                .unwrap_err(),
            invalid
        );
        let issuer = trust.chain(pki.authorisation.id()).unwrap();
        if flaw != Flaw::NoPermissions {
            assert_eq!(
                issuer.may_issue(ticket.certificate.tbs()),
                Err(Inconsistency::Invalid(flaw))
            );
        }
    }
}

#[test]
fn an_authority_that_claims_all_cannot_widen_what_the_root_has_limited() {
    let mut root = Profile::root("root", at(0));
    root.issue_permissions.push(PsidGroupPermissions {
        min_chain_length: 2,
        ..cams(&[1, 0, 0], &[0xff; 3])
    });
    let mut pki = pki("classical");
    pki.root = postroad_pki::Holder::self_signed(
        postroad_station::Mode::Classical,
        &root,
        classical_keys(),
    )
    .unwrap();
    let authority = Profile::authorisation_authority("all", at(0));
    pki.authorisation = pki.root.issue_to(&authority, classical_keys()).unwrap();

    let validate = |change: fn(&mut ToBeSignedCertificate)| {
        trust(&pki)
            .validate(&changed_ticket(&pki, change).certificate, None, at(0))
            .map(drop)
    };
    assert_eq!(validate(|_| {}), Ok(()));
    let emergency = validate(|tbs| {
        tbs.app_permissions[1].ssp = Some(postroad_wire::Ssp::Bitmap(vec![1, 2, 0]))
    });
    let Err(Rejection::Inconsistent { issuer, what, .. }) = emergency else {
        panic!("{emergency:?}")
    };
    assert_eq!(
        (issuer, what),
        (pki.root.id(), Inconsistency::Ssp(Psid::CAM))
    );
}

#[test]
fn an_implicit_certificate_is_unproven_until_it_is_attested() {
    let pki = pki("partial:falcon-512");
    let mut tbs = pki.ticket().unwrap().ticket().tbs().clone();
    let KeyIndicator::Key(key) = &tbs.key else {
        unreachable!()
    };
    tbs.key =
        KeyIndicator::ReconstructionValue(CompressedPoint::from_sec1(key.as_bytes()).unwrap());
    let issuer = Issuer::Digest(HashAlgorithm::Sha256, pki.authorisation.id());
    let implicit = Certificate::assemble(issuer, &tbs, None).unwrap();
    let id = signing::hashed_id8(&implicit);

    let mut trust = trust(&pki);
    assert_eq!(
        trust.validate(&implicit, None, at(0)).unwrap_err(),
        Rejection::UnprovenImplicit(id)
    );
    assert_eq!(
        trust.add_all([implicit.as_bytes()])[0].result,
        Err(Rejection::UnprovenImplicit(id))
    );
    let attestation = pki
        .authorisation
        .attest(&implicit, &postroad_wire::attestation::Claims::new(id))
        .unwrap();
    let chain = trust
        .validate(&implicit, Some(&attestation), at(0))
        .unwrap();
    assert_eq!(chain.protection(), Protection::PqCertificate);
}

#[test]
fn an_invalid_header_or_signer_is_refused() {
    let pki = pki("classical");
    let ticket = pki.holder(&pki.ticket_profile).unwrap();
    let plain = || HeaderInfo::new(Psid::BSM, at(0));
    let both = HeaderInfo {
        p2pcd_learning_request: Some(HashedId3::default()),
        inline_p2pcd_request: &[[1; 3]],
        ..plain()
    };
    for (header, verdict) in [
        (
            HeaderInfo {
                expiry_time: Some(at(1)),
                ..plain()
            },
            ACCEPTED,
        ),
        (
            HeaderInfo {
                expiry_time: Some(at(0)),
                ..plain()
            },
            Err(Reason::Malformed),
        ),
        (both, Err(Reason::Malformed)),
        (
            HeaderInfo {
                pdu_functional_type: Some(1),
                ..plain()
            },
            Err(Reason::Unsupported),
        ),
    ] {
        assert_eq!(
            judge(&pki, signed_by(&ticket, b"body", &header)),
            verdict,
            "{header:?}"
        );
    }
    assert_eq!(
        judge(&pki, signed_with_chain(&ticket, &pki.authorisation, 0)),
        ACCEPTED
    );
    assert_eq!(
        judge(&pki, signed_with_chain(&ticket, &pki.root, 0)),
        Err(Reason::Malformed)
    );
}

#[test]
fn an_omitted_payload_verifies_only_with_its_data() {
    let pki = pki("classical");
    let ticket = pki.holder(&pki.ticket_profile).unwrap();
    let omitted = Payload {
        data: None,
        external_hash: None,
    };
    let tbs_data = encode_tbs_data(&omitted, &HeaderInfo::new(Psid::BSM, at(0)));
    let with_hash = [
        &tbs_data[..],
        &signing::hash(HashAlgorithm::Sha256, &[b"the data"]),
    ]
    .concat();
    let frame = |covered: &[u8]| sign_bytes(&ticket, &tbs_data, covered, None);

    assert_eq!(judge(&pki, frame(&tbs_data)), Err(Reason::Unsupported));
    assert_eq!(judge(&pki, frame(&with_hash)), Err(Reason::Unsupported));
    for (covered, data, verdict) in [
        (&with_hash, "the data", ACCEPTED),
        (&with_hash, "other data", Err(Reason::BadSignature)),
        (&tbs_data, "the data", Err(Reason::BadSignature)),
    ] {
        let mut listener = Listener::new(&trust(&pki), Protection::Classical);
        listener.receiver.receive_with_data(
            &frame(covered),
            data.as_bytes(),
            Reception::tagged(0),
            at(0),
        );
        listener.work(0);
        assert_eq!(listener.verdicts[&0], verdict);
    }
}

#[test]
fn signed_data_inside_signed_data_is_verified_and_delivered_in_canonical_form() {
    let pki = pki("classical");
    let ticket = pki.holder(&pki.ticket_profile).unwrap();
    let header = HeaderInfo::new(Psid::BSM, at(0));
    let canonical = signed_by(&ticket, b"inner", &header);
    // Its `r` goes uncompressed, with any `y`, and that of its certificate compressed.
    let (head, signature) = canonical.split_at(canonical.len() - 66);
    let mut sent = [
        head,
        &[0x80, 0x84],
        &signature[2..34],
        &[7; 32],
        &signature[34..],
    ]
    .concat();
    sent[head.len() - 65] = 0x83;

    let around = |inner| {
        let payload = Payload {
            data: Some(InnerData::Secured(inner)),
            external_hash: None,
        };
        encode_tbs_data(&payload, &header)
    };
    assert_eq!(
        judge(
            &pki,
            sign_bytes(&ticket, &around(&sent), &around(&sent), None)
        ),
        Err(Reason::BadSignature)
    );
    let mut listener = Listener::new(&trust(&pki), Protection::Classical);
    listener.hear(
        &[sign_bytes(
            &ticket,
            &around(&sent),
            &around(&canonical),
            None,
        )],
        0,
    );
    assert!(matches!(&listener.events[..], [Event::Accepted(it)] if it.payload() == canonical));
}

#[test]
fn a_departure_from_the_profile_is_a_finding_and_rejects_only_when_strict() {
    let pki = pki("classical");
    let ticket = pki.holder(&pki.ticket_profile).unwrap();
    let place = Some(Location::from_degrees(48.0, 11.0).into());
    let [cam, denm, bsm] =
        [Psid::CAM, Psid::DENM, Psid::BSM].map(|psid| HeaderInfo::new(psid, at(0)));
    let located = HeaderInfo {
        generation_location: place,
        ..denm.clone()
    };
    let frame = |header: HeaderInfo<'_>| signed_by(&ticket, b"body", &header);
    let tbs_data = encode_tbs_data(&Payload::unsecured(b"body"), &located);
    let learning = Some(HashedId3::default());
    let authority = Some(pki.authorisation.certificate.as_bytes());
    let binary = changed_ticket(&pki, |tbs| {
        tbs.id = postroad_wire::CertificateId::Binary(vec![1])
    });
    let cases = [
        (frame(cam.clone()), None),
        (frame(located.clone()), None),
        (
            frame(HeaderInfo {
                p2pcd_learning_request: learning,
                ..bsm.clone()
            }),
            None,
        ),
        (signed_by(&binary, b"body", &bsm), None),
        (
            signed_by(&binary, b"body", &cam),
            Some(Departure::TicketFields),
        ),
        (frame(denm), Some(Departure::NoLocation)),
        (
            sign_bytes(
                &ticket,
                &tbs_data,
                &tbs_data,
                Some(Signer::Digest(ticket.id())),
            ),
            Some(Departure::SignedByDigest),
        ),
        (
            frame(HeaderInfo {
                inline_p2pcd_request: &[[1; 3]],
                ..located
            }),
            Some(Departure::InlineRequest),
        ),
        (
            frame(HeaderInfo {
                generation_location: place,
                ..cam.clone()
            }),
            Some(Departure::Location),
        ),
        (
            frame(HeaderInfo {
                generation_location: place,
                ..bsm
            }),
            Some(Departure::Location),
        ),
        (
            frame(HeaderInfo {
                expiry_time: Some(at(9)),
                ..cam.clone()
            }),
            Some(Departure::ExpiryTime),
        ),
        (
            frame(HeaderInfo {
                p2pcd_learning_request: learning,
                ..cam.clone()
            }),
            Some(Departure::LearningRequest),
        ),
        (
            frame(HeaderInfo {
                requested_certificate: authority,
                ..cam
            }),
            Some(Departure::RequestedCertificate),
        ),
        (
            signed_with_chain(&ticket, &pki.authorisation, 0),
            Some(Departure::SeveralCertificates),
        ),
    ];
    let mut trust = trust(&pki);
    trust.learn(ticket.certificate.clone());
    for (frame, departure) in cases {
        let mut lenient = Listener::new(&trust, Protection::Classical);
        lenient.hear(&[&frame], 0);
        let [Event::Accepted(delivery)] = &lenient.events[..] else {
            panic!("{departure:?}")
        };
        assert!(delivery.departures().iter().eq(departure), "{departure:?}");

        let mut policy = Policy::default();
        policy.strict = true;
        let strict = Listener::with_policy(&trust, policy).judge(&[frame], 0);
        assert_eq!(
            strict,
            departure.map_or(ACCEPTED, |_| Err(Reason::OffProfile))
        );
    }
}
