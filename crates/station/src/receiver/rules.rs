//! A [`Policy`], turned into what the stages need. `legacy` and `forensic` are looked at here alone.

use core::time::Duration;

use postroad_wire::Time64;
use postroad_wire::trailer::Trailer;

use super::clock::LONGEST_WAIT;
use super::evidence::{Evidence, TAGS_COST};
use super::policy::Policy;
use crate::rejection::Rejection;
use crate::split::read_trailer;
use crate::suite::Protection;
use crate::time::{MILLISECOND, SECOND, microseconds};
use crate::trust::{Chain, Cutover, Identity};

#[derive(Debug)]
pub(super) struct Rules {
    pub policy: Policy,
    pub format: Format,
    pub retention: Retention,
    pub waits: Waits,
    pub shares: Shares,
    /// What each message in progress pays in advance for the tags that it and its copies may bring.
    pub evidence_bytes: usize,
    /// Takes a failure that is known before the signature is. `Ok` puts it off until that has been
    /// checked too, and `Err` ends the message now.
    pub defer: fn(Rejection) -> Result<Rejection, Rejection>,
}

/// A trailer, or the version of one that this release cannot read.
pub(super) type ReadTrailer<'a> = Result<Option<Trailer<'a>>, u8>;

/// How much of the post-quantum formats the receiver understands.
#[derive(Debug)]
pub(super) struct Format {
    pub read_trailer: fn(&[u8]) -> ReadTrailer<'_>,
    pub check_ticket: fn(&Identity) -> Result<(), Rejection>,
    pub evidence: fn() -> Evidence,
    cutover: fn(&Chain) -> Cutover,
}

const POST_QUANTUM: Format = Format {
    read_trailer,
    check_ticket: |_| Ok(()),
    evidence: Evidence::of_all_kinds,
    cutover: |chain| chain.cutover,
};

const LEGACY: Format = Format {
    read_trailer: |_| Ok(None),
    check_ticket: |ticket| match ticket.is_standard() {
        true => Ok(()),
        false => Err(Rejection::Unsupported(
            "today's receivers cannot read an inline or pure ticket",
        )),
    },
    evidence: Evidence::default,
    cutover: |_| Cutover::NEVER,
};

/// When state goes that no cap has pushed out. Times are microseconds.
#[derive(Debug)]
pub(super) struct Retention {
    /// How often neighbours and replay records are looked over for expiry.
    pub sweep_interval: u64,
    /// How long an attestation's pieces outlive the latest. It may come in slow, lossy rounds.
    pub attestation_pieces: u64,
}

const ON_THE_ROAD: Retention = Retention {
    sweep_interval: SECOND,
    attestation_pieces: 10 * SECOND,
};

const FOR_EVER: Retention = Retention {
    sweep_interval: u64::MAX,
    attestation_pieces: u64::MAX,
};

/// How long a message waits for evidence, in microseconds.
#[derive(Debug)]
pub(super) struct Waits {
    /// From its arrival, whatever is known of its sender.
    pub least: u64,
    /// From its arrival for its co-signature, and from its delivery for its protection to rise.
    pub total: u64,
    /// For the next piece of a co-signature, under a ticket that is known to co-sign.
    pub co_signature_piece: u64,
    /// From a certificate's first message for the first piece of its attestation.
    pub first_attestation_piece: u64,
    pub next_attestation_piece: u64,
    /// From its arrival for an attestation whose pieces keep coming.
    pub attestation: u64,
    /// From its arrival for a delayed key, at the most.
    pub delayed_key: u64,
}

impl Waits {
    /// An attestation comes a piece with each message, and CAMs may be a second apart. So a wait
    /// that suits the frames of one message would refuse every ticket's first messages.
    fn new(policy: &Policy) -> Self {
        let capped = |wait: Duration| microseconds(wait).min(LONGEST_WAIT);
        let least = capped(policy.piece_wait);
        let total = capped(policy.total_wait);
        let as_set = Self {
            least,
            total,
            co_signature_piece: least,
            first_attestation_piece: 0,
            next_attestation_piece: least,
            attestation: total,
            delayed_key: total,
        };
        // An application that has shortened a wait cannot use a message that is any later.
        let usual = Policy::default();
        if policy.piece_wait < usual.piece_wait || policy.total_wait < usual.total_wait {
            return as_set;
        }
        // Nobody acts on a capture, so there it can outlast the 5 s between an idle sender's rounds.
        let (first, next, longest) = match policy.forensic {
            true => (6 * SECOND, 6 * SECOND, 300 * SECOND),
            false => (SECOND, 1500 * MILLISECOND, 10 * SECOND),
        };
        Self {
            co_signature_piece: least.max(SECOND),
            first_attestation_piece: first,
            next_attestation_piece: least.max(next),
            attestation: total.max(longest),
            delayed_key: total.max(longest),
            ..as_set
        }
    }
}

/// Each table has a fixed share of the memory, in bytes, so that a flood of one thing leaves the
/// others alone.
#[derive(Debug)]
pub(super) struct Shares {
    pub certificates: usize,
    pub replay_records: usize,
    pub messages: usize,
    pub jobs: usize,
    pub wanted_pieces: usize,
    pub unclaimed_pieces: usize,
}

impl Shares {
    fn new(memory_bytes: usize) -> Self {
        /// Anyone can fill these without a key, and honest senders need no more, however many they are.
        const MAX_UNAUTHENTICATED_BYTES: usize = 16 << 20;
        let eighth = memory_bytes / 8;
        Self {
            certificates: 2 * eighth,
            replay_records: 2 * eighth,
            messages: eighth,
            jobs: eighth.min(MAX_UNAUTHENTICATED_BYTES),
            wanted_pieces: eighth,
            unclaimed_pieces: eighth.min(MAX_UNAUTHENTICATED_BYTES),
        }
    }
}

impl Rules {
    pub fn new(policy: Policy) -> Self {
        Self {
            format: if policy.legacy { LEGACY } else { POST_QUANTUM },
            retention: if policy.forensic {
                FOR_EVER
            } else {
                ON_THE_ROAD
            },
            defer: if policy.forensic { Ok } else { Err },
            waits: Waits::new(&policy),
            shares: Shares::new(policy.memory_bytes),
            evidence_bytes: policy.clock_bound.map_or(0, |_| TAGS_COST),
            policy,
        }
    }

    /// The least protection of a message under this chain, at a time by the receiver's clock.
    pub fn required(&self, chain: &Chain, now: Time64) -> Protection {
        let own = self
            .policy
            .required_from
            .map_or(Cutover::NEVER, Cutover::from);
        let cutover = own.strictest((self.format.cutover)(chain));
        let to_overrule_revocation = match chain.revoked_unless_protected {
            Some(_) => Protection::PqCertificate,
            None => Protection::Classical,
        };
        self.policy
            .require
            .max(cutover.at(now))
            .max(to_overrule_revocation)
    }
}
