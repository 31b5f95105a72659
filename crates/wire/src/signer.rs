//! How a message names its signer.

use crate::coer::{Problem, Reader, Result, Writer};
use crate::{Certificate, HashedId8};

/// Each certificate sent may cost the receiver a verification.
pub const MAX_CHAIN_LEN: usize = 8;

/// `SignerIdentifier`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signer<'a> {
    Digest(HashedId8),
    Certificates(Certificates<'a>),
    SelfSigned,
}

impl<'a> Signer<'a> {
    /// Names the signer by one encoded certificate.
    pub fn certificate(encoded: &'a [u8]) -> Self {
        Self::Certificates(Certificates {
            first: encoded,
            issuers: &[],
            count: 1,
        })
    }

    /// Names the signer by its certificate, followed by issuers encoded one after another.
    pub fn chain(first: &'a [u8], issuers: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(issuers);
        let mut count = 1;
        while !reader.is_empty() {
            Certificate::delimit(&mut reader)?;
            count += 1;
        }
        Ok(Self::Certificates(Certificates {
            first,
            issuers,
            count,
        }))
    }

    #[inline]
    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        match reader.choice("signer")? {
            0 => reader
                .array("signer digest")
                .map(HashedId8)
                .map(Self::Digest),
            1 => Certificates::read(reader).map(Self::Certificates),
            2 => Ok(Self::SelfSigned),
            other => Err(reader.unknown("signer", other)),
        }
    }

    pub fn write(&self, writer: &mut Writer) {
        match self {
            Self::Digest(id) => {
                writer.choice(0);
                id.write(writer);
            }
            Self::Certificates(certificates) => {
                writer.choice(1);
                writer.quantity(certificates.count);
                writer.bytes(certificates.first);
                writer.bytes(certificates.issuers);
            }
            Self::SelfSigned => writer.choice(2),
        }
    }

    /// How many bytes [`write`](Self::write) writes.
    pub fn encoded_len(&self) -> usize {
        match self {
            Self::Digest(id) => 1 + id.0.len(),
            Self::Certificates(chain) => 3 + chain.first.len() + chain.issuers.len(),
            Self::SelfSigned => 1,
        }
    }
}

/// The bytes of one or more well-formed certificates: the signer's, then its issuers'.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Certificates<'a> {
    first: &'a [u8],
    issuers: &'a [u8],
    count: usize,
}

impl<'a> Certificates<'a> {
    /// The signer's own.
    pub fn first(&self) -> &'a [u8] {
        self.first
    }

    /// All of them, the signer's first.
    pub fn iter(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut reader = Reader::new(self.issuers);
        let issuers = (1..self.count).map_while(move |_| Certificate::delimit(&mut reader).ok());
        core::iter::once(self.first).chain(issuers)
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.quantity("signer")?;
        if count == 0 {
            return Err(reader.error("signer", Problem::Invalid("lists no certificate")));
        }
        if count > MAX_CHAIN_LEN {
            return Err(reader.error(
                "signer",
                Problem::Unsupported("lists more than 8 certificates"),
            ));
        }
        let first = Certificate::delimit(reader)?;
        let start = reader.position();
        for _ in 1..count {
            Certificate::delimit(reader)?;
        }
        Ok(Self {
            first,
            issuers: reader.since(start),
            count,
        })
    }
}
