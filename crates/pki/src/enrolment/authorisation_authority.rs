//! The authorisation authority's answer to a vehicle, whose identity it cannot read.

use std::time::Duration;

use postroad_crypto::ecies::check_mac1;
use postroad_station::Certified;
use postroad_station::encryption::{self, Decrypted};
use postroad_wire::enrolment::{
    AuthorizationCode as Code, CertificateResponse, Delivery, InnerAtRequest, PkiMessage, Proofs,
    SubjectAttributes, ValidationRequest,
};
use postroad_wire::{Content, Ieee1609Dot2Data, Payload, Time64};

use super::answer::{Answer, Stop, Unanswerable, require};
use super::envelope::{
    Misfit, Peer, Purpose, Signed, Statement, is_signed_by, is_timely, read_content, read_signed,
    request_hash,
};
use super::grant::{self, KeyFault};
use super::{CLOCK_TOLERANCE, Circumstances};
use crate::{Authority, BACKDATING, Profile};

/// How far ahead a ticket may start, as in the European certificate policy.
const PRELOADING: Duration = Duration::from_secs(92 * 24 * 3600);
/// A shorter ticket would lose too much by starting up to an hour sooner.
const SHORTEST_ALIGNED: Duration = Duration::from_secs(12 * 3600);

/// Answers an `AuthorizationRequestMessage`, with or without proof of possession.
///
/// `ask` takes a validation request to `enrolment` and returns its response, if one comes.
pub fn authorise(
    authority: &Authority,
    enrolment: &Peer,
    ask: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    request: &[u8],
    circumstances: Circumstances<'_>,
) -> Result<Answer<Code>, Unanswerable> {
    let opened = encryption::decrypt(request, authority.decryption_keys())?;
    let outcome = Stop::sort(decide(authority, enrolment, ask, &opened, circumstances))?;
    let code = outcome.as_ref().err().copied().unwrap_or(Code::Ok);
    let ticket = outcome.as_ref().ok().map(|(ticket, _)| ticket.clone());
    let outcome = outcome.map(|(ticket, delivery)| (ticket.certificate, delivery));
    let content = PkiMessage::AuthorizationResponse(CertificateResponse {
        request_hash: request_hash(request),
        outcome,
    });
    Ok(Answer {
        response: authority.reply(&content, &opened.key, circumstances.now)?,
        code,
        ticket,
    })
}

fn decide(
    authority: &Authority,
    enrolment: &Peer,
    ask: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    opened: &Decrypted,
    circumstances: Circumstances<'_>,
) -> Result<(Certified, Option<Delivery>), Stop<Code>> {
    let (now, post_quantum) = (circumstances.now, opened.scheme.is_post_quantum());
    let request = read_request(authority, opened, now)?;
    let shared = &request.validation.shared;
    require(
        check_mac1(
            &request.hmac_key,
            &request.keys.tagged_bytes(),
            shared.key_tag(),
        )
        .is_ok(),
        Code::KeysDoNotMatch,
    )?;
    require(shared.ea_id() == enrolment.id(), Code::UnknownEa)?;
    require(circumstances.enrolment.is_some(), Code::InvalidEa)?;
    let chain = circumstances
        .authorisation
        .ok_or(Stop::Refused(Code::InvalidAa))?;
    require(
        !shared.attributes().app_permissions.is_empty(),
        Code::IncompleteRequest,
    )?;
    // Before the enrolment authority is asked, so that a refusal here costs the vehicle no quota.
    let profile = circumstances
        .profile
        .and_then(|most| fit(authority, most, shared.attributes(), now));
    let profile = profile.ok_or(Stop::Refused(Code::AaDeniedPermissions))?;

    let may_issue = |profile: &Profile| {
        chain
            .may_issue(&profile.to_be_signed(&request.keys))
            .is_ok()
    };
    require(
        may_issue(&Profile {
            app_permissions: Vec::new(),
            ..profile.clone()
        }),
        Code::AaDeniedPermissions,
    )?;

    let confirmed = consult(
        authority,
        enrolment,
        ask,
        request.validation.clone(),
        post_quantum,
        now,
    )?;
    let profile = Profile {
        app_permissions: confirmed.app_permissions,
        ..profile
    };
    require(may_issue(&profile), Code::AaDeniedPermissions)?;
    let ticket = grant::issue(authority, &profile, &request.keys, post_quantum)?;
    let delivery = grant::deliver(&ticket).map_err(refusal)?;
    Ok((ticket, delivery))
}

