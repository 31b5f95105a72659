//! Whether the messages of an implicit ticket agree on one key, where its issuer is absent.
//!
//! The ticket's key cannot be worked out without the issuer's. But an ECDSA signature is valid under only two keys,
//! which can be recovered from it (SEC 1, 4.1.6), and two different messages share one only if one holder signed both.
//! That shows a stack that signs correctly, and messages that were changed. It is no verdict: anybody can sign many
//! messages with one key under another's ticket.

use std::collections::{HashMap, VecDeque};

use p256::ecdsa::{RecoveryId, Signature, VerifyingKey};
use postroad_crypto::hash::sha256;
use postroad_crypto::{PublicKey, SignatureAlgorithm};
use postroad_station::signing::hashed_id8;
use postroad_wire::{Algorithm, Certificate, HashedId8, SignedData, Signer};
use serde::Serialize;

use super::Place;

/// Beyond this, the ticket first seen is summed up, and counts anew if it returns.
const MAX_TICKETS: usize = 4096;
/// A ticket's messages that are kept until two of them agree. Each costs a recovery, and a check for each later one.
const MAX_UNMATCHED: usize = 4;
const MAX_EXAMPLES: usize = 100;

/// What comparing the messages of such tickets has shown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ImplicitTickets {
    /// Tickets whose messages all agree with one key.
    pub consistent: u64,
    pub inconsistent: u64,
    /// Tickets with only one message, or copies of it.
    pub not_compared: u64,
    pub agreeing_messages: u64,
    pub disagreeing_messages: u64,
    /// Of the first inconsistent tickets.
    pub disagreements: Vec<Disagreement>,
}

/// The first message of a ticket that does not agree with its key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Disagreement {
    pub signer: String,
    pub file: String,
    pub frame: u64,
}

#[derive(Debug, Default)]
pub(super) struct KeyComparison {
    tickets: HashMap<HashedId8, Ticket>,
    oldest_first: VecDeque<HashedId8>,
    totals: ImplicitTickets,
}

#[derive(Debug, Default)]
struct Ticket {
    certificate_hash: [u8; 32],
    /// The receiver has checked a signature, so it knows the issuer, and its verdicts replace this comparison.
    has_issuer: bool,
    /// Once two messages have agreed on it.
    key: Option<PublicKey>,
    unmatched: Vec<Message>,
    agreeing: u64,
    disagreeing: u64,
    first_disagreeing: Option<Place>,
}

#[derive(Debug)]
struct Message {
    place: Place,
    /// What ECDSA signs: the hashes of the data and of the certificate (IEEE 1609.2, 5.3.1).
    input: Vec<u8>,
    signature: Vec<u8>,
    copies: u64,
    /// Recovered when first needed.
    keys: Option<Vec<PublicKey>>,
}

impl KeyComparison {
    /// Messages that come before their ticket's certificate cannot be compared, since its hash is signed too.
    pub fn add(&mut self, place: &Place, signed: &SignedData<'_>) {
        if signed.signature.algorithm() != Algorithm::EcdsaP256 || signed.payload.data.is_none() {
            return;
        }
        let id = match signed.signer {
            Signer::Digest(id) => Some(id),
            Signer::Certificates(chain) => self.learn(chain.first()),
            Signer::SelfSigned => None,
        };
        let Some(ticket) = id
            .and_then(|id| self.tickets.get_mut(&id))
            .filter(|ticket| !ticket.has_issuer)
        else {
            return;
        };
        ticket.compare(Message {
            place: place.clone(),
            input: [
                sha256(&[&signed.canonical_tbs_data()]),
                ticket.certificate_hash,
            ]
            .concat(),
            signature: signed.signature.as_bytes().to_vec(),
            copies: 1,
            keys: None,
        });
    }

    /// The receiver has checked a signature of this ticket.
    pub fn leave_out(&mut self, id: HashedId8) {
        if let Some(ticket) = self.tickets.get_mut(&id) {
            ticket.has_issuer = true;
        }
    }

    pub fn totals(&self) -> ImplicitTickets {
        let mut totals = self.totals.clone();
        for id in &self.oldest_first {
            self.tickets[id].add_to(*id, &mut totals);
        }
        totals
    }

    fn learn(&mut self, certificate: &[u8]) -> Option<HashedId8> {
        const TYPE_IMPLICIT: u8 = 1;
        // The type follows the preamble and the version. Explicit tickets are not worth decoding again.
        if certificate.get(2) != Some(&TYPE_IMPLICIT) {
            return None;
        }
        let certificate = Certificate::decode(certificate).ok()?;
        let id = hashed_id8(&certificate);
        if !self.tickets.contains_key(&id) {
            if self.oldest_first.len() == MAX_TICKETS {
                let oldest = self.oldest_first.pop_front()?;
                self.tickets
                    .remove(&oldest)?
                    .add_to(oldest, &mut self.totals);
            }
            let ticket = Ticket {
                certificate_hash: sha256(&[certificate.canonical()]),
                ..Ticket::default()
            };
            self.tickets.insert(id, ticket);
            self.oldest_first.push_back(id);
        }
        Some(id)
    }
}

