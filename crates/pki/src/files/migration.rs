//! Attesting certificates that exist already, so that a fleet migrates without new tickets.
//!
//! Only post-quantum keys are needed, so the authorities may be anyone's. No certificate or key is rewritten: each
//! gains a `.att` and a `.pq.key` beside it.

use std::path::{Path, PathBuf};

use postroad_crypto::{KemAlgorithm, KemSecretKey, SigningKey};
use postroad_files::{FileError, OutputSet};
use postroad_station::encryption::kem_key;
use postroad_station::key::{catalogue_entry, wire_key};
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Mode, Reason, Rejection, Suite, TrustStore};
use postroad_wire::attestation::{Attestation, Claims};
use postroad_wire::{Certificate, HashedId8};

use super::tickets::add_missing_authorities;
use super::{KeyFile, Passphrase, oer_files, read_certified};
use crate::authority::attest;
use crate::settings::{Level, Settings};
use crate::{Error, Sealer};

/// The authorities in a folder's `trust/`, with their post-quantum keys in its `private/`.
#[derive(Debug)]
pub struct Migration<'a> {
    path: &'a Path,
    settings: &'a Settings,
    passphrase: Option<&'a Passphrase>,
    /// The caller's, which has the folder's lists in it.
    trust: TrustStore,
    authorities: Vec<Known>,
}

#[derive(Debug)]
struct Known {
    name: String,
    certified: Certified,
    /// Read when first needed.
    key: Option<SigningKey>,
}

/// An authority with its post-quantum key.
#[derive(Debug, Clone)]
pub struct Attester {
    /// Of its files.
    pub name: String,
    pub certificate: Certificate,
    pub key: SigningKey,
}

impl Attester {
    pub fn sealer(&self) -> Sealer<'_> {
        Sealer {
            certificate: &self.certificate,
            key: &self.key,
        }
    }
}

/// What became of a certificate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Attested {
    /// It does not validate.
    Refused(Box<Rejection>),
    Already,
    /// Its messages can reach `pq-certificate`.
    WithoutKey,
    WithKey,
}

impl<'a> Migration<'a> {
    /// `settings` has the suite to move to, which is `partial`, `hybrid` or `tesla`.
    pub fn open(
        path: &'a Path,
        settings: &'a Settings,
        trust: TrustStore,
        passphrase: Option<&'a Passphrase>,
    ) -> Result<Self, FileError> {
        let folder = path.join("trust");
        let files = folder
            .exists()
            .then(|| oer_files(&folder))
            .transpose()?
            .unwrap_or_default();
        let mut authorities = Vec::new();
        // Lists lie there too, and are no certificates.
        for file in files {
            if let (Ok(certified), Some(name)) = (read_certified(&file), file.file_stem()) {
                authorities.push(Known {
                    name: name.to_string_lossy().into(),
                    certified,
                    key: None,
                });
            }
        }
        Ok(Self {
            path,
            settings,
            passphrase,
            trust,
            authorities,
        })
    }

    pub fn is_authority(certificate: &Certificate) -> bool {
        certificate.is_self_signed() || !certificate.tbs().issue_permissions.is_empty()
    }

    /// Takes on another PKI's authority. Nothing is written until [`attest_authorities`](Self::attest_authorities).
    pub fn adopt(&mut self, certificate: Certificate) {
        if self
            .authorities
            .iter()
            .all(|known| known.certified.certificate != certificate)
        {
            // One that does not validate is reported when it is to be attested.
            let _ = self.trust.add_certificate(certificate.clone());
            let name = hashed_id8(&certificate).to_string();
            self.authorities.push(Known {
                name,
                certified: Certified {
                    certificate,
                    attestation: None,
                },
                key: None,
            });
        }
    }

