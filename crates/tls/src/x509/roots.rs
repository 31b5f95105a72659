//! Trust anchors.

use std::path::Path;
use std::sync::Arc;

use postroad_files::FileError;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;

use super::pem;
use crate::{Error, Time};

/// The roots that a peer's chain must lead to. The system's own are never used.
#[derive(Debug, Clone)]
pub struct Roots {
    pub(super) authorities: Arc<RootCertStore>,
    /// Self-signed certificates that are no authority's. Each vouches for itself alone.
    pub(super) pinned: Arc<Vec<CertificateDer<'static>>>,
    /// Both kinds.
    pub(super) all: Arc<RootCertStore>,
}

impl Roots {
    /// Reads a PEM file of one or more certificates, and keeps those that are valid now.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let roots = Self::parse(&pem::read(path)?);
        Ok(roots.map_err(|problem| FileError::new(path, problem))?)
    }

    /// As [`Roots::load`], from text.
    pub fn from_pem(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(Error::Setup)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let now = Time::now();
        let mut all = RootCertStore::empty();
        let mut authorities = RootCertStore::empty();
        let mut pinned = Vec::new();
        let mut problem = String::new();
        for (der, root) in pem::certificates(text)? {
            let name = &root.subject;
            let validity = root.validity;
            // rustls looks at neither an anchor's dates nor its right to issue.
            if !validity.contains(now) {
                problem = format!(
                    "the root {name:?} has expired or is not yet valid: it runs from {validity}, and it is now {now}"
                );
            } else if !root.is_authority && !root.is_self_issued {
                problem = format!(
                    "{name:?} is no authority's certificate; give that of its issuer, {:?}",
                    root.issuer
                );
            } else if let Err(error) = all.add(der.clone()) {
                problem = format!("the root {name:?} cannot be used: {error}");
            } else if root.is_authority {
                authorities.roots.extend(all.roots.last().cloned());
            } else {
                pinned.push(der);
            }
        }
        if all.is_empty() {
            return Err(problem);
        }
        Ok(Self {
            authorities: Arc::new(authorities),
            pinned: Arc::new(pinned),
            all: Arc::new(all),
        })
    }
}
