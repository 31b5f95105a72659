//! One ticket in use: signing under it, and supplying its attestations.

use alloc::vec::Vec;

use postroad_wire::trailer::Margin;
use postroad_wire::{
    HashedId3, HashedId8, HeaderInfo, Payload, Psid, Signature, Signer, Time64, encode_signed,
    encode_tbs_data_with_bitmap,
};

use super::config::{Outgoing, SendError, SenderConfig, Sizes};
use super::frames::Frames;
use super::key_release::KeyRelease;
use super::requests::Requests;
use super::rounds::{Demand, Rounds};
use super::splitting::{Signed, has_room_for_tag};
use super::supply::{AuthoritySupply, TicketSupply};
use crate::credentials::Credentials;
use crate::hints::Hints;
use crate::signing::{self, Binding, Digest};
use crate::split::prefix;
use crate::suite::Mode;
use crate::trust::Chain;

/// Other chains' authorities that are held ready. The oldest makes way for the next that is asked for.
const MAX_OTHER_AUTHORITIES: usize = 8;
/// More than the headers, digest and requests of any CAM or BSM take.
const HEADER_ALLOWANCE: usize = 96;

/// All state that shows on the air. It is replaced whole, so nothing links two tickets.
#[derive(Debug)]
pub(super) struct Pseudonym {
    pub credentials: Credentials,
    ticket_hash: Digest,
    binding: Binding,
    pub ticket: TicketSupply,
    /// Those of its own chain, and after them those of others that neighbours have asked for.
    pub authorities: Vec<AuthoritySupply>,
    own_authorities: usize,
    pub requests: Requests,
    /// Under `tesla`, until the clock fails.
    pub keys: Option<KeyRelease>,
}

impl Pseudonym {
    pub fn new(credentials: Credentials) -> Self {
        let ticket = credentials.ticket();
        // A root counts only when it is configured locally, so nobody is helped by receiving one.
        let authorities = credentials
            .authorities()
            .iter()
            .filter(|a| !a.certificate.is_self_signed())
            .map(|a| AuthoritySupply::new(&a.certificate, a.attestation.as_ref()));
        let authorities: Vec<_> = authorities.collect();
        let supply = TicketSupply::new(&credentials);
        let keys = credentials.delayed_keys();
        Self {
            keys: keys.map(|keys| KeyRelease::new(keys.clone(), supply.id, ticket)),
            ticket_hash: signing::hash(ticket.hash_algorithm(), &[ticket.canonical()]),
            binding: signing::binding(ticket),
            ticket: supply,
            own_authorities: authorities.len(),
            authorities,
            requests: Requests::default(),
            credentials,
        }
    }

    /// The certificates that it can supply.
    pub fn offers(&self) -> impl Iterator<Item = HashedId8> {
        let authorities = self.authorities.iter().map(|supply| supply.id);
        [self.ticket.id].into_iter().chain(authorities)
    }

    pub fn hear(&mut self, mut hints: Hints) {
        // What was heard under an earlier pseudonym must not show under this one.
        let Some(offer) = hints.offer(self.ticket.id) else {
            return;
        };
        self.ticket.hear(offer);
        self.ticket.has_newcomer |= hints.unknown_station;
        if let (Some(rounds), true) = (&mut self.ticket.rounds, hints.new_neighbour) {
            rounds.raise_demand(Demand::NewNeighbour);
        }
        for authority in &mut self.authorities {
            if let Some(offer) = hints.offer(authority.id) {
                authority.hear(offer);
            }
        }
        for authority in &hints.requested_authorities {
            self.hold_ready(authority);
        }
        self.requests.set_needs(hints.needs);
    }

