//! The registration authority: it checks a vehicle's requests, and expands one into many.

use postroad_crypto::{KemAlgorithm, KemPublicKey, butterfly};
use postroad_station::encryption::SessionKey;
use postroad_station::signing::hashed_id8;
use postroad_wire::enrolment::AuthorizationCode as Code;
use postroad_wire::scms::{Acknowledgement, Butterfly, Expansion, Pdu, TicketRequest};
use postroad_wire::{
    Algorithm, BaseEncryptionKey, Certificate, CertificateId, Content, HashedId8, KeyIndicator,
    Signer, Time64, ToBeSignedCertificate, ValidityPeriod, VerificationKey,
};

use super::TicketOrder;
use super::messages::{FileName, Opened, Refusal, is_authentic, is_timely, request_hash, require};
use crate::enrolment::envelope::{SignerKeys, Statement, is_signed_by};
use crate::enrolment::validation::confirm;
use crate::enrolment::{
    Circumstances, Credential, Records, Registration, Unanswerable, excess_permission,
};
use crate::{Authority, Error, Form};

/// A request for tickets that is authentic, and cut down to what its vehicle may have.
#[derive(Debug, Clone)]
pub struct Accepted {
    pub hash: HashedId8,
    pub request: TicketRequest,
    /// The key under which a post-quantum request came. Its answers and downloads go under that key too.
    pub key: Option<SessionKey>,
}

/// Checks an `EeRaCertRequestSpdu`. The caller decides on its periods, and must recognise a request that is replayed.
pub fn accept_request(
    authority: &Authority,
    records: &impl Records,
    message: &[u8],
    circumstances: Circumstances<'_>,
) -> Result<(Registration, Accepted), Refusal<Code>> {
    let opened = Opened::new(authority, message)?;
    // The keys of the expansion would let a listener follow the request to its tickets.
    require(opened.key.is_some(), Code::BadContentType)?;
    let (signed, proofs) = opened.certificate_request()?;
    let Pdu::TicketRequest(asked) = &signed.content else {
        return Err(Refusal::Refused(Code::BadContentType, None));
    };
    let (credential, keys) = signer(records, signed.signer)?;
    let certificate = &credential.certified.certificate;
    let statement = Statement::new(&authority.certificate, signed.tbs_request);
    require(
        is_authentic(&signed, &proofs, &keys, Some(certificate), statement),
        Code::InvalidSignature,
    )?;
    check_credential(&credential, &keys, &opened, circumstances)?;
    require(
        is_timely(asked.generated, circumstances.now),
        Code::OutOfSync,
    )?;
    check_keys(asked)?;

    let vehicle = credential.vehicle;
    let wanted = &asked.tbs.app_permissions;
    if let Some(excess) = excess_permission(wanted, &vehicle.permissions) {
        return Err(Refusal::explained(Code::DeniedPermissions, excess));
    }
    require(
        !wanted.is_empty() && asked.tbs.issue_permissions.is_empty(),
        Code::DeniedPermissions,
    )?;
    let (Some(chain), Some(most)) = (circumstances.authorisation, circumstances.profile) else {
        return Err(Refusal::Refused(Code::InvalidAa, None));
    };
    let region = asked.tbs.region.as_ref().or(most.region.as_ref());
    require(
        most.region.is_none() || most.region.as_ref() == region,
        Code::AaDeniedPermissions,
    )?;
    // Nothing else is taken over: a name or a flag of the vehicle's choosing would be on all its tickets.
    let tbs = ToBeSignedCertificate {
        region: region.cloned(),
        app_permissions: wanted
            .iter()
            .filter_map(|it| confirm(it, &vehicle.permissions))
            .collect(),
        ..ToBeSignedCertificate::new(
            CertificateId::None,
            asked.tbs.validity,
            asked.tbs.key.clone(),
        )
    };
    // The dates are chosen later, for each period, so only the permissions and the region are checked here.
    let trial = ToBeSignedCertificate {
        validity: chain.certificate().tbs().validity,
        ..tbs.clone()
    };
    chain
        .may_issue(&trial)
        .map_err(|it| Refusal::explained(Code::AaDeniedPermissions, it))?;
    let accepted = Accepted {
        hash: request_hash(message),
        request: TicketRequest {
            tbs,
            ..asked.clone()
        },
        key: if opened.is_post_quantum {
            opened.key.clone()
        } else {
            None
        },
    };
    Ok((vehicle, accepted))
}

/// The `RaEeCertAckSpdu`. The tickets are made as they are downloaded, so that can begin at once.
pub fn acknowledge(
    authority: &Authority,
    accepted: &Accepted,
    first_period: u16,
    now: Time64,
) -> Result<Vec<u8>, Unanswerable> {
    let content = Pdu::Acknowledgement(Acknowledgement {
        generated: now.to_time32(),
        request_hash: accepted.hash,
        first_period: Some(first_period),
        next_download: now.to_time32(),
    });
    authority.answer(&content, accepted.key.as_ref())
}

