//! Finding a message's signer, and learning certificates from neighbours.

use alloc::sync::Arc;

use postroad_wire::{Certificate, HashAlgorithm, HashedId8, SignedData, Signer};

use super::Receiver;
use crate::hints::Need;
use crate::rejection::Rejection;
use crate::signing;
use crate::trust::{Handle, Identity, Origin};

impl Receiver {
    /// The next candidate for a message's signer, and whether there are more.
    pub(super) fn find_signer(
        &mut self,
        signed: &SignedData<'_>,
        tried: usize,
    ) -> Result<(Handle, bool), Rejection> {
        if let Some(certificate) = signed.header.requested_certificate {
            // It is only an offer: a bad one says nothing about the message.
            if let Ok((_, id)) = self.learn(certificate) {
                self.hints
                    .exact_offer(id)
                    .into_iter()
                    .for_each(|offer| offer.certificate_wanted = false);
            }
        }
        match signed.signer {
            Signer::Digest(id) => {
                let mut candidates = self.trust.table.candidates(id).skip(tried);
                Ok((
                    candidates.next().ok_or(Rejection::UnknownSigner(id))?,
                    candidates.next().is_some(),
                ))
            }
            Signer::Certificates(chain) => {
                chain
                    .iter()
                    .skip(1)
                    .try_for_each(|issuer| self.learn(issuer).map(drop))?;
                Ok((self.learn(chain.first())?.0, false))
            }
            Signer::SelfSigned => Err(Rejection::Unsupported(
                "the message names no certificate as its signer",
            )),
        }
    }

    /// Finds a certificate by its bytes, or adds it as a stranger's.
    fn learn(&mut self, encoded: &[u8]) -> Result<(Handle, HashedId8), Rejection> {
        // Most are sent in canonical form under SHA-256, and so are found without being parsed.
        let hash = signing::hash(HashAlgorithm::Sha256, &[encoded]);
        let id = HashedId8::from_hash(&hash);
        if let Some(handle) = (*hash)
            .try_into()
            .ok()
            .and_then(|fingerprint| self.trust.table.find(id, fingerprint))
        {
            return Ok((handle, id));
        }
        let identity = Arc::new(Identity::new(Certificate::decode(encoded)?));
        let id = identity.id;
        let handle = self.trust.table.insert(identity, Origin::Heard);
        self.neighbours.meet(handle, &self.trust, self.clock.now());
        Ok((handle, id))
    }

    pub(super) fn hear_requests(&mut self, signed: &SignedData<'_>) {
        for id in signed.header.requests() {
            self.hints
                .offer(id)
                .into_iter()
                .for_each(|offer| offer.certificate_wanted = true);
        }
    }

    pub(super) fn note_missing_issuer(&mut self, rejection: &Rejection) {
        if let Rejection::UnknownIssuer { issuer, .. } = rejection {
            self.hints.need(Need::Certificate(*issuer));
        }
    }
}