    /// TS 103 097, 7.1.1: a station supplies any authority that it has, and not only its own.
    fn hold_ready(&mut self, authority: &Chain) {
        // Stacks that encode the header again cannot reproduce extensions, and would refuse our message.
        let is_plain =
            authority.identity.is_standard() && authority.certificate().sizes().extensions == 0;
        if (!is_plain && self.credentials.suite().is_compatible())
            || self.offers().any(|id| id == authority.id())
        {
            return;
        }
        if self.authorities.len() == self.own_authorities + MAX_OTHER_AUTHORITIES {
            self.authorities.remove(self.own_authorities);
        }
        self.authorities
            .push(AuthoritySupply::requested(authority.certificate()));
    }

    /// The place of an authority to send now. Another chain's must not make the message need splitting,
    /// which today's receivers cannot undo.
    pub fn due_authority(
        &self,
        outgoing: &Outgoing<'_>,
        config: &SenderConfig,
        now: Time64,
    ) -> Option<usize> {
        let key = self.credentials.ticket().verification_key();
        let signature_len = key.map_or(0, |key| Signature::encoded_len(key.algorithm()));
        let room = config
            .mtu
            .saturating_sub(outgoing.payload.len() + signature_len + HEADER_ALLOWANCE);
        let is_split_anyway = !self.credentials.suite().is_compatible();
        self.authorities
            .iter()
            .enumerate()
            .position(|(at, supply)| {
                let may_go = at < self.own_authorities
                    || is_split_anyway
                    || supply.certificate.len() <= room;
                may_go && supply.is_due(now.0)
            })
    }

    pub fn check_permission(&self, psid: Psid, now: Time64) -> Result<(), SendError> {
        let ticket = self.credentials.ticket().tbs();
        if !ticket.validity.contains(now) {
            let start = ticket.validity.start.into();
            let end = ticket.validity.end();
            return Err(SendError::NotValidNow { start, end, now });
        }
        let permitted = ticket
            .app_permissions
            .iter()
            .any(|permission| permission.psid == psid);
        permitted.then_some(()).ok_or(SendError::NotPermitted(psid))
    }

    /// With a margin and the time up to which keys are released, the message gets a tag.
    pub fn sign(
        &mut self,
        outgoing: &Outgoing<'_>,
        with_certificate: bool,
        authority: Option<usize>,
        config: &SenderConfig,
        now: Time64,
        release: Option<(Margin, Time64)>,
    ) -> Result<(Signed, Sizes), SendError> {
        let ticket = self.credentials.ticket();
        let missing = if is_beacon(outgoing.psid) {
            self.requests.due_certificates(now.0)
        } else {
            Vec::new()
        };
        let missing: Vec<_> = missing
            .into_iter()
            .map(|id| HashedId3::from(id).0)
            .collect();
        let requested = authority.map(|at| &self.authorities[at].certificate[..]);
        let header = HeaderInfo {
            expiry_time: outgoing.expiry,
            generation_location: outgoing.location.map(Into::into),
            inline_p2pcd_request: &missing,
            requested_certificate: requested,
            ..HeaderInfo::new(outgoing.psid, now)
        };
        // The one stack that reads `inline` is built on the 2022 edition.
        let bitmap_bits = match self.credentials.suite().mode() {
            Mode::Inline => HeaderInfo::BITMAP_2022,
            _ => config.header_bitmap_bits,
        };
        let payload = Payload::unsecured(outgoing.payload);
        let tbs_data = encode_tbs_data_with_bitmap(&payload, &header, bitmap_bits);
        let signer = match with_certificate {
            true => Signer::certificate(ticket.as_bytes()),
            false => Signer::Digest(self.ticket.id),
        };

        let hash = ticket.hash_algorithm();
        let data_hash = signing::hash(hash, &[&tbs_data]);
        let input =
            |algorithm| signing::double_hash_input(algorithm, &data_hash, &self.ticket_hash);
        let signature = signing::sign(self.credentials.key(), input)?;
        let message = encode_signed(hash, &tbs_data, &signer, &signature);
        let co_input = |algorithm| signing::co_signature_input(algorithm, &self.binding, &tbs_data);
        let co_signature = self
            .credentials
            .co_signing_key()
            .map(|key| signing::sign(key, co_input));
        let co_signature = co_signature.transpose()?.map(|signature| {
            let id = signing::id_of_hashes(&data_hash, &self.ticket_hash);
            (prefix(&id), signature.as_bytes().to_vec())
        });
        // No state changes before this point, so a signer that fails costs its message alone.
        if is_beacon(outgoing.psid) {
            self.requests.asked_for_certificates(now.0);
        }

        let tag = match (&mut self.keys, release) {
            (Some(keys), Some((margin, clock))) if co_signature.is_none() => {
                keys.tag(&self.binding, &tbs_data, now, margin, clock)
            }
            _ => None,
        };
        let tag = tag.filter(|tag| has_room_for_tag(message.len(), *tag, config));

        let algorithm = signature.algorithm();
        let mut sizes = Sizes {
            payload: outgoing.payload.len(),
            certificate: signer.encoded_len() + requested.map_or(0, <[u8]>::len),
            signature: Signature::encoded_len(algorithm),
            co_signature: co_signature.as_ref().map_or(0, |(_, bytes)| bytes.len()),
            ..Sizes::default()
        };
        sizes.headers = message.len() - (sizes.payload + sizes.certificate + sizes.signature);
        Ok((
            Signed {
                message,
                algorithm,
                co_signature,
                tag,
            },
            sizes,
        ))
    }

