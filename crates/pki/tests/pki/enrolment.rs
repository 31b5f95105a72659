use std::time::Duration;

use postroad_pki::enrolment::{Applicant, RequestError, request_credential, request_ticket};
use postroad_pki::{Holder, KeySpec, Keys, default_permission, validity_from};
use postroad_station::encryption::{Recipient, Scheme, decrypt};
use postroad_station::{Protection, Suite};
use postroad_wire::enrolment::{
    AuthorizationCode, EcSignature, EnrolmentCode, PkiMessage, Proofs, SubjectAttributes,
};
use postroad_wire::{Ieee1609Dot2Data, Psid, PsidSsp, Ssp, encode_unsecured};

use crate::lab::{ID, Lab};
use crate::support::{now, suite, suites};

fn hybrid() -> Lab {
    Lab::new(suite("hybrid:ml-dsa-44"), suite("hybrid:ml-dsa-44"))
}

fn plaintext(authority: &Holder, message: &[u8]) -> Vec<u8> {
    decrypt(message, authority.decryption_keys())
        .unwrap()
        .plaintext
        .to_vec()
}

fn encrypted(authority: &Holder, scheme: Scheme, plaintext: &[u8]) -> Vec<u8> {
    Recipient::new(&authority.check_chain().unwrap())
        .encrypt(scheme, plaintext)
        .unwrap()
        .message
}

/// The same request with other proofs.
fn with_proofs(
    authority: &Holder,
    request: &[u8],
    change: impl FnOnce(&mut Proofs<'_>),
) -> Vec<u8> {
    let plaintext = plaintext(authority, request);
    let (signed, rest) = Ieee1609Dot2Data::decode(&plaintext).unwrap();
    let mut proofs = Proofs::decode(rest).unwrap();
    change(&mut proofs);
    encrypted(
        authority,
        Scheme::MlKem768P256,
        &[signed.bytes, &proofs.encode()].concat(),
    )
}

fn payload(signed: &[u8]) -> &[u8] {
    Ieee1609Dot2Data::decode(signed)
        .unwrap()
        .0
        .signed()
        .unwrap()
        .payload
        .unsecured_data()
        .unwrap()
}

fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    haystack
        .windows(needle.len())
        .any(|window| window == needle)
}

#[test]
fn every_mode_enrols_renews_and_gets_tickets_of_its_protection() {
    for suite in suites() {
        let lab = Lab::new(suite, suite);
        let keys = Keys::generate(KeySpec::authority(suite)).unwrap();
        let renewal = request_credential(
            Applicant::Enrolled(&lab.credential()),
            keys,
            &lab.enrolment,
            now(),
        )
        .unwrap();
        let credential = renewal
            .finish(&lab.enrol(renewal.request()).response)
            .unwrap();

        let pending = lab.ticket_request(&credential, lab.usual());
        let scheme = decrypt(pending.request(), lab.pki.authorisation.decryption_keys())
            .unwrap()
            .scheme;
        assert_eq!(
            scheme,
            if suite == Suite::CLASSICAL {
                Scheme::EciesP256
            } else {
                Scheme::MlKem768P256
            }
        );
        let mut ticket = pending
            .finish(&lab.authorise(pending.request()).response)
            .unwrap();
        ticket.chain = lab.pki.authorisation.whole_chain();
        assert_eq!(
            ticket.check_chain().unwrap().protection(),
            suite.protection()
        );
        assert_eq!(ticket.credentials().unwrap().suite(), suite);
    }
}

#[test]
fn a_classical_vehicle_is_served_but_gets_no_post_quantum_signature() {
    for name in ["hybrid:ml-dsa-44", "inline:falcon-512"] {
        let lab = Lab::new(suite(name), Suite::CLASSICAL);
        let pending = lab.ticket_request(&lab.credential(), lab.usual());
        let mut ticket = pending
            .finish(&lab.authorise(pending.request()).response)
            .unwrap();
        assert_eq!(ticket.credentials().unwrap().suite(), Suite::CLASSICAL);
        ticket.chain = lab.pki.authorisation.whole_chain();
        assert_eq!(
            ticket.check_chain().unwrap().protection(),
            Protection::Classical
        );
    }
}

