//! Enrolment by IEEE 1609.2.1: both the vehicle's side and the enrolment authority's.

use postroad_crypto::hash::sha256;
use postroad_station::encryption::SessionKey;
use postroad_wire::enrolment::{EnrolmentCode as Code, PostQuantumKeys, Proofs, PublicKeys};
use postroad_wire::scms::{CredentialRequest, CredentialResponse, Pdu};
use postroad_wire::{KeyIndicator, Signer, Time64};

use super::messages::{
    Opened, Refusal, is_authentic, is_timely, request_hash, require, sign_request,
};
use crate::enrolment::envelope::{Purpose, SignerKeys, Statement};
use crate::enrolment::vehicle::certifies;
use crate::enrolment::{Admission, Circumstances, Demand, Peer, Records, RequestError, grant};
use crate::profile::ScmsRole;
use crate::{Authority, Holder, Keys, Profile};

/// A request to send, with what it takes to read the response.
#[derive(Debug)]
pub struct PendingCredential<'a> {
    pub request: Vec<u8>,
    key: Option<SessionKey>,
    authority: &'a Peer,
    keys: Keys,
}

/// An `EeEcaCertRequestSpdu` for `keys`, under the canonical key. A post-quantum one is encrypted, with its proofs.
pub fn request_credential<'a>(
    id: &[u8],
    canonical: &Keys,
    keys: Keys,
    authority: &'a Peer,
    now: Time64,
) -> Result<PendingCredential<'a>, RequestError> {
    let public = keys.public()?;
    let tbs_request = Pdu::CredentialRequest(CredentialRequest {
        generated: now.to_time32(),
        is_implicit: false,
        tbs: Profile::enrolment_credential("", now)
            .with_scms_role(ScmsRole::EndEntity)
            .to_be_signed(&public),
        canonical_id: Some(id.into()),
        post_quantum_key: public.post_quantum.verification,
    })
    .encode();
    let mut request = sign_request(&tbs_request, &canonical.signing, None)?;
    let mut key = None;
    if let Some(second) = &canonical.post_quantum {
        let statement = Statement::new(authority.certificate(), &tbs_request);
        let proofs = Proofs {
            co_signature: statement.prove(Purpose::CoSignature, Some(second))?,
            ..grant::prove_keys(&keys, statement)?
        };
        let encrypted = authority.encrypt(true, &[request, proofs.encode()].concat())?;
        (request, key) = (encrypted.message, Some(encrypted.key));
    }
    Ok(PendingCredential {
        request,
        key,
        authority,
        keys,
    })
}

impl PendingCredential<'_> {
    /// The new credential with its keys. The caller validates its chain, and fills that in.
    pub fn finish(&self, response: &[u8]) -> Result<Holder, RequestError> {
        match self.authority.read_answer(response, self.key.as_ref()) {
            Some(Pdu::CredentialResponse(it))
                if it.request_hash == request_hash(&self.request)
                    && certifies(&it.certificate, it.attestation.as_ref(), &self.keys)? =>
            {
                Ok(Holder {
                    certificate: it.certificate,
                    attestation: it.attestation,
                    keys: self.keys.clone(),
                    chain: Vec::new(),
                    supplements: Default::default(),
                })
            }
            _ => Err(RequestError::BadResponse),
        }
    }
}

/// Answers an `EeEcaCertRequestSpdu`. A credential is in the records before it is in a response.
pub fn enrol(
    authority: &Authority,
    records: &impl Records,
    request: &[u8],
    circumstances: Circumstances<'_>,
) -> Result<Vec<u8>, Refusal<Code>> {
    let opened = Opened::new(authority, request)?;
    let (signed, proofs) = opened.certificate_request()?;
    let (Pdu::CredentialRequest(asked), Signer::SelfSigned) = (&signed.content, signed.signer)
    else {
        return Err(Refusal::Refused(Code::BadContentType, None));
    };
    let (Some(id), KeyIndicator::Key(key)) = (&asked.canonical_id, &asked.tbs.key) else {
        return Err(Refusal::explained(
            Code::IncompleteRequest,
            "it needs a canonicalId and a key",
        ));
    };
    let vehicle = records.vehicle(id)?;
    let vehicle = vehicle.ok_or(Refusal::Refused(Code::UnknownStation, None))?;
    let canonical = SignerKeys::canonical(&vehicle);
    let statement = Statement::new(&authority.certificate, signed.tbs_request);
    require(
        is_authentic(&signed, &proofs, &canonical, None, statement),
        Code::InvalidSignature,
    )?;
    let post_quantum = vehicle.is_post_quantum();
    require(
        opened.is_post_quantum == post_quantum,
        Code::UnknownEncryptionAlgorithm,
    )?;
    require(!vehicle.revoked, Code::BadStationStatus)?;
    require(
        is_timely(asked.generated, circumstances.now),
        Code::DeniedRequest,
    )?;
    if asked.is_implicit {
        return Err(Refusal::explained(
            Code::InvalidKeys,
            "credentials here are explicit",
        ));
    }
    require(
        asked.tbs.issue_permissions.is_empty(),
        Code::DeniedPermissions,
    )?;

    let keys = PublicKeys {
        verification: key.clone(),
        encryption: asked.tbs.encryption_key.clone(),
        post_quantum: PostQuantumKeys {
            verification: asked.post_quantum_key.clone(),
            ..PostQuantumKeys::default()
        },
    };
    let are_good = asked.post_quantum_key.is_some() == post_quantum
        && grant::check_keys(
            authority,
            &keys,
            post_quantum.then_some((&proofs, statement)),
        )
        .is_ok();
    require(are_good, Code::InvalidKeys)?;
    if let Some(Err(detail)) = circumstances
        .allowed
        .map(|it| it.check(&keys, post_quantum))
    {
        return Err(Refusal::explained(Code::InvalidKeys, detail));
    }
    let (Some(profile), Some(_)) = (circumstances.profile, circumstances.enrolment) else {
        return Err(Refusal::Refused(Code::DeniedRequest, None));
    };
    let replay_id = sha256(&[signed.tbs_request]);
    let admission = records.admit(&vehicle, Demand::Credential, replay_id, circumstances.now)?;
    require(admission == Admission::Admitted, Code::DeniedRequest)?;

    let profile = grant::named_after_key(profile, &keys);
    let certified = grant::issue(authority, &profile, &keys, post_quantum)?;
    records.add_credential(&vehicle, &certified)?;
    let chain = authority.whole_chain().into_iter();
    let response = Pdu::CredentialResponse(CredentialResponse {
        request_hash: request_hash(request),
        chain: chain.map(|it| it.certificate).collect(),
        certificate: certified.certificate,
        private_key_info: None,
        attestation: certified.attestation,
    });
    Ok(authority.answer(&response, opened.key.as_ref())?)
}
