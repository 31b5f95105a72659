//! Why something was not accepted: a fixed reason for scripts, and a sentence for people.

use core::{fmt, time::Duration};

use postroad_wire::{Algorithm, DecodeError, HashedId8, Location, Psid, Time64, ValidityPeriod};

use crate::suite::Protection;

/// A failed check, with the values involved. It displays as a sentence that holds no text from
/// the air.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence documents it")]
pub enum Rejection {
    #[error("{0}")]
    Undecodable(DecodeError),
    #[error("{}", Incomplete(*.pieces, *.needed))]
    Incomplete { pieces: usize, needed: usize },
    #[error("the header has no generation time, so nothing shows that the message is fresh")]
    NoGenerationTime,
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("this receiver cannot verify {0}")]
    UnsupportedAlgorithm(Algorithm),
    #[error("the message is not signed")]
    Unsigned,
    #[error("generated {generated}, {} before reception; the limit is {}", Span(.now.since(*.generated)), Span(*.limit))]
    Stale {
        generated: Time64,
        now: Time64,
        limit: Duration,
    },
    #[error("the message's own expiry time is {expiry}, {} before reception", Span(.now.since(*.expiry)))]
    Lapsed { expiry: Time64, now: Time64 },
    #[error("generated {generated}, {} after reception; the limit is {}", Span(.generated.since(*.now)), Span(*.limit))]
    FromFuture {
        generated: Time64,
        now: Time64,
        limit: Duration,
    },
    #[error("the same message from this ticket, generated {generated}, was received before")]
    Replay { generated: Time64 },
    #[error(
        "generated {generated}, which is no later than messages of this ticket that the receiver has had to forget"
    )]
    PossibleReplay { generated: Time64 },
    #[error("certificate {0} has not been seen")]
    UnknownSigner(HashedId8),
    #[error(
        "certificate {0} is implicit, so only a signature under it can show that it is genuine"
    )]
    UnprovenImplicit(HashedId8),
    #[error(
        "the issuer {issuer} of certificate {certificate} is neither in the trust store nor has been seen"
    )]
    UnknownIssuer {
        certificate: HashedId8,
        issuer: HashedId8,
    },
    #[error("the signature does not verify under certificate {signer}")]
    BadSignature { signer: HashedId8 },
    #[error("the signature on certificate {certificate} does not verify under its issuer {issuer}")]
    BadCertificateSignature {
        certificate: HashedId8,
        issuer: HashedId8,
    },
    #[error("{holder} expired {end}, {} before {occasion}", Span(.at.since(*.end)))]
    Expired {
        holder: Holder,
        end: Time64,
        at: Time64,
        occasion: Occasion,
    },
    #[error("{holder} is valid only from {start}, {} after {occasion}", Span(.start.since(*.at)))]
    NotYetValid {
        holder: Holder,
        start: Time64,
        at: Time64,
        occasion: Occasion,
    },
    #[error("certificate {signer} has no permission for PSID {psid}")]
    NotPermitted { signer: HashedId8, psid: Psid },
    #[error("certificate {signer} has no permission to list {entries}")]
    NotPermittedToList {
        signer: HashedId8,
        entries: &'static str,
    },
    #[error(
        "certificate {signer} is neither the revocation authority {authority} nor issued by it"
    )]
    NotPermittedToRevoke {
        signer: HashedId8,
        authority: HashedId8,
    },
    #[error("position {location} is outside the region of certificate {certificate}, {region}")]
    OutsideRegion {
        certificate: HashedId8,
        location: Location,
        region: alloc::string::String,
    },
    #[error("certificate {certificate} {what} its issuer {issuer}")]
    Inconsistent {
        certificate: HashedId8,
        issuer: HashedId8,
        what: Inconsistency,
    },
    #[error("the chain above certificate {0} has more than 8 certificates")]
    ChainTooLong(HashedId8),
    #[error("{holder} was revoked by {by}")]
    Revoked { holder: Holder, by: HashedId8 },
    #[error("the chain ends in the self-signed certificate {0}, which is not in the trust store")]
    UntrustedRoot(HashedId8),
    #[error("a later list of {signer}, issued {newest}, is already known")]
    Superseded { signer: HashedId8, newest: Time64 },
    #[error("{required} is required, and {gap}")]
    Unprotected { required: Protection, gap: Gap },
    #[error("{0}")]
    Unattested(Gap),
    #[error("the receiver was overloaded, and dropped the message unchecked")]
    Overloaded,
}