impl Ticket {
    fn compare(&mut self, message: Message) {
        if self.key.is_some() {
            return self.count(message);
        }
        // A copy fits both keys of its original, and so shows nothing.
        let is_original = |earlier: &&mut Message| message.is_copy_of(earlier);
        if let Some(original) = self.unmatched.iter_mut().find(is_original) {
            original.copies += 1;
            return;
        }
        let mut candidates = self.unmatched.iter_mut().flat_map(|earlier| earlier.keys());
        self.key = candidates.find(|key| message.fits(key)).cloned();
        self.unmatched.push(message);
        let decided = match self.key {
            Some(_) => self.unmatched.len(),
            None => self.unmatched.len().saturating_sub(MAX_UNMATCHED),
        };
        for message in Vec::from_iter(self.unmatched.drain(..decided)) {
            self.count(message);
        }
    }

    fn count(&mut self, message: Message) {
        if self.key.as_ref().is_some_and(|key| message.fits(key)) {
            self.agreeing += message.copies;
        } else {
            self.disagreeing += message.copies;
            self.first_disagreeing.get_or_insert(message.place);
        }
    }

    fn add_to(&self, id: HashedId8, totals: &mut ImplicitTickets) {
        if self.has_issuer {
            return;
        }
        if self.unmatched.len() == 1 {
            totals.not_compared += 1;
            return;
        }
        totals.agreeing_messages += self.agreeing;
        totals.disagreeing_messages +=
            self.disagreeing + self.unmatched.iter().map(|it| it.copies).sum::<u64>();
        let Some(place) = self
            .first_disagreeing
            .as_ref()
            .or(self.unmatched.first().map(|it| &it.place))
        else {
            totals.consistent += 1;
            return;
        };
        totals.inconsistent += 1;
        if totals.disagreements.len() < MAX_EXAMPLES {
            totals.disagreements.push(Disagreement {
                signer: id.to_string(),
                file: place.file.display().to_string(),
                frame: place.frame,
            });
        }
    }
}

impl Message {
    /// Anybody can negate a signature's `s`, and it stays valid under the same keys. Any other change to it makes
    /// another message.
    fn is_copy_of(&self, other: &Self) -> bool {
        let normalised = |message: &Self| {
            Signature::from_slice(&message.signature)
                .ok()
                .map(|signature| signature.normalize_s())
        };
        self.input == other.input && normalised(self) == normalised(other)
    }

    fn fits(&self, key: &PublicKey) -> bool {
        key.verify(&self.input, &self.signature).is_ok()
    }

    /// The keys under which the signature is valid: one for each point whose x is `r`.
    fn keys(&mut self) -> &[PublicKey] {
        self.keys.get_or_insert_with(|| {
            let recover = |is_y_odd| {
                let signature = Signature::from_slice(&self.signature).ok()?;
                let point = RecoveryId::new(is_y_odd, false);
                let key =
                    VerifyingKey::recover_from_prehash(&sha256(&[&self.input]), &signature, point)
                        .ok()?;
                PublicKey::new(SignatureAlgorithm::EcdsaP256, key.to_sec1_point(true)).ok()
            };
            [false, true].into_iter().filter_map(recover).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use p256::ecdsa::SigningKey;
    use p256::ecdsa::signature::Signer as _;

    use super::*;

    fn sign(input: &[u8]) -> Signature {
        SigningKey::from_slice(&[7; 32]).unwrap().sign(input)
    }

    fn totals_of(messages: &[(&[u8], &[u8])]) -> ImplicitTickets {
        let mut ticket = Ticket::default();
        for (frame, (input, signature)) in (1..).zip(messages) {
            ticket.compare(Message {
                place: Place {
                    file: Path::new("capture").into(),
                    frame,
                    line: None,
                },
                input: input.to_vec(),
                signature: signature.to_vec(),
                copies: 1,
                keys: None,
            });
        }
        let mut totals = ImplicitTickets::default();
        ticket.add_to(HashedId8([0; 8]), &mut totals);
        totals
    }

    #[test]
    fn a_copy_with_a_damaged_signature_disagrees() {
        let first = sign(b"first").to_bytes();
        let second = sign(b"second").to_bytes();
        let mut damaged = first.to_vec();
        damaged[63] ^= 1;
        let totals = totals_of(&[
            (b"first", &first),
            (b"first", &damaged),
            (b"second", &second),
        ]);
        assert_eq!(totals.agreeing_messages, 2);
        assert_eq!(totals.disagreeing_messages, 1);
        assert_eq!(totals.disagreements[0].frame, 2);
    }

    #[test]
    fn a_copy_with_a_negated_s_shows_nothing() {
        let signature = sign(b"first");
        let negated = Signature::from_scalars(signature.r(), -signature.s()).unwrap();
        let totals = totals_of(&[
            (b"first", &signature.to_bytes()),
            (b"first", &negated.to_bytes()),
        ]);
        assert_eq!(totals.not_compared, 1);
    }
}
