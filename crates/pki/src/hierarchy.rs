//! From settings to certificates.

use postroad_wire::attestation::RequiredFrom;
use postroad_wire::{
    Certificate, CertificateId, Duration, PsidGroupPermissions, PsidSsp, SubjectPermissions,
    Time64, ValidityPeriod,
};

use crate::settings::{Level, Permission, SettingError, Settings, Spelt};
use crate::{
    Authority, BACKDATING, Edition, Error, Holder, KeySpec, Keys, Profile, authority_entries,
};

/// A new PKI.
#[derive(Debug, Clone)]
pub struct Hierarchy {
    pub root: Authority,
    pub enrolment: Authority,
    pub authorisation: Authority,
    /// The root's first revocation list, which is empty.
    pub crl: Vec<u8>,
    /// The root's first trust list.
    pub ctl: Vec<u8>,
}

/// Why settings gave no certificate.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum IssueError {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Issuing(#[from] Error),
}

impl Hierarchy {
    /// Fails rather than make a certificate that receivers would refuse.
    pub fn generate(settings: &Settings, now: Time64) -> Result<Self, IssueError> {
        settings.check()?;
        let profile =
            settings.authority_profile(Profile::root("Postroad root", now), &settings.root, now);
        let keys = Keys::generate(settings.signing_keys(&settings.root))?;
        let root = Authority::self_signed(settings.suite().mode(), &profile, keys)?;
        // Authorities start with their root, so that one date moves the whole PKI.
        let start = profile.validity.start;

        let below_root = |table, level: &Level, default: Profile| {
            let mut profile = settings.authority_profile(default, level, now);
            if level.start.is_none() {
                profile.validity.start = start;
            }
            let profile = fit(table, level, profile, &root.certificate)?;
            let keys = Keys::generate(
                settings
                    .signing_keys(level)
                    .with_encryption(settings.suite()),
            )?;
            checked(table, root.issue_to(&profile, keys)?)
        };
        let default = Profile::enrolment_authority("Postroad enrolment authority", now);
        let enrolment = below_root("enrolment", &settings.enrolment, default)?;
        let default = Profile::authorisation_authority("Postroad authorisation authority", now);
        let level = Level {
            permissions: settings.grantable().cloned(),
            ..settings.authorisation.clone()
        };
        let authorisation = below_root("authorisation", &level, default)?;

        // An ETSI revocation list has only its date, in seconds, to show that the next is newer.
        let issued = Some(now - std::time::Duration::from_secs(1))
            .filter(|time| profile.validity.contains(*time));
        let edition = Edition::new(issued.unwrap_or(start.into()), 0);
        let listed = |authority: &Authority| Some(authority.certificate.clone());
        let entries = authority_entries(
            &root.certificate,
            listed(&enrolment),
            listed(&authorisation),
            &settings.url,
        );
        let (crl, ctl) = (
            root.etsi_crl(&[], edition)?,
            root.trust_list(entries, edition)?,
        );

        // A mistake below the authorities should show now, and not with the first vehicle.
        let (ticket, credential) = (&settings.tickets, &settings.credentials);
        if ticket.region.is_some() || ticket.permissions.is_some() || ticket.lifetime.is_some() {
            let profile = settings
                .ticket_profile(&authorisation.certificate, first_moment(&authorisation))?;
            checked(
                "tickets",
                authorisation.issue_to(&profile, Keys::generate(settings.ticket_keys())?)?,
            )?;
        }
        if credential.region.is_some() || credential.lifetime.is_some() {
            let profile =
                settings.credential_profile(&enrolment.certificate, first_moment(&enrolment))?;
            checked(
                "credentials",
                enrolment.issue_to(&profile, Keys::generate(settings.signing_keys(credential))?)?,
            )?;
        }
        Ok(Self {
            root,
            enrolment,
            authorisation,
            crl,
            ctl,
        })
    }
}

fn first_moment(authority: &Authority) -> Time64 {
    authority.certificate.tbs().validity.start.to_time64() + BACKDATING
}

impl Settings {
    /// The signature keys of an authority or an enrolment credential.
    pub fn signing_keys(&self, level: &Level) -> KeySpec {
        on_curve(KeySpec::authority(self.suite_of(level)), level)
    }

    pub fn ticket_keys(&self) -> KeySpec {
        on_curve(KeySpec::ticket(self.suite_of(&self.tickets)), &self.tickets)
    }

    /// Those that are set; else all that a restricted authority may grant; else BSM, CAM and DENM.
    pub fn ticket_permissions(&self) -> Vec<PsidSsp> {
        match self.tickets.permissions.as_ref().or(self.grantable()) {
            Some(permissions) => permissions
                .iter()
                .map(|permission| permission.value.held())
                .collect(),
            None => Profile::ticket(Time64(0)).app_permissions,
        }
    }