impl Rejection {
    /// The class that scripts rely on.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Undecodable(error) if error.is_unsupported() => Reason::Unsupported,
            Self::Undecodable(_) | Self::Incomplete { .. } | Self::NoGenerationTime => {
                Reason::Malformed
            }
            Self::Unsupported(_) | Self::UnsupportedAlgorithm(_) => Reason::Unsupported,
            Self::Unsigned => Reason::Unsigned,
            Self::Stale { .. } | Self::Lapsed { .. } | Self::Superseded { .. } => Reason::Stale,
            Self::FromFuture { .. } => Reason::FromFuture,
            Self::Replay { .. } | Self::PossibleReplay { .. } => Reason::Replay,
            Self::UnknownSigner(_) | Self::UnprovenImplicit(_) => Reason::UnknownSigner,
            Self::UnknownIssuer { .. } => Reason::UnknownIssuer,
            Self::BadSignature { .. } => Reason::BadSignature,
            Self::BadCertificateSignature { .. } => Reason::BadCertificateSignature,
            Self::Expired { .. } => Reason::CertificateExpired,
            Self::NotYetValid { .. } => Reason::CertificateNotYetValid,
            Self::NotPermitted { .. }
            | Self::NotPermittedToList { .. }
            | Self::NotPermittedToRevoke { .. } => Reason::NotPermitted,
            Self::OutsideRegion { .. } => Reason::OutsideRegion,
            Self::Inconsistent { .. } | Self::ChainTooLong(_) => Reason::InconsistentChain,
            Self::Revoked { .. } => Reason::Revoked,
            Self::UntrustedRoot(_) => Reason::UntrustedRoot,
            Self::Unprotected { gap, .. } | Self::Unattested(gap) if gap.is_invalid() => {
                Reason::PqInvalid
            }
            Self::Unprotected { .. } | Self::Unattested(_) => Reason::PqMissing,
            Self::Overloaded => Reason::Overloaded,
        }
    }
}

impl From<DecodeError> for Rejection {
    fn from(error: DecodeError) -> Self {
        Self::Undecodable(error)
    }
}

