//! A vehicle's dealings with a PKI of the US profile.

use std::sync::atomic::AtomicBool;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use postroad_files::inert;
use postroad_pki::enrolment::RequestError;
use postroad_pki::enrolment::scms::{self, Caterpillar, FileName, PendingPath, PendingTickets};
use postroad_pki::files::{Role, TicketWriter};
use postroad_pki::settings::{Settings, UsPolicy};
use postroad_pki::{Holder, KeySpec, Keys, Profile};
use postroad_wire::enrolment::ResponseCode;
use postroad_wire::{HashedId8, Time64, coer};

use super::{Exchange, Vehicle};
use crate::error::stop_if;
use crate::http::Outcome;
use crate::us::{archive, check_keys, periods_for};
use crate::{Client, Error};

const TICKETS_PATH: &str = "v3/authorization-certificate";

impl Vehicle<'_> {
    /// The tickets of ten periods. `None` under the European profile.
    pub fn usual_us_count(&self) -> Option<u32> {
        let policy = self.settings().us_policy()?;
        Some(10 * u32::from(self.tickets_per_period(&policy)))
    }

    /// Gets and stores a credential for `keys`, under the canonical key.
    pub(super) fn enrol_us(
        &self,
        client: &mut Client,
        (id, canonical): (&[u8], &Keys),
        keys: Keys,
        now: Time64,
    ) -> Result<Exchange, Error> {
        let authority = self.peer(Role::Enrolment, now)?;
        let mut writer = TicketWriter::new(self.path.join("credentials"), self.passphrase)?;
        let pending = scms::request_credential(id, canonical, keys, &authority, now)?;
        let outcome = client.post_us("v3/enrollment-certificate", &pending.request)?;
        let response = granted(outcome, RequestError::EnrolmentRefused)?;
        let mut holder = pending.finish(&response)?;
        self.check_new(&self.trust, &holder)
            .map_err(Error::untrusted("the new certificate"))?;
        holder.chain = self.contact(Role::Enrolment)?.whole_chain();
        writer.add(&holder)?;
        Ok(Exchange {
            holder,
            request_bytes: pending.request.len(),
            response_bytes: response.len(),
        })
    }

    /// A ticket's encoded batch path, if it is sealed.
    pub(super) fn fetch_us_path(
        &self,
        client: &mut Client,
        ticket: HashedId8,
        now: Time64,
    ) -> Result<Option<Vec<u8>>, Error> {
        let pending = PendingPath::new(ticket, &self.peer(Role::Authorisation, now)?)?;
        let outcome = client.post_us("v3/batch-path", &pending.request)?;
        Ok(pending.finish(&granted(outcome, RequestError::AuthorisationRefused)?)?)
    }

    /// What one request gets in each period.
    pub(super) fn tickets_per_period(&self, policy: &UsPolicy) -> u8 {
        let quota = UsPolicy::quota_per_period(self.settings().quota);
        policy.tickets_per_period.min(quota).max(1)
    }

    /// Gets `count` tickets with one request, period by period from the present one or that of the tickets' `start`
    /// in `settings`. Those that are handed over before an error are good.
    pub fn fetch_us_tickets(
        &self,
        client: &mut Client,
        credential: &Holder,
        (settings, keys): (&Settings, KeySpec),
        count: u32,
        cancel: &AtomicBool,
        mut store: impl FnMut(Holder) -> Result<(), Error>,
    ) -> Result<(), Error> {
        settings.check_values()?;
        settings.check_us()?;
        check_keys(keys)?;
        let policy = settings.us_policy();
        let policy = policy.ok_or(Error::Usage(
            "this vehicle's PKI is not of the us profile".into(),
        ))?;
        let now = crate::now();
        let present = policy.period_at(now)?;
        let first = match &settings.tickets.start {
            Some(start) => policy.period_at(start.value)?,
            None => present,
        };
        if first < present {
            return Err(Error::Usage(
                "that --start is in a period that has passed".into(),
            ));
        }
        let periods = periods_for(count, self.tickets_per_period(&policy), first, present)?;
        let profile = Profile {
            validity: policy.periods.span(first, periods),
            region: settings
                .tickets
                .region
                .as_ref()
                .map(|it| it.value.0.clone()),
            app_permissions: self.permissions(settings),
            ..Profile::ticket(now)
        };
        let caterpillar = Caterpillar::generate()?;
        let mut request = caterpillar.request(&profile, policy.form, now)?;
        // The standard's request can ask for whole periods only, so a count goes into our extension. The service
        // spreads it by its own number for a period, so a vehicle with a lower quota would get too few.
        if self.tickets_per_period(&policy) == policy.tickets_per_period
            && !count.is_multiple_of(policy.tickets_per_period.into())
        {
            request.most_tickets = Some(count);
        }
        let registration = self.peer(Role::Enrolment, now)?;
        let issuer = self.peer(Role::Authorisation, now)?;
        let pending = PendingTickets::new(request, credential, &registration)?;
        let outcome = client.post_us(TICKETS_PATH, &pending.request)?;
        let acknowledgement = granted(outcome, RequestError::AuthorisationRefused)?;
        let first_download = pending.first_download(&acknowledgement)?;

        let mut trust = self.trust.clone();
        let mut left = count;
        for period in (first..=u16::MAX)
            .take(periods.into())
            .filter(|it| *it >= first_download.period)
        {
            stop_if(cancel)?;
            let name = FileName {
                period,
                ..first_download
            };
            let signed = scms::download_request(name, credential, &registration, crate::now())?;
            let outcome = client.get_us(
                &format!("{TICKETS_PATH}?filename={name}"),
                &BASE64_STANDARD.encode(signed),
            )?;
            if matches!(outcome, Outcome::Absent) {
                continue;
            }
            let download =
                pending.open_download(granted(outcome, RequestError::AuthorisationRefused)?)?;
            let answers = archive::unpack(&download, period).ok_or(RequestError::BadResponse)?;
            for (index, answer) in answers.iter().take(left as usize) {
                let mut ticket = caterpillar.open_ticket((period, *index), answer, &issuer)?;
                if *index == answers[0].0 {
                    // So that the store keeps this period's expansion of a long list, for the tickets that follow.
                    trust.add_all([ticket.certificate.as_bytes()]);
                }
                self.check_new(&trust, &ticket)
                    .map_err(Error::untrusted("a new ticket"))?;
                ticket.chain = self.contact(Role::Authorisation)?.whole_chain();
                store(ticket)?;
                left -= 1;
            }
        }
        match left {
            0 => Ok(()),
            _ => Err(Error::Refused(format!(
                "the PKI granted {} of {count} tickets. It grants none beyond the vehicle's quota for a period (at most \
                 255), its authority's validity, or for a classical vehicle its cut-over",
                count - left
            ))),
        }
    }
}

