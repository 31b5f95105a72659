//! The checks that need no signature, cheapest first: decoding, freshness, signer, replay,
//! permissions and region. A message that passes them becomes a job.

use alloc::boxed::Box;

use postroad_wire::trailer::{ObjectKind, Trailer};
use postroad_wire::{
    Content, HashedId8, Ieee1609Dot2Data, InnerData, Location, SignedData, Signer, geonet,
};

use super::Receiver;
use super::freshness::{self, Lifetime};
use super::messages::{Arrival, CoSignature, Message, Retry, Stage};
use super::queues::{Claim, Purpose};
use crate::event::{Event, PayloadKind, Refusal};
use crate::hints::Need;
use crate::job::Checked;
use crate::region;
use crate::rejection::{Occasion, Rejection};
use crate::signing;
use crate::trust::Identity;

/// What a message takes in the tables, besides its bytes.
const MESSAGE_COST: usize = size_of::<Message>() + 256;

/// Why a message goes no further.
pub(super) enum Stop {
    Rejected(Rejection),
    /// It is a copy that brings more of the co-signature.
    Merged,
}

impl From<Rejection> for Stop {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl Receiver {
    /// Returns the trailer, which is of use whatever becomes of the message.
    pub(super) fn receive_message<'a>(
        &mut self,
        frame: &'a [u8],
        mut arrival: Arrival,
    ) -> Option<Trailer<'a>> {
        let mut refusal = Refusal::new(arrival.reception.tag, Rejection::Unsigned);
        let (content, rest) = match Ieee1609Dot2Data::decode(frame) {
            Ok((data, rest)) => (data.content, rest),
            Err(error) => {
                self.events.push(Event::Rejected(Refusal {
                    rejection: error.into(),
                    ..refusal
                }));
                return None;
            }
        };
        let trailer = self.read_trailer(rest);
        let outcome = match &content {
            Content::Signed(signed) => {
                let generated = signed.header.generation_time;
                (refusal.psid, refusal.generation_time) = (Some(signed.header.psid), generated);
                if let Some(generated) = generated.filter(|_| arrival.reception.time_from_message) {
                    arrival.now = generated;
                    self.advance(generated);
                }
                self.admit(frame, signed, trailer, arrival, &mut refusal.signer)
            }
            Content::Encrypted(_) => {
                Err(Rejection::Unsupported("the message is encrypted: decrypt it first").into())
            }
            _ => Err(Rejection::Unsigned.into()),
        };
        match outcome {
            Ok(()) => {}
            Err(Stop::Merged) => drop(self.events.push(Event::Merged { tag: refusal.tag })),
            Err(Stop::Rejected(rejection)) => drop(self.events.push(Event::Rejected(Refusal {
                rejection,
                ..refusal
            }))),
        }
        trailer.ok().flatten()
    }

    fn admit(
        &mut self,
        frame: &[u8],
        signed: &SignedData<'_>,
        trailer: Result<Option<Trailer<'_>>, u8>,
        arrival: Arrival,
        signer_id: &mut Option<HashedId8>,
    ) -> Result<(), Stop> {
        if let Signer::Digest(id) = signed.signer {
            *signer_id = Some(id);
        }
        let freshness = freshness::check(&signed.header, &self.policy, arrival.now);
        match &freshness {
            Ok(_) => self.hear_requests(signed),
            Err(rejection) if !self.policy.forensic => return Err(rejection.clone().into()),
            Err(_) => {}
        }
        let (signer, has_rivals) = self.find_signer(signed, arrival.tried).map_err(|unknown| {
            if let (Ok(_), Rejection::UnknownSigner(id)) = (&freshness, &unknown) {
                self.hints.need(Need::Certificate(*id));
            }
            freshness.clone().err().unwrap_or(unknown)
        })?;
        let identity = self
            .trust
            .table
            .get(signer)
            .ok_or(Rejection::Overloaded)?
            .identity
            .clone();
        *signer_id = Some(identity.id);

        let tbs_data = signed.canonical_tbs_data().into_owned();
        let data_hash = signing::hash(identity.certificate.hash_algorithm(), &[&tbs_data]);
        let id = signing::id_of_hashes(&data_hash, &identity.hash);
        let pieces = trailer.iter().flatten().flat_map(Trailer::pieces);
        let own = pieces.filter(|piece| {
            piece.object.kind == ObjectKind::CoSignature && id.starts_with(&piece.object.subject)
        });
        let mut message = Box::new(Message {
            serial: self.messages.next_serial(),
            tag: arrival.reception.tag,
            signer,
            signer_id: identity.id,
            key: [0; 32],
            id,
            payload: payload_place(signed),
            psid: signed.header.psid,
            generation_time: signed.header.generation_time,
            lifetime: freshness.clone().unwrap_or_default(),
            position: position(signed).or(arrival.reception.position),
            received: arrival.now,
            pieces: own.fold(0, |bits, piece| bits | 1 << (piece.index % 32)),
            unknown_trailer: trailer.err(),
            stage: Stage::Signature { verdict: None },
            co_signature: CoSignature::Missing,
            since: self.clock.now(),
            latest_piece: self.clock.now(),
            retry: has_rivals.then(|| {
                Box::new(Retry {
                    frame: frame.to_vec(),
                    arrival,
                })
            }),
            timer: None,
            charged: MESSAGE_COST + tbs_data.len() + if has_rivals { frame.len() } else { 0 },
            tbs_data,
        });

        let is_stranger = self
            .neighbours
            .meet(signer, &self.trust, self.clock.now())
            .is_stranger();
        let mut verdict = match freshness
            .map_err(Stop::from)
            .and_then(|_| self.screen(&message, &identity))
        {
            Ok(()) => None,
            // Under rivals, only the signature shows which certificate the verdict is about.
            Err(Stop::Rejected(rejection)) if self.policy.forensic || has_rivals => Some(rejection),
            Err(stop) => return Err(stop),
        };
        let key = identity
            .key
            .clone()
            .map_or_else(|| self.trust.key_of(signer), Ok)
            .map_err(|unknown| {
                self.note_missing_issuer(&unknown);
                verdict.take().unwrap_or(unknown)
            })?;
        message.key = *key.id();
        message.stage = Stage::Signature {
            verdict: verdict.map(Box::new),
        };
        // A stranger's certificate cannot be evicted while its message is here.
        message.charged += if is_stranger { identity.memory() } else { 0 };

        let serial = message.serial;
        self.neighbours
            .meet(signer, &self.trust, self.clock.now())
            .messages += 1;
        self.messages.admit(message);
        if !key.could_have_signed(signed) {
            self.signature_checked(serial, Checked::Invalid);
            return Ok(());
        }
        let input = signing::double_hash_input(key.algorithm(), &data_hash, &identity.hash);
        let claim = Claim {
            key,
            input,
            signature: signed.signature.as_bytes().to_vec(),
            stream: arrival.stream,
        };
        self.jobs
            .verify(Purpose::Message(serial), claim, !is_stranger);
        Ok(())
    }

    fn screen(&mut self, message: &Message, signer: &Identity) -> Result<(), Stop> {
        let tbs = signer.certificate.tbs();
        let is_standard = tbs.alt_signature.is_none()
            && signer
                .key
                .as_ref()
                .is_none_or(|key| !key.algorithm().is_post_quantum());
        if self.policy.legacy && !is_standard {
            return Err(Rejection::Unsupported(
                "today's receivers cannot read an inline or pure ticket",
            )
            .into());
        }
        self.check_replay(message)?;
        signer.check_validity(message.lifetime.generated, Occasion::Message)?;
        signer.permission(message.psid)?;
        tbs.region.as_ref().map_or(Ok(()), |region| {
            self.check_region(message, signer.id, region)
        })?;
        Ok(())
    }

    /// Looks for the original among delivered messages, and among valid ones that still wait.
    pub(super) fn check_replay(&mut self, message: &Message) -> Result<(), Stop> {
        let Lifetime { generated, .. } = message.lifetime;
        let neighbour = self
            .neighbours
            .get_mut(message.signer)
            .ok_or(Rejection::Overloaded)?;
        let waiting = self
            .messages
            .with_subject(message.subject())
            .filter(|original| original.id == message.id);
        let waiting = waiting.map(|original| &mut original.pieces);
        let Some(pieces) = neighbour
            .replay
            .find(&message.id, message.lifetime)?
            .or(waiting)
        else {
            return Ok(());
        };
        let is_new = message.pieces & !*pieces != 0;
        *pieces |= message.pieces;
        Err(if is_new {
            Stop::Merged
        } else {
            Rejection::Replay { generated }.into()
        })
    }

    pub(super) fn check_region(
        &mut self,
        message: &Message,
        certificate: HashedId8,
        region: &postroad_wire::Region,
    ) -> Result<(), Rejection> {
        let neighbour = self
            .neighbours
            .get_mut(message.signer)
            .ok_or(Rejection::Overloaded)?;
        match message.position {
            Some(location) if !region::contains(region, location, &mut neighbour.inside) => {
                Err(Rejection::OutsideRegion {
                    certificate,
                    location,
                    region: region::describe(region),
                })
            }
            _ => Ok(()),
        }
    }
}

/// The header's location, or else the source position in the signed GeoNetworking headers.
fn position(signed: &SignedData<'_>) -> Option<Location> {
    let header = signed
        .header
        .generation_location
        .map(|place| place.location)
        .filter(Location::is_known);
    header.or_else(|| geonet::source_position(signed.payload.unsecured_data()?))
}

/// Where the payload lies in `tbsData`. Canonicalisation changes only what follows it.
fn payload_place(signed: &SignedData<'_>) -> (PayloadKind, core::ops::Range<usize>) {
    let (kind, bytes) = match (&signed.payload.data, &signed.payload.external_hash) {
        (Some(InnerData::Unsecured(bytes)), _) => (PayloadKind::Data, *bytes),
        (Some(InnerData::Secured(bytes)), _) => (PayloadKind::Secured, *bytes),
        (None, Some(hash)) => (PayloadKind::External, hash.as_bytes()),
        (None, None) => return (PayloadKind::External, 0..0),
    };
    let start = bytes.as_ptr().addr() - signed.tbs_data.as_ptr().addr();
    (kind, start..start + bytes.len())
}
