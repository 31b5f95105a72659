//! `CertManagementPdu`: the files in which the credential system publishes its lists and chains.

use alloc::vec::Vec;

use super::{read_message, write_message};
use crate::coer::{self, Problem, Reader, Result, Writer};
use crate::{Certificate, HashedId8, Psid, Time32};

/// The one `Ieee1609dot2dot1MsctlType` that the standard defines.
const FULL_IEEE_CTL: u8 = 1;
/// A crafted certificate takes forty times its size once parsed. Real files have tens of kilobytes.
const MAX_CERTIFICATE_BYTES: usize = 1 << 20;

/// A message inside another stays encoded, as an `Ieee1609Dot2Data`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Management {
    CompositeCrl {
        lists: Vec<Vec<u8>>,
        electors_list: Vec<u8>,
    },
    CertificateChain {
        electors_list: Vec<u8>,
        others: Vec<Certificate>,
    },
    ElectorsList(SignedElectorsList),
    CtlSignature(CtlSignature),
    Status(ListStatus),
}

/// `MultiSignedCtl`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignedElectorsList {
    pub list: ElectorsList,
    /// The certificates that the list names by their hashes.
    pub certificates: Vec<Certificate>,
    /// Each elector's signed [`CtlSignature`].
    pub signatures: Vec<Vec<u8>>,
}

/// `FullIeeeTbsCtl`: the roots on which the electors have agreed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ElectorsList {
    pub series: [u8; 8],
    pub sequence: u16,
    pub effective: Time32,
    pub electors: Vec<[u8; 48]>,
    pub removed_electors: Vec<[u8; 48]>,
    pub roots: Vec<[u8; 32]>,
    pub removed_roots: Vec<[u8; 32]>,
    /// How many electors must sign the next list.
    pub quorum: Option<i64>,
}

/// `ToBeSignedCtlSignature`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CtlSignature {
    pub series: [u8; 8],
    pub sequence: u16,
    /// The SHA-384 of the encoded [`ElectorsList`].
    pub list_hash: [u8; 48],
}

/// `CertificateManagementInfoStatus`: when each published thing last changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListStatus {
    /// By authority and series.
    pub revocation_lists: Vec<(HashedId8, u16, Time32)>,
    /// By series and sequence number.
    pub electors_lists: Vec<([u8; 8], u16, Time32)>,
    pub chain_file: Time32,
    pub misbehaviour_authorities: Vec<(Vec<Psid>, Time32)>,
    pub registration_authority: Option<Time32>,
}

impl Management {
    pub(super) fn alternative(&self) -> u8 {
        match self {
            Self::CompositeCrl { .. } => 0,
            Self::CertificateChain { .. } => 1,
            Self::ElectorsList(_) => 2,
            Self::CtlSignature(_) => 3,
            Self::Status(_) => 4,
        }
    }

    pub(super) fn read(alternative: u8, reader: &mut Reader<'_>) -> Result<Self> {
        match alternative {
            0 => reader.extensible("CompositeCrl", |reader| {
                Ok(Self::CompositeCrl {
                    lists: reader.sequence_of("crl", read_message)?,
                    electors_list: read_message(reader)?,
                })
            }),
            1 => reader.extensible("CertificateChain", |reader| {
                Ok(Self::CertificateChain {
                    electors_list: read_message(reader)?,
                    others: read_certificates(reader, "others")?,
                })
            }),
            2 => {
                reader.version("MultiSignedCtl", FULL_IEEE_CTL)?;
                Ok(Self::ElectorsList(SignedElectorsList {
                    list: reader.open_type("tbsCtl", ElectorsList::read)?,
                    certificates: reader
                        .open_type("unsigned", |it| read_certificates(it, "unsigned"))?,
                    signatures: reader.sequence_of("signatures", read_message)?,
                }))
            }
            3 => {
                let series = reader.array("ctlSeriesId")?;
                reader.version("ctlType", FULL_IEEE_CTL)?;
                Ok(Self::CtlSignature(CtlSignature {
                    series,
                    sequence: reader.u16("sequenceNumber")?,
                    list_hash: reader.array("tbsCtlHash")?,
                }))
            }
            4 => ListStatus::read(reader).map(Self::Status),
            other => Err(reader.unknown("CertManagementPdu", other)),
        }
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        match self {
            Self::CompositeCrl {
                lists,
                electors_list,
            } => {
                writer.preamble([false]);
                writer.sequence_of(lists, write_message);
                writer.bytes(electors_list);
            }
            Self::CertificateChain {
                electors_list,
                others,
            } => {
                writer.preamble([false]);
                writer.bytes(electors_list);
                writer.sequence_of(others, Certificate::write);
            }
            Self::ElectorsList(signed) => {
                writer.u8(FULL_IEEE_CTL);
                writer.octets(&signed.list.encode());
                writer.open_type(|it| it.sequence_of(&signed.certificates, Certificate::write));
                writer.sequence_of(&signed.signatures, write_message);
            }
            Self::CtlSignature(signature) => {
                writer.bytes(&signature.series);
                writer.u8(FULL_IEEE_CTL);
                writer.u16(signature.sequence);
                writer.bytes(&signature.list_hash);
            }
            Self::Status(status) => status.write(writer),
        }
    }
}

