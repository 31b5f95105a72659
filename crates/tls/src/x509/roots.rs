//! Trust anchors.

use std::path::Path;
use std::sync::Arc;

use postroad_files::FileError;
use rustls::RootCertStore;

use super::pem;
use crate::{Error, Time};

/// The roots that a peer's chain must lead to. The system's own are never used.
#[derive(Debug, Clone)]
pub struct Roots(pub(crate) Arc<RootCertStore>);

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
        let mut store = RootCertStore::empty();
        let mut problem = String::new();
        for (der, root) in pem::certificates(text)? {
            let (name, validity) = (&root.subject, root.validity);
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
            } else if let Err(error) = store.add(der) {
                problem = format!("the root {name:?} cannot be used: {error}");
            }
        }
        match store.is_empty() {
            true => Err(problem),
            false => Ok(Self(Arc::new(store))),
        }
    }
}
