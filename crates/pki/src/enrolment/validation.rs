//! The enrolment authority's answer to the authorisation authority: may this unnamed vehicle have a ticket?

use std::collections::BTreeSet;

use postroad_crypto::Zeroizing;
use postroad_station::encryption::{self, Decrypted};
use postroad_station::signing::hash;
use postroad_wire::enrolment::{
    EcSignature, PkiMessage, SubjectAttributes, ValidationCode as Code, ValidationRequest,
    ValidationResponse,
};
use postroad_wire::{ExternalHash, HashAlgorithm, PsidSsp, Signer, Ssp, Time64};

use super::answer::{Answer, Stop, Unanswerable, require};
use super::envelope::{
    Misfit, Peer, SignerKeys, Statement, is_timely, read_content, read_signed, replay_id,
    request_hash,
};
use super::{Admission, Circumstances, Records};
use crate::Authority;

/// Answers an `AuthorizationValidationRequestMessage` from `asker`.
pub fn validate(
    authority: &Authority,
    asker: &Peer,
    records: &impl Records,
    request: &[u8],
    circumstances: Circumstances<'_>,
) -> Result<Answer<Code>, Unanswerable> {
    let opened = encryption::decrypt(request, authority.decryption_keys())?;
    let confirmed = check_asker(authority, asker, &opened, circumstances).and_then(|request| {
        check_vehicle(
            authority,
            records,
            &request,
            opened.scheme.is_post_quantum(),
            circumstances.now,
        )
    });
    let (outcome, detail) = Stop::sort(confirmed)?;
    let code = outcome.as_ref().err().copied().unwrap_or(Code::Ok);
    let content = PkiMessage::ValidationResponse(ValidationResponse {
        request_hash: request_hash(request),
        outcome,
    });
    Ok(Answer {
        response: authority.reply(&content, &opened.key, circumstances.now)?,
        code,
        ticket: None,
        committed: None,
        key_tag: None,
        detail,
    })
}

fn check_asker<'a>(
    authority: &Authority,
    asker: &Peer,
    opened: &'a Decrypted,
    circumstances: Circumstances<'_>,
) -> Result<ValidationRequest<'a>, Stop<Code>> {
    let (signed, proofs) = read_signed(&opened.plaintext).map_err(misfit)?;
    let PkiMessage::ValidationRequest(request) = read_content(&signed).map_err(misfit)? else {
        return Err(misfit(Misfit::WrongType));
    };
    require(
        signed.signer == Signer::Digest(asker.id()) && circumstances.authorisation.is_some(),
        Code::InvalidAa,
    )?;
    // On behalf of a classical vehicle the request is the standard's, without a co-signature.
    let second = if opened.scheme.is_post_quantum() {
        asker.keys.second.clone()
    } else {
        None
    };
    let keys = SignerKeys {
        second,
        ..asker.keys.clone()
    };
    let tbs_data = signed.canonical_tbs_data();
    let statement = Statement::new(&authority.certificate, &tbs_data);
    require(
        keys.authenticate(&signed, Some(asker.certificate()), &proofs, statement),
        Code::InvalidAaSignature,
    )?;
    require(request.shared.ea_id() == authority.id(), Code::WrongEa)?;
    require(
        circumstances.enrolment.is_some() && is_timely(&signed, circumstances.now),
        Code::DeniedRequest,
    )?;
    Ok(request)
}