    /// Gives a key and an attestation to each authority that lacks them, issuers first, all or nothing. Returns
    /// their names. A revoked authority is passed over.
    pub fn attest_authorities(&mut self) -> Result<Vec<String>, FileError> {
        let mut waiting = Vec::new();
        for (at, known) in self
            .authorities
            .iter()
            .enumerate()
            .filter(|(_, it)| it.certified.attestation.is_none())
        {
            match self.trust.chain(hashed_id8(&known.certified.certificate)) {
                Ok(chain) if chain.post_quantum_key().is_some() => {}
                Ok(chain) => waiting.push((
                    std::iter::successors(Some(&*chain), |link| link.issuer()).count(),
                    at,
                )),
                Err(rejection) if rejection.reason() == Reason::Revoked => {}
                Err(rejection) => {
                    return Err(FileError::new(
                        self.path,
                        format_args!("authority {}: {rejection}", known.name),
                    ));
                }
            }
        }
        waiting.sort_unstable();
        let mut files = OutputSet::creating(self.path)?;
        for &(_, at) in &waiting {
            self.attest_authority(at, &mut files)?;
        }
        files.commit()?;
        Ok(waiting
            .iter()
            .map(|&(_, at)| self.authorities[at].name.clone())
            .collect())
    }

    fn attest_authority(&mut self, at: usize, files: &mut OutputSet) -> Result<(), FileError> {
        let name = self.authorities[at].name.clone();
        let certificate = self.authorities[at].certified.certificate.clone();
        let level = if certificate.is_self_signed() {
            &self.settings.root
        } else if name.starts_with("enrolment") {
            &self.settings.enrolment
        } else {
            &self.settings.authorisation
        };
        let keys = new_keys(&certificate, Some(self.settings.suite_of(level)))
            .map_err(|error| self.fault(error))?;
        self.authorities[at].key = keys.post_quantum.clone();
        let attestation = self.attest(&certificate, &keys, level)?;
        keys.add_to(files, &format!("private/{name}.pq.key"), self.passphrase)?;
        files.add(format!("trust/{name}.att"), attestation.as_bytes())?;
        if !self.path.join(format!("trust/{name}.oer")).exists() {
            files.add(format!("trust/{name}.oer"), certificate.as_bytes())?;
        }
        self.authorities[at].certified.attestation = Some(attestation);
        Ok(())
    }

