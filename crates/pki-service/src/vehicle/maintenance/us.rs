//! Keeping a stock of tickets for the present period and for the next.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use postroad_pki::Holder;
use postroad_pki::enrolment::RequestError;
use postroad_pki::files::{TicketFolder, TicketWriter, claimed_protection, read_certified};
use postroad_pki::settings::UsPolicy;
use postroad_wire::Time64;
use postroad_wire::enrolment::AuthorizationCode;

use super::{
    FIRST_RETRY, KEEP_EXPIRED, Maintainer, Round, Vehicle, is_unknown_station, remove_ticket,
};
use crate::us::revocation::linkage_of;
use crate::{Client, Error, now};

impl Maintainer {
    pub(super) fn refill_us(
        &self,
        (vehicle, policy): (&Vehicle<'_>, UsPolicy),
        mut credential: Holder,
        client: &mut Client,
        folder: &Path,
        round: &mut Round,
        cancel: &AtomicBool,
    ) -> Result<(), Error> {
        let present = policy.period_at(now())?;
        let next = present.saturating_add(1);
        let stock = self
            .stock
            .min(UsPolicy::quota_per_period(vehicle.settings().quota).into());
        let held = vehicle.count_tickets(folder, present, now())?;
        let mut writer = TicketWriter::new(folder, self.passphrase.as_ref())?;
        let mut has_enrolled_anew = false;
        for (period, mut held) in [present, next].into_iter().zip(held) {
            let mut settings = vehicle.settings().clone();
            settings.tickets.start = Some(policy.periods.start_of(period).into());
            while held < stock {
                let count = (stock - held).min(vehicle.tickets_per_period(&policy).into());
                let fetched = vehicle.fetch_us_tickets(
                    client,
                    &credential,
                    (&settings, settings.ticket_keys()),
                    count,
                    cancel,
                    |ticket| {
                        writer.add(&ticket)?;
                        round.tickets += 1;
                        held += 1;
                        Ok(())
                    },
                );
                match fetched {
                    Err(error) if is_unknown_station(&error) && !has_enrolled_anew => {
                        has_enrolled_anew = true;
                        credential = vehicle.enrol(client, now())?.holder;
                    }
                    // The present period may be the last before a cut-over, or before its authority ends.
                    Err(error) if is_limit(&error) && period == next => {
                        round
                            .warnings
                            .push(format!("no more tickets for the next period: {error}"));
                        break;
                    }
                    // The vehicle can send, and a used-up quota must not keep it from getting the next period's.
                    Err(error) if is_limit(&error) && held > 0 => {
                        round
                            .warnings
                            .push(format!("no more tickets for the present period: {error}"));
                        break;
                    }
                    other => other?,
                }
            }
        }
        let until_next = policy.periods.start_of(next).since(now());
        round.pause = round.pause.min(until_next.max(FIRST_RETRY));
        Ok(())
    }
}

/// Whether the PKI knows the vehicle, and grants it no more tickets for the period that was asked for.
fn is_limit(error: &Error) -> bool {
    const OVER_QUOTA: RequestError =
        RequestError::AuthorisationRefused(AuthorizationCode::TooManyCertificates);
    matches!(error, Error::Refused(_)) || matches!(error, Error::Request(it) if *it == OVER_QUOTA)
}

impl Vehicle<'_> {
    /// The good tickets of `present` and of the period after it. Removes those that expired long ago.
    fn count_tickets(&self, path: &Path, present: u16, now: Time64) -> Result<[u32; 2], Error> {
        let mut counts = [0; 2];
        let Ok(folder) = TicketFolder::open(path) else {
            return Ok(counts);
        };
        let wanted = self.wanted_protection(now);
        // One store for all, so that a long list's seeds are expanded once for each period.
        let mut trust = self.trust.clone();
        for &number in folder.numbers() {
            let path = folder.certificate_path(number);
            let ticket = read_certified(&path)?;
            let certificate = &ticket.certificate;
            let validity = certificate.tbs().validity;
            let ahead = linkage_of(certificate).and_then(|it| it.i_cert.checked_sub(present));
            if validity.end() + KEEP_EXPIRED < now {
                remove_ticket(&path);
            } else if let Some(count) = ahead.and_then(|it| counts.get_mut(usize::from(it))) {
                trust.add_all([certificate.as_bytes()]);
                let is_good = trust
                    .validate_own(certificate, validity.start.into())
                    .is_ok();
                *count += u32::from(is_good && claimed_protection(&ticket) >= wanted);
            }
        }
        Ok(counts)
    }
}
