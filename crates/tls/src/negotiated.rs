//! What a finished handshake agreed on and cost.

use rustls::CommonState;
use serde::Serialize;

use crate::{Cause, Certificate, Failure, KeyExchange};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Negotiated {
    pub key_exchange: KeyExchange,
    /// IANA's name, such as `TLS_AES_256_GCM_SHA384`.
    pub cipher_suite: String,
    /// Whether the client guessed the key exchange wrongly, which costs a round trip.
    pub hello_retry: bool,
    /// The peer's certificates as sent, its own first. Empty for a client that was asked for none.
    pub peer_chain: Vec<Certificate>,
}

impl Negotiated {
    pub(crate) fn of(state: &CommonState) -> Result<Self, Failure> {
        let sent = state.peer_certificates().unwrap_or_default().iter();
        let peer_chain: Option<_> = sent.map(|der| Certificate::parse(der)).collect();
        let group = state.negotiated_key_exchange_group();
        let key_exchange = group.and_then(|group| KeyExchange::of_group(group.name()));
        let (Some(key_exchange), Some(suite)) = (key_exchange, state.negotiated_cipher_suite())
        else {
            return Err(Failure::new(Cause::Protocol, "the handshake did not end"));
        };
        Ok(Self {
            key_exchange,
            cipher_suite: format!("{:?}", suite.suite()).replace("TLS13_", "TLS_"),
            hello_retry: state.handshake_kind()
                == Some(rustls::HandshakeKind::FullWithHelloRetryRequest),
            peer_chain: peer_chain.ok_or_else(|| {
                Failure::new(Cause::BadCertificate, "the peer's chain is malformed")
            })?,
        })
    }

    /// The algorithm of the key with which the peer signed the handshake.
    pub fn peer_signature(&self) -> Option<&str> {
        Some(&self.peer_chain.first()?.key)
    }

    /// Whether the peer's identity rests on post-quantum signatures alone.
    ///
    /// Every certificate that it sent counts, whether or not the verified path went through it.
    pub fn peer_is_post_quantum(&self) -> bool {
        !self.peer_chain.is_empty() && self.peer_chain.iter().all(|link| link.post_quantum)
    }
}

/// Bytes of TLS records, without the headers of TCP and IP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Traffic {
    pub sent: u64,
    pub received: u64,
}

impl Traffic {
    pub fn total(self) -> u64 {
        self.sent + self.received
    }
}
