//! The authorities' answers to requests. Only the newest of each role issues. An earlier enrolment authority still
//! vouches for vehicles that name it, and an earlier authorisation authority refuses with a response code.

use std::time::Duration;

use postroad_pki::Authority;
use postroad_pki::enrolment::{
    self, Admission, Answer, Circumstances, Credential, Demand, Records, RecordsError,
    Registration, Unanswerable, Validator,
};
use postroad_pki::files::Role;
use postroad_station::Certified;
use postroad_wire::enrolment::{AuthorizationCode, EnrolmentCode, ValidationCode};
use postroad_wire::{HashedId8, Time64, VerificationKey};

use super::Service;
use super::route::Route;
use super::snapshot::{Member, Snapshot};
use crate::http::{RESPONSE_TYPE, Response};
use crate::store::VehicleStore;

/// How long a tag outlives the lifetime of its ticket, which may have started 92 days after its request.
const TAG_MARGIN: Duration = Duration::from_secs(100 * 24 * 3600);

impl Service {
    /// `None` if this process does not run the route's authority.
    pub(super) fn answer(
        &self,
        route: Route,
        snapshot: &Snapshot,
        request: &[u8],
    ) -> Option<Response> {
        let now = crate::now();
        let registry = (self.vehicles.as_ref()).map(|store| Registry { store, snapshot });
        let answered = match route {
            Route::Enrolment => enrol(&registry?, request, now),
            Route::Validation => validate(&registry?, request, now),
            _ => self.authorise(snapshot, registry.as_ref(), request, now)?,
        };
        Some(answered.unwrap_or_else(unanswerable))
    }

    fn authorise(
        &self,
        snapshot: &Snapshot,
        registry: Option<&Registry<'_>>,
        request: &[u8],
        now: Time64,
    ) -> Option<Result<Response, Unanswerable>> {
        let tickets = self.tickets.as_ref()?;
        let settings = snapshot.pki.settings();
        let allowed = settings.allowed_keys(settings.ticket_keys());
        let validators = Vec::from_iter(snapshot.of_role(Role::Enrolment).map(|member| {
            Validator {
                peer: &member.peer,
                is_valid: member.chain_at(now).is_some(),
                local: member
                    .keys
                    .as_ref()
                    .zip(registry.map(|it| it as &dyn Records)),
            }
        }));
        Some(addressed(
            snapshot,
            Role::Authorisation,
            |member, authority| {
                let profile = settings.ticket_profile(&authority.certificate, now).ok();
                let circumstances = Circumstances {
                    authorisation: snapshot.issuing_chain(member, now),
                    profile: profile.as_ref(),
                    allowed: Some(&allowed),
                    ..circumstances(now)
                };
                let mut unreachable = None;
                let ask = |request: &[u8]| {
                    let reply = self.remote_enrolment.clone()?.post("validation", request);
                    reply
                        .inspect_err(|error| unreachable = Some(error.to_string()))
                        .ok()
                };
                let mut answer = enrolment::authorise_among(
                    authority,
                    &validators,
                    ask,
                    request,
                    circumstances,
                )?;
                answer.detail = answer.detail.or(unreachable);
                // On disk first: a crash may lose a ticket that nobody got, but never the record of one that somebody did.
                if let Some(ticket) = &answer.ticket {
                    let tag = if settings.finds_owners() {
                        answer.key_tag.as_ref()
                    } else {
                        None
                    };
                    let fullest = answer.committed.as_ref().or(ticket.attestation.as_ref());
                    let to_seal = if settings.suite().is_batched() {
                        fullest
                    } else {
                        None
                    };
                    if !tickets
                        .add_unsealed(ticket, tag, to_seal)
                        .map_err(|error| RecordsError(error.to_string()))?
                    {
                        return Ok(Response::text(
                            409,
                            "this request has had its ticket, or its vehicle is revoked",
                        ));
                    }
                }
                Ok(respond(answer, AuthorizationCode::name))
            },
        ))
    }
}

fn enrol(registry: &Registry<'_>, request: &[u8], now: Time64) -> Result<Response, Unanswerable> {
    let snapshot = registry.snapshot;
    let settings = snapshot.pki.settings();
    let allowed = settings.allowed_keys(settings.signing_keys(&settings.credentials));
    addressed(snapshot, Role::Enrolment, |member, authority| {
        let profile = settings
            .credential_profile(&authority.certificate, now)
            .ok();
        let circumstances = Circumstances {
            enrolment: snapshot.issuing_chain(member, now),
            profile: profile.as_ref(),
            allowed: Some(&allowed),
            may_upgrade: settings.may_upgrade(now),
            ..circumstances(now)
        };
        let answer = enrolment::enrol(authority, registry, request, circumstances)?;
        Ok(respond(answer, EnrolmentCode::name))
    })
}

