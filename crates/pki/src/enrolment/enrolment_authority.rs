//! The enrolment authority's answer to a vehicle.

use postroad_station::encryption::{self, Decrypted};
use postroad_wire::enrolment::{
    CertificateResponse, Delivery, EnrolmentCode as Code, InnerEcRequest, PkiMessage,
};
use postroad_wire::{Certificate, SignedData, Signer};

use super::answer::{Answer, Stop, Unanswerable, require};
use super::envelope::{
    Misfit, Purpose, SignerKeys, Statement, is_signed_by, is_timely, read_content, read_signed,
    replay_id, request_hash,
};
use super::grant::{self, KeyFault};
use super::{Admission, Circumstances, Demand, Records, Registration};
use crate::Authority;

/// Answers an `EnrolmentRequestMessage`. A credential is in the records before it is in a response.
pub fn enrol(
    authority: &Authority,
    records: &impl Records,
    request: &[u8],
    circumstances: Circumstances<'_>,
) -> Result<Answer<Code>, Unanswerable> {
    let opened = encryption::decrypt(request, authority.decryption_keys())?;
    let (outcome, detail) = Stop::sort(decide(authority, records, &opened, circumstances))?;
    let code = outcome.as_ref().err().copied().unwrap_or(Code::Ok);
    let content = PkiMessage::EnrolmentResponse(CertificateResponse {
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

fn decide(
    authority: &Authority,
    records: &impl Records,
    opened: &Decrypted,
    Circumstances {
        now,
        enrolment,
        profile,
        allowed,
        may_upgrade,
        ..
    }: Circumstances<'_>,
) -> Result<(Certificate, Option<Delivery>), Stop<Code>> {
    let misfit = |misfit: Misfit| Stop::Refused(misfit.code());
    let (outer, proofs) = read_signed(&opened.plaintext).map_err(misfit)?;
    let PkiMessage::EnrolmentRequest(inner) = read_content(&outer).map_err(misfit)? else {
        return Err(misfit(Misfit::WrongType));
    };
    let (inner, _) = read_signed(inner).map_err(misfit)?;
    let request = inner
        .payload
        .unsecured_data()
        .and_then(|bytes| InnerEcRequest::decode(bytes).ok());
    let request = request.ok_or(misfit(Misfit::Malformed))?;

    let (vehicle, signer, credential) = identify(records, &outer, request.its_id)?;
    let tbs_data = outer.canonical_tbs_data();
    let statement = Statement::new(&authority.certificate, &tbs_data);
    let signed_with = outer.signature.algorithm();
    let registered = signer.primary.algorithm();
    if signed_with != registered && credential.is_none() {
        let detail = format!(
            "it is signed with {signed_with}, and the key is registered as {registered}; see `pki register --curve`"
        );
        return Err(Stop::Explained(Code::InvalidSignature, detail));
    }
    require(
        signer.authenticate(&outer, credential.as_ref(), &proofs, statement),
        Code::InvalidSignature,
    )?;
    require(
        signer.is_post_quantum() == vehicle.is_post_quantum(),
        Code::InvalidSignature,
    )?;
    // A classical vehicle asks for an upgrade by co-signing with the very key that it wants certified.
    let new_key = request.keys.post_quantum.verification.as_ref();
    let upgrade = new_key.filter(|key| {
        !vehicle.is_post_quantum()
            && statement.is_proved(Purpose::CoSignature, key, proofs.co_signature.as_ref())
    });
    if upgrade.is_some() && !may_upgrade {
        return Err(Stop::Explained(
            Code::DeniedRequest,
            "upgrades are closed".into(),
        ));
    }
    let post_quantum = vehicle.is_post_quantum() || upgrade.is_some();
    require(
        opened.scheme.is_post_quantum() == post_quantum,
        Code::UnknownEncryptionAlgorithm,
    )?;
    let is_current = credential.is_none_or(|credential| credential.tbs().validity.contains(now));
    require(!vehicle.revoked && is_current, Code::BadStationStatus)?;
    require(is_timely(&outer, now), Code::DeniedRequest)?;

    let keys = &request.keys;
    let has_post_quantum_key =
        keys.post_quantum.verification.is_some() || keys.verification.algorithm().is_post_quantum();
    require(
        has_post_quantum_key == post_quantum && is_signed_by(&inner, &keys.verification, None),
        Code::InvalidKeys,
    )?;
    grant::check_keys(
        authority,
        keys,
        post_quantum.then_some((&proofs, statement)),
    )
    .map_err(refusal)?;
    if let Some(Err(detail)) = allowed.map(|allowed| allowed.check(keys, post_quantum)) {
        return Err(Stop::Explained(Code::InvalidKeys, detail));
    }
    let (Some(profile), Some(_)) = (profile, enrolment) else {
        return Err(Stop::Refused(Code::DeniedRequest));
    };
    require(
        request.attributes.issue_permissions.is_empty(),
        Code::DeniedPermissions,
    )?;

    let admission = records.admit(&vehicle, Demand::Credential, replay_id(&outer), now)?;
    require(admission == Admission::Admitted, Code::DeniedRequest)?;
    let profile = grant::named_after_key(profile, keys);
    let certified = grant::issue(authority, &profile, keys, post_quantum)?;
    let delivery = grant::deliver(&certified, None).map_err(refusal)?;
    match upgrade {
        Some(key) => require(
            records.upgrade(&vehicle, key, &certified)?,
            Code::DeniedRequest,
        )?,
        None => records.add_credential(&vehicle, &certified)?,
    }
    Ok((certified.certificate, delivery))
}

/// The vehicle, the keys that must have signed, and the credential that they belong to when one is being renewed.
fn identify(
    records: &impl Records,
    outer: &SignedData<'_>,
    its_id: &[u8],
) -> Result<(Registration, SignerKeys, Option<Certificate>), Stop<Code>> {
    let unknown = || Stop::Refused(Code::UnknownStation);
    match outer.signer {
        Signer::SelfSigned => {
            let vehicle = records.vehicle(its_id)?.ok_or_else(unknown)?;
            let keys = SignerKeys::canonical(&vehicle);
            Ok((vehicle, keys, None))
        }
        Signer::Digest(id) => {
            let credential = records.credential(id)?.ok_or_else(unknown)?;
            require(its_id == id.0, Code::UnknownStation)?;
            let keys = SignerKeys::of(&credential.certified).ok_or_else(unknown)?;
            Ok((
                credential.vehicle,
                keys,
                Some(credential.certified.certificate),
            ))
        }
        Signer::Certificates(_) => Err(Stop::Refused(Code::BadContentType)),
    }
}

fn refusal(fault: KeyFault) -> Stop<Code> {
    Stop::Refused(if fault == KeyFault::BadEncryptionKey {
        Code::InvalidEncryptionKey
    } else {
        Code::InvalidKeys
    })
}
