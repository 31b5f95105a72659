//! The checks that need no signature, cheapest first: header, freshness, signer, replay, permissions
//! and region. A message that passes them becomes a job for the executor.

use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

use postroad_wire::trailer::{ObjectKind, Trailer};
use postroad_wire::{InnerData, Location, Psid, SignedData, Signer};

use super::message::{Message, Stop};
use super::{Stage, Step, Wait};
use crate::delayed_keys::KeySchedule;
use crate::event::{Event, PayloadKind, Refusal};
use crate::header;
use crate::job::Checked;
use crate::profile::Departures;
use crate::receiver::certificates::Candidate;
use crate::receiver::context::{Arrival, Context, Origin, Work};
use crate::receiver::evidence::HeardMessage;
use crate::receiver::freshness::{self, Lifetime};
use crate::receiver::jobs::{Claim, Purpose};
use crate::receiver::parsed_frame::Derived;
use crate::receiver::rules::ReadTrailer;
use crate::rejection::{Occasion, Rejection};
use crate::signing;
use crate::trust::Identity;

/// What a message takes in the tables, besides its bytes.
const MESSAGE_COST: usize = size_of::<Message>() + 384;

/// A message whose signature an executor has.
#[derive(Debug)]
pub(in crate::receiver) struct Admitted {
    message: Box<Message>,
    /// A check has failed already, and the signature is wanted all the same.
    deferred: Option<Box<Rejection>>,
    /// The frame again, for the next certificate that shares its signer's HashedId8.
    retry: Option<Work>,
}

impl Admitted {
    /// No step if the message has ended here, with its event. Any fresh message under a known ticket
    /// gives a [`HeardMessage`], even a copy, whose trailer may be of use to the original.
    pub fn from_frame(
        frame: &[u8],
        signed: &SignedData<'_>,
        derived: &Derived,
        trailer: ReadTrailer<'_>,
        arrival: &Arrival,
        context: &mut Context,
    ) -> (Option<Step>, Option<HeardMessage>) {
        let mut learned = Learned {
            refusal: Refusal::of_message(arrival.reception.tag, signed),
            heard: None,
        };
        let result = admit(
            frame,
            signed,
            derived,
            trailer,
            arrival,
            &mut learned,
            context,
        );
        let Learned { refusal, heard } = learned;
        let event = match result {
            Ok(admitted) => {
                let serial = Some(admitted.message.serial);
                let step = Step::Wait(Stage::Admitted(admitted), Wait::default());
                return (Some(step), heard.map(|it| HeardMessage { serial, ..it }));
            }
            Err(Stop::Merged) => Event::Merged { tag: refusal.tag },
            Err(Stop::Rejected(rejection)) => Event::Rejected(Refusal {
                rejection,
                ..refusal
            }),
        };
        context.events.push_back(event);
        (None, heard)
    }

    pub fn message(&self) -> &Message {
        &self.message
    }

    pub(super) fn into_parts(self) -> (Box<Message>, Option<Rejection>, Option<Work>) {
        (self.message, self.deferred.map(|it| *it), self.retry)
    }
}

/// What is known of a message so far, in case it ends here.
struct Learned {
    refusal: Refusal,
    heard: Option<HeardMessage>,
}

