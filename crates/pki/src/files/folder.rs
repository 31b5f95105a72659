//! A PKI's folder: `pki.toml`, the public parts in `trust/`, and the secret keys in `private/`.

use std::path::{Path, PathBuf};

use postroad_files::{FileError, OutputSet};
use postroad_station::Certified;
use postroad_station::signing::hashed_id8;
use postroad_wire::HashedId8;

use super::{Generation, Passphrase, add_certified, add_keys, read_certified, read_holder};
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

    /// Makes room in a folder that `pki init` was killed in. Returns where the files of that run now are.
    pub fn set_aside_unfinished(path: &Path) -> Result<Option<PathBuf>, FileError> {
        if Self::is_at(path) {
            return Ok(None);
        }
        super::unfinished::set_aside(path)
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
            let certificate = Some(&authority.certificate);
            let name = role.name();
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

    pub fn settings_path(&self) -> PathBuf {
        self.path.join(SETTINGS)
    }

    /// The authorities that have had a role, oldest first.
    pub fn generations(&self, role: Role) -> Result<Vec<Generation>, FileError> {
        Generation::all_in(&self.trust_path(), role)
    }

    /// The newest of a role, which is the one that issues. If there is none, reading its files says so.
    pub fn current(&self, role: Role) -> Generation {
        let newest = self.generations(role).ok().and_then(|mut all| all.pop());
        newest.unwrap_or(Generation::first(role))
    }

    /// Every authority with its certificate, by role and then oldest first.
    pub fn all_certified(&self) -> Result<Vec<(Generation, Certified)>, FileError> {
        let mut all = Vec::new();
        for role in Role::ALL {
            let mut generations = self.generations(role)?;
            if generations.is_empty() {
                generations.push(Generation::first(role));
            }
            for generation in generations {
                all.push((generation, self.certified_of(generation)?));
            }
        }
        Ok(all)
    }

    /// The authority with this HashedId8, of any generation.
    pub fn find(&self, id: HashedId8) -> Result<Option<(Generation, Certified)>, FileError> {
        let mut all = self.all_certified()?.into_iter();
        Ok(all.find(|(_, it)| hashed_id8(&it.certificate) == id))
    }

    pub fn certificate_path(&self, role: Role) -> PathBuf {
        self.current(role).certificate_in(&self.trust_path())
    }

    pub fn certified(&self, role: Role) -> Result<Certified, FileError> {
        self.certified_of(self.current(role))
    }

    pub fn certified_of(&self, generation: Generation) -> Result<Certified, FileError> {
        read_certified(&generation.certificate_in(&self.trust_path()))
    }

    pub fn key_path(&self, generation: Generation) -> PathBuf {
        self.path.join(format!("private/{}.key", generation.name()))
    }

    /// Where the link certificate from the root before `root` lies. Receivers need none, so it is not in `trust/`.
    pub fn link_path(&self, root: Generation) -> PathBuf {
        self.path.join(format!("links/{}.oer", root.name()))
    }

    pub fn authority(
        &self,
        role: Role,
        passphrase: Option<&Passphrase>,
    ) -> Result<Authority, FileError> {
        self.authority_of(self.current(role), passphrase)
    }

    pub fn authority_of(
        &self,
        generation: Generation,
        passphrase: Option<&Passphrase>,
    ) -> Result<Authority, FileError> {
        let certificate = generation.certificate_in(&self.trust_path());
        let mut authority = read_holder(&certificate, &self.key_path(generation), passphrase)?;
        if let Some(issuer) = authority.certificate.issuer().digest() {
            let missing = || {
                FileError::new(
                    &certificate,
                    format_args!("its root {issuer} is not in this folder"),
                )
            };
            authority
                .chain
                .push(self.find(issuer)?.ok_or_else(missing)?.1);
        }
        Ok(authority)
    }
}
