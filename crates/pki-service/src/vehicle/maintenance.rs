//! Keeping a vehicle supplied with lists, a credential and tickets, with nobody there to run commands.

mod us;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use postroad_pki::Holder;
use postroad_pki::enrolment::RequestError;
use postroad_pki::files::{
    Passphrase, Role, SupplementFiles, TicketFolder, TicketWriter, read_certified,
};
use postroad_station::Protection;
use postroad_wire::enrolment::{AuthorizationCode, EnrolmentCode, KeyFingerprint};
use postroad_wire::{Time64, ValidityPeriod};

use super::Vehicle;
use crate::batches::next_sealing;
use crate::error::stop_if;
use crate::{Client, Endpoint, Error, now};

/// The first pause after a failure. Each further one is twice as long, up to the usual interval.
const FIRST_RETRY: Duration = Duration::from_secs(1);
/// An expired ticket is kept this long, since its keys may still be needed to decrypt.
const KEEP_EXPIRED: Duration = Duration::from_secs(30 * 24 * 3600);

type Connect = Box<dyn Fn(&str) -> Result<Endpoint, Error> + Send>;

/// Does in rounds what `pki update`, `pki enrol` and `pki refill` do.
pub struct Maintainer {
    pub vehicle: PathBuf,
    /// Where tickets go. `None` for a station that only listens.
    pub tickets: Option<PathBuf>,
    pub passphrase: Option<Passphrase>,
    pub pins: Vec<KeyFingerprint>,
    /// The tickets to have that are valid and not near their end.
    pub stock: u32,
    /// The longest time between two rounds.
    pub interval: Duration,
    /// Makes the endpoint from the address in the vehicle's settings.
    connect: Connect,
    retry: Duration,
}

/// What a round did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Round {
    /// The files in the vehicle's `trust/` that changed.
    pub files: Vec<String>,
    pub tickets: u32,
    pub warnings: Vec<String>,
    /// What ended the round early. It is among the warnings too.
    pub failure: Option<Error>,
    /// The PKI has refused the vehicle itself, so waiting will bring no ticket.
    pub is_shut_out: bool,
    /// The time until the next round.
    pub pause: Duration,
}

impl Maintainer {
    pub const DEFAULT_STOCK: u32 = 20;
    pub const DEFAULT_INTERVAL: Duration = Duration::from_secs(900);

    pub fn new(
        vehicle: PathBuf,
        connect: impl Fn(&str) -> Result<Endpoint, Error> + Send + 'static,
    ) -> Self {
        Self {
            vehicle,
            tickets: None,
            passphrase: None,
            pins: Vec::new(),
            stock: Self::DEFAULT_STOCK,
            interval: Self::DEFAULT_INTERVAL,
            connect: Box::new(connect),
            retry: FIRST_RETRY,
        }
    }

    /// Fails for what no later round could mend: a wrong folder, address or passphrase.
    pub fn check(&self) -> Result<(), Error> {
        let vehicle = Vehicle::open(&self.vehicle, self.passphrase.as_ref())?;
        (self.connect)(&vehicle.settings().url)?;
        if let Some(folder) = &self.tickets {
            vehicle.canonical_keys()?;
            TicketWriter::new(folder, None)?;
        }
        Ok(())
    }

    /// A failure becomes a warning, and brings the next round forward.
    pub fn round(&mut self, cancel: &AtomicBool) -> Round {
        let mut round = Round {
            pause: self.interval,
            ..Round::default()
        };
        match self.supply(&mut round, cancel) {
            Ok(()) | Err(Error::Interrupted) => self.retry = FIRST_RETRY,
            Err(error) => {
                round.warnings.push(format!(
                    "maintenance failed, and will be tried again: {error}"
                ));
                round.failure = Some(error);
                round.pause = round.pause.min(self.retry);
                self.retry = (2 * self.retry).min(self.interval);
            }
        }
        // A fleet that lost its service at one moment must not come back at one moment.
        let mut random = [0];
        postroad_crypto::random_bytes(&mut random);
        round.pause -= round.pause / 1024 * u32::from(random[0]);
        round
    }

    fn supply(&self, round: &mut Round, cancel: &AtomicBool) -> Result<(), Error> {
        // Opened anew each time, so that a `pki upgrade` meanwhile takes effect.
        let mut vehicle = Vehicle::open(&self.vehicle, self.passphrase.as_ref())?;
        let mut client = Client::new((self.connect)(&vehicle.settings().url)?);
        let update = vehicle.update(&mut client, &self.pins, now())?;
        round
            .warnings
            .extend(update.faults.iter().map(Error::to_string));
        round.files.clone_from(&update.files);
        if let Some(due) = vehicle.next_list_due(now()) {
            round.pause = round.pause.min(due.since(now()).max(FIRST_RETRY));
        }
        let Some(folder) = &self.tickets else {
            return Ok(());
        };
        round
            .warnings
            .extend(vehicle.upgrade_warning(&update, now()));
        let refilled = self.refill(&vehicle, &mut client, folder, round, cancel);
        round.is_shut_out = match &refilled {
            Err(Error::Request(RequestError::EnrolmentRefused(code))) => {
                matches!(
                    code,
                    EnrolmentCode::BadStationStatus
                        | EnrolmentCode::UnknownStation
                        | EnrolmentCode::InvalidSignature
                )
            }
            Err(Error::Refused(_)) => true,
            _ => false,
        };
        refilled?;
        let paths = vehicle.fetch_paths(&mut client, folder, now(), cancel)?;
        round
            .warnings
            .extend(paths.faults.iter().map(Error::to_string));
        if paths.waiting > 0 {
            // The service takes a moment to seal.
            let sealed = next_sealing(vehicle.settings(), now()) + FIRST_RETRY;
            round.pause = round.pause.min(sealed.since(now()));
        }
        Ok(())
    }