    /// A ticket issued at `now`, cut to its issuer's validity.
    pub fn ticket_profile(
        &self,
        issuer: &Certificate,
        now: Time64,
    ) -> Result<Profile, SettingError> {
        let default = Profile {
            app_permissions: self.ticket_permissions(),
            ..Profile::ticket(now)
        };
        cut("tickets", apply(default, &self.tickets, now), issuer)
    }

    /// An enrolment credential issued at `now`, cut to its issuer's validity.
    pub fn credential_profile(
        &self,
        issuer: &Certificate,
        now: Time64,
    ) -> Result<Profile, SettingError> {
        cut(
            "credentials",
            apply(
                Profile::enrolment_credential("", now),
                &self.credentials,
                now,
            ),
            issuer,
        )
    }

    /// A ticket with fresh keys, if receivers would accept it.
    pub fn issue_checked_ticket(
        &self,
        issuer: &Authority,
        keys: KeySpec,
        now: Time64,
    ) -> Result<Holder, IssueError> {
        let profile = self.ticket_profile(&issuer.certificate, now)?;
        checked("tickets", issuer.issue_to(&profile, Keys::generate(keys)?)?)
    }

    /// The cut-over rule of an authority's attestation.
    pub fn required_from(&self, level: &Level) -> Option<RequiredFrom> {
        let protection = level
            .required
            .as_ref()
            .map_or(self.suite().protection(), |required| required.value);
        level.required_from.as_ref().map(|date| RequiredFrom {
            time: date.value.to_time32(),
            protection,
        })
    }

    fn grantable(&self) -> Option<&Vec<Spelt<Permission>>> {
        self.authorisation
            .permissions
            .as_ref()
            .or(self.root.permissions.as_ref())
    }

    fn authority_profile(&self, default: Profile, level: &Level, now: Time64) -> Profile {
        let mut profile = Profile {
            required_from: self.required_from(level),
            ..apply(default, level, now)
        };
        if let Some(name) = &level.name {
            profile.id = CertificateId::Name(name.clone());
        }
        let is_general = |group: &&mut PsidGroupPermissions| {
            group.subject_permissions == SubjectPermissions::All
        };
        if let Some((permissions, group)) = level
            .permissions
            .as_ref()
            .zip(profile.issue_permissions.iter_mut().find(is_general))
        {
            let ranges = permissions
                .iter()
                .map(|permission| permission.value.grantable());
            group.subject_permissions = SubjectPermissions::Explicit(ranges.collect());
        }
        profile
    }
}

fn on_curve(spec: KeySpec, level: &Level) -> KeySpec {
    level
        .curve
        .as_ref()
        .map_or(spec, |curve| spec.on_curve(curve.value.0))
}

/// Sets a level's dates and region.
fn apply(mut profile: Profile, level: &Level, now: Time64) -> Profile {
    if let Some(lifetime) = level.lifetime.as_ref().map(|lifetime| lifetime.value.0) {
        // A short certificate must not be over before it is issued.
        let start = now - BACKDATING.min(lifetime / 10);
        profile.validity = ValidityPeriod {
            start: start.to_time32(),
            duration: Duration::at_most(lifetime),
        };
    }
    if let Some(start) = &level.start {
        profile.validity.start = start.value.to_time32();
    }
    Profile {
        region: level.region.as_ref().map(|area| area.value.0.clone()),
        ..profile
    }
}

/// Cuts an authority's default dates to its issuer's. Dates that were asked for are never changed.
fn fit(
    table: &str,
    level: &Level,
    profile: Profile,
    issuer: &Certificate,
) -> Result<Profile, SettingError> {
    let (asked, cut) = (profile.validity, cut(table, profile, issuer)?);
    if level.start.is_some() && asked.start != cut.validity.start {
        return Err(outside(table, "start", asked, issuer));
    } else if level.lifetime.is_some() && asked != cut.validity {
        return Err(outside(table, "lifetime", asked, issuer));
    }
    Ok(cut)
}

fn cut(table: &str, profile: Profile, issuer: &Certificate) -> Result<Profile, SettingError> {
    let asked = profile.validity;
    profile
        .within(&issuer.tbs().validity)
        .ok_or_else(|| outside(table, "start", asked, issuer))
}

fn outside(table: &str, key: &str, own: ValidityPeriod, issuer: &Certificate) -> SettingError {
    let outer = issuer.tbs().validity;
    let problem = format!(
        "{} to {} is not within the issuer's validity, {} to {}",
        own.start,
        own.end(),
        outer.start,
        outer.end()
    );
    SettingError {
        key: format!("{table}.{key}"),
        problem,
    }
}

fn checked(table: &str, holder: Holder) -> Result<Holder, IssueError> {
    let blame = |rejection| SettingError {
        key: table.into(),
        problem: format!("receivers would refuse this: {rejection}"),
    };
    holder.check_chain().map_err(blame)?;
    Ok(holder)
}