fn validate(
    registry: &Registry<'_>,
    request: &[u8],
    now: Time64,
) -> Result<Response, Unanswerable> {
    let asker = registry.snapshot.newest(Role::Authorisation);
    addressed(registry.snapshot, Role::Enrolment, |member, authority| {
        let circumstances = Circumstances {
            enrolment: member.chain_at(now),
            authorisation: asker.chain_at(now),
            ..circumstances(now)
        };
        let answer = enrolment::validate(authority, &asker.peer, registry, request, circumstances)?;
        Ok(Response {
            is_from_authority: answer.code == ValidationCode::Ok,
            ..respond(answer, ValidationCode::name)
        })
    })
}

/// Tries each authority of a role, newest first, until one can decrypt the request. Trying the others is cheap, since
/// they see that they are not its recipient before they use a key.
pub(super) fn addressed(
    snapshot: &Snapshot,
    role: Role,
    answer: impl Fn(&Member, &Authority) -> Result<Response, Unanswerable>,
) -> Result<Response, Unanswerable> {
    for member in snapshot.of_role(role).rev() {
        match member
            .keys
            .as_ref()
            .map(|authority| answer(member, authority))
        {
            None | Some(Err(Unanswerable::Undecryptable(_))) => {}
            Some(answered) => return answered,
        }
    }
    Err(postroad_station::encryption::DecryptError.into())
}

/// A request that cannot be decrypted is the client's fault, and every other failure is ours.
pub(super) fn unanswerable(cause: Unanswerable) -> Response {
    match cause {
        Unanswerable::Undecryptable(error) => Response::text(400, error),
        fault => Response::unavailable(fault),
    }
}

pub(super) fn circumstances(now: Time64) -> Circumstances<'static> {
    Circumstances {
        now,
        enrolment: None,
        authorisation: None,
        profile: None,
        allowed: None,
        may_upgrade: false,
    }
}

fn respond<Code>(answer: Answer<Code>, name: fn(Code) -> &'static str) -> Response {
    Response {
        code: Some(name(answer.code)),
        detail: answer.detail,
        ..Response::ok(RESPONSE_TYPE, answer.response)
    }
}

/// The enrolment authority's records under the PKI's present settings and revocations.
pub(super) struct Registry<'a> {
    pub store: &'a VehicleStore,
    pub snapshot: &'a Snapshot,
}

impl Records for Registry<'_> {
    fn vehicle(&self, id: &[u8]) -> Result<Option<Registration>, RecordsError> {
        self.store.vehicle(id)
    }

    /// A credential falls with its issuer. Its vehicle then enrols anew with its canonical key.
    fn credential(&self, id: HashedId8) -> Result<Option<Credential>, RecordsError> {
        let has_revoked_issuer = |credential: &Credential| {
            let issuer = credential.certified.certificate.issuer().digest();
            (self.snapshot.of_role(Role::Enrolment))
                .any(|it| it.is_revoked && Some(it.peer.id()) == issuer)
        };
        Ok(self
            .store
            .credential(id)?
            .filter(|it| !has_revoked_issuer(it)))
    }

    fn admit(
        &self,
        vehicle: &Registration,
        demand: Demand,
        request: [u8; 32],
        now: Time64,
    ) -> Result<Admission, RecordsError> {
        self.store.admit(vehicle, demand, request, now)
    }

    fn admit_ticket(
        &self,
        vehicle: &Registration,
        request: [u8; 32],
        key_tag: &[u8; 16],
        now: Time64,
    ) -> Result<Admission, RecordsError> {
        let settings = self.snapshot.pki.settings();
        let until = now + settings.ticket_lifetime() + TAG_MARGIN;
        let tag = settings.finds_owners().then_some((key_tag, until));
        self.store
            .admit_tagged(vehicle, Demand::Ticket, request, tag, now)
    }

    fn upgrade(
        &self,
        vehicle: &Registration,
        key: &VerificationKey,
        credential: &Certified,
    ) -> Result<bool, RecordsError> {
        self.store.upgrade(vehicle, key, credential)
    }

    fn add_credential(
        &self,
        vehicle: &Registration,
        credential: &Certified,
    ) -> Result<(), RecordsError> {
        self.store.add_credential(vehicle, credential)
    }
}
