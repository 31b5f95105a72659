//! The vehicle's side: making requests, and reading their responses.

use std::time::Duration;

use postroad_crypto::ecies::mac1;
use postroad_crypto::hash::sha256;
use postroad_crypto::random_bytes;
use postroad_station::delayed_keys::{DelayedKeys, segments_for};
use postroad_station::encryption::{self, EncryptError, Encrypted};
use postroad_station::{Mode, Suite};
use postroad_wire::attestation::Attestation;
use postroad_wire::enrolment::{
    AuthorizationCode, CertificateResponse, Delivery, EcSignature, EnrolmentCode, InnerAtRequest,
    InnerEcRequest, PkiMessage, Proofs, SharedAtRequest, SubjectAttributes, ValidationRequest,
};
use postroad_wire::{
    Certificate, Content, DecodeError, ExternalHash, Ieee1609Dot2Data, Payload, Time64,
};

use super::envelope::{Peer, Purpose, Signed, Statement, request_hash};
use super::grant::prove_keys;
use crate::delayed_keys::{claims_with, lifetime_of, make_delayed_keys};
use crate::{Error, Holder, Keys, Profile};

/// Who asks for an enrolment credential.
#[derive(Debug, Clone, Copy)]
pub enum Applicant<'a> {
    /// A vehicle with its registered identifier and canonical keys.
    Registered { id: &'a [u8], keys: &'a Keys },
    /// The holder of a credential that is still valid.
    Enrolled(&'a Holder),
}

/// A request to send, with what it takes to read the response.
#[derive(Debug)]
pub struct Pending<'a> {
    sent: Encrypted,
    authority: &'a Peer,
    keys: Keys,
    delayed_keys: Option<DelayedKeys>,
}

/// The secrets of a ticket to be.
#[derive(Debug)]
pub struct TicketKeys {
    keys: Keys,
    delayed_keys: Option<DelayedKeys>,
}

impl TicketKeys {
    /// Under `tesla` this adds delayed keys for `lifetime`. They serve one request only: under a later start, the same
    /// keys would be public before their time.
    pub fn new(keys: Keys, suite: Suite, lifetime: Duration) -> Result<Self, Error> {
        let mut delayed_keys = None;
        if suite.mode() == Mode::Tesla {
            let made = make_delayed_keys(keys.signing.public_key(), lifetime)?;
            delayed_keys.insert(made).prompt = suite.is_prompt();
        }
        Ok(Self { keys, delayed_keys })
    }
}

impl From<Keys> for TicketKeys {
    fn from(keys: Keys) -> Self {
        Self {
            keys,
            delayed_keys: None,
        }
    }
}

/// Why a request could not be made, or brought no certificate.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RequestError {
    #[error("the enrolment authority refused: {0}")]
    EnrolmentRefused(EnrolmentCode),
    #[error("the authorisation authority refused: {0}")]
    AuthorisationRefused(AuthorizationCode),
    #[error("the response is damaged, or is not the authority's answer to this request")]
    BadResponse,
    /// The authority may run a newer release.
    #[error("the attestation in the response cannot be read: {0}")]
    UnreadableAttestation(DecodeError),
    #[error(
        "the ticket lasts longer than its delayed keys; `postroad pki update` learns the PKI's lifetime"
    )]
    TooFewDelayedKeys,
    #[error("cannot encrypt to the authority: {0}")]
    Encrypting(#[from] EncryptError),
    #[error(transparent)]
    Signing(#[from] Error),
}

/// An `EnrolmentRequestMessage` for `keys`. It is post-quantum if the applicant has a post-quantum key.
pub fn request_credential<'a>(
    applicant: Applicant<'_>,
    keys: Keys,
    enrolment: &'a Peer,
    now: Time64,
) -> Result<Pending<'a>, RequestError> {
    let (its_id, own, credential) = match applicant {
        Applicant::Registered { id, keys } => (id.to_vec(), keys, None),
        Applicant::Enrolled(holder) => (
            holder.id().0.into(),
            &holder.keys,
            Some(&holder.certificate),
        ),
    };
    let app_permissions = Profile::enrolment_credential("", now).app_permissions;
    let attributes = SubjectAttributes {
        app_permissions,
        ..SubjectAttributes::default()
    };
    let inner = InnerEcRequest {
        its_id: &its_id,
        keys: keys.public()?,
        attributes,
    }
    .encode();
    let inner = Signed::new(&Payload::unsecured(&inner), &keys.signing, None, now)?;
    let content = PkiMessage::EnrolmentRequest(&inner.message).encode();
    let outer = Signed::new(&Payload::unsecured(&content), &own.signing, credential, now)?;

    let post_quantum = own.post_quantum_signer().is_some();
    let statement = Statement::new(enrolment.certificate(), &outer.tbs_data);
    let mut proofs = if post_quantum {
        prove_keys(&keys, statement)?
    } else {
        Proofs::default()
    };
    proofs.co_signature = statement.prove(Purpose::CoSignature, own.post_quantum.as_ref())?;
    Ok(Pending {
        sent: enrolment.encrypt(post_quantum, &outer.with(&proofs))?,
        authority: enrolment,
        keys,
        delayed_keys: None,
    })
}

