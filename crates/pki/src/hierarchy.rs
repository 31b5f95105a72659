//! From settings to certificates.

use postroad_station::Mode;
use postroad_wire::attestation::RequiredFrom;
use postroad_wire::{
    Certificate, CertificateId, Duration, Psid, PsidGroupPermissions, PsidSsp, SubjectPermissions,
    Time64, ValidityPeriod,
};

use crate::files::Role;
use crate::profile::ScmsRole;
use crate::settings::{Level, Permission, SettingError, Settings, Spelt};
use crate::{
    Authority, BACKDATING, Edition, Error, Holder, KeySpec, Keys, Profile, TICKET_LIFETIME,
    default_permission, validity_from,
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
        let profile = settings.profile_of(Role::Root, now);
        let keys = Keys::generate(settings.keys_of(Role::Root))?;
        let root = Authority::self_signed(settings.suite().mode(), &profile, keys)?;
        let root = checked("root", root)?;
        // Authorities start with their root, so that one date moves the whole PKI.
        let start = profile.validity.start;

        let below_root = |role: Role| {
            let level = settings.level(role);
            let mut profile = settings.profile_of(role, now);
            if level.start.is_none() {
                profile.validity.start = start;
            }
            let profile = fit(role.name(), level, profile, &root.certificate)?;
            let keys = Keys::generate(settings.keys_of(role))?;
            checked(role.name(), root.issue_to(&profile, keys)?)
        };
        let enrolment = below_root(Role::Enrolment)?;
        let authorisation = below_root(Role::Authorisation)?;

        // An ETSI revocation list has only its date, in seconds, to show that the next is newer.
        let issued = Some(now - std::time::Duration::from_secs(1))
            .filter(|time| profile.validity.contains(*time));
        let edition = Edition::new(issued.unwrap_or(start.into()), 0);
        let entries = settings.trust_entries(
            &root.certificate,
            vec![enrolment.certificate.clone()],
            vec![authorisation.certificate.clone()],
        );
        let crl = root.etsi_crl(&[], edition)?;
        let ctl = root.root_trust_list(entries, edition)?;

        // A mistake below the authorities should show now, and not with the first vehicle.
        let ticket = &settings.tickets;
        let credential = &settings.credentials;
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
    pub fn level(&self, role: Role) -> &Level {
        match role {
            Role::Root => &self.root,
            Role::Enrolment => &self.enrolment,
            Role::Authorisation => &self.authorisation,
        }
    }

    pub fn level_mut(&mut self, role: Role) -> &mut Level {
        match role {
            Role::Root => &mut self.root,
            Role::Enrolment => &mut self.enrolment,
            Role::Authorisation => &mut self.authorisation,
        }
    }

    /// An authority with new keys, to take over from `predecessor`. `root` issues it, unless it is a root itself.
    pub fn successor(
        &self,
        role: Role,
        predecessor: &Certificate,
        root: &Authority,
        now: Time64,
    ) -> Result<Authority, IssueError> {
        self.check()?;
        let mut settings = self.clone();
        settings.level_mut(role).start = None;
        let mut profile = settings.profile_of(role, now);
        // Of the authorities that have started, vehicles take the last for the one that issues. A predecessor that was
        // made under a clock that ran ahead must not hold its successor back.
        let start = predecessor.tbs().validity.start;
        if start.to_time64() < now {
            profile.validity.start.0 = profile.validity.start.0.max(start.0.saturating_add(1));
        }
        let keys = Keys::generate(self.keys_of(role))?;
        let successor = match role {
            Role::Root => Authority::self_signed(self.suite().mode(), &profile, keys)?,
            _ => root.issue_to(&cut(role.name(), profile, &root.certificate)?, keys)?,
        };
        checked(role.name(), successor)
    }

    fn keys_of(&self, role: Role) -> KeySpec {
        let keys = self.signing_keys(self.level(role));
        match role {
            Role::Root => keys,
            _ => keys.with_encryption(self.suite()),
        }
    }

    fn profile_of(&self, role: Role, now: Time64) -> Profile {
        let mut level = self.level(role).clone();
        let default = match role {
            Role::Root => Profile::root("Postroad root", now),
            Role::Enrolment => Profile::enrolment_authority("Postroad enrolment authority", now),
            Role::Authorisation => {
                level.permissions = self.grantable().cloned();
                Profile::authorisation_authority("Postroad authorisation authority", now)
            }
        };
        let scms_role = match role {
            Role::Root => ScmsRole::Root,
            Role::Enrolment => ScmsRole::RegistrationAuthority,
            Role::Authorisation => ScmsRole::CertificateAuthority,
        };
        self.authority_profile(self.in_scms_role(default, scms_role), &level, now)
    }

    fn in_scms_role(&self, profile: Profile, role: ScmsRole) -> Profile {
        match self.is_us() {
            true => profile.with_scms_role(role),
            false => profile,
        }
    }

    /// The signature keys of an authority or an enrolment credential.
    pub fn signing_keys(&self, level: &Level) -> KeySpec {
        on_curve(KeySpec::authority(self.suite_of(level)), level)
    }

    pub fn ticket_keys(&self) -> KeySpec {
        on_curve(KeySpec::ticket(self.suite_of(&self.tickets)), &self.tickets)
    }

    /// Those that are set; else all that a restricted authority may grant; else an ordinary car's: BSM, CAM, DENM and
    /// GeoNetworking's own packets.
    pub fn ticket_permissions(&self) -> Vec<PsidSsp> {
        /// GN-MGMT in ETSI TS 102 965. A European car signs its beacons under it.
        const GEONETWORKING: Psid = Psid(141);
        match self.tickets.permissions.as_ref().or(self.grantable()) {
            Some(permissions) => permissions
                .iter()
                .map(|permission| permission.value.held())
                .collect(),
            None => [Psid::BSM, Psid::CAM, Psid::DENM, GEONETWORKING]
                .map(default_permission)
                .into(),
        }
    }

    /// Whether [`ticket_permissions`](Self::ticket_permissions) come from the settings, and not from the default.
    pub fn names_ticket_permissions(&self) -> bool {
        self.tickets.permissions.is_some() || self.grantable().is_some()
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
        let mut profile = apply(default, &self.tickets, now);
        let suite = self.suite();
        if self.tickets.start.is_none() && (suite.is_batched() || suite.mode() == Mode::Tesla) {
            start_with_period(&mut profile.validity);
        }
        cut("tickets", profile, issuer)
    }

    /// An enrolment credential issued at `now`, cut to its issuer's validity.
    pub fn credential_profile(
        &self,
        issuer: &Certificate,
        now: Time64,
    ) -> Result<Profile, SettingError> {
        let default =
            self.in_scms_role(Profile::enrolment_credential("", now), ScmsRole::EndEntity);
        cut(
            "credentials",
            apply(default, &self.credentials, now),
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
        if profile.validity.end() <= now && self.tickets.start.is_none() {
            return Err(outside(
                "tickets",
                "start",
                validity_from(now, TICKET_LIFETIME),
                &issuer.certificate,
            )
            .into());
        }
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
    let token = level.pkcs11.as_ref().map(|uri| uri.value.interned());
    let spec = KeySpec { token, ..spec };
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

/// Moves a start back to a multiple of half the lifetime. The whole fleet's tickets then have the same few dates, so
/// that they can share batches, and so that neither a date nor a key's index tells one vehicle from the rest.
fn start_with_period(validity: &mut ValidityPeriod) {
    let half_s = u32::try_from(validity.duration.as_micros() / 2_000_000).unwrap_or(u32::MAX);
    validity.start.0 -= validity.start.0.checked_rem(half_s).unwrap_or(0);
}

/// Cuts an authority's default dates to its issuer's. Dates that were asked for are never changed.
fn fit(
    table: &str,
    level: &Level,
    profile: Profile,
    issuer: &Certificate,
) -> Result<Profile, SettingError> {
    let asked = profile.validity;
    let cut = cut(table, profile, issuer)?;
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
