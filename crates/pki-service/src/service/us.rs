//! The routes of IEEE 1609.2.1 that take requests.

use std::fmt::Display;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use postroad_pki::Authority;
use postroad_pki::enrolment::scms::{self, Accepted, FileName, Refusal};
use postroad_pki::enrolment::{Circumstances, RecordsError, Registration, Unanswerable};
use postroad_pki::files::Role;
use postroad_pki::settings::UsPolicy;
use postroad_station::Protection;
use postroad_station::encryption::encrypt_reply;
use postroad_wire::enrolment::{AuthorizationCode as Code, EnrolmentCode};
use postroad_wire::{Time64, encode_unsecured};

use super::Service;
use super::answers::{Registry, addressed, circumstances, unanswerable};
use super::route::UsRoute;
use super::snapshot::{Member, Snapshot};
use crate::Error;
use crate::http::{AUTHORIZATION_HEADER, BYTES_TYPE, Request, Response};
use crate::store::TicketStore;
use crate::store::us::Demand;
use crate::us::{Issuer, MAX_PERIODS_AHEAD, Order, Roles, archive};

/// What an answer depends on, besides the request.
struct Context<'a> {
    snapshot: &'a Snapshot,
    registry: Registry<'a>,
    roles: &'a Roles,
    tickets: &'a TicketStore,
    policy: UsPolicy,
    now: Time64,
}

impl Service {
    /// `None` under the European profile, or if the list or certificate that is asked for does not exist.
    pub(super) fn answer_us(&self, route: UsRoute, request: &Request) -> Option<Response> {
        let roles = self.us.as_ref()?;
        let methods = match route {
            UsRoute::Credential | UsRoute::BatchPath => "POST",
            UsRoute::Tickets => "GET, POST",
            _ => "GET, HEAD",
        };
        if !methods.split(", ").any(|it| it == request.method) {
            return Some(Response::wrong_method(methods));
        }
        if request.method == "POST" && request.content_type != BYTES_TYPE {
            return Some(Response::wrong_content_type(BYTES_TYPE));
        }
        if !methods.contains("POST") {
            return self
                .refreshed()
                .unwrap_or_else(|_| self.latest())
                .publish_us(route, request);
        }
        let snapshot = match self.refreshed() {
            Ok(snapshot) => snapshot,
            Err(error) => return Some(Response::unavailable(error)),
        };
        let context = Context {
            snapshot: &snapshot,
            registry: Registry {
                store: self.vehicles.as_ref()?,
                snapshot: &snapshot,
            },
            roles,
            tickets: self.tickets.as_ref()?,
            policy: snapshot.pki.settings().us_policy()?,
            now: crate::now(),
        };
        let role = match route {
            UsRoute::BatchPath => Role::Authorisation,
            // The registration authority has the enrolment authority's certificate.
            _ => Role::Enrolment,
        };
        let answered = addressed(&snapshot, role, |member, authority| match route {
            UsRoute::BatchPath => context.find_path(authority, request),
            UsRoute::Credential => respond(
                context.enrol(member, authority, request),
                EnrolmentCode::name,
            ),
            _ if request.method == "POST" => {
                respond(context.order(member, authority, request), Code::name)
            }
            _ => respond(context.download(member, authority, request), Code::name),
        });
        Some(answered.unwrap_or_else(unanswerable))
    }
}