    /// Adds at most one piece of an attestation and one of a segment's path, and with them at most
    /// one frame. Gives their bytes.
    pub fn add_pieces(
        &mut self,
        frames: &mut Frames,
        starts_round: bool,
        config: &SenderConfig,
        now: Time64,
    ) -> Result<usize, SendError> {
        let message_frames = frames.count();
        let mut len = 0;
        if let Some(rounds) = self.next_in_turn(starts_round, config, now) {
            len += add_piece(rounds, frames, config, now)?;
        }
        if self.keys.is_some()
            && let Some(rounds) = self.ticket.segments.due(config, now)
            && (frames.count() == message_frames || frames.has_room_for(rounds.len()))
        {
            len += add_piece(rounds, frames, config, now)?;
        }
        Ok(len)
    }

    /// A running round goes on. Between two of the ticket's, an authority or the fallback gets its turn.
    fn next_in_turn(
        &mut self,
        starts_round: bool,
        config: &SenderConfig,
        now: Time64,
    ) -> Option<&mut Rounds> {
        let TicketSupply {
            rounds,
            fallback,
            segments,
            ..
        } = &mut self.ticket;
        if rounds.as_ref().is_some_and(Rounds::is_running) {
            return rounds.as_mut();
        }
        if fallback.is_running() {
            return fallback.take_turn(now.0);
        }
        let authorities = self.authorities.iter_mut();
        let authority = authorities
            .filter_map(|supply| supply.rounds.as_mut())
            .find(|rounds| rounds.is_running() || rounds.is_demanded(config, now.0));
        if authority.is_some() {
            authority
        } else if fallback.is_demanded(config, now.0) {
            fallback.take_turn(now.0)
        } else if starts_round {
            segments.join_round();
            rounds.as_mut()
        } else {
            None
        }
    }
}

fn add_piece(
    rounds: &mut Rounds,
    frames: &mut Frames,
    config: &SenderConfig,
    now: Time64,
) -> Result<usize, SendError> {
    let too_large = SendError::TooLarge {
        what: rounds.kind().name(),
        len: rounds.len(),
        mtu: config.mtu,
    };
    let piece = rounds
        .next_piece(frames.rooms(), config, now.0)
        .ok_or(too_large)?;
    let len = piece.data.len();
    frames.place(piece);
    Ok(len)
}

/// Only these carry requests for certificates, and answers, in their header (ETSI TS 103 097).
pub(super) fn is_beacon(psid: Psid) -> bool {
    matches!(psid, Psid::CAM | Psid::BSM)
}
