//! A PKI's folder: `pki.toml`, the public parts in `trust/`, and the secret keys in `private/`.

use std::path::{Path, PathBuf};

use postroad_files::{FileError, OutputSet};
use postroad_station::Certified;

use super::{Passphrase, add_certified, add_keys, read_certified, read_holder};
use crate::settings::Settings;
use crate::{Authority, Hierarchy};

const SETTINGS: &str = "pki.toml";

/// An authority of a PKI folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Root,
    Enrolment,
    Authorisation,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Root, Self::Enrolment, Self::Authorisation];

    /// The name of its files.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::Enrolment => "enrolment",
            Self::Authorisation => "authorisation",
        }
    }
}

/// A PKI on disk. A key is read only when its authority is asked for, so the root's can be kept elsewhere.
#[derive(Debug, Clone)]
pub struct PkiFolder {
    path: PathBuf,
    settings: Settings,
}

impl PkiFolder {
    /// Starts the files of a new PKI. Fails if the folder holds one.
    pub fn reserve(path: &Path) -> Result<OutputSet, FileError> {
        if Self::is_at(path) {
            return Err(FileError::new(
                path,
                "it holds a PKI already, which is never overwritten; choose another folder",
            ));
        }
        OutputSet::creating(path)
    }

    pub fn is_at(path: &Path) -> bool {
        path.join(SETTINGS).exists()
    }

    /// Writes a PKI with its first revocation and trust lists, all or nothing.
    pub fn create(
        mut files: OutputSet,
        settings: &Settings,
        hierarchy: &Hierarchy,
        passphrase: Option<&Passphrase>,
    ) -> Result<Self, FileError> {
        let Hierarchy {
            root,
            enrolment,
            authorisation,
            crl,
            ctl,
        } = hierarchy;
        for (role, authority) in Role::ALL.into_iter().zip([root, enrolment, authorisation]) {
            let (certificate, name) = (Some(&authority.certificate), role.name());
            add_keys(
                &mut files,
                &format!("private/{name}"),
                certificate,
                &authority.keys,
                passphrase,
            )?;
            add_certified(&mut files, &format!("trust/{name}"), &authority.certified())?;
        }
        files.add("trust/crl.oer", crl)?;
        files.add("trust/ctl.oer", ctl)?;
        files.add(SETTINGS, settings.to_toml())?;
        let path = files.folder().to_owned();
        files.commit()?;
        Ok(Self {
            path,
            settings: settings.clone(),
        })
    }

    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        if !Self::is_at(path) {
            return Err(FileError::new(
                path,
                "not a PKI: it has no pki.toml. Make one with `postroad pki init`",
            ));
        }
        let settings = Settings::read(&path.join(SETTINGS))?;
        // Taking it for classical would quietly issue tickets without post-quantum keys.
        if settings.suite.is_none() {
            let message = "it names no suite; put back the line `suite = ...`";
            return Err(FileError::new(path.join(SETTINGS), message));
        }
        Ok(Self {
            path: path.to_owned(),
            settings,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn save_settings(&mut self, settings: Settings) -> Result<(), FileError> {
        postroad_files::write_atomic(self.path.join(SETTINGS), settings.to_toml())?;
        self.settings = settings;
        Ok(())
    }

    pub fn trust_path(&self) -> PathBuf {
        self.path.join("trust")
    }

    pub fn certificate_path(&self, role: Role) -> PathBuf {
        self.trust_path().join(role.name()).with_extension("oer")
    }

    pub fn certified(&self, role: Role) -> Result<Certified, FileError> {
        read_certified(&self.certificate_path(role))
    }

    pub fn authority(
        &self,
        role: Role,
        passphrase: Option<&Passphrase>,
    ) -> Result<Authority, FileError> {
        let keys = self
            .path
            .join("private")
            .join(role.name())
            .with_extension("key");
        let mut authority = read_holder(&self.certificate_path(role), &keys, passphrase)?;
        if role != Role::Root {
            authority.chain.push(self.certified(Role::Root)?);
        }
        Ok(authority)
    }
}