impl Context<'_> {
    fn enrol(
        &self,
        member: &Member,
        authority: &Authority,
        request: &Request,
    ) -> Result<Response, Refusal<EnrolmentCode>> {
        let settings = self.snapshot.pki.settings();
        let allowed = settings.allowed_keys(settings.signing_keys(&settings.credentials));
        let profile = settings
            .credential_profile(&authority.certificate, self.now)
            .ok();
        let circumstances = Circumstances {
            enrolment: self.snapshot.issuing_chain(member, self.now),
            profile: profile.as_ref(),
            allowed: Some(&allowed),
            ..circumstances(self.now)
        };
        let response = scms::enrol(authority, &self.registry, &request.body, circumstances)?;
        Ok(Response::ok(BYTES_TYPE, response))
    }

    fn order(
        &self,
        member: &Member,
        authority: &Authority,
        request: &Request,
    ) -> Result<Response, Refusal<Code>> {
        let issuer = self.snapshot.newest(Role::Authorisation);
        let settings = self.snapshot.pki.settings();
        let profile = settings
            .ticket_profile(issuer.peer.certificate(), self.now)
            .ok();
        let circumstances = Circumstances {
            enrolment: member.chain_at(self.now),
            authorisation: issuer.chain_at(self.now),
            profile: profile.as_ref(),
            ..circumstances(self.now)
        };
        let (vehicle, accepted) =
            scms::accept_request(authority, &self.registry, &request.body, circumstances)?;
        let present = self.policy.period_at(self.now).map_err(failed)?;
        let demand = self.demand(&vehicle, &accepted, present)?;
        let chain = self.roles.chain_of(&vehicle.id, present).map_err(failed)?;
        let first = self
            .roles
            .registration
            .allot(&chain.id, &accepted, &demand, present);
        let first = first
            .map_err(failed)?
            .ok_or(Refusal::Refused(Code::TooManyCertificates, None))?;
        let acknowledgement = scms::acknowledge(authority, &accepted, first, self.now)?;
        Ok(Response {
            status: 202,
            ..Response::ok(BYTES_TYPE, acknowledgement)
        })
    }

    /// The periods that a request spans, less those that have passed or in which nobody could use its tickets.
    fn demand(
        &self,
        vehicle: &Registration,
        accepted: &Accepted,
        present: u16,
    ) -> Result<Demand, Refusal<Code>> {
        const MOMENT: std::time::Duration = std::time::Duration::from_micros(1);
        let periods = self.policy.periods;
        let chain = self.snapshot.newest(Role::Authorisation).chain_at(self.now);
        let chain = chain.ok_or(Refusal::Refused(Code::InvalidAa, None))?;
        let asked = accepted.request.tbs.validity;
        let end = asked.end().min(chain.certificate().tbs().validity.end());
        let first = periods.at(asked.start.to_time64().max(self.now));
        // A validity does not include its end, which is often the start of the next period.
        let last = periods.at(end - MOMENT).unwrap_or(u16::MAX);
        let last = last.min(present.saturating_add(MAX_PERIODS_AHEAD));
        let Some(first) = first.filter(|first| *first <= last && end > self.now) else {
            let detail = format!(
                "tickets are issued from the present period to {MAX_PERIODS_AHEAD} ahead, within the authority's validity"
            );
            return Err(Refusal::explained(Code::AaDeniedPermissions, detail));
        };
        let is_usable = |period: &u16| {
            let start = periods.start_of(*period).max(self.now);
            vehicle.is_post_quantum() || chain.required_at(start) == Protection::Classical
        };
        let Some(last) = (first..=last).take_while(is_usable).last() else {
            let detail = "from the PKI's cut-over on it issues no classical tickets";
            return Err(Refusal::explained(Code::IncompleteRequest, detail));
        };
        Ok(Demand {
            periods: first..=last,
            per_period: self.policy.tickets_per_period,
            quota: UsPolicy::quota_per_period(vehicle.quota),
        })
    }

    fn download(
        &self,
        member: &Member,
        authority: &Authority,
        request: &Request,
    ) -> Result<Response, Refusal<Code>> {
        let Some(Ok(signed)) = request
            .authorization
            .as_ref()
            .map(|it| BASE64_STANDARD.decode(it))
        else {
            let text =
                format!("send the signed download request in {AUTHORIZATION_HEADER}, in base64");
            return Ok(Response::text(400, text));
        };
        let circumstances = Circumstances {
            enrolment: member.chain_at(self.now),
            ..circumstances(self.now)
        };
        let (vehicle, name) =
            scms::accept_download(authority, &self.registry, &signed, circumstances)?;
        if request
            .parameter("filename")
            .is_some_and(|it| it.parse() != Ok(name))
        {
            return Ok(Response::text(
                400,
                "the filename is not the one in the signed request",
            ));
        }
        let download = self.make_download(&vehicle, name)?;
        let missing = || Response::text(404, "this vehicle has no such download");
        Ok(download.map_or_else(missing, |it| Response::ok(BYTES_TYPE, it)))
    }

    fn find_path(
        &self,
        authority: &Authority,
        request: &Request,
    ) -> Result<Response, Unanswerable> {
        let find = |ticket| {
            self.tickets
                .batch_path(ticket)
                .map_err(|error| RecordsError(error.to_string()))
        };
        Ok(Response::ok(
            BYTES_TYPE,
            scms::answer_path(authority, &request.body, find)?,
        ))
    }

    /// The tickets are made when they are first asked for.
    fn make_download(
        &self,
        vehicle: &Registration,
        name: FileName,
    ) -> Result<Option<Vec<u8>>, Refusal<Code>> {
        let records = &self.roles.registration;
        let Some(allotment) = records.allotment(&vehicle.id, name).map_err(failed)? else {
            return Ok(None);
        };
        if allotment.download.is_some() {
            return Ok(allotment.download);
        }
        let member = self.snapshot.newest(Role::Authorisation);
        let (Some(authority), Some(_)) = (&member.keys, member.chain_at(self.now)) else {
            return Err(Refusal::Refused(Code::InvalidAa, None));
        };
        let issuer = Issuer {
            authority,
            tickets: self.tickets,
            keeps_tags: self.snapshot.pki.settings().finds_owners(),
            seals_later: self.snapshot.pki.settings().suite().is_batched(),
        };
        let Accepted { request, key, .. } = &allotment.accepted;
        let order = Order {
            chain: allotment.chain,
            request,
            period: name.period,
            indices: allotment.indices,
            is_attested: key.is_some(),
        };
        let answers = self
            .roles
            .issue(order, &issuer, &self.policy, self.now)
            .map_err(failed)?;
        let mut download = archive::pack(name, answers, self.now);
        // Each ticket in it is encrypted with ECIES alone. Without this second layer, whoever records the download and
        // later has a quantum computer would learn that these tickets are one vehicle's.
        if let Some(key) = key {
            download = encrypt_reply(key, &encode_unsecured(&download))?;
        }
        let kept = records.keep_download(&allotment.chain.id, name, &download);
        Ok(Some(kept.map_err(failed)?))
    }
}

fn failed(error: impl Into<Error>) -> Refusal<Code> {
    RecordsError(error.into().to_string()).into()
}

/// A refusal is status 403, with the code's name at the start of its text.
fn respond<Code: Copy + Display>(
    outcome: Result<Response, Refusal<Code>>,
    name: fn(Code) -> &'static str,
) -> Result<Response, Unanswerable> {
    match outcome {
        Ok(response) => Ok(Response {
            code: (response.status < 300).then_some("ok"),
            ..response
        }),
        Err(Refusal::Refused(code, detail)) => {
            let text = match &detail {
                Some(detail) => format!("{code}\n{detail}"),
                None => code.to_string(),
            };
            Ok(Response {
                code: Some(name(code)),
                detail,
                ..Response::text(403, text)
            })
        }
        Err(Refusal::Failed(fault)) => Err(fault),
    }
}
