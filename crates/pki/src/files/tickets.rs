//! A folder of tickets: `0.oer`, `0.key`, `0.att`, `1.oer` and so on, with their issuers in `authorities/`.
//!
//! Tickets may be copied one by one, so each file has its own version and the folder has none.

use std::fs;
use std::path::{Path, PathBuf};

use postroad_files::{FileError, OutputSet};
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Credentials, Protection};
use postroad_wire::{Certificate, MAX_CHAIN_LEN, Psid, Time64};

use super::{
    Passphrase, SupplementFiles, add_certified, add_keys, claimed_protection, read_certificate,
    read_certified, read_holder,
};
use crate::Holder;
use crate::cocoon::public_key_of;

const AUTHORITIES: &str = "authorities";

/// The tickets in a folder. Keys are read only when a ticket is loaded.
#[derive(Debug, Clone)]
pub struct TicketFolder {
    path: PathBuf,
    numbers: Vec<u32>,
}

impl TicketFolder {
    /// Fails if the folder holds no ticket.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let numbers = numbered_files(path, |extension| extension == "oer")?;
        if numbers.is_empty() {
            let message =
                "no tickets here (0.oer, 0.key, ...); make some with `postroad pki ticket`";
            return Err(FileError::new(path, message));
        }
        Ok(Self {
            path: path.to_owned(),
            numbers,
        })
    }

    /// In ascending order.
    pub fn numbers(&self) -> &[u32] {
        &self.numbers
    }

    pub fn certificate_path(&self, number: u32) -> PathBuf {
        self.path.join(format!("{number}.oer"))
    }

    pub fn supplements(&self, number: u32) -> SupplementFiles {
        SupplementFiles::beside(&self.certificate_path(number))
    }

    /// The protection that a ticket's messages reach if its signatures are good.
    pub fn claimed_protection(&self, number: u32) -> Result<Protection, FileError> {
        let supplements = self.supplements(number);
        if supplements.has_delayed_keys() && !supplements.record()?.is_retired {
            return Ok(Protection::PqMessage);
        }
        Ok(claimed_protection(&read_certified(
            &self.certificate_path(number),
        )?))
    }

    /// A ticket's issuer, if the folder holds it.
    pub(super) fn issuer_of(&self, ticket: &Certificate) -> Option<Certificate> {
        let id = ticket.issuer().digest()?;
        read_certificate(&self.path.join(format!("{AUTHORITIES}/{id}.oer"))).ok()
    }

    /// One ticket with all its keys, and as much of its chain as the folder holds.
    pub fn holder(
        &self,
        number: u32,
        passphrase: Option<&Passphrase>,
    ) -> Result<Holder, FileError> {
        let path = self.certificate_path(number);
        let mut holder = read_holder(&path, &path.with_extension("key"), passphrase)?;
        let key = holder.keys.signing.public_key();
        holder.supplements = self.supplements(number).read(key, passphrase)?;
        let mut issuer = holder.certificate.issuer().digest();
        while holder.chain.len() < MAX_CHAIN_LEN
            && let Some(id) = issuer
        {
            let path = self.path.join(format!("{AUTHORITIES}/{id}.oer"));
            if !path.exists() {
                break;
            }
            let link = read_certified(&path)?;
            issuer = link.certificate.issuer().digest();
            holder.chain.push(link);
        }
        if holder.certificate.is_implicit()
            && let Some(issuer) = holder.chain.first()
        {
            let key = public_key_of(&holder.certificate, &issuer.certificate);
            if key.as_ref() != Ok(holder.keys.signing.public_key()) {
                let problem = format!("this is not the key of {}", path.display());
                return Err(FileError::new(path.with_extension("key"), problem));
            }
        }
        Ok(holder)
    }

    pub fn credentials(
        &self,
        number: u32,
        passphrase: Option<&Passphrase>,
    ) -> Result<Credentials, FileError> {
        let credentials = self.holder(number, passphrase)?.credentials();
        credentials.map_err(|error| FileError::new(self.certificate_path(number), error))
    }

    /// The tickets that are valid at `now`, in order. Fails if there is none.
    pub fn valid_at(&self, now: Time64) -> Result<Vec<(u32, Certificate)>, FileError> {
        let read = |&number: &u32| Ok((number, read_certificate(&self.certificate_path(number))?));
        let mut tickets = self
            .numbers
            .iter()
            .map(read)
            .collect::<Result<Vec<_>, FileError>>()?;
        let validities = tickets.iter().map(|(_, ticket)| ticket.tbs().validity);
        let latest = validities
            .max_by_key(|validity| validity.end())
            .expect("an open folder has a ticket");
        tickets.retain(|(_, ticket)| ticket.tbs().validity.contains(now));
        if tickets.is_empty() {
            let start = latest.start;
            let end = latest.end();
            let message = format!(
                "no ticket is valid at {now}; the latest runs from {start} to {end}. Get new ones"
            );
            return Err(FileError::new(&self.path, message));
        }
        Ok(tickets)
    }

    /// The first ticket that is valid from `first` to `last`, and if possible one that permits `psid`.
    pub fn choose(&self, psid: Psid, first: Time64, last: Time64) -> Result<u32, FileError> {
        let permits = |ticket: &Certificate| {
            let mut permissions = ticket.tbs().app_permissions.iter();
            permissions.any(|permission| permission.psid == psid)
        };
        let valid = self.valid_at(last)?.into_iter();
        let covering = valid.filter(|(_, ticket)| ticket.tbs().validity.contains(first));
        let is_retired = |number| {
            self.supplements(number)
                .record()
                .is_ok_and(|it| it.is_retired)
        };
        let best = covering.min_by_key(|(number, ticket)| (!permits(ticket), is_retired(*number)));
        best.map(|(number, _)| number).ok_or_else(|| {
            let message = format!(
                "no ticket was valid yet at {first}, the time of the first line; sign fewer lines at once"
            );
            FileError::new(&self.path, message)
        })
    }
}

