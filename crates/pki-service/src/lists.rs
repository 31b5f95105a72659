//! A PKI's revocation and trust lists.

mod publisher;

pub use publisher::Publisher;

use std::path::PathBuf;

use postroad_files::FileError;
use postroad_pki::files::{PkiFolder, Role};
use postroad_station::signing::hashed_id8;
use postroad_station::{Finding, Material};
use postroad_wire::{Certificate, HashedId8, Psid};

/// As much as `--trust` reads of one file.
pub(crate) const MAX_LIST_LEN: usize = 4 << 20;

/// The lists of a PKI.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ListKind {
    /// ETSI's, by the root: revoked authorities.
    Crl,
    /// IEEE 1609.2's hash-based one, by the authorisation authority: revoked tickets.
    TicketCrl,
    /// The root's trust list: its authorities and their addresses.
    Ctl,
    /// A trust list manager's list of roots.
    Ectl,
}

impl ListKind {
    pub const ALL: [Self; 4] = [Self::Crl, Self::TicketCrl, Self::Ctl, Self::Ectl];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Crl => "crl",
            Self::TicketCrl => "ticket-crl",
            Self::Ctl => "ctl",
            Self::Ectl => "ectl",
        }
    }

    /// The list that revokes `certificate`. `None` unless the root or the authorisation authority issued it.
    pub(crate) fn revoking(
        certificate: &Certificate,
        pki: &PkiFolder,
    ) -> Result<Option<Self>, FileError> {
        for (issuer, kind) in [
            (Role::Authorisation, Self::TicketCrl),
            (Role::Root, Self::Crl),
        ] {
            let issuer = hashed_id8(&pki.certified(issuer)?.certificate);
            if certificate.issuer().digest() == Some(issuer) {
                return Ok(Some(kind));
            }
        }
        Ok(None)
    }

    /// Whether a finding is about a list of this kind by `signer`.
    pub(crate) fn is(self, finding: &Finding, signer: HashedId8) -> bool {
        let own = match self {
            Self::Crl => Psid::CRL,
            Self::TicketCrl => Psid::IEEE_CRL,
            Self::Ctl | Self::Ectl => Psid::CTL,
        };
        matches!(finding.material, Material::List { psid, .. } if psid == own)
            && finding.signer == Some(signer)
    }

    /// The manager's files are kept apart, so that `trust/` never makes another PKI's root an anchor.
    pub fn path(self, pki: &PkiFolder) -> PathBuf {
        let folder = if self == Self::Ectl {
            pki.path().join("manager")
        } else {
            pki.trust_path()
        };
        folder.join(self.name()).with_extension("oer")
    }
}