macro_rules! reasons {
    ($($variant:ident $name:literal,)*) => {
        /// The class of a [`Rejection`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Reason {
            /// The name in JSON.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

reasons! {
    UnknownSigner "unknown-signer",
    UnknownIssuer "unknown-issuer",
    Overloaded "overloaded",
    Malformed "malformed",
    Unsupported "unsupported",
    Unsigned "unsigned",
    Stale "stale",
    FromFuture "from-future",
    Replay "replay",
    BadSignature "bad-signature",
    BadCertificateSignature "bad-certificate-signature",
    CertificateExpired "certificate-expired",
    CertificateNotYetValid "certificate-not-yet-valid",
    NotPermitted "not-permitted",
    OutsideRegion "outside-region",
    InconsistentChain "inconsistent-chain",
    Revoked "revoked",
    UntrustedRoot "untrusted-root",
    PqMissing "pq-missing",
    PqInvalid "pq-invalid",
}

impl Reason {
    /// Whether the message may be good, and the receiver could not tell.
    pub const fn is_undecided(self) -> bool {
        matches!(
            self,
            Self::UnknownSigner | Self::UnknownIssuer | Self::Overloaded
        )
    }

    /// `undecided` or `rejected`.
    pub const fn verdict(self) -> &'static str {
        if self.is_undecided() {
            "undecided"
        } else {
            "rejected"
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A certificate, as a sentence names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Holder {
    #[error("ticket {0}")]
    Ticket(HashedId8),
    #[error("authority {0}")]
    Authority(HashedId8),
}

/// The time against which a certificate's validity was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Occasion {
    #[error("this message")]
    Message,
    #[error("the time of the check")]
    Check,
}

/// How a certificate exceeds what its issuer may grant. Its text stands between their two names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Inconsistency {
    #[error("is valid from {} to {}, beyond the {} to {} of", .own.start, .own.end(), .issuer.start, .issuer.end())]
    Validity {
        own: ValidityPeriod,
        issuer: ValidityPeriod,
    },
    #[error("has a region that reaches beyond that of")]
    Region,
    #[error("has a higher assurance level than")]
    AssuranceLevel,
    #[error("names a hash algorithm other than that of")]
    Hash,
    #[error("has PSID {0}, which is not in the gift of")]
    Psid(Psid),
    #[error("may grant all PSIDs, unlike")]
    AllPsids,
    #[error("has an SSP for PSID {0} outside the range of")]
    Ssp(Psid),
    #[error("makes for a chain length that is not allowed to")]
    ChainLength,
    #[error("leads to a type of end entity that is not allowed to")]
    EndEntityType,
}

/// The first link, counted from the root, that keeps something from post-quantum protection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Gap {
    #[error("{0} has no post-quantum key that is itself authenticated")]
    NoKey(Holder),
    #[error("the root {0} comes from a trust list signed with ECDSA alone")]
    ClassicallyListed(HashedId8),
    #[error("no attestation of {0} is at hand")]
    NoAttestation(Holder),
    #[error("the attestation of {0} does not verify")]
    BadAttestation(Holder),
    #[error("the post-quantum signature in {0} does not verify")]
    BadInlineSignature(Holder),
    #[error("no whole co-signature came with it")]
    NoCoSignature,
    #[error("the co-signature does not verify")]
    BadCoSignature,
}

impl Gap {
    /// Whether evidence came and was wrong, as opposed to not coming.
    pub const fn is_invalid(self) -> bool {
        matches!(
            self,
            Self::BadAttestation(_) | Self::BadInlineSignature(_) | Self::BadCoSignature
        )
    }
}

struct Incomplete(usize, usize);

impl fmt::Display for Incomplete {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(pieces, needed) if pieces < needed => {
                write!(f, "only {pieces} of the {needed} pieces of a split message arrived")
            }
            _ => f.write_str("the pieces of a split message do not make a whole one: some are damaged or missing"),
        }
    }
}

/// A duration in its largest unit, to a tenth: "1 day", "2.5 s".
struct Span(Duration);

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(u128, &str, &str); 7] = [
            (31_556_952_000_000, "year", "years"),
            (86_400_000_000, "day", "days"),
            (3_600_000_000, "hour", "hours"),
            (60_000_000, "min", "min"),
            (1_000_000, "s", "s"),
            (1_000, "ms", "ms"),
            (1, "µs", "µs"),
        ];
        let micros = self.0.as_micros();
        let (unit, one, many) = UNITS
            .into_iter()
            .find(|(unit, ..)| micros >= *unit)
            .unwrap_or(UNITS[4]);
        match (micros * 10 + unit / 2) / unit {
            10 => write!(f, "1 {one}"),
            tenths if tenths % 10 == 0 => write!(f, "{} {many}", tenths / 10),
            tenths => write!(f, "{}.{} {many}", tenths / 10, tenths % 10),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn a_sentence_gives_the_values() {
        let end: Time64 = "2026-11-30T12:00:00Z".parse().unwrap();
        let rejection = Rejection::Expired {
            holder: Holder::Ticket(HashedId8([0xab; 8])),
            end,
            at: end + Duration::from_secs(86_400),
            occasion: Occasion::Message,
        };
        assert_eq!(
            rejection.to_string(),
            "ticket abababababababab expired 2026-11-30T12:00:00Z, 1 day before this message"
        );
    }

    #[test]
    fn spans_take_their_largest_unit() {
        for (micros, text) in [
            (0, "0 s"),
            (220_000, "220 ms"),
            (2_450_000, "2.5 s"),
            (7_200_000_000, "2 hours"),
        ] {
            assert_eq!(Span(Duration::from_micros(micros)).to_string(), text);
        }
    }
}