/// Adds tickets to a folder, numbered after those that it holds. Each appears whole or not at all.
#[derive(Debug)]
pub struct TicketWriter<'a> {
    path: PathBuf,
    next: u32,
    passphrase: Option<&'a Passphrase>,
}

impl<'a> TicketWriter<'a> {
    /// Fails at once if the folder cannot be written.
    pub fn new(
        path: impl AsRef<Path>,
        passphrase: Option<&'a Passphrase>,
    ) -> Result<Self, FileError> {
        let path = path.as_ref();
        let _probe = OutputSet::creating(path)?;
        let next = numbered_files(path, |_| true)?
            .last()
            .map_or(0, |last| last.saturating_add(1));
        Ok(Self {
            path: path.to_owned(),
            next,
            passphrase,
        })
    }

    /// Returns the ticket's number.
    pub fn add(&mut self, ticket: &Holder) -> Result<u32, FileError> {
        self.stage(ticket)?.commit()
    }

    pub fn supplements(&self, number: u32) -> SupplementFiles {
        SupplementFiles::beside(&self.path.join(format!("{number}.oer")))
    }

    /// Writes a ticket under temporary names, so that a full disk shows before it is recorded elsewhere.
    pub fn stage(&mut self, ticket: &Holder) -> Result<StagedTicket<'_>, FileError> {
        let name = self.next.to_string();
        let mut files = OutputSet::creating(&self.path)?;
        add_missing_authorities(&mut files, &ticket.chain)?;
        add_keys(
            &mut files,
            &name,
            Some(&ticket.certificate),
            &ticket.keys,
            self.passphrase,
        )?;
        let supplements = self.supplements(self.next);
        supplements.add_to(&mut files, &ticket.supplements, self.passphrase)?;
        add_certified(&mut files, &name, &ticket.certified())?;
        Ok(StagedTicket {
            files,
            next: &mut self.next,
        })
    }
}

/// A ticket that is on disk but not yet in its place. Dropped, it leaves nothing.
#[derive(Debug)]
pub struct StagedTicket<'a> {
    files: OutputSet,
    next: &'a mut u32,
}

impl StagedTicket<'_> {
    /// Returns the ticket's number.
    pub fn commit(self) -> Result<u32, FileError> {
        self.files.commit()?;
        let number = *self.next;
        *self.next = number.saturating_add(1);
        Ok(number)
    }
}

/// Adds those of a chain's certificates and attestations that a folder of tickets lacks.
pub(super) fn add_missing_authorities(
    files: &mut OutputSet,
    chain: &[Certified],
) -> Result<(), FileError> {
    for link in chain {
        let attestation = link.attestation.iter().map(|it| ("att", it.as_bytes()));
        for (extension, bytes) in attestation.chain([("oer", link.certificate.as_bytes())]) {
            let id = hashed_id8(&link.certificate);
            let name = format!("{AUTHORITIES}/{id}.{extension}");
            if !files.folder().join(&name).exists() {
                files.add(name, bytes)?;
            }
        }
    }
    Ok(())
}

/// The `N` of each file called `N.extension`, in ascending order.
fn numbered_files(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<u32>, FileError> {
    let unreadable = |error| FileError::reading(folder, &error);
    let mut numbers = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let name = entry.map_err(unreadable)?.file_name();
        if let Some((stem, extension)) = name.to_str().and_then(|name| name.split_once('.'))
            && let Ok(number) = stem.parse::<u32>()
            && number.to_string() == stem
            && wanted(extension)
        {
            numbers.push(number);
        }
    }
    numbers.sort_unstable();
    Ok(numbers)
}