    /// Writes `NAME.att` beside the ticket `NAME.oer`. Where `NAME.key` lies there too, the ticket also gets the
    /// post-quantum keys that its suite and its encryption key call for, under `passphrase`.
    pub fn attest_ticket(
        &mut self,
        path: &Path,
        passphrase: Option<&Passphrase>,
    ) -> Result<Attested, FileError> {
        let Certified {
            certificate,
            attestation,
        } = read_certified(path)?;
        if attestation.is_some() {
            return Ok(Attested::Already);
        }
        let start = certificate.tbs().validity.start.to_time64();

        let key_path = path.with_extension("key");

        let mut validated = self.trust.validate(&certificate, None, start);
        // Anyone can write an implicit certificate. Only its private key shows that the authority has issued it.
        if matches!(validated, Err(Rejection::UnprovenImplicit(_))) && key_path.exists() {
            let key = KeyFile::read(&key_path, passphrase)?
                .into_keys(&key_path)?
                .signing;
            match self.trust.validate_own(&certificate, start) {
                Ok(chain) if chain.key().public() != key.public_key() => {}
                own => validated = own,
            }
        }
        let chain = match validated {
            Ok(chain) => chain,
            Err(rejection) => return Ok(Attested::Refused(rejection.into())),
        };

        let co_signing = Some(self.settings.suite_of(&self.settings.tickets))
            .filter(|suite| suite.mode() == Mode::Hybrid);
        let keys = key_path
            .exists()
            .then(|| new_keys(&certificate, co_signing))
            .transpose();
        let keys = keys.map_err(|error| self.fault(error))?.unwrap_or_default();
        let attestation = self.attest(&certificate, &keys, &self.settings.tickets)?;

        let folder = path
            .parent()
            .filter(|parent| !parent.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let name = |path: PathBuf| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let mut files = OutputSet::creating(folder)?;
        if keys.post_quantum.is_some() || keys.kem.is_some() {
            // Both files are read under one passphrase, and a new key must not lie open beside a locked one.
            KeyFile::read(&key_path, passphrase).map_err(needs_same_passphrase)?;
            keys.add_to(
                &mut files,
                &name(KeyFile::addition_to(&key_path)),
                passphrase,
            )?;
        }
        files.add(name(path.with_extension("att")), attestation.as_bytes())?;
        if key_path.exists() {
            let above = std::iter::successors(chain.issuer(), |link| link.issuer());
            let above = above.filter_map(|link| {
                Some(
                    self.authorities[self.position(link.id())?]
                        .certified
                        .clone(),
                )
            });
            add_missing_authorities(&mut files, &above.collect::<Vec<_>>())?;
        }
        files.commit()?;
        Ok(if keys.post_quantum.is_some() {
            Attested::WithKey
        } else {
            Attested::WithoutKey
        })
    }

    fn attest(
        &mut self,
        subject: &Certificate,
        keys: &KeyFile,
        level: &Level,
    ) -> Result<Attestation, FileError> {
        let id = hashed_id8(subject);
        let claims = Claims {
            verification_key: keys
                .post_quantum
                .as_ref()
                .and_then(|key| wire_key(key.public_key())),
            kem_key: keys.kem.as_ref().and_then(|key| kem_key(key.public_key())),
            required_from: self.settings.required_from(level),
            ..Claims::new(id)
        };
        let issuer = self.attester_of(subject)?;
        attest(&issuer.certificate, &issuer.key, subject, &claims)
            .map_err(|error| self.fault(error))
    }

    /// The authority that has issued a certificate.
    pub fn attester_of(&mut self, subject: &Certificate) -> Result<Attester, FileError> {
        let issuer = subject.issuer().digest().unwrap_or(hashed_id8(subject));
        let missing = || {
            FileError::new(
                self.path,
                format_args!("the issuer {issuer} has no certificate in trust/"),
            )
        };
        let at = self.position(issuer).ok_or_else(missing)?;
        Ok(Attester {
            key: self.key(at)?,
            name: self.authorities[at].name.clone(),
            certificate: self.authorities[at].certified.certificate.clone(),
        })
    }

    /// Why a ticket that is attested already is to get nothing further, if there is a reason. The caller must verify
    /// the attestation, since only that shows that an implicit ticket was ever issued.
    pub fn objection_to(&self, ticket: &Certificate) -> Option<Rejection> {
        let start = ticket.tbs().validity.start.to_time64();
        self.trust.validate_own(ticket, start).err()
    }

    fn key(&mut self, at: usize) -> Result<SigningKey, FileError> {
        let known = &mut self.authorities[at];
        if let Some(key) = &known.key {
            return Ok(key.clone());
        }
        let original = self.path.join(format!("private/{}.key", known.name));
        let path = Some(KeyFile::addition_to(&original))
            .filter(|added| added.exists())
            .unwrap_or(original);
        let key = KeyFile::read(&path, self.passphrase)?.post_quantum;
        Ok(known
            .key
            .insert(key.ok_or_else(|| FileError::new(path, Error::ClassicalIssuer))?)
            .clone())
    }

    fn position(&self, id: HashedId8) -> Option<usize> {
        self.authorities
            .iter()
            .position(|known| hashed_id8(&known.certified.certificate) == id)
    }

    fn fault(&self, error: Error) -> FileError {
        FileError::new(self.path, error)
    }
}

/// For a failure to read the key of a ticket that is to get further keys.
pub fn needs_same_passphrase(mut error: FileError) -> FileError {
    if error.is_locked {
        error.message =
            "its new keys need the same passphrase; give that with --out-passphrase-file".into();
    }
    error
}

/// A signature key of the suite's algorithm, and a KEM key for a holder that can be encrypted to.
fn new_keys(certificate: &Certificate, signing: Option<Suite>) -> Result<KeyFile, Error> {
    let post_quantum = signing
        .and_then(Suite::algorithm)
        .map(|algorithm| SigningKey::generate(catalogue_entry(algorithm)));
    let kem = certificate
        .tbs()
        .encryption_key
        .as_ref()
        .map(|_| KemSecretKey::generate(KemAlgorithm::MlKem768));
    Ok(KeyFile {
        post_quantum: post_quantum.transpose()?,
        kem: kem.transpose()?,
        ..KeyFile::default()
    })
}
