//! The messages of ETSI TS 102 941 and IEEE 1609.2.1, damaged inside their encryption, and perhaps signed again.

mod lab;
mod us;

use postroad_crypto::SigningKey;
use postroad_pki::Holder;
use postroad_station::encryption::{Decrypted, Recipient, decrypt, decrypt_reply, encrypt_reply};
use postroad_wire::enrolment::{EnrolmentCode, InnerEcRequest, PkiMessage, SubjectAttributes};
use postroad_wire::{Certificate, Ieee1609Dot2Data, Payload, encode_tbs_data};

use crate::input::{Input, counted, explained, seed};
use crate::samples;
use lab::{LABS, Lab};

type Exchange = fn(&Lab, &mut Input<'_>) -> Option<()>;
const EXCHANGES: [Exchange; 7] = [
    credential,
    ticket,
    validation,
    wishes,
    us::credential,
    us::tickets,
    us::download,
];

pub fn run(input: &[u8]) -> bool {
    let input = &mut Input(input);
    input.pick(&EXCHANGES)(input.pick(&*LABS), input).is_some()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (number, lab) in (0..).zip(&*LABS) {
        seeds.extend([0, 1, 2, 4, 5, 6].map(|exchange| seed(&[exchange, number], [0; 12])));
        for region in samples::regions() {
            let attributes = SubjectAttributes {
                region: Some(region),
                validity: Some(samples::PKIS[0].ticket_profile.validity),
                ..lab.usual()
            };
            let keys = LABS[0].ticket_keys.public().unwrap();
            let request = InnerEcRequest {
                its_id: b"vehicle",
                keys,
                attributes,
            };
            seeds.push(seed(&[3, number], counted(&request.encode())));
        }
    }
    seeds
}

/// What lies inside the encryption, as seeds for the decoders.
pub fn structures() -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    for lab in &*LABS {
        let mut record = |recipient: &Holder, request: &[u8], response: &[u8]| {
            let opened = open(recipient, request);
            let reply = decrypt_reply(response, &opened.key).unwrap();
            let content = samples::payload(&opened.plaintext);
            let proofs = proofs(&opened.plaintext);
            if let Ok(PkiMessage::EnrolmentRequest(inner)) = PkiMessage::decode(content) {
                found.push(samples::payload(inner).to_vec());
            }
            found.extend(
                [request, response, content, proofs, samples::payload(&reply)].map(Vec::from),
            );
        };
        let asked = lab.ask_for_credential();
        record(
            &lab.pki.enrolment,
            asked.request(),
            &lab.enrol(asked.request()).unwrap().response,
        );
        let asked = lab.ask_for_ticket(lab.usual());
        let answer = lab.authorise(asked.request(), |request| {
            let response = lab.validate(request)?.response;
            record(&lab.pki.enrolment, request, &response);
            Some(response)
        });
        record(
            &lab.pki.authorisation,
            asked.request(),
            &answer.unwrap().response,
        );
    }
    found
}

fn credential(lab: &Lab, input: &mut Input<'_>) -> Option<()> {
    let pending = lab.ask_for_credential();
    let authority = &lab.pki.enrolment;
    let (request, is_genuine) = tamper(
        input,
        authority,
        pending.request(),
        &lab.canonical.signing,
        None,
    );
    let answer = lab.enrol(&request).expect("what decrypts is answered");
    assert!(is_genuine || answer.code != EnrolmentCode::Ok);
    let response = lab.enrol(pending.request())?.response;
    let response = tamper_with_reply(input, authority, pending.request(), &response);
    let holder = explained(pending.finish(&response))?;
    assert_eq!(
        holder.certificate.verification_key(),
        lab.credential.certificate.verification_key()
    );
    Some(())
}

fn ticket(lab: &Lab, input: &mut Input<'_>) -> Option<()> {
    let pending = lab.ask_for_ticket(lab.usual());
    let authority = &lab.pki.authorisation;
    let (request, is_genuine) = tamper(
        input,
        authority,
        pending.request(),
        &lab.ticket_keys.signing,
        None,
    );
    let is_issued = authorise(lab, &request).is_some();
    assert!(is_genuine || !is_issued);
    let response = authorise(lab, pending.request()).unwrap();
    let response = tamper_with_reply(input, authority, pending.request(), &response);
    let holder = explained(pending.finish(&response))?;
    let asked = lab.ticket_keys.public().unwrap().verification;
    assert_eq!(holder.certificate.verification_key(), Some(&asked));
    Some(())
}

