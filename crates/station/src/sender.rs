//! Payloads in, frames out.

mod config;
mod frames;
mod requests;
mod rounds;
mod splitting;
mod supply;

use alloc::vec::Vec;
use core::iter::once;

use postroad_wire::trailer::ObjectKind;
use postroad_wire::{
    HashedId3, HashedId8, HeaderInfo, Payload, Psid, Signature, Signer, Time64, encode_signed,
    encode_tbs_data,
};

pub use config::{
    Outgoing, Schedule, SendError, SenderConfig, SenderEvent, Sizes, Transmission, UnknownSchedule,
};
use frames::Frames;
use requests::Requests;
use rounds::Demand;
use splitting::Signed;
use supply::Supply;

use crate::credentials::Credentials;
use crate::hints::Hints;
use crate::receiver::Receiver;
use crate::signing::{self, Binding, Digest};
use crate::split::prefix;
use crate::time::microseconds;

/// Signs messages under one ticket at a time, and fits them into frames.
#[derive(Debug)]
pub struct Sender {
    config: SenderConfig,
    pseudonym: Pseudonym,
    event: Option<SenderEvent>,
}

/// All state that shows on the air. It is replaced whole, so nothing links two tickets.
#[derive(Debug)]
struct Pseudonym {
    credentials: Credentials,
    ticket_hash: Digest,
    binding: Binding,
    ticket: Supply,
    authorities: Vec<Supply>,
    requests: Requests,
}

impl Sender {
    /// Fails if the configuration is impossible.
    pub fn new(credentials: Credentials, config: SenderConfig) -> Result<Self, SendError> {
        if !SenderConfig::MTU_RANGE.contains(&config.mtu) {
            return Err(SendError::Mtu(config.mtu));
        }
        Ok(Self {
            config,
            pseudonym: Pseudonym::new(credentials),
            event: None,
        })
    }

    /// Signs a message generated at `now`, and adds whatever is due: ticket, attestation, requests.
    pub fn send(
        &mut self,
        outgoing: &Outgoing<'_>,
        now: Time64,
    ) -> Result<Transmission, SendError> {
        let (pseudonym, config) = (&mut self.pseudonym, &self.config);
        pseudonym.check_permission(outgoing.psid, now)?;

        let rounds = pseudonym.ticket.rounds.as_ref();
        let starts_round = rounds.is_some_and(|rounds| rounds.is_scheduled(config, now.0));
        let with_certificate = outgoing.with_certificate
            || outgoing.psid == Psid::DENM
            || pseudonym.ticket.is_ticket_due(microseconds(config.certificate_interval), now.0)
            // A newcomer cannot use the attestation without the ticket.
            || (starts_round && config.schedule == Schedule::Adaptive);
        let authority = pseudonym
            .authorities
            .iter()
            .position(|supply| supply.is_authority_due(now.0));
        let authority = authority.filter(|_| !with_certificate && is_beacon(outgoing.psid));

        let (signed, mut sizes) = pseudonym.sign(outgoing, with_certificate, authority, now)?;
        let mut frames = splitting::into_frames(signed, config)?;
        let message_frames = frames.count();
        sizes.attestation =
            pseudonym.add_attestation_piece(&mut frames, starts_round, config, now)?;
        if pseudonym.credentials.suite() != crate::Suite::CLASSICAL {
            let requests = &mut pseudonym.requests;
            frames.request(|room| {
                requests
                    .attestations(room, now.0)
                    .iter()
                    .map(|id| id.0)
                    .collect()
            });
        }
        if with_certificate {
            pseudonym.ticket.certificate_sent(now.0);
        } else if let Some(authority) = authority {
            pseudonym.authorities[authority].certificate_sent(now.0);
        }

        let frames = frames.finish();
        let Sizes {
            payload,
            headers,
            certificate,
            signature,
            co_signature,
            attestation,
            ..
        } = sizes;
        sizes.splitting = frames.iter().map(Vec::len).sum::<usize>()
            - (payload + headers + certificate + signature + co_signature + attestation);
        Ok(Transmission {
            frames,
            message_frames,
            sizes,
        })
    }

    /// Learns from the station's receiver what neighbours have asked for, and what to ask them.
    /// Call it before each [`send`](Self::send). Without it the sender only keeps its schedule.
    pub fn listen(&mut self, receiver: &mut Receiver) {
        let Pseudonym {
            ticket,
            authorities,
            requests,
            ..
        } = &mut self.pseudonym;
        let ids = once(&*ticket).chain(&*authorities).map(|supply| supply.id);
        let mut hints = receiver.exchange_hints(Hints::offering(ids));
        // What was heard under an earlier pseudonym must not show under this one.
        let Some(offer) = hints.exact_offer(ticket.id) else {
            return;
        };
        ticket.hear(offer);
        if hints.new_neighbour {
            ticket.demand(Demand::NewNeighbour);
        }
        for authority in authorities {
            let Some(offer) = hints.exact_offer(authority.id) else {
                continue;
            };
            authority.hear(offer);
            if let Some(rounds) = authority
                .rounds
                .as_mut()
                .filter(|_| offer.attestation_heard)
            {
                rounds.drop_demand();
            }
        }
        requests.set_needs(hints.needs);
    }

