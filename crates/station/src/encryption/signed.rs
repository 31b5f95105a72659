//! Signing what is about to be encrypted, and verifying it once it is decrypted.

use alloc::vec::Vec;

use postroad_wire::Time64;

use crate::{
    Backend, Credentials, Delivery, Event, InlineExecutor, Outgoing, Policy, Protection, Receiver,
    Reception, Rejection, SendError, Sender, SenderConfig, Split, TrustStore,
};

/// A signed message with its ticket, co-signature and attestation all in one frame, to be encrypted whole.
///
/// After decrypting, give it to a [`Receiver`](crate::Receiver) like any frame. The signature does not name the
/// recipient, who can encrypt the same message to someone else: put the name in the payload if that matters.
pub fn sign_whole(
    credentials: Credentials,
    outgoing: &Outgoing<'_>,
    now: Time64,
) -> Result<Vec<u8>, WholeError> {
    let mtu = *SenderConfig::MTU_RANGE.end();
    let attestation_len = credentials
        .attestation()
        .map_or(0, |attestation| attestation.as_bytes().len());
    // A recipient that lacks the batch list could not ask for the attestation, as a neighbour can.
    let mut sender = Sender::new(
        credentials.without_batch_path(),
        SenderConfig {
            mtu,
            split: Split::Plain,
            ..SenderConfig::default()
        },
    )?;
    let too_long = WholeError::TooLong(outgoing.payload.len());
    match sender.send(
        &Outgoing {
            with_certificate: true,
            ..*outgoing
        },
        now,
    ) {
        Ok(sent) if sent.sizes.attestation >= attestation_len => <[_; 1]>::try_from(sent.frames)
            .map(|[frame]| frame)
            .map_err(|_| too_long),
        Ok(_) | Err(SendError::TooLarge { .. }) => Err(too_long),
        Err(error) => Err(error.into()),
    }
}

/// When an encrypted message counts as received.
#[derive(Clone, Copy, Debug)]
pub enum Received {
    At(Time64),
    /// At its own generation time, since it may have been stored. That time is the sender's claim,
    /// so `requiredFrom` goes by `clock`.
    WhenGenerated {
        clock: Time64,
    },
}

/// Verifies one frame that nothing follows.
pub fn verify_whole(
    frame: &[u8],
    trust: TrustStore,
    require: Protection,
    received: Received,
) -> Result<Delivery, Rejection> {
    let mut receiver = Receiver::new(trust, Policy::requiring(require));
    let (Received::At(clock) | Received::WhenGenerated { clock }) = received;
    let reception = Reception {
        time_from_message: matches!(received, Received::WhenGenerated { .. }),
        ..Reception::default()
    };
    receiver.receive(frame, reception, clock);
    let now = receiver.time();
    InlineExecutor::new(Backend::Library).run(&mut receiver, now);
    receiver.finish();
    let verdicts = receiver
        .take_events()
        .into_iter()
        .filter_map(|event| match event {
            Event::Accepted(delivery) => Some(Ok(delivery)),
            Event::Rejected(refusal) => Some(Err(refusal.rejection)),
            _ => None,
        });
    let none = Rejection::Unsupported("the plaintext is no whole message");
    verdicts.last().unwrap_or(Err(none))
}

/// Why [`sign_whole`] made no message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WholeError {
    /// The payload leaves too little room.
    #[error(
        "{0} bytes are too many to sign: with ticket and signatures, a signed message has at most 65535"
    )]
    TooLong(usize),
    /// The ticket cannot sign this message.
    #[error(transparent)]
    Send(#[from] SendError),
}