/// Each authority is sent what the other would not write.
fn validation(lab: &Lab, input: &mut Input<'_>) -> Option<()> {
    let asker = &lab.pki.authorisation;
    let validator = &lab.pki.enrolment;
    let ask = |genuine: &[u8]| {
        let key = &asker.keys.signing;
        let certificate = Some(&asker.certificate);
        let (request, _) = tamper(input, validator, genuine, key, certificate);
        lab.validate(&request).expect("what decrypts is answered");
        Some(tamper_with_reply(
            input,
            validator,
            genuine,
            &lab.validate(genuine)?.response,
        ))
    };
    lab.authorise(lab.ask_for_ticket(lab.usual()).request(), ask)?
        .ticket
        .map(drop)
}

/// An enrolled vehicle asks for any attributes.
fn wishes(lab: &Lab, input: &mut Input<'_>) -> Option<()> {
    let attributes = InnerEcRequest::decode(input.counted()).ok()?.attributes;
    authorise(lab, lab.ask_for_ticket(attributes).request()).map(drop)
}

/// The response, if it brings a ticket. That must be valid, and permit no more than the vehicle may do.
fn authorise(lab: &Lab, request: &[u8]) -> Option<Vec<u8>> {
    let answer = lab.authorise(request, |request| Some(lab.validate(request)?.response));
    let answer = answer.expect("what decrypts is answered");
    let ticket = answer.ticket?;
    let tbs = ticket.certificate.tbs();
    let is_registered = |psid| lab.vehicle.permissions.iter().any(|it| it.psid == psid);
    assert!(tbs.app_permissions.iter().all(|it| is_registered(it.psid)));
    assert!(tbs.issue_permissions.is_empty());
    let holder = Holder {
        certificate: ticket.certificate,
        attestation: ticket.attestation,
        keys: lab.ticket_keys.clone(),
        chain: lab.pki.authorisation.whole_chain(),
        supplements: Default::default(),
    };
    holder.check_chain().unwrap();
    Some(answer.response)
}

fn open(recipient: &Holder, request: &[u8]) -> Decrypted {
    decrypt(request, recipient.decryption_keys()).unwrap()
}

fn proofs(plaintext: &[u8]) -> &[u8] {
    Ieee1609Dot2Data::decode(plaintext).unwrap().1
}

/// Also says whether `key` has signed what the request now holds.
fn tamper(
    input: &mut Input<'_>,
    recipient: &Holder,
    request: &[u8],
    key: &SigningKey,
    certificate: Option<&Certificate>,
) -> (Vec<u8>, bool) {
    let opened = open(recipient, request);
    let (plaintext, is_genuine) = rewrite(input, &opened.plaintext, key, certificate);
    let kem_key = recipient
        .attestation
        .as_ref()
        .and_then(|it| it.claims().kem_key.as_ref());
    let recipient = Recipient::danger_unvalidated(recipient.certificate.clone(), kem_key);
    (
        recipient
            .encrypt(opened.scheme, &plaintext)
            .unwrap()
            .message,
        is_genuine,
    )
}

fn tamper_with_reply(
    input: &mut Input<'_>,
    authority: &Holder,
    request: &[u8],
    response: &[u8],
) -> Vec<u8> {
    let key = open(authority, request).key;
    let plaintext = decrypt_reply(response, &key).unwrap();
    let signing = &authority.keys.signing;
    let certificate = Some(&authority.certificate);
    encrypt_reply(&key, &rewrite(input, &plaintext, signing, certificate).0).unwrap()
}

/// Damages a signed plaintext: its content, which is then signed again, or else any of its bytes.
fn rewrite(
    input: &mut Input<'_>,
    plaintext: &[u8],
    key: &SigningKey,
    certificate: Option<&Certificate>,
) -> (Vec<u8>, bool) {
    let (data, proofs) = Ieee1609Dot2Data::decode(plaintext).unwrap();
    let signed = data.signed().unwrap();
    if input.flags()[0] {
        let damaged = input.damage(plaintext);
        let is_intact = damaged
            .windows(signed.tbs_data.len())
            .any(|it| it == signed.tbs_data);
        return (damaged, is_intact);
    }
    let content = input.damage(samples::payload(plaintext));
    let tbs_data = encode_tbs_data(&Payload::unsecured(&content), &signed.header);
    let message = samples::sign(&tbs_data, key, certificate, &signed.signer);
    ([&message, proofs].concat(), true)
}