    /// Replaces the ticket and every identifier, counter, queued piece and request with it, and
    /// raises [`SenderEvent::PseudonymChanged`].
    pub fn change_pseudonym(&mut self, credentials: Credentials) {
        self.pseudonym = Pseudonym::new(credentials);
        self.event = Some(SenderEvent::PseudonymChanged {
            ticket: self.ticket_id(),
        });
    }

    /// The next event for the host, if there is one.
    pub fn poll_event(&mut self) -> Option<SenderEvent> {
        self.event.take()
    }

    /// The credentials in use.
    pub fn credentials(&self) -> &Credentials {
        &self.pseudonym.credentials
    }

    /// The name by which receivers know the ticket in use.
    pub fn ticket_id(&self) -> HashedId8 {
        self.pseudonym.ticket.id
    }
}

impl Pseudonym {
    fn new(credentials: Credentials) -> Self {
        let ticket = credentials.ticket();
        let supply =
            |certificate, attestation| Supply::new(signing::hashed_id8(certificate), attestation);
        // A root counts only when it is configured locally, so nobody is helped by receiving one.
        let authorities = credentials
            .authorities()
            .iter()
            .filter(|a| !a.certificate.is_self_signed());
        Self {
            ticket_hash: signing::hash(ticket.hash_algorithm(), &[ticket.canonical()]),
            binding: signing::binding(ticket),
            ticket: supply(ticket, credentials.attestation()),
            authorities: authorities
                .map(|a| supply(&a.certificate, a.attestation.as_ref()))
                .collect(),
            requests: Requests::default(),
            credentials,
        }
    }

    fn check_permission(&self, psid: Psid, now: Time64) -> Result<(), SendError> {
        let ticket = self.credentials.ticket().tbs();
        if !ticket.validity.contains(now) {
            let (start, end) = (ticket.validity.start.into(), ticket.validity.end());
            return Err(SendError::NotValidNow { start, end, now });
        }
        let permitted = ticket
            .app_permissions
            .iter()
            .any(|permission| permission.psid == psid);
        permitted.then_some(()).ok_or(SendError::NotPermitted(psid))
    }

    fn sign(
        &mut self,
        outgoing: &Outgoing<'_>,
        with_certificate: bool,
        authority: Option<usize>,
        now: Time64,
    ) -> Result<(Signed, Sizes), SendError> {
        let ticket = self.credentials.ticket();
        let missing = if is_beacon(outgoing.psid) {
            self.requests.certificates(now.0)
        } else {
            Vec::new()
        };
        let missing: Vec<_> = missing
            .into_iter()
            .map(|id| HashedId3::from(id).0)
            .collect();
        let mut authorities = self
            .credentials
            .authorities()
            .iter()
            .filter(|a| !a.certificate.is_self_signed());
        let requested = authority
            .and_then(|at| authorities.nth(at))
            .map(|a| a.certificate.as_bytes());
        let header = HeaderInfo {
            expiry_time: outgoing.expiry,
            generation_location: outgoing.location.map(Into::into),
            inline_p2pcd_request: &missing,
            requested_certificate: requested,
            ..HeaderInfo::new(outgoing.psid, now)
        };
        let tbs_data = encode_tbs_data(&Payload::unsecured(outgoing.payload), &header);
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
            },
            sizes,
        ))
    }

    /// Adds at most one piece, so that an attestation never costs more than one frame a message.
    fn add_attestation_piece(
        &mut self,
        frames: &mut Frames,
        starts_round: bool,
        config: &SenderConfig,
        now: Time64,
    ) -> Result<usize, SendError> {
        let ticket = self.ticket.rounds.as_mut();
        let mut authorities = self
            .authorities
            .iter_mut()
            .filter_map(|supply| supply.rounds.as_mut());
        let authority =
            authorities.find(|rounds| rounds.is_running() || rounds.is_demanded(config, now.0));
        // A running round goes on. Between two of the ticket's, an authority gets its turn.
        let rounds = match ticket {
            Some(ticket) if ticket.is_running() || (starts_round && authority.is_none()) => {
                Some(ticket)
            }
            _ => authority,
        };
        let Some(rounds) = rounds else { return Ok(0) };
        let too_large = SendError::TooLarge {
            what: ObjectKind::Attestation.name(),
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
}

/// Only these carry requests for certificates, and answers, in their header (ETSI TS 103 097).
fn is_beacon(psid: Psid) -> bool {
    matches!(psid, Psid::CAM | Psid::BSM)
}