/// Reads the request, and checks its time and proofs of possession.
fn read_request<'a>(
    authority: &Authority,
    opened: &'a Decrypted,
    now: Time64,
) -> Result<InnerAtRequest<'a>, Stop<Code>> {
    let misfit = |misfit: Misfit| Stop::Refused(misfit.code());
    let inner = |content| match content {
        PkiMessage::AuthorizationRequest(request) => Ok(request),
        _ => Err(misfit(Misfit::WrongType)),
    };
    let post_quantum = opened.scheme.is_post_quantum();
    if let Ok((
        Ieee1609Dot2Data {
            content: Content::Unsecured(bytes),
            ..
        },
        [],
    )) = Ieee1609Dot2Data::decode(&opened.plaintext)
    {
        let request = inner(PkiMessage::decode(bytes).map_err(|_| misfit(Misfit::Malformed))?)?;
        require(!post_quantum, Code::KeysDoNotMatch)?;
        grant::check_keys(authority, &request.keys, None).map_err(refusal)?;
        return Ok(request);
    }
    let (signed, proofs) = read_signed(&opened.plaintext).map_err(misfit)?;
    let request = inner(read_content(&signed).map_err(misfit)?)?;
    require(is_timely(&signed, now), Code::OutOfSync)?;
    require(
        is_signed_by(&signed, &request.keys.verification, None),
        Code::KeysDoNotMatch,
    )?;
    let tbs_data = signed.canonical_tbs_data();
    let proofs =
        post_quantum.then_some((&proofs, Statement::new(&authority.certificate, &tbs_data)));
    grant::check_keys(authority, &request.keys, proofs).map_err(refusal)?;
    Ok(request)
}

/// The profile with the dates and region asked for, if they can be granted. Names and assurance levels are not.
fn fit(
    authority: &Authority,
    most: &Profile,
    asked: &SubjectAttributes,
    now: Time64,
) -> Option<Profile> {
    const HOUR_S: u32 = 3600;
    let mut profile = most.clone();
    // Starting at the second of its issue would link a ticket to those fetched just before and after it.
    if most.validity.duration.as_micros() >= SHORTEST_ALIGNED.as_micros() as u64 {
        profile.validity.start.0 -= most.validity.start.0 % HOUR_S;
    }
    if let Some(validity) = asked.validity {
        let starts = (now - BACKDATING - CLOCK_TOLERANCE)..=(now + PRELOADING);
        let is_allowed = starts.contains(&validity.start.to_time64())
            && validity.duration.as_micros() <= most.validity.duration.as_micros();
        profile.validity = is_allowed.then_some(validity)?;
    }
    if let Some(region) = &asked.region {
        let is_allowed = most.region.as_ref().is_none_or(|set| set == region);
        profile.region = Some(is_allowed.then(|| region.clone())?);
    }
    profile
        .within(&authority.certificate.tbs().validity)
        .filter(|_| asked.issue_permissions.is_empty())
}

/// Has the enrolment authority check the vehicle's signature. The scheme tells it which kind of ticket is at stake.
fn consult(
    authority: &Authority,
    enrolment: &Peer,
    ask: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    request: ValidationRequest<'_>,
    post_quantum: bool,
    now: Time64,
) -> Result<SubjectAttributes, Stop<Code>> {
    let content = PkiMessage::ValidationRequest(request).encode();
    let signed = Signed::new(
        &Payload::unsecured(&content),
        &authority.keys.signing,
        Some(&authority.certificate),
        now,
    )?;
    let second_key = authority
        .keys
        .post_quantum
        .as_ref()
        .filter(|_| post_quantum);
    let co_signature = Statement::new(enrolment.certificate(), &signed.tbs_data)
        .prove(Purpose::CoSignature, second_key)?;
    let sent = enrolment.encrypt(
        post_quantum,
        &signed.with(&Proofs {
            co_signature,
            ..Proofs::default()
        }),
    )?;

    let reply = ask(&sent.message).and_then(|reply| enrolment.open_reply(&reply, &sent.key));
    match reply.as_deref().map(PkiMessage::decode) {
        Some(Ok(PkiMessage::ValidationResponse(response)))
            if response.request_hash == request_hash(&sent.message) =>
        {
            response.outcome.map_err(|code| Stop::Refused(code.into()))
        }
        _ => Err(Stop::Refused(Code::CannotReachEa)),
    }
}

fn refusal(fault: KeyFault) -> Stop<Code> {
    Stop::Refused(match fault {
        KeyFault::Unsuitable => Code::IncompleteRequest,
        KeyFault::Unproved => Code::KeysDoNotMatch,
        KeyFault::BadEncryptionKey => Code::InvalidResponseKey,
    })
}
