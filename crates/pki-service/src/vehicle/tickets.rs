//! Asking the authorisation authority for tickets.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use postroad_pki::enrolment::{RequestError, TicketKeys, excess_permission, request_ticket};
use postroad_pki::files::Role;
use postroad_pki::{Holder, KeySpec, Keys};
use postroad_station::Protection;
use postroad_wire::enrolment::{AuthorizationCode, SubjectAttributes};
use postroad_wire::{PsidSsp, Time64};

use super::{Exchange, Vehicle};
use crate::parallel::make_each;
use crate::{Client, Error};

impl Vehicle<'_> {
    /// Gets a ticket with fresh keys. The caller stores it.
    pub fn fetch_ticket(
        &self,
        client: &mut Client,
        credential: &Holder,
        keys: KeySpec,
        attributes: SubjectAttributes,
        now: Time64,
    ) -> Result<Exchange, Error> {
        let keys = self.ticket_keys(keys, &attributes)?;
        self.fetch_ticket_for(client, credential, keys, attributes, now)
    }

    /// Gets `count` tickets, whose keys are made on all cores, and hands each to `store`.
    pub fn fetch_tickets(
        &self,
        client: &mut Client,
        credential: &Holder,
        (count, keys, attributes): (u32, KeySpec, &SubjectAttributes),
        cancel: &AtomicBool,
        mut store: impl FnMut(Holder) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for keys in make_each(count as usize, cancel, |_| {
            self.ticket_keys(keys, attributes)
        }) {
            let exchange =
                self.fetch_ticket_for(client, credential, keys?, attributes.clone(), crate::now())?;
            store(exchange.holder)?;
        }
        Ok(())
    }

    fn ticket_keys(
        &self,
        keys: KeySpec,
        attributes: &SubjectAttributes,
    ) -> Result<TicketKeys, Error> {
        let asked = attributes
            .validity
            .map(|it| Duration::from_micros(it.duration.as_micros()));
        let lifetime = asked.unwrap_or(self.settings().ticket_lifetime());
        Ok(TicketKeys::new(
            Keys::generate(keys)?,
            self.settings().suite(),
            lifetime,
        )?)
    }

    fn fetch_ticket_for(
        &self,
        client: &mut Client,
        credential: &Holder,
        keys: TicketKeys,
        attributes: SubjectAttributes,
        now: Time64,
    ) -> Result<Exchange, Error> {
        let enrolment = self.peer(Role::Enrolment, now)?;
        let authorisation = self.peer(Role::Authorisation, now)?;
        let asked = attributes.app_permissions.clone();
        let pending = request_ticket(
            credential,
            keys,
            attributes,
            &enrolment,
            &authorisation,
            now,
        )?;
        self.complete(client, Role::Authorisation, &pending)
            .map_err(|error| self.explain(error, &asked, now))
    }

    /// Adds to a refusal what its code leaves unsaid, where the vehicle can tell.
    fn explain(&self, error: Error, asked: &[PsidSsp], now: Time64) -> Error {
        let Error::Request(RequestError::AuthorisationRefused(code)) = &error else {
            return error;
        };
        let cause = match code {
            AuthorizationCode::DeniedPermissions => {
                excess_permission(asked, &self.permissions(self.settings()))
            }
            AuthorizationCode::IncompleteRequest
                if self.is_classical() && self.required_at(now) > Protection::Classical =>
            {
                Some("the PKI's cut-over has passed, so it issues no more classical tickets".into())
            }
            _ => None,
        };
        match cause {
            Some(cause) => Error::Refused(format!("{error}: {cause}")),
            None => error,
        }
    }
}