    fn refill(
        &self,
        vehicle: &Vehicle<'_>,
        client: &mut Client,
        folder: &Path,
        round: &mut Round,
        cancel: &AtomicBool,
    ) -> Result<(), Error> {
        let mut credential = match vehicle.credential(now())? {
            Some(credential) if !vehicle.should_renew(&credential, now()) => credential,
            _ => vehicle.enrol(client, now())?.holder,
        };
        if let Some(policy) = vehicle.settings().us_policy() {
            return self.refill_us((vehicle, policy), credential, client, folder, round, cancel);
        }
        let mut replacements = vehicle.replacement_times(folder, now())?;
        let mut writer = TicketWriter::new(folder, self.passphrase.as_ref())?;
        let mut has_enrolled_anew = false;
        while replacements.len() < self.stock as usize {
            stop_if(cancel)?;
            let keys = vehicle.settings().ticket_keys();
            let attributes = vehicle.attributes(vehicle.settings(), false, now())?;
            match vehicle.fetch_ticket(client, &credential, keys, attributes, now()) {
                Ok(exchange) => {
                    writer.add(&exchange.holder)?;
                    round.tickets += 1;
                    replacements.push(replacement_time(exchange.holder.certificate.tbs().validity));
                }
                Err(error) if is_unknown_station(&error) && !has_enrolled_anew => {
                    has_enrolled_anew = true;
                    credential = vehicle.enrol(client, now())?.holder;
                }
                Err(error) => return Err(error),
            }
        }
        if let Some(first) = replacements.iter().min() {
            round.pause = round.pause.min(first.since(now()).max(FIRST_RETRY));
        }
        Ok(())
    }
}

/// Whether the credential may have ended early, or the vehicle be revoked. Enrolling anew tells which.
fn is_unknown_station(error: &Error) -> bool {
    matches!(
        error,
        Error::Request(RequestError::AuthorisationRefused(
            AuthorizationCode::UnknownStation
        ))
    )
}

fn remove_ticket(certificate: &Path) {
    // The certificate first, since readers look for that.
    for extension in ["oer", "att", "key", "pq.key"]
        .into_iter()
        .chain(SupplementFiles::ALL)
    {
        let _ = fs::remove_file(certificate.with_extension(extension));
    }
}

/// With a third of its life left, which is the time that the service may then be absent.
fn replacement_time(validity: ValidityPeriod) -> Time64 {
    validity.end() - Duration::from_micros(validity.duration.as_micros() / 3)
}

impl Vehicle<'_> {
    fn should_renew(&self, credential: &Holder, now: Time64) -> bool {
        const WORTHWHILE: Duration = Duration::from_secs(60);
        let validity = credential.certificate.tbs().validity;
        // A credential ends with its issuer at the latest, so renewing it may gain nothing.
        let can_last_longer = self.contact(Role::Enrolment).is_ok_and(|authority| {
            authority.certified.certificate.tbs().validity.end() > validity.end() + WORTHWHILE
        });
        let wanted = self
            .settings()
            .suite_of(&self.settings().credentials)
            .algorithm();
        let held = credential
            .keys
            .post_quantum_signer()
            .map(|key| key.algorithm());
        (now >= replacement_time(validity) && can_last_longer)
            || held != wanted.map(postroad_station::key::catalogue_entry)
    }

    /// The least protection with which a ticket counts towards the stock.
    fn wanted_protection(&self, now: Time64) -> Protection {
        let own = self.settings().suite().protection();
        own.max(self.required_at(now))
    }

    /// When each ticket of the stock is to be replaced. Removes those that expired long ago.
    fn replacement_times(&self, path: &Path, now: Time64) -> Result<Vec<Time64>, Error> {
        let Ok(folder) = TicketFolder::open(path) else {
            return Ok(Vec::new());
        };
        let wanted = self.wanted_protection(now);
        let mut replacements = Vec::new();
        for &number in folder.numbers() {
            let path = folder.certificate_path(number);
            let ticket = read_certified(&path)?;
            let validity = ticket.certificate.tbs().validity;
            if validity.end() + KEEP_EXPIRED < now {
                let key = path.with_extension("key");
                let _ = postroad_pki::files::KeyFile::destroy_token_key(&key, self.passphrase);
                remove_ticket(&path);
            } else if now < replacement_time(validity)
                && folder.claimed_protection(number)? >= wanted
                && self.trust.validate(&ticket.certificate, None, now).is_ok()
            {
                replacements.push(replacement_time(validity));
            }
        }
        Ok(replacements)
    }

    /// The first time at which one of the vehicle's lists falls due.
    fn next_list_due(&self, now: Time64) -> Option<Time64> {
        let items = postroad_pki::files::load_trust([self.path.join("trust")])
            .ok()?
            .items;
        let due = items.iter().filter_map(|item| match item.finding.material {
            postroad_station::Material::List { next_update, .. } => Some(next_update),
            _ => None,
        });
        due.filter(|due| *due > now).min()
    }
}