fn admit(
    frame: &[u8],
    signed: &SignedData<'_>,
    derived: &Derived,
    trailer: ReadTrailer<'_>,
    arrival: &Arrival,
    Learned { refusal, heard }: &mut Learned,
    context: &mut Context,
) -> Result<Admitted, Stop> {
    let policy = &context.rules.policy;
    let defer = context.rules.defer;
    let timely =
        header::check(signed).and_then(|()| freshness::check(signed, policy, arrival.received));
    let (lifetime, mut deferred) = match timely {
        Ok(lifetime) => (lifetime, None),
        Err(rejection) => (Lifetime::default(), Some(defer(rejection)?)),
    };
    let signer = match find_signer(signed, derived, arrival, deferred.is_none(), context) {
        Ok(signer) => signer,
        Err(unknown) => {
            return Err(deferred
                .unwrap_or_else(|| context.explain_missing(unknown))
                .into());
        }
    };
    let ticket = context.certificates.identity(signer.handle)?;
    refusal.signer = Some(ticket.id);
    refusal.departures = refusal
        .departures
        .and_ticket(signed.header.psid, ticket.certificate.tbs());

    let hash_algorithm = ticket.certificate.hash_algorithm();
    let mut signed_bytes = signed.canonical_tbs_data().into_owned();
    if signed.omits_data {
        let data = arrival
            .omitted_data
            .as_ref()
            .ok_or(header::OMITTED_DATA_MISSING)?;
        signed_bytes.extend(&*signing::hash(hash_algorithm, &[data]));
    }
    let data_hash = match derived.data_hash {
        Some((algorithm, hash)) if algorithm == hash_algorithm => hash,
        _ => signing::hash(hash_algorithm, &[&signed_bytes]),
    };
    let id = signing::id_of_hashes(&data_hash, &ticket.hash);
    *heard = deferred.is_none().then_some(HeardMessage {
        serial: None,
        signer: signer.handle,
        id,
        generated: lifetime.generated,
        schedule: KeySchedule::of(&ticket.certificate),
    });
    let (payload_kind, payload_place) = find_payload(signed);
    let header_location = signed.header.generation_location.map(|it| it.location);
    let now = context.clock.now();
    let mut message = Box::new(Message {
        serial: context.next_serial(),
        tag: arrival.reception.tag,
        signer: signer.handle,
        signer_id: ticket.id,
        key: [0; 32],
        id,
        payload_kind,
        payload_place,
        psid: signed.header.psid,
        generation_time: signed.header.generation_time,
        lifetime,
        header_location: header_location.filter(Location::is_known),
        host_location: arrival.reception.position.filter(Location::is_known),
        departures: refusal.departures,
        // A forger chooses the generation time, so that can only bring a cut-over forward.
        clock: arrival.clock.max(arrival.received),
        arrived: now,
        pieces: own_pieces(trailer, &id),
        unknown_trailer: trailer.err(),
        charged: MESSAGE_COST + context.rules.evidence_bytes + signed_bytes.len(),
        signed_bytes,
    });

    let neighbour = context
        .certificates
        .neighbours
        .get_or_add(signer.handle, &ticket, now);
    let has_valid_chain = neighbour.has_valid_chain;
    if deferred.is_none() {
        deferred = match screen(&message, &ticket, context) {
            Ok(()) => None,
            Err(Stop::Merged) => return Err(Stop::Merged),
            // Under rivals, only the signature shows which certificate the verdict is about.
            Err(Stop::Rejected(rejection)) if signer.has_rivals => Some(rejection),
            Err(Stop::Rejected(rejection)) => Some(defer(rejection)?),
        };
    }
    let key = match ticket
        .key
        .clone()
        .map_or_else(|| context.certificates.key_of(signer.handle), Ok)
    {
        Ok(key) => key,
        Err(unknown) => return Err(deferred.unwrap_or(context.explain_missing(unknown)).into()),
    };
    message.key = *key.id();
    message.charged += context.certificates.neighbours.pin(signer.handle);
    let retry = signer.has_rivals.then(|| {
        message.charged += frame.len();
        retry(frame.to_vec(), arrival)
    });

    if key.could_have_signed(signed) {
        let claim = Claim {
            input: signing::double_hash_input(key.algorithm(), &data_hash, &ticket.hash),
            key,
            signature: signed.signature.as_bytes().to_vec(),
            stream: arrival.stream,
        };
        context
            .jobs
            .verify(Purpose::Message(message.serial), claim, has_valid_chain);
    } else {
        context
            .work
            .push_back(Work::SignatureChecked(message.serial, Checked::Invalid));
    }
    Ok(Admitted {
        message,
        deferred: deferred.map(Box::new),
        retry,
    })
}

