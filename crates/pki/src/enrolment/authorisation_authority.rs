//! The authorisation authority's answer to a vehicle, whose identity it cannot read.

use std::time::Duration;

use postroad_crypto::ecies::check_mac1;
use postroad_station::encryption::{self, Decrypted};
use postroad_station::{Certified, Chain, Protection};
use postroad_wire::attestation::Attestation;
use postroad_wire::enrolment::{
    AuthorizationCode as Code, CertificateResponse, Delivery, InnerAtRequest, PkiMessage, Proofs,
    PublicKeys, SubjectAttributes, ValidationRequest,
};
use postroad_wire::{Content, Ieee1609Dot2Data, Payload, Time64};

use super::answer::{Answer, Stop, Unanswerable, require};
use super::envelope::{
    Misfit, Peer, Purpose, Signed, Statement, is_signed_by, is_timely, read_signed, request_hash,
};
use super::grant::{self, KeyFault};
use super::validation::check_vehicle;
use super::{CLOCK_TOLERANCE, Circumstances, Records};
use crate::{Authority, BACKDATING, Profile};

/// How far ahead a ticket may start, as in the European certificate policy.
const PRELOADING: Duration = Duration::from_secs(92 * 24 * 3600);
/// A shorter ticket would lose too much by starting up to an hour sooner.
const SHORTEST_ALIGNED: Duration = Duration::from_secs(12 * 3600);

/// An enrolment authority that a request may name.
#[derive(Clone, Copy)]
pub struct Validator<'a> {
    pub peer: &'a Peer,
    /// It is neither revoked nor expired.
    pub is_valid: bool,
    /// Its keys and records, if it runs in this process. It is then asked directly, which saves signing and
    /// encrypting a request to ourselves.
    pub local: Option<(&'a Authority, &'a dyn Records)>,
}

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
    let validator = Validator {
        peer: enrolment,
        is_valid: circumstances.enrolment.is_some(),
        local: None,
    };
    authorise_among(authority, &[validator], ask, request, circumstances)
}