/// An `AuthorizationRequestMessageWithPop` for `keys`. It is post-quantum if the credential has a post-quantum key.
pub fn request_ticket<'a>(
    credential: &Holder,
    keys: impl Into<TicketKeys>,
    attributes: SubjectAttributes,
    enrolment: &Peer,
    authorisation: &'a Peer,
    now: Time64,
) -> Result<Pending<'a>, RequestError> {
    let post_quantum = credential.keys.post_quantum_signer().is_some();
    let TicketKeys { keys, delayed_keys } = keys.into();
    let mut public = keys.public()?;
    public.post_quantum.commitment = delayed_keys.as_ref().map(DelayedKeys::commitment);
    let mut hmac_key = [0; 32];
    random_bytes(&mut hmac_key);
    let shared = SharedAtRequest::new(
        enrolment.id(),
        mac1(&hmac_key, &public.tagged_bytes()),
        attributes,
    );
    let ec_signature = enrolment
        .encrypt(
            post_quantum,
            &sign_shared(credential, &shared, enrolment, now)?,
        )?
        .message;

    let validation = ValidationRequest {
        shared,
        ec_signature: EcSignature::Encrypted(&ec_signature),
    };
    let content = PkiMessage::AuthorizationRequest(InnerAtRequest {
        keys: public,
        hmac_key,
        validation,
    })
    .encode();
    let signed = Signed::new(&Payload::unsecured(&content), &keys.signing, None, now)?;
    let statement = Statement::new(authorisation.certificate(), &signed.tbs_data);
    let proofs = if post_quantum {
        prove_keys(&keys, statement)?
    } else {
        Proofs::default()
    };
    Ok(Pending {
        sent: authorisation.encrypt(post_quantum, &signed.with(&proofs))?,
        authority: authorisation,
        keys,
        delayed_keys,
    })
}

/// The credential's signature and co-signature, which only the enrolment authority may see.
fn sign_shared(
    credential: &Holder,
    shared: &SharedAtRequest<'_>,
    enrolment: &Peer,
    now: Time64,
) -> Result<Vec<u8>, Error> {
    let hash = sha256(&[shared.as_bytes()]);
    let payload = Payload::external(ExternalHash::Sha256(&hash));
    let signed = Signed::new(
        &payload,
        &credential.keys.signing,
        Some(&credential.certificate),
        now,
    )?;
    let statement = Statement {
        external: shared.as_bytes(),
        ..Statement::new(enrolment.certificate(), &signed.tbs_data)
    };
    let co_signature =
        statement.prove(Purpose::CoSignature, credential.keys.post_quantum.as_ref())?;
    Ok(signed.with(&Proofs {
        co_signature,
        ..Proofs::default()
    }))
}

impl Pending<'_> {
    /// The body to post.
    pub fn request(&self) -> &[u8] {
        &self.sent.message
    }

    /// The new certificate with its keys. The caller validates its chain, and fills that in.
    pub fn finish(&self, response: &[u8]) -> Result<Holder, RequestError> {
        let content = self
            .authority
            .open_reply(response, &self.sent.key)
            .ok_or(RequestError::BadResponse)?;
        match PkiMessage::decode(&content) {
            Ok(PkiMessage::EnrolmentResponse(response)) => {
                self.accept(response, RequestError::EnrolmentRefused)
            }
            Ok(PkiMessage::AuthorizationResponse(response)) => {
                self.accept(response, RequestError::AuthorisationRefused)
            }
            _ => Err(RequestError::BadResponse),
        }
    }

    fn accept<Code>(
        &self,
        response: CertificateResponse<Code>,
        refused: fn(Code) -> RequestError,
    ) -> Result<Holder, RequestError> {
        if response.request_hash != request_hash(self.request()) {
            return Err(RequestError::BadResponse);
        }
        let (certificate, delivery) = response.outcome.map_err(refused)?;
        let mut holder = Holder {
            certificate,
            attestation: None,
            keys: self.keys.clone(),
            chain: Vec::new(),
            supplements: Default::default(),
        };
        let mut committed = None;
        if let Some(delivery) = delivery {
            let (plain, second) = unpack(&holder, &delivery)?;
            holder.attestation = Some(plain);
            committed = second;
        }
        if let Some(keys) = &self.delayed_keys {
            let expected = claims_with(&holder.certified(), keys.commitment()).ok();
            let committed = committed.filter(|it| Some(it.claims()) == expected.as_ref());
            let committed = committed.ok_or(RequestError::BadResponse)?;
            if keys.segments().end < segments_for(lifetime_of(&holder.certificate)) {
                return Err(RequestError::TooFewDelayedKeys);
            }
            holder.supplements.delayed_keys = Some((keys.clone(), committed));
        }
        let certifies_our_keys =
            certifies(&holder.certificate, holder.attestation.as_ref(), &self.keys)?;
        certifies_our_keys
            .then_some(holder)
            .ok_or(RequestError::BadResponse)
    }
}

fn unpack(
    holder: &Holder,
    delivery: &Delivery,
) -> Result<(Attestation, Option<Attestation>), RequestError> {
    let decode =
        |bytes: &[u8]| Attestation::decode_pair(bytes).map_err(RequestError::UnreadableAttestation);
    match delivery {
        Delivery::Plain(bytes) => decode(bytes),
        Delivery::Sealed(message) => {
            let opened = encryption::decrypt(message, holder.decryption_keys())
                .map_err(|_| RequestError::BadResponse)?;
            match Ieee1609Dot2Data::decode(&opened.plaintext).map(|(inner, _)| inner.content) {
                Ok(Content::Unsecured(bytes)) => decode(bytes),
                _ => Err(RequestError::BadResponse),
            }
        }
    }
}

pub(super) fn certifies(
    certificate: &Certificate,
    attestation: Option<&Attestation>,
    keys: &Keys,
) -> Result<bool, Error> {
    let asked = keys.public()?;
    let claims = attestation.map(Attestation::claims);
    Ok(certificate.verification_key() == Some(&asked.verification)
        && certificate.tbs().encryption_key == asked.encryption
        && claims.and_then(|claims| claims.verification_key.as_ref())
            == asked.post_quantum.verification.as_ref()
        && claims.and_then(|claims| claims.kem_key.as_ref()) == asked.post_quantum.kem.as_ref())
}
