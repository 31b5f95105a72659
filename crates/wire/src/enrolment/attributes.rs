//! What a request asks to have certified.

use crate::attestation::{Commitment, KemKey};
use crate::coer::{self, Reader, Result, Writer};
use crate::{
    CertificateId, PsidGroupPermissions, PsidSsp, PublicEncryptionKey, Region, ValidityPeriod,
    VerificationKey,
};
use alloc::vec::Vec;

/// `CertificateSubjectAttributes`. The two lists are left out of the encoding when they are empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SubjectAttributes {
    pub id: Option<CertificateId>,
    pub validity: Option<ValidityPeriod>,
    pub region: Option<Region>,
    pub assurance_level: Option<u8>,
    pub app_permissions: Vec<PsidSsp>,
    pub issue_permissions: Vec<PsidGroupPermissions>,
}

impl SubjectAttributes {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "subjectAttributes";
        let [extended, id, validity, region, assurance, app, issue] = reader.preamble(FIELD)?;
        let attributes = Self {
            id: reader.optional(id, CertificateId::read)?,
            validity: reader.optional(validity, ValidityPeriod::read)?,
            region: reader.optional(region, Region::read)?,
            assurance_level: reader.optional(assurance, |reader| reader.u8("assuranceLevel"))?,
            app_permissions: reader
                .optional(app, |reader| {
                    reader.sequence_of("appPermissions", PsidSsp::read)
                })?
                .unwrap_or_default(),
            issue_permissions: reader
                .optional(issue, |reader| {
                    reader.sequence_of("certIssuePermissions", PsidGroupPermissions::read)
                })?
                .unwrap_or_default(),
        };
        reader.skip_extensions(FIELD, extended)?;
        Ok(attributes)
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        let app = !self.app_permissions.is_empty();
        let issue = !self.issue_permissions.is_empty();
        writer.preamble([
            false,
            self.id.is_some(),
            self.validity.is_some(),
            self.region.is_some(),
            self.assurance_level.is_some(),
            app,
            issue,
        ]);
        self.id.iter().for_each(|id| id.write(writer));
        self.validity
            .iter()
            .for_each(|validity| validity.write(writer));
        self.region.iter().for_each(|region| region.write(writer));
        self.assurance_level
            .iter()
            .for_each(|&level| writer.u8(level));
        if app {
            writer.sequence_of(&self.app_permissions, PsidSsp::write);
        }
        if issue {
            writer.sequence_of(&self.issue_permissions, PsidGroupPermissions::write);
        }
    }
}

/// The standard's `PublicKeys`, and the keys of our addition to the request around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicKeys {
    pub verification: VerificationKey,
    pub encryption: Option<PublicEncryptionKey>,
    pub post_quantum: PostQuantumKeys,
}

impl PublicKeys {
    /// What `keyTag` authenticates: the encoded keys one after another, then our addition if there is one.
    pub fn tagged_bytes(&self) -> Vec<u8> {
        coer::encode(|writer| {
            self.write_keys(writer);
            self.addition().iter().for_each(|keys| keys.write(writer));
        })
    }

    pub(super) fn addition(&self) -> Option<&PostQuantumKeys> {
        Some(&self.post_quantum).filter(|keys| **keys != PostQuantumKeys::default())
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [encryption] = reader.preamble("publicKeys")?;
        Ok(Self {
            verification: VerificationKey::read(reader)?,
            encryption: reader.optional(encryption, PublicEncryptionKey::read)?,
            post_quantum: PostQuantumKeys::default(),
        })
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([self.encryption.is_some()]);
        self.write_keys(writer);
    }

    fn write_keys(&self, writer: &mut Writer) {
        self.verification.write(writer);
        self.encryption.iter().for_each(|key| key.write(writer));
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PostQuantumKeys {
    pub verification: Option<VerificationKey>,
    pub kem: Option<KemKey>,
    /// To the delayed keys of a ticket under `tesla`. It is the first extension addition.
    pub commitment: Option<Commitment>,
}

impl PostQuantumKeys {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [extended, verification, kem] = reader.preamble("postQuantumKeys")?;
        let mut keys = Self {
            verification: reader.optional(verification, VerificationKey::read)?,
            kem: reader.optional(kem, KemKey::read)?,
            commitment: None,
        };
        if extended {
            reader.extensions("postQuantumKeys", |index, reader| {
                if index == 0 {
                    keys.commitment = Some(Commitment::read(reader)?);
                }
                Ok(())
            })?;
        }
        Ok(keys)
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([
            self.commitment.is_some(),
            self.verification.is_some(),
            self.kem.is_some(),
        ]);
        self.verification.iter().for_each(|key| key.write(writer));
        self.kem.iter().for_each(|key| key.write(writer));
        let commitment = self
            .commitment
            .map(|it| coer::encode(|writer| it.write(writer)));
        writer.extensions(&[commitment]);
    }
}