impl ElectorsList {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "FullIeeeTbsCtl";
        let [extended] = reader.preamble(FIELD)?;
        reader.version(FIELD, FULL_IEEE_CTL)?;
        let mut list = Self {
            series: reader.array("ctlSeriesId")?,
            sequence: reader.u16("sequenceNumber")?,
            effective: Time32::read(reader)?,
            electors: read_hashes(reader, "electorApprove")?,
            removed_electors: read_hashes(reader, "electorRemove")?,
            roots: read_hashes(reader, "rootCaApprove")?,
            removed_roots: read_hashes(reader, "rootCaRemove")?,
            quorum: None,
        };
        if extended {
            reader.extensions(FIELD, |index, reader| {
                if index == 0 {
                    list.quorum = Some(reader.signed("quorum")?);
                }
                Ok(())
            })?;
        }
        Ok(list)
    }

    pub fn encode(&self) -> Vec<u8> {
        coer::encode(|writer| {
            writer.preamble([self.quorum.is_some()]);
            writer.u8(FULL_IEEE_CTL);
            writer.bytes(&self.series);
            writer.u16(self.sequence);
            self.effective.write(writer);
            for electors in [&self.electors, &self.removed_electors] {
                writer.sequence_of(electors, |hash, writer| writer.bytes(hash));
            }
            for roots in [&self.roots, &self.removed_roots] {
                writer.sequence_of(roots, |hash, writer| writer.bytes(hash));
            }
            let quorum = |quorum| coer::encode(|writer| writer.signed(quorum));
            writer.extensions(&[self.quorum.map(quorum)]);
        })
    }
}

impl ListStatus {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "CertificateManagementInfoStatus";
        let [extended, has_ra] = reader.preamble(FIELD)?;
        let status = Self {
            revocation_lists: reader.sequence_of("crl", |reader| {
                reader.extensible("CrlInfoStatus", |it| {
                    Ok((HashedId8::read(it)?, it.u16("series")?, Time32::read(it)?))
                })
            })?,
            electors_lists: reader.sequence_of("ctl", |reader| {
                reader.extensible("CtlInfoStatus", |it| {
                    let series = it.array("ctlSeriesId")?;
                    Ok((series, it.u16("sequenceNumber")?, Time32::read(it)?))
                })
            })?,
            chain_file: Time32::read(reader)?,
            misbehaviour_authorities: reader.sequence_of("ma", |reader| {
                reader.extensible("MaInfoStatus", |it| {
                    Ok((it.sequence_of("psids", Psid::read)?, Time32::read(it)?))
                })
            })?,
            registration_authority: reader.optional(has_ra, Time32::read)?,
        };
        reader.skip_extensions(FIELD, extended)?;
        Ok(status)
    }

    fn write(&self, writer: &mut Writer) {
        let write_entry = |writer: &mut Writer, name: &[u8; 8], number: u16, time: Time32| {
            writer.preamble([false]);
            writer.bytes(name);
            writer.u16(number);
            time.write(writer);
        };
        writer.preamble([false, self.registration_authority.is_some()]);
        writer.sequence_of(&self.revocation_lists, |(id, series, time), writer| {
            write_entry(writer, &id.0, *series, *time);
        });
        writer.sequence_of(&self.electors_lists, |(series, sequence, time), writer| {
            write_entry(writer, series, *sequence, *time);
        });
        self.chain_file.write(writer);
        writer.sequence_of(&self.misbehaviour_authorities, |(psids, time), writer| {
            writer.preamble([false]);
            writer.sequence_of(psids, Psid::write);
            time.write(writer);
        });
        if let Some(time) = self.registration_authority {
            time.write(writer);
        }
    }
}

pub(super) fn read_certificates(
    reader: &mut Reader<'_>,
    field: &'static str,
) -> Result<Vec<Certificate>> {
    let start = reader.position();
    reader.sequence_of(field, |reader| {
        if reader.position() - start > MAX_CERTIFICATE_BYTES {
            let problem = Problem::Unsupported("has more than 1 MiB of certificates");
            return Err(reader.error(field, problem));
        }
        Certificate::read(reader)
    })
}

fn read_hashes<const N: usize>(
    reader: &mut Reader<'_>,
    field: &'static str,
) -> Result<Vec<[u8; N]>> {
    reader.sequence_of(field, |reader| reader.array(field))
}