#[test]
fn a_classical_credential_cannot_pass_for_post_quantum_by_its_outer_encryption() {
    let lab = Lab::new(suite("partial:ml-dsa-44"), Suite::CLASSICAL);
    let keys = Keys::generate(KeySpec::ticket(Suite::CLASSICAL)).unwrap();
    let pending = request_ticket(
        &lab.credential(),
        keys,
        lab.usual(),
        &lab.enrolment,
        &lab.authorisation,
        now(),
    )
    .unwrap();
    let authority = &lab.pki.authorisation;
    let disguised = encrypted(
        authority,
        Scheme::MlKem768P256,
        &plaintext(authority, pending.request()),
    );
    assert_eq!(
        lab.authorise(&disguised).code,
        AuthorizationCode::EaUnknownEncryptionAlgorithm
    );
}

#[test]
fn a_post_quantum_vehicles_ecdsa_keys_get_nothing() {
    let lab = hybrid();
    let ecdsa_only = Keys {
        post_quantum: None,
        ..lab.canonical.clone()
    };
    assert_eq!(
        lab.enrol(lab.enrolment_request(ID, &ecdsa_only, now()).request())
            .code,
        EnrolmentCode::InvalidSignature
    );

    let own_key = Keys::generate(KeySpec::authority(lab.vehicle_suite))
        .unwrap()
        .post_quantum;
    for post_quantum in [None, own_key] {
        let mut stolen = lab.credential();
        stolen.keys.post_quantum = post_quantum;
        let keys = Keys::generate(KeySpec::ticket(Suite::CLASSICAL)).unwrap();
        let pending = request_ticket(
            &stolen,
            keys,
            lab.usual(),
            &lab.enrolment,
            &lab.authorisation,
            now(),
        )
        .unwrap();
        assert_eq!(
            lab.authorise(pending.request()).code,
            AuthorizationCode::InvalidSignature
        );
    }
}

#[test]
fn a_post_quantum_request_is_not_taken_under_ecies() {
    let lab = hybrid();
    let (pending, authority) = (
        lab.enrolment_request(ID, &lab.canonical, now()),
        &lab.pki.enrolment,
    );
    let downgraded = encrypted(
        authority,
        Scheme::EciesP256,
        &plaintext(authority, pending.request()),
    );
    assert_eq!(
        lab.enrol(&downgraded).code,
        EnrolmentCode::UnknownEncryptionAlgorithm
    );
}

#[test]
fn each_key_needs_its_own_proof() {
    let lab = hybrid();
    let enrolment = lab.enrolment_request(ID, &lab.canonical, now());
    let unproved = with_proofs(&lab.pki.enrolment, enrolment.request(), |proofs| {
        proofs.verification_key = proofs.co_signature.clone()
    });
    assert_eq!(lab.enrol(&unproved).code, EnrolmentCode::InvalidKeys);

    let (pending, authority) = (
        lab.ticket_request(&lab.credential(), lab.usual()),
        &lab.pki.authorisation,
    );
    for unproved in [
        with_proofs(authority, pending.request(), |proofs| {
            proofs.verification_key = None
        }),
        with_proofs(authority, pending.request(), |proofs| {
            proofs.encryption_key = None
        }),
        encrypted(
            authority,
            Scheme::MlKem768P256,
            &encode_unsecured(payload(&plaintext(authority, pending.request()))),
        ),
    ] {
        assert_eq!(
            lab.authorise(&unproved).code,
            AuthorizationCode::KeysDoNotMatch
        );
    }
    assert_eq!(
        lab.authorise(&with_proofs(authority, pending.request(), |_| ()))
            .code,
        AuthorizationCode::Ok
    );
}