/// The body of an answer. A refusal starts with the name of its code, and may say more on a second line.
fn granted<Code: ResponseCode>(
    outcome: Outcome,
    refused: fn(Code) -> RequestError,
) -> Result<Vec<u8>, Error> {
    let text = match outcome {
        Outcome::Granted(body) => return Ok(body),
        Outcome::Absent => {
            return Err(Error::Usage(
                "the service has no IEEE 1609.2.1 routes; is it this vehicle's PKI?".into(),
            ));
        }
        Outcome::Refused(text) => text,
    };
    let (first_line, detail) = text.split_once('\n').unwrap_or((&text, ""));
    let mut codes =
        (0..=u8::MAX).map_while(|number| coer::decode("code", &[number], Code::read).ok());
    // The words after the name explain it to people, and another release may choose others.
    let is_named = |code: &Code| code.to_string().split(' ').next() == first_line.split(' ').next();
    Err(match (codes.find(is_named), detail) {
        (Some(code), "") => refused(code).into(),
        (Some(code), _) => Error::Refused(format!("{}: {}", refused(code), inert(detail))),
        (None, _) => Error::Refused(format!("the service refused: {}", inert(&text))),
    })
}

#[cfg(test)]
mod tests {
    use postroad_wire::enrolment::AuthorizationCode;

    use super::*;

    #[test]
    fn a_refusal_is_known_by_its_codes_name_whatever_words_follow() {
        for text in ["unknownits", "unknownits (in other words)"] {
            let refusal = granted(
                Outcome::Refused(text.into()),
                RequestError::AuthorisationRefused,
            );
            let expected = RequestError::AuthorisationRefused(AuthorizationCode::UnknownStation);
            assert!(matches!(refusal, Err(Error::Request(it)) if it == expected));
        }
    }
}