/// `post_quantum` is the kind of ticket that the asker is about to issue.
pub(super) fn check_vehicle(
    authority: &Authority,
    records: &dyn Records,
    request: &ValidationRequest<'_>,
    post_quantum: bool,
    now: Time64,
) -> Result<SubjectAttributes, Stop<Code>> {
    let (plaintext, hidden_for_good) = match request.ec_signature {
        EcSignature::Plain(signed) => (Zeroizing::new(signed.to_vec()), false),
        EcSignature::Encrypted(message) => {
            let opened = encryption::decrypt(message, authority.decryption_keys());
            let opened = opened.map_err(|_| Stop::Refused(Code::DecryptionFailed))?;
            (opened.plaintext, opened.scheme.is_post_quantum())
        }
    };
    let (signed, proofs) = read_signed(&plaintext).map_err(misfit)?;
    let (Signer::Digest(id), Some(signed_hash)) = (signed.signer, signed.payload.external_hash)
    else {
        return Err(misfit(Misfit::WrongType));
    };
    let unknown = || Stop::Refused(Code::UnknownStation);
    let credential = records.credential(id)?.ok_or_else(unknown)?;
    let certificate = &credential.certified.certificate;
    let vehicle = &credential.vehicle;

    let shared = request.shared.as_bytes();
    let tbs_data = signed.canonical_tbs_data();
    let algorithm = match signed_hash {
        ExternalHash::Sha256(_) => HashAlgorithm::Sha256,
        ExternalHash::Sha384(_) => HashAlgorithm::Sha384,
    };
    let statement = Statement {
        external: shared,
        ..Statement::new(&authority.certificate, &tbs_data)
    };
    let keys = SignerKeys::of(&credential.certified).ok_or_else(unknown)?;
    let is_for_this_request = *hash(algorithm, &[shared]) == *signed_hash.as_bytes();
    require(
        is_for_this_request && keys.authenticate(&signed, Some(certificate), &proofs, statement),
        Code::InvalidSignature,
    )?;
    let kinds_agree =
        [post_quantum, hidden_for_good, keys.is_post_quantum()] == [vehicle.is_post_quantum(); 3];
    require(kinds_agree, Code::UnknownEncryptionAlgorithm)?;
    require(
        !vehicle.revoked && certificate.tbs().validity.contains(now),
        Code::UnknownStation,
    )?;
    require(is_timely(&signed, now), Code::DeniedRequest)?;

    let asked = request.shared.attributes();
    // IEEE 1609.2 allows each PSID once, which also bounds a ticket by its vehicle's registration.
    let psids: BTreeSet<_> = asked.app_permissions.iter().map(|it| it.psid).collect();
    require(
        psids.len() == asked.app_permissions.len(),
        Code::DeniedPermissions,
    )?;
    if let Some(excess) = excess_permission(&asked.app_permissions, &vehicle.permissions) {
        return Err(Stop::Explained(Code::DeniedPermissions, excess));
    }
    let app_permissions = (asked.app_permissions.iter())
        .filter_map(|asked| confirm(asked, &vehicle.permissions))
        .collect();
    match records.admit_ticket(vehicle, replay_id(&signed), request.shared.key_tag(), now)? {
        Admission::Admitted => Ok(SubjectAttributes {
            app_permissions,
            ..asked.clone()
        }),
        Admission::Replayed => Err(Stop::Refused(Code::DeniedRequest)),
        Admission::OverQuota => Err(Stop::Refused(Code::TooManyCertificates)),
        Admission::Revoked => Err(unknown()),
    }
}

/// Says which of the permissions asked for is beyond those of a vehicle's registration, if any is.
pub fn excess_permission(asked: &[PsidSsp], registered: &[PsidSsp]) -> Option<String> {
    let excess = asked.iter().find(|it| confirm(it, registered).is_none())?;
    let spell = |permission: &PsidSsp| {
        let Some(ssp) = &permission.ssp else {
            return "no SSP".to_owned();
        };
        // An SSP of a real application is shorter, and a log line must stay short.
        let digits = ssp
            .as_bytes()
            .iter()
            .take(31)
            .map(|byte| format!("{byte:02x}"));
        format!("SSP {}", digits.collect::<String>())
    };
    let psid = excess.psid.0;
    Some(match registered.iter().find(|it| it.psid == excess.psid) {
        Some(most) => format!(
            "PSID {psid} was asked for with {}, and the vehicle is registered with {}",
            spell(excess),
            spell(most)
        ),
        None => format!("the vehicle is not registered for PSID {psid}"),
    })
}

/// What is granted for `asked`: the allowed SSP if it names none, and of a bitmap any subset of the same version.
pub(super) fn confirm(asked: &PsidSsp, allowed: &[PsidSsp]) -> Option<PsidSsp> {
    let allowed = allowed.iter().find(|allowed| allowed.psid == asked.psid)?;
    let is_within = match (&asked.ssp, &allowed.ssp) {
        (None, _) => return Some(allowed.clone()),
        (Some(Ssp::Bitmap(bits)), Some(Ssp::Bitmap(most))) => {
            (bits.len(), bits.first()) == (most.len(), most.first())
                && bits.iter().zip(most).all(|(bits, most)| bits & !most == 0)
        }
        (asked, allowed) => asked == allowed,
    };
    is_within.then(|| asked.clone())
}

fn misfit(misfit: Misfit) -> Stop<Code> {
    Stop::Refused(misfit.code())
}