/// Also takes in what the header offers and, if the message `is_fresh`, what it asks of our sender.
fn find_signer(
    signed: &SignedData<'_>,
    derived: &Derived,
    arrival: &Arrival,
    is_fresh: bool,
    context: &mut Context,
) -> Result<Candidate, Rejection> {
    let now = context.clock.now();
    let certificates = &mut context.certificates;
    // It is only an offer: a bad one says nothing about the message.
    if let Some(offered) = signed.header.requested_certificate
        && let Ok((handle, _)) = certificates.learn(offered, now)
    {
        context.hints.hear_answer(certificates.identity(handle)?.id);
    }
    let signer = certificates.find_signer(
        &signed.signer,
        derived.ticket.as_ref(),
        arrival.failed_signers(),
        now,
    );
    if !is_fresh {
        return signer;
    }
    for id in signed.header.requests() {
        context.hints.hear_certificate_request(id);
    }
    let unknown_ticket = match (&signer, signed.signer) {
        (Ok(signer), _) if signer.is_new => Some(certificates.identity(signer.handle)?.id),
        (Err(_), Signer::Digest(id)) => Some(id),
        _ => None,
    };
    if let (Some(ticket), Psid::CAM) = (unknown_ticket, signed.header.psid) {
        context.note_unknown_ticket(ticket);
    }
    signer
}

fn screen(message: &Message, ticket: &Identity, context: &mut Context) -> Result<(), Stop> {
    (context.rules.format.check_ticket)(ticket)?;
    message.check_replay(context)?;
    ticket.check_validity(message.lifetime.generated, Occasion::Message)?;
    if message.lifetime.is_standing {
        // Otherwise a far `expiryTime` would let a message outlive its ticket by years.
        ticket.check_validity(
            message.clock.max(message.lifetime.generated),
            Occasion::Check,
        )?;
    }
    ticket.permission(message.psid)?;
    if let Some(region) = &ticket.certificate.tbs().region {
        message.check_region(ticket.id, region, context)?;
    }
    check_profile(message.departures, context)
}

fn check_profile(departures: Departures, context: &Context) -> Result<(), Stop> {
    if context.rules.policy.strict
        && let Some(departure) = departures.iter().next()
    {
        return Err(Rejection::OffProfile(departure).into());
    }
    Ok(())
}

fn retry(frame: Vec<u8>, arrival: &Arrival) -> Work {
    let failed = arrival.failed_signers() + 1;
    let arrival = Arrival {
        origin: Origin::Retry { failed },
        ..arrival.clone()
    };
    Work::Frame(Box::new((frame, arrival)))
}

/// The pieces of the message's own co-signature in its trailer, a bit each.
fn own_pieces(trailer: ReadTrailer<'_>, id: &[u8; 32]) -> u32 {
    let pieces = trailer.iter().flatten().flat_map(Trailer::pieces);
    let own = pieces.filter(|piece| {
        piece.object.kind == ObjectKind::CoSignature && id.starts_with(&piece.object.subject)
    });
    own.fold(0, |bits, piece| bits | 1 << (piece.index % 32))
}

/// Where the payload lies in the canonical `tbsData`. Nothing before its start differs from what came.
fn find_payload(signed: &SignedData<'_>) -> (PayloadKind, Range<usize>) {
    let (kind, bytes) = match (&signed.payload.data, &signed.payload.external_hash) {
        (Some(InnerData::Unsecured(bytes)), _) => (PayloadKind::Data, *bytes),
        (Some(InnerData::Secured(bytes)), _) => (PayloadKind::Secured, *bytes),
        (None, Some(hash)) => (PayloadKind::External, hash.as_bytes()),
        (None, None) => return (PayloadKind::External, 0..0),
    };
    let start = bytes.as_ptr().addr() - signed.tbs_data.as_ptr().addr();
    let canonical = signed.payload.canonical_signed_data();
    (
        kind,
        start..start + canonical.map_or(bytes.len(), |it| it.len()),
    )
}
