//! One ticket in use: signing under it, and supplying its attestations.

use alloc::vec::Vec;

use postroad_wire::trailer::ObjectKind;
use postroad_wire::{
    HashedId3, HeaderInfo, Payload, Psid, Signature, Signer, Time64, encode_signed, encode_tbs_data,
};

use super::config::{Outgoing, SendError, SenderConfig, Sizes};
use super::frames::Frames;
use super::requests::Requests;
use super::splitting::Signed;
use super::supply::Supply;
use crate::credentials::Credentials;
use crate::signing::{self, Binding, Digest};
use crate::split::prefix;

/// All state that shows on the air. It is replaced whole, so nothing links two tickets.
#[derive(Debug)]
pub(super) struct Pseudonym {
    pub credentials: Credentials,
    ticket_hash: Digest,
    binding: Binding,
    pub ticket: Supply,
    pub authorities: Vec<Supply>,
    pub requests: Requests,
}

impl Pseudonym {
    pub fn new(credentials: Credentials) -> Self {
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

    pub fn check_permission(&self, psid: Psid, now: Time64) -> Result<(), SendError> {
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

    pub fn sign(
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
    pub fn add_attestation_piece(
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
pub(super) fn is_beacon(psid: Psid) -> bool {
    matches!(psid, Psid::CAM | Psid::BSM)
}