/// Checks an `EeRaDownloadRequestSpdu`, and says who asks for what.
///
/// It needs no co-signature: a post-quantum vehicle's download is of no use without the key of its first request.
pub fn accept_download(
    authority: &Authority,
    records: &impl Records,
    message: &[u8],
    circumstances: Circumstances<'_>,
) -> Result<(Registration, FileName), Refusal<Code>> {
    let opened = Opened::new(authority, message)?;
    let (Content::Signed(signed), _) = opened.content()? else {
        return Err(Refusal::Refused(Code::BadContentType, None));
    };
    let content = signed.payload.unsecured_data().map(Pdu::decode);
    let Some(Ok(Pdu::DownloadRequest(asked))) = content else {
        return Err(Refusal::Refused(Code::BadContentType, None));
    };
    let (credential, keys) = signer(records, signed.signer)?;
    let certificate = &credential.certified.certificate;
    require(
        is_signed_by(&signed, &keys.primary, Some(certificate)),
        Code::InvalidSignature,
    )?;
    check_credential(&credential, &keys, &opened, circumstances)?;
    require(
        is_timely(asked.generated, circumstances.now),
        Code::OutOfSync,
    )?;
    let name = asked.file_name.parse();
    let name = name.map_err(|problem| Refusal::explained(Code::CannotParse, problem))?;
    Ok((credential.vehicle, name))
}

fn signer(
    records: &impl Records,
    signer: Signer<'_>,
) -> Result<(Credential, SignerKeys), Refusal<Code>> {
    let unknown = || Refusal::Refused(Code::UnknownStation, None);
    let id = match signer {
        Signer::Digest(id) => id,
        Signer::Certificates(chain) => {
            hashed_id8(&Certificate::decode(chain.first()).map_err(|_| unknown())?)
        }
        Signer::SelfSigned => return Err(unknown()),
    };
    let credential = records.credential(id)?.ok_or_else(unknown)?;
    let keys = SignerKeys::of(&credential.certified).ok_or_else(unknown)?;
    Ok((credential, keys))
}

fn check_credential(
    Credential { certified, vehicle }: &Credential,
    keys: &SignerKeys,
    opened: &Opened,
    circumstances: Circumstances<'_>,
) -> Result<(), Refusal<Code>> {
    // A post-quantum vehicle must use post-quantum encryption and such a credential, and a classical one neither.
    let kinds = [opened.is_post_quantum, keys.is_post_quantum()];
    require(
        kinds == [vehicle.is_post_quantum(); 2],
        Code::UnknownEncryptionAlgorithm,
    )?;
    let is_valid = certified
        .certificate
        .tbs()
        .validity
        .contains(circumstances.now);
    require(is_valid && !vehicle.revoked, Code::UnknownStation)?;
    require(circumstances.enrolment.is_some(), Code::InvalidEa)
}

fn check_keys(request: &TicketRequest) -> Result<(), Refusal<Code>> {
    let unsuitable = |detail| Err(Refusal::explained(Code::IncompleteRequest, detail));
    match &request.expansion {
        Some(Expansion::Original(_)) => {}
        Some(other @ (Expansion::Unified(_) | Expansion::CompactUnified(_))) => {
            let name = other.name();
            return unsuitable(format!(
                "the {name} butterfly expansion is not supported; use the original one"
            ));
        }
        _ => {
            return unsuitable(
                "tickets are issued by the original butterfly expansion only".into(),
            );
        }
    }
    if request.tbs.encryption_key.is_some() {
        return unsuitable("tickets from a butterfly expansion have no encryption key".into());
    }
    match cocoon_keys(request, 0, 0) {
        Ok(_) => Ok(()),
        Err(_) => unsuitable("a caterpillar key is not a point of P-256".into()),
    }
}

/// The keys for signing and for encryption of one ticket.
fn cocoon_keys(
    request: &TicketRequest,
    period: u16,
    index: u8,
) -> Result<(VerificationKey, KemPublicKey), Error> {
    let (KeyIndicator::Key(signing), Some(Expansion::Original(original))) =
        (&request.tbs.key, &request.expansion)
    else {
        return Err(Error::NotP256);
    };
    let Butterfly {
        signing_expansion,
        encryption_key,
        encryption_expansion,
    } = original;
    let (Algorithm::EcdsaP256, BaseEncryptionKey::EciesP256(encryption)) =
        (signing.algorithm(), &encryption_key.key)
    else {
        return Err(Error::NotP256);
    };
    let expand = |point: &[u8], key, purpose| {
        butterfly::shift(
            point,
            &*butterfly::expansion(key, purpose, period.into(), index.into()),
        )
    };
    let signing = expand(
        signing.as_bytes(),
        signing_expansion,
        butterfly::Purpose::Signing,
    )?;
    let encryption = expand(
        &encryption.0,
        encryption_expansion,
        butterfly::Purpose::Encryption,
    )?;
    Ok((
        VerificationKey::new(Algorithm::EcdsaP256, &signing).ok_or(Error::NotP256)?,
        KemPublicKey::new(KemAlgorithm::EciesP256, encryption)?,
    ))
}

impl TicketOrder {
    /// The order for one of a request's tickets. `shares` are the linkage authorities', from [`seal_share`](super::seal_share).
    pub fn expand(
        request: &TicketRequest,
        (period, index): (u16, u8),
        validity: ValidityPeriod,
        shares: [Vec<u8>; 2],
        is_attested: bool,
    ) -> Result<Self, Error> {
        let (signing, encryption_key) = cocoon_keys(request, period, index)?;
        Ok(Self {
            tbs: ToBeSignedCertificate {
                validity,
                key: KeyIndicator::Key(signing),
                ..request.tbs.clone()
            },
            form: if request.is_implicit {
                Form::Implicit
            } else {
                Form::Explicit
            },
            period,
            encryption_key,
            shares,
            is_attested,
        })
    }
}