#[test]
fn only_the_kem_keys_holder_can_read_its_attestation() {
    let lab = hybrid();
    let pending = lab.ticket_request(&lab.credential(), lab.usual());
    let answer = lab.authorise(pending.request());
    let session_key = decrypt(pending.request(), lab.pki.authorisation.decryption_keys())
        .unwrap()
        .key;
    assert_eq!(session_key.as_bytes().len(), 32);
    let response =
        postroad_station::encryption::decrypt_reply(&answer.response, &session_key).unwrap();
    let ticket = pending.finish(&answer.response).unwrap();
    assert!(contains(&response, ticket.certificate.as_bytes()));
    assert!(!contains(
        &response,
        ticket.attestation.unwrap().signature().as_bytes()
    ));
}

#[test]
fn a_classical_request_needs_no_proof_of_possession_but_its_key_tag() {
    let lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let (pending, authority) = (
        lab.ticket_request(&lab.credential(), lab.usual()),
        &lab.pki.authorisation,
    );
    let signed = plaintext(authority, pending.request());
    let Ok(PkiMessage::AuthorizationRequest(request)) = PkiMessage::decode(payload(&signed)) else {
        panic!()
    };
    let without_proof = |request| {
        encrypted(
            authority,
            Scheme::EciesP256,
            &encode_unsecured(&PkiMessage::AuthorizationRequest(request).encode()),
        )
    };
    let mut swapped = request.clone();
    swapped.keys = Keys::generate(KeySpec::ticket(Suite::CLASSICAL))
        .unwrap()
        .public()
        .unwrap();
    assert_eq!(
        lab.authorise(&without_proof(swapped)).code,
        AuthorizationCode::KeysDoNotMatch
    );
    assert_eq!(
        lab.authorise(&without_proof(request)).code,
        AuthorizationCode::Ok
    );
}

#[test]
fn neither_authority_sees_what_the_other_knows() {
    let lab = hybrid();
    let credential = lab.credential();
    let pending = lab.ticket_request(&credential, lab.usual());
    let ticket = pending
        .finish(&lab.authorise(pending.request()).response)
        .unwrap();
    let (question, answer) = lab.validations.take().remove(0);

    let asked = decrypt(&question, lab.pki.enrolment.decryption_keys()).unwrap();
    let Ok(PkiMessage::ValidationRequest(request)) = PkiMessage::decode(payload(&asked.plaintext))
    else {
        panic!()
    };
    let EcSignature::Encrypted(ec_signature) = request.ec_signature else {
        panic!("the signature is in the clear")
    };
    assert!(decrypt(ec_signature, lab.pki.authorisation.decryption_keys()).is_err());

    let answer = postroad_station::encryption::decrypt_reply(&answer, &asked.key).unwrap();
    let seen_by_authorisation = [
        plaintext(&lab.pki.authorisation, pending.request()),
        answer.to_vec(),
    ]
    .concat();
    let seen_by_enrolment = [
        asked.plaintext.to_vec(),
        plaintext(&lab.pki.enrolment, ec_signature),
    ]
    .concat();
    let keys = ticket.keys.public().unwrap();
    for of_the_ticket in [
        &keys.verification.as_bytes()[1..],
        keys.post_quantum.verification.unwrap().as_bytes(),
    ] {
        assert!(
            contains(&seen_by_authorisation, of_the_ticket)
                && !contains(&seen_by_enrolment, of_the_ticket)
        );
    }
    assert!(contains(&seen_by_enrolment, &credential.id().0));
    assert!(
        !contains(&seen_by_authorisation, &credential.id().0)
            && !contains(&seen_by_authorisation, ID)
    );
}

#[test]
fn a_request_is_good_for_five_minutes_either_way() {
    let lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let code_at = |time| {
        lab.enrol(lab.enrolment_request(ID, &lab.canonical, time).request())
            .code
    };
    let [within, beyond] = [300, 301].map(Duration::from_secs);
    assert_eq!(
        [now() - within, now() + within].map(code_at),
        [EnrolmentCode::Ok; 2]
    );
    assert_eq!(
        [now() - beyond, now() + beyond].map(code_at),
        [EnrolmentCode::DeniedRequest; 2]
    );
}

