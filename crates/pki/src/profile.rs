//! What a certificate says, with the profiles of ETSI TS 103 097, clause 7.2, as starting points.

use std::time::Duration;

use postroad_wire::attestation::RequiredFrom;
use postroad_wire::enrolment::PublicKeys;
use postroad_wire::{
    CertificateId, EndEntityType, KeyIndicator, Psid, PsidGroupPermissions, PsidSsp, PsidSspRange,
    Region, Ssp, SspRange, SubjectPermissions, Time64, ToBeSignedCertificate, ValidityPeriod, scms,
};

/// Certificates start this much early, for slow clocks and for messages that are stamped in the past.
pub const BACKDATING: Duration = Duration::from_secs(3600);
/// Under `partial`, whoever breaks a ticket's key within its life can use it.
pub const TICKET_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// Of 31 556 952 seconds, as in IEEE 1609.2.
pub(crate) const YEAR: Duration = Duration::from_secs(31_556_952);

/// The second byte of the SSPs of ETSI TS 102 941, annex B: which messages and list entries a holder may sign.
mod may_sign {
    pub const VEHICLE_REQUESTS: u8 = 0xc0;
    pub const AS_AUTHORISATION_AUTHORITY: u8 = 0x32;
    pub const AS_ENROLMENT_AUTHORITY: u8 = 0x0e;
    pub const AUTHORITY_ENTRIES: u8 = 0x38;
    pub const ROOT_ENTRIES: u8 = 0xc8;
}

/// The alternatives of IEEE 1609.2.1's `SecurityMgmtSsp`: in which role a holder signs the credential system's messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScmsRole {
    Elector = 0,
    Root = 1,
    CertificateAuthority = 5,
    RegistrationAuthority = 11,
    EndEntity = 12,
}

impl ScmsRole {
    pub(crate) fn permission(self) -> PsidSsp {
        const VERSION: u8 = 2;
        PsidSsp {
            psid: scms::PSID,
            ssp: Some(Ssp::Opaque(vec![0x80 | self as u8, 0, VERSION])),
        }
    }
}

/// Everything in a certificate but its keys. Issuing does not check that the issuer may grant it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Profile {
    pub id: CertificateId,
    pub validity: ValidityPeriod,
    /// `None` inherits the issuer's.
    pub region: Option<Region>,
    pub assurance_level: Option<u8>,
    pub app_permissions: Vec<PsidSsp>,
    pub issue_permissions: Vec<PsidGroupPermissions>,
    /// Goes into the attestation.
    pub required_from: Option<RequiredFrom>,
}

impl Profile {
    /// For eight years; signs lists, and issues authorities that issue end entities with any permission.
    pub fn root(name: &str, now: Time64) -> Self {
        let at_depth = |min_chain_length, ee_type, permissions| PsidGroupPermissions {
            min_chain_length,
            ee_type,
            ..PsidGroupPermissions::new(permissions)
        };
        let of_authorities = vec![
            request_range(may_sign::AS_AUTHORISATION_AUTHORITY | may_sign::AS_ENROLMENT_AUTHORITY),
            PsidSspRange {
                psid: Psid::IEEE_CRL,
                range: Some(SspRange::All),
            },
        ];
        let of_vehicles = vec![request_range(may_sign::VEHICLE_REQUESTS)];
        let lists = vec![
            bitmap(Psid::CRL, &[1]),
            bitmap(Psid::CTL, &[1, may_sign::AUTHORITY_ENTRIES]),
            hash_lists(),
        ];
        Self {
            // `all` means the PSIDs that no other entry names, so requests are named at both depths.
            issue_permissions: vec![
                at_depth(2, EndEntityType::BOTH, SubjectPermissions::All),
                at_depth(
                    2,
                    EndEntityType::BOTH,
                    SubjectPermissions::Explicit(of_vehicles),
                ),
                at_depth(
                    1,
                    EndEntityType::APP,
                    SubjectPermissions::Explicit(of_authorities),
                ),
            ],
            ..Self::named(name, validity_from(now, 8 * YEAR), lists)
        }
    }

    /// For five years; issues enrolment credentials.
    pub fn enrolment_authority(name: &str, now: Time64) -> Self {
        let requests =
            SubjectPermissions::Explicit(vec![request_range(may_sign::VEHICLE_REQUESTS)]);
        let own = vec![requests_of(may_sign::AS_ENROLMENT_AUTHORITY)];
        Self {
            issue_permissions: vec![PsidGroupPermissions {
                ee_type: EndEntityType::BOTH,
                ..PsidGroupPermissions::new(requests)
            }],
            ..Self::named(name, validity_from(now, 5 * YEAR), own)
        }
    }

    /// For five years; issues tickets with any permission, and revokes them.
    pub fn authorisation_authority(name: &str, now: Time64) -> Self {
        let own = vec![
            requests_of(may_sign::AS_AUTHORISATION_AUTHORITY),
            hash_lists(),
        ];
        Self {
            issue_permissions: vec![PsidGroupPermissions::new(SubjectPermissions::All)],
            ..Self::named(name, validity_from(now, 5 * YEAR), own)
        }
    }

