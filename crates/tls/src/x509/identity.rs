//! A certificate chain with its private key.

use std::path::Path;
use std::{fmt, sync::Arc};

use postroad_files::FileError;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use zeroize::Zeroizing;

use super::pem;
use crate::provider::load_key;
use crate::{Certificate, Error};

/// What a server or a client proves itself with. Clones share the key.
#[derive(Clone)]
pub struct Identity {
    pub(crate) certified: Arc<CertifiedKey>,
    /// Describes `certified.cert`: never empty, and our own certificate first.
    pub(crate) chain: Vec<Certificate>,
    key: Arc<Zeroizing<PrivateKeyDer<'static>>>,
}

impl Identity {
    /// Reads PEM files: the certificate followed by any intermediates, and its key.
    pub fn load(certificate: impl AsRef<Path>, key: impl AsRef<Path>) -> Result<Self, Error> {
        let certificate = certificate.as_ref();
        let key = key.as_ref();
        let chain = pem::certificates(&pem::read(certificate)?)
            .map_err(|problem| FileError::new(certificate, problem))?;
        pem::private_key(&pem::read(key)?)
            .and_then(|der| Self::new(chain, der, &certificate.display()))
            .map_err(|problem| FileError::new(key, problem).into())
    }

    /// Without `key`, takes `NAME.key` beside `NAME.pem`, where `tls cert` puts it.
    pub fn load_beside(certificate: &Path, key: Option<&Path>) -> Result<Self, Error> {
        Self::load(
            certificate,
            key.unwrap_or(&certificate.with_extension("key")),
        )
    }

    pub(super) fn new(
        chain: Vec<(CertificateDer<'static>, Certificate)>,
        key: PrivateKeyDer<'static>,
        chain_source: &dyn fmt::Display,
    ) -> Result<Self, String> {
        let key = Zeroizing::new(key);
        let signer = load_key(&key)?;
        let (ders, chain) = chain.into_iter().unzip();
        let certified = CertifiedKey::new(ders, signer);
        certified.keys_match().map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => {
                format!("this is not the key of the first certificate in {chain_source}")
            }
            other => format!("its certificate, {chain_source}, cannot be used: {other}"),
        })?;
        Ok(Self {
            certified: Arc::new(certified),
            chain,
            key: Arc::new(key),
        })
    }

    pub fn certificate(&self) -> &Certificate {
        &self.chain[0]
    }

    pub fn certificate_pem(&self) -> String {
        let chain = self.certified.cert.iter();
        chain.map(|der| pem::write("CERTIFICATE", der)).collect()
    }

    pub fn key_pem(&self) -> Zeroizing<String> {
        let label = match **self.key {
            PrivateKeyDer::Pkcs1(_) => "RSA PRIVATE KEY",
            PrivateKeyDer::Sec1(_) => "EC PRIVATE KEY",
            _ => "PRIVATE KEY",
        };
        Zeroizing::new(pem::write(label, self.key.secret_der()))
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let certificate = self.certificate();
        write!(
            f,
            "Identity({:?}, {})",
            certificate.subject, certificate.key
        )
    }
}