#[test]
fn a_ticket_has_no_more_than_the_vehicle_and_the_authority_allow() {
    let lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let credential = lab.credential();
    let code_for = |attributes| {
        lab.authorise(lab.ticket_request(&credential, attributes).request())
            .code
    };
    let permitting = |permission| SubjectAttributes {
        app_permissions: vec![permission],
        ..lab.usual()
    };
    let bitmap = |psid, bits: &[u8]| PsidSsp {
        psid,
        ssp: Some(Ssp::Bitmap(bits.into())),
    };
    let lasting = |days: u64| SubjectAttributes {
        validity: Some(validity_from(now(), Duration::from_secs(days * 86_400))),
        ..lab.usual()
    };

    assert_eq!(
        code_for(permitting(bitmap(Psid::DENM, &[1, 0x80, 0, 0]))),
        AuthorizationCode::Ok
    );
    assert_eq!(
        code_for(permitting(bitmap(Psid::CAM, &[1, 0x02, 0]))),
        AuthorizationCode::DeniedPermissions
    );
    assert_eq!(
        code_for(permitting(default_permission(Psid(137)))),
        AuthorizationCode::DeniedPermissions
    );
    assert_eq!(
        code_for(SubjectAttributes::default()),
        AuthorizationCode::IncompleteRequest
    );
    let twice = SubjectAttributes {
        app_permissions: vec![default_permission(Psid::CAM); 2],
        ..lab.usual()
    };
    assert_eq!(code_for(twice), AuthorizationCode::DeniedPermissions);
    assert_eq!(code_for(lasting(1)), AuthorizationCode::Ok);
    assert_eq!(code_for(lasting(8)), AuthorizationCode::AaDeniedPermissions);
}

#[test]
fn tickets_of_the_same_hour_share_their_dates() {
    let mut lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let credential = lab.credential();
    let dates = [4000, 5000, 8000].map(|seconds| {
        lab.delay = Duration::from_secs(seconds);
        let answer = lab.authorise(lab.ticket_request(&credential, lab.usual()).request());
        answer.ticket.unwrap().certificate.tbs().validity
    });
    assert!(dates[0] == dates[1] && dates[1] != dates[2]);
}

#[test]
fn a_response_answers_one_request_only() {
    let lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let [first, second] = [(); 2].map(|()| lab.enrolment_request(ID, &lab.canonical, now()));
    assert_eq!(
        second
            .finish(&lab.enrol(first.request()).response)
            .unwrap_err(),
        RequestError::BadResponse
    );
}

#[test]
fn no_changed_or_shortened_request_is_granted() {
    let lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let enrolment = plaintext(
        &lab.pki.enrolment,
        lab.enrolment_request(ID, &lab.canonical, now()).request(),
    );
    let authorisation = plaintext(
        &lab.pki.authorisation,
        lab.ticket_request(&lab.credential(), lab.usual()).request(),
    );
    let damaged = |request: &[u8], authority: &Holder| {
        let recipient = Recipient::new(&authority.check_chain().unwrap());
        let changed =
            |at: usize| [&request[..at], &[request[at] ^ 0x11], &request[at + 1..]].concat();
        let all = (0..request.len()).map(changed).chain(
            (0..request.len())
                .step_by(7)
                .map(|len| request[..len].to_vec()),
        );
        all.map(|bytes| {
            recipient
                .encrypt(Scheme::EciesP256, &bytes)
                .unwrap()
                .message
        })
        .collect::<Vec<_>>()
    };
    assert!(
        damaged(&enrolment, &lab.pki.enrolment)
            .iter()
            .all(|it| lab.enrol(it).code != EnrolmentCode::Ok)
    );
    assert!(
        damaged(&authorisation, &lab.pki.authorisation)
            .iter()
            .all(|it| lab.authorise(it).code != AuthorizationCode::Ok)
    );
}