    /// For four years; self-signed, and signs lists of roots.
    pub fn trust_list_manager(name: &str, now: Time64) -> Self {
        Self::named(
            name,
            validity_from(now, 4 * YEAR),
            vec![bitmap(Psid::CTL, &[1, may_sign::ROOT_ENTRIES])],
        )
    }

    /// For three years; signs requests only.
    pub fn enrolment_credential(name: &str, now: Time64) -> Self {
        Self::named(
            name,
            validity_from(now, 3 * YEAR),
            vec![requests_of(may_sign::VEHICLE_REQUESTS)],
        )
    }

    /// For a week; signs BSMs, CAMs and DENMs.
    pub fn ticket(now: Time64) -> Self {
        let permissions = [Psid::BSM, Psid::CAM, Psid::DENM]
            .map(default_permission)
            .into();
        Self {
            id: CertificateId::None,
            ..Self::named("", validity_from(now, TICKET_LIFETIME), permissions)
        }
    }

    /// Lets the holder sign the messages of IEEE 1609.2.1, and grant that wherever it grants ETSI's requests.
    pub(crate) fn with_scms_role(mut self, role: ScmsRole) -> Self {
        self.app_permissions.push(role.permission());
        for group in &mut self.issue_permissions {
            if let SubjectPermissions::Explicit(ranges) = &mut group.subject_permissions {
                ranges.push(PsidSspRange {
                    psid: scms::PSID,
                    range: Some(SspRange::All),
                });
            }
        }
        self
    }

    /// Cuts the validity down to what lies inside `outer`. `None` if nothing does.
    pub fn within(mut self, outer: &ValidityPeriod) -> Option<Self> {
        let start = self.validity.start.max(outer.start);
        let end = self.validity.end().min(outer.end());
        if (start, end) != (self.validity.start, self.validity.end()) {
            let duration = postroad_wire::Duration::at_most(end.since(start.to_time64()));
            self.validity = ValidityPeriod { start, duration };
        }
        (start.to_time64() < end).then_some(self)
    }

    /// The standard's fields, which leave out the post-quantum keys.
    pub fn to_be_signed(&self, keys: &PublicKeys) -> ToBeSignedCertificate {
        let key = KeyIndicator::Key(keys.verification.clone());
        ToBeSignedCertificate {
            region: self.region.clone(),
            assurance_level: self.assurance_level,
            app_permissions: self.app_permissions.clone(),
            issue_permissions: self.issue_permissions.clone(),
            encryption_key: keys.encryption.clone(),
            ..ToBeSignedCertificate::new(self.id.clone(), self.validity, key)
        }
    }

    fn named(name: &str, validity: ValidityPeriod, app_permissions: Vec<PsidSsp>) -> Self {
        Self {
            id: CertificateId::Name(name.into()),
            validity,
            region: None,
            assurance_level: None,
            app_permissions,
            issue_permissions: Vec::new(),
            required_from: None,
        }
    }
}

/// Starts [`BACKDATING`] before `now`, and lasts `lifetime` or the longest below it that can be encoded.
pub fn validity_from(now: Time64, lifetime: Duration) -> ValidityPeriod {
    ValidityPeriod {
        start: (now - BACKDATING).to_time32(),
        duration: postroad_wire::Duration::at_most(lifetime),
    }
}

/// An ordinary vehicle's permission: CAMs without special roles, DENMs of every cause, and otherwise no SSP.
pub fn default_permission(psid: Psid) -> PsidSsp {
    match psid {
        Psid::CAM => bitmap(psid, &[1, 0, 0]),
        Psid::DENM => bitmap(psid, &[1, 0xff, 0xff, 0xff]),
        _ => PsidSsp { psid, ssp: None },
    }
}

fn bitmap(psid: Psid, ssp: &[u8]) -> PsidSsp {
    PsidSsp {
        psid,
        ssp: Some(Ssp::Bitmap(ssp.into())),
    }
}

fn requests_of(bits: u8) -> PsidSsp {
    bitmap(Psid::CERTIFICATE_REQUEST, &[1, bits])
}

/// Grants any of `bits`, and no other.
fn request_range(bits: u8) -> PsidSspRange {
    let range = SspRange::Bitmap {
        value: vec![1, bits],
        mask: vec![0xff, !bits],
    };
    PsidSspRange {
        psid: Psid::CERTIFICATE_REQUEST,
        range: Some(range),
    }
}

/// IEEE 1609.2's `CrlSsp`: version 1, the holder is its own CRACA, for the one series 0.
fn hash_lists() -> PsidSsp {
    PsidSsp {
        psid: Psid::IEEE_CRL,
        ssp: Some(Ssp::Opaque(vec![0, 1, 0, 1, 1, 0, 0])),
    }
}