/// As [`authorise`], where several enrolment authorities overlap. `ask` is for one that is not local.
pub fn authorise_among(
    authority: &Authority,
    validators: &[Validator<'_>],
    ask: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    request: &[u8],
    circumstances: Circumstances<'_>,
) -> Result<Answer<Code>, Unanswerable> {
    let opened = encryption::decrypt(request, authority.decryption_keys())?;
    let (outcome, detail) = Stop::sort(decide(authority, validators, ask, &opened, circumstances))?;
    let code = outcome.as_ref().err().copied().unwrap_or(Code::Ok);
    let ticket = outcome.as_ref().ok().map(|it| it.ticket.clone());
    let committed = outcome.as_ref().ok().and_then(|it| it.committed.clone());
    let key_tag = outcome.as_ref().ok().map(|it| it.key_tag);
    let content = PkiMessage::AuthorizationResponse(CertificateResponse {
        request_hash: request_hash(request),
        outcome: outcome.map(|it| (it.ticket.certificate, it.delivery)),
    });
    Ok(Answer {
        response: authority.reply(&content, &opened.key, circumstances.now)?,
        code,
        ticket,
        committed,
        key_tag,
        detail,
    })
}

struct Granted {
    ticket: Certified,
    committed: Option<Attestation>,
    delivery: Option<Delivery>,
    key_tag: [u8; 16],
}

fn decide(
    authority: &Authority,
    validators: &[Validator<'_>],
    ask: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    opened: &Decrypted,
    circumstances: Circumstances<'_>,
) -> Result<Granted, Stop<Code>> {
    let now = circumstances.now;
    let post_quantum = opened.scheme.is_post_quantum();
    let request = read_request(authority, opened, now)?;
    let shared = &request.validation.shared;
    let validator = (validators.iter())
        .find(|it| it.peer.id() == shared.ea_id())
        .ok_or(Stop::Refused(Code::UnknownEa))?;
    require(validator.is_valid, Code::InvalidEa)?;
    let chain = circumstances
        .authorisation
        .ok_or(Stop::Refused(Code::InvalidAa))?;
    require(
        !shared.attributes().app_permissions.is_empty(),
        Code::IncompleteRequest,
    )?;
    // All that can be refused here comes before the enrolment authority is asked, so that it costs no quota.
    if let Some(Err(detail)) =
        (circumstances.allowed).map(|it| it.check(&request.keys, post_quantum))
    {
        return Err(Stop::Explained(Code::IncompleteRequest, detail));
    }
    let profile = circumstances
        .profile
        .and_then(|most| fit(authority, most, shared.attributes(), now));
    let denied = |detail: String| Stop::Explained(Code::AaDeniedPermissions, detail);
    let profile =
        profile.ok_or_else(|| denied("these dates or this region are not granted".into()))?;
    check_cut_over(chain, &profile, &request.keys, post_quantum, now)?;
    if shared.attributes().region.is_some() {
        // Whether a vehicle's own region is well formed and within ours shows in a trial, which nobody gets.
        let trial = grant::issue(authority, &profile, &request.keys, false)?;
        (authority.check_issued(&trial))
            .map_err(|_| denied("receivers would refuse this region".into()))?;
    }

    let confirmed = match validator.local {
        Some((enrolment, records)) => {
            check_vehicle(enrolment, records, &request.validation, post_quantum, now)
                .map_err(Stop::passed_on::<Code>)?
        }
        None => {
            let validation = request.validation.clone();
            consult(
                authority,
                validator.peer,
                ask,
                validation,
                post_quantum,
                now,
            )?
        }
    };
    let profile = Profile {
        app_permissions: confirmed.app_permissions,
        ..profile
    };
    (chain.may_issue(&profile.to_be_signed(&request.keys)))
        .map_err(|excess| denied(excess.to_string()))?;
    let ticket = grant::issue(authority, &profile, &request.keys, post_quantum)?;
    // The credential's post-quantum co-signature covers the `keyTag`, and that covers the commitment.
    let commitment = request.keys.post_quantum.commitment;
    let committed = commitment.map(|it| authority.attest_commitment(&ticket, it));
    let committed = committed.transpose()?;
    Ok(Granted {
        delivery: grant::deliver(&ticket, committed.as_ref()).map_err(refusal)?,
        committed,
        key_tag: *shared.key_tag(),
        ticket,
    })
}

/// Refuses a ticket that receivers would refuse from its first usable moment on.
fn check_cut_over(
    chain: &Chain,
    profile: &Profile,
    keys: &PublicKeys,
    post_quantum: bool,
    now: Time64,
) -> Result<(), Stop<Code>> {
    let protects_messages = keys.post_quantum.verification.is_some()
        || keys.post_quantum.commitment.is_some()
        || keys.verification.algorithm().is_post_quantum();
    let protection = match (post_quantum, protects_messages) {
        (false, _) => Protection::Classical,
        (true, false) => Protection::PqCertificate,
        (true, true) => Protection::PqMessage,
    };
    let required = chain.required_at(now.max(profile.validity.start.into()));
    if protection < required {
        let detail = format!("after the cut-over, receivers require {required}");
        return Err(Stop::Explained(Code::IncompleteRequest, detail));
    }
    Ok(())
}

/// Reads the request, and checks its time, its key tag and its proofs of possession.
fn read_request<'a>(
    authority: &Authority,
    opened: &'a Decrypted,
    now: Time64,
) -> Result<InnerAtRequest<'a>, Stop<Code>> {
    let misfit = |misfit: Misfit| Stop::Refused(misfit.code());
    let post_quantum = opened.scheme.is_post_quantum();
    if let Some(content) = without_proof(&opened.plaintext) {
        let request = read_inner(content)?;
        require(!post_quantum, Code::KeysDoNotMatch)?;
        grant::check_keys(authority, &request.keys, None).map_err(refusal)?;
        return Ok(request);
    }
    let (signed, proofs) = read_signed(&opened.plaintext).map_err(misfit)?;
    let content = signed.payload.unsecured_data();
    let request = read_inner(content.ok_or(misfit(Misfit::WrongType))?)?;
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

/// The `EtsiTs102941Data` of a request without proof of possession. Some stacks encrypt it bare, and some wrap it as
/// unsecured data first. Its version is 1 and that of IEEE 1609.2 is 3, so the first byte tells them apart.
fn without_proof(plaintext: &[u8]) -> Option<&[u8]> {
    if plaintext.first() == Some(&1) {
        return Some(plaintext);
    }
    match Ieee1609Dot2Data::decode(plaintext).ok()? {
        (
            Ieee1609Dot2Data {
                content: Content::Unsecured(bytes),
                ..
            },
            [],
        ) => Some(bytes),
        _ => None,
    }
}

fn read_inner(content: &[u8]) -> Result<InnerAtRequest<'_>, Stop<Code>> {
    let request = match PkiMessage::decode(content) {
        Ok(PkiMessage::AuthorizationRequest(request)) => request,
        Ok(_) => return Err(Stop::Refused(Code::BadContentType)),
        Err(_) => return Err(Stop::Refused(Code::CannotParse)),
    };
    // A client that sends uncompressed points may have tagged either form of them.
    let tag = request.validation.shared.key_tag();
    let is_tagged = |keys: Vec<u8>| check_mac1(&request.hmac_key, &keys, tag).is_ok();
    require(
        is_tagged(request.keys.tagged_bytes())
            || PkiMessage::tagged_bytes_as_sent(content).is_some_and(is_tagged),
        Code::KeysDoNotMatch,
    )?;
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
            && validity.end() > now
            && validity.duration.as_micros() <= most.validity.duration.as_micros();
        profile.validity = is_allowed.then_some(validity)?;
    }
    if let Some(region) = &asked.region {
        let is_allowed = most.region.as_ref().is_none_or(|set| set == region);
        profile.region = Some(is_allowed.then(|| region.clone())?);
    }
    if !asked.issue_permissions.is_empty() {
        return None;
    }
    profile.within(&authority.certificate.tbs().validity)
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
    let second_key = if post_quantum {
        authority.keys.post_quantum.as_ref()
    } else {
        None
    };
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
