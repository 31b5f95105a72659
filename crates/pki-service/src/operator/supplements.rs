//! Giving tickets that exist already what `tesla` and `+batch` add to an attestation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use postroad_files::{FileError, OutputSet};
use postroad_pki::files::{
    Attested, Attester, Migration, Passphrase, PkiFolder, SupplementFiles, needs_same_passphrase,
    read_certified, read_holder,
};
use postroad_pki::{BatchMember, LONGEST_KEYED_TICKET};
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Mode, Suite, Supplements};
use postroad_wire::Time64;

use crate::Error;
use crate::batches::{ListKeeper, Sealed, seal_at_hand};
use crate::parallel::make_each;
use crate::store::TicketStore;

/// The second step of `pki attest`.
#[derive(Debug)]
pub struct Supplementer<'a> {
    /// A PKI's folder, or that of another PKI's attested authorities.
    pub folder: &'a Path,
    pub suite: Suite,
    /// Of the tickets' keys.
    pub passphrase: Option<&'a Passphrase>,
    pub cancel: &'a AtomicBool,
}

/// An attested ticket.
struct Candidate<'a> {
    path: &'a Path,
    outcome: usize,
    issuer: Attester,
}

/// What was done for one.
#[derive(Default)]
struct Supplemented {
    has_new_keys: bool,
    /// If it is still to be sealed.
    member: Option<BatchMember>,
    warning: Option<&'static str>,
}

impl Supplementer<'_> {
    pub fn has_work(&self) -> bool {
        self.suite.is_batched() || self.suite.mode() == Mode::Tesla
    }

    /// `outcomes` are those of attesting `tickets`, and change for those that get delayed keys. Calls `progress` for
    /// each ticket that it works on.
    pub fn run(
        &self,
        migration: &mut Migration<'_>,
        (tickets, outcomes): (&[PathBuf], &mut [Attested]),
        now: Time64,
        mut progress: impl FnMut(),
    ) -> Result<Sealed, Error> {
        let mut candidates = Vec::new();
        let mut seen = BTreeSet::new();
        for (outcome, path) in tickets.iter().enumerate() {
            let Certified {
                certificate,
                attestation,
            } = read_certified(path)?;
            // Two threads must not give keys to one ticket that was named twice.
            if attestation.is_some()
                && seen.insert(hashed_id8(&certificate))
                && migration.objection_to(&certificate).is_none()
            {
                let issuer = migration.attester_of(&certificate)?;
                candidates.push(Candidate {
                    path,
                    outcome,
                    issuer,
                });
            }
        }
        let mut sealed = Sealed::default();
        let mut unsealed: BTreeMap<&str, (&Attester, Vec<_>)> = BTreeMap::new();
        let done = make_each(candidates.len(), self.cancel, |at| {
            self.supplement(&candidates[at])
        });
        for (
            Candidate {
                path,
                outcome,
                issuer,
            },
            done,
        ) in candidates.iter().zip(done)
        {
            let done = done?;
            if done.has_new_keys {
                outcomes[*outcome] = Attested::WithKey;
            }
            sealed
                .warnings
                .extend(done.warning.map(|it| FileError::new(path, it).to_string()));
            if let Some(member) = done.member {
                let (_, members) = unsealed.entry(&issuer.name).or_insert((issuer, Vec::new()));
                members.push((SupplementFiles::beside(path), member));
            }
            progress();
        }
        let store = PkiFolder::is_at(self.folder)
            .then(|| TicketStore::open(&PkiFolder::open(self.folder)?));
        let store = store.transpose()?;
        for (name, (issuer, members)) in unsealed {
            let keeper = ListKeeper::new(self.folder, name, issuer.sealer(), store.as_ref());
            let own = seal_at_hand(&keeper, members, now)?;
            sealed.tickets += own.tickets;
            sealed.batches += own.batches;
            sealed.warnings.extend(own.warnings);
        }
        Ok(sealed)
    }

    fn supplement(&self, candidate: &Candidate<'_>) -> Result<Supplemented, Error> {
        let files = SupplementFiles::beside(candidate.path);
        let ticket = read_certified(candidate.path)?;
        let sealer = candidate.issuer.sealer();
        let as_member = |attestation| sealer.member(ticket.certificate.clone(), attestation);
        let mut done = Supplemented::default();
        let mut committed = files.committed()?;
        // Its claims are about to be signed again, so whoever could write beside the ticket must not have chosen them.
        let Some(plain) = ticket.attestation.as_ref().and_then(as_member) else {
            done.warning =
                Some("its attestation is not its authority's, so it gets nothing further");
            return Ok(done);
        };
        // A commitment is taken only from beside the ticket's key. A co-signing key makes one needless.
        let key_path = candidate.path.with_extension("key");
        if self.suite.mode() == Mode::Tesla
            && committed.is_none()
            && plain.claims.verification_key.is_none()
            && key_path.exists()
        {
            let lifetime_us = ticket.certificate.tbs().validity.duration.as_micros();
            if u128::from(lifetime_us) > LONGEST_KEYED_TICKET.as_micros() {
                done.warning = Some("it lasts over 100 days, which is too long for delayed keys");
            } else if ticket.certificate.is_implicit() {
                // It holds no key to compare the key file with, and whoever wrote that file would get the commitment.
                done.warning = Some("it is implicit, so it gets no delayed keys");
            } else {
                self.add_delayed_keys(candidate, &ticket)?;
                committed = files.committed()?;
                done.has_new_keys = true;
            }
        }
        if self.suite.is_batched() && !files.has_path() {
            done.member = match &committed {
                Some(attestation) => sealer.member(ticket.certificate.clone(), attestation),
                None => Some(plain),
            };
            if done.member.is_none() {
                done.warning = Some(
                    "the attestation of its delayed keys is not its authority's, so it is not sealed",
                );
            }
        }
        Ok(done)
    }

    fn add_delayed_keys(&self, candidate: &Candidate<'_>, ticket: &Certified) -> Result<(), Error> {
        let path = candidate.path;
        let holder = read_holder(path, &path.with_extension("key"), self.passphrase)
            .map_err(needs_same_passphrase)?;
        let key = holder.keys.signing.public_key();
        let supplements = Supplements {
            delayed_keys: Some(candidate.issuer.sealer().commit(ticket, key, self.suite)?),
            batch_path: None,
        };
        // Keys that a killed run has left without their attestation were never used, so they may be replaced.
        let mut files = OutputSet::replacing(Path::new(".").join(path).with_file_name(""))?;
        SupplementFiles::beside(path).add_to(&mut files, &supplements, self.passphrase)?;
        Ok(files.commit()?)
    }
}
