//! The signed and encrypted layers around every request and response.

use std::time::Duration;

use postroad_crypto::hash::sha256;
use postroad_crypto::{PublicKey, SigningKey};
use postroad_station::encryption::{self, EncryptError, Recipient, Scheme, SessionKey};
use postroad_station::key::{Key, catalogue_entry, wire_algorithm, wire_key};
use postroad_station::signing::{self, binding, hashed_id8, labelled, primary_input};
use postroad_station::{Certified, Chain};
use postroad_wire::enrolment::{PkiMessage, Proofs, RequestHash};
use postroad_wire::{
    Certificate, HashedId8, HeaderInfo, Ieee1609Dot2Data, Payload, Psid, Signature, SignedData,
    Signer, Time64, VerificationKey, encode_signed, encode_tbs_data,
};

use super::Registration;
use crate::Error;

/// How far a request's time may be from the authority's clock.
pub const CLOCK_TOLERANCE: Duration = Duration::from_secs(300);

/// Another party's certificate, with the keys that it is known to hold.
#[derive(Debug, Clone)]
pub struct Peer {
    pub(super) recipient: Recipient,
    pub(super) keys: SignerKeys,
}

impl Peer {
    /// From [`TrustStore::validate`](postroad_station::TrustStore::validate).
    pub fn new(chain: &Chain) -> Self {
        let on_the_wire =
            |key: &Key| wire_key(key.public()).expect("a chain's keys came from the wire");
        let second = chain
            .post_quantum_key()
            .filter(|key| key.id() != chain.key().id());
        let keys = SignerKeys {
            primary: on_the_wire(chain.key()),
            second: second.map(on_the_wire),
        };
        Self {
            recipient: Recipient::new(chain),
            keys,
        }
    }

    /// Takes the certificate and its attestation on trust: validate them first. `None` for an implicit certificate.
    pub fn danger_unvalidated(certified: &Certified) -> Option<Self> {
        let kem_key = certified
            .attestation
            .as_ref()
            .and_then(|it| it.claims().kem_key.as_ref());
        let recipient = Recipient::danger_unvalidated(certified.certificate.clone(), kem_key);
        Some(Self {
            recipient,
            keys: SignerKeys::of(certified)?,
        })
    }

    pub fn certificate(&self) -> &Certificate {
        self.recipient.certificate()
    }

    pub fn id(&self) -> HashedId8 {
        hashed_id8(self.certificate())
    }

    /// With the hybrid KEM or with ECIES, never with one for want of the other.
    pub(super) fn encrypt(
        &self,
        post_quantum: bool,
        plaintext: &[u8],
    ) -> Result<encryption::Encrypted, EncryptError> {
        let ecies = || {
            self.recipient
                .schemes()
                .find(|scheme| !scheme.is_post_quantum())
        };
        let scheme = if post_quantum {
            Scheme::MlKem768P256
        } else {
            ecies().unwrap_or(Scheme::EciesP256)
        };
        self.recipient.encrypt(scheme, plaintext)
    }

    /// The content of this peer's reply, if it decrypts and the peer has signed it.
    ///
    /// It needs no co-signature: only the holder of the KEM key can know a post-quantum request's key.
    pub(super) fn open_reply(&self, reply: &[u8], key: &SessionKey) -> Option<Vec<u8>> {
        let plaintext = encryption::decrypt_reply(reply, key).ok()?;
        let (signed, _) = read_signed(&plaintext).ok()?;
        is_signed_by(&signed, &self.keys.primary, Some(self.certificate())).then_some(())?;
        signed.payload.unsecured_data().map(Vec::from)
    }
}

/// The keys under which someone signs requests.
#[derive(Debug, Clone)]
pub(super) struct SignerKeys {
    pub primary: VerificationKey,
    pub second: Option<VerificationKey>,
}

impl SignerKeys {
    pub fn of(
        Certified {
            certificate,
            attestation,
        }: &Certified,
    ) -> Option<Self> {
        let attested = attestation
            .as_ref()
            .and_then(|it| it.claims().verification_key.clone());
        let second = attested.or_else(|| certificate.tbs().alt_verification_key.clone());
        Some(Self {
            primary: certificate.verification_key()?.clone(),
            second,
        })
    }

    /// The keys with which a vehicle was registered.
    pub fn canonical(vehicle: &Registration) -> Self {
        Self {
            primary: vehicle.key.clone(),
            second: vehicle.post_quantum_key.clone(),
        }
    }

    pub fn is_post_quantum(&self) -> bool {
        self.second.is_some() || self.primary.algorithm().is_post_quantum()
    }

    /// Whether `signed` has the primary signature and, from a signer with a second key, the co-signature.
    pub fn authenticate(
        &self,
        signed: &SignedData<'_>,
        certificate: Option<&Certificate>,
        proofs: &Proofs<'_>,
        statement: Statement<'_>,
    ) -> bool {
        let is_co_signed =
            |key| statement.is_proved(Purpose::CoSignature, key, proofs.co_signature.as_ref());
        is_signed_by(signed, &self.primary, certificate)
            && self.second.as_ref().is_none_or(is_co_signed)
    }
}

/// A signed message, and the part of it that signatures cover.
pub(super) struct Signed {
    pub message: Vec<u8>,
    pub tbs_data: Vec<u8>,
}

impl Signed {
    /// Names the signer by its certificate's digest or, without one, as `self`.
    pub fn new(
        payload: &Payload<'_>,
        key: &SigningKey,
        signer: Option<&Certificate>,
        now: Time64,
    ) -> Result<Self, Error> {
        let tbs_data = encode_tbs_data(payload, &HeaderInfo::new(Psid::CERTIFICATE_REQUEST, now));
        let signature =
            signing::sign(key, |algorithm| primary_input(algorithm, &tbs_data, signer))?;
        let signer = signer.map_or(Signer::SelfSigned, |certificate| {
            Signer::Digest(hashed_id8(certificate))
        });
        Ok(Self {
            message: encode_signed(signature.algorithm().hash(), &tbs_data, &signer, &signature),
            tbs_data,
        })
    }

    pub fn with(self, proofs: &Proofs<'_>) -> Vec<u8> {
        [self.message, proofs.encode()].concat()
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Purpose {
    CoSignature,
    VerificationKey,
    EncryptionKey,
}

/// What each of a request's [`Proofs`] signs. It names the recipient, so it cannot be passed on to another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Statement<'a> {
    pub recipient: &'a Certificate,
    pub tbs_data: &'a [u8],
    /// The bytes of which `tbs_data` holds only the SHA-256, if any.
    pub external: &'a [u8],
}

impl<'a> Statement<'a> {
    pub fn new(recipient: &'a Certificate, tbs_data: &'a [u8]) -> Self {
        Self {
            recipient,
            tbs_data,
            external: &[],
        }
    }

    pub fn prove(
        self,
        purpose: Purpose,
        key: Option<&SigningKey>,
    ) -> Result<Option<Signature<'static>>, Error> {
        Ok(key
            .map(|key| signing::sign(key, |algorithm| self.input(purpose, algorithm)))
            .transpose()?)
    }

    pub fn is_proved(
        self,
        purpose: Purpose,
        key: &VerificationKey,
        proof: Option<&Signature<'_>>,
    ) -> bool {
        proof.is_some_and(|proof| verifies(key, &self.input(purpose, key.algorithm()), proof))
    }

    fn input(self, purpose: Purpose, algorithm: postroad_wire::Algorithm) -> Vec<u8> {
        let label = match purpose {
            Purpose::CoSignature => "postroad request co-signature",
            Purpose::VerificationKey => "postroad verification key proof",
            Purpose::EncryptionKey => "postroad encryption key proof",
        };
        labelled(
            label,
            algorithm,
            &[&binding(self.recipient), self.tbs_data, self.external],
        )
    }
}

/// Why a plaintext is not a signed request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Misfit {
    Malformed,
    WrongType,
}

impl Misfit {
    pub fn code<Code: postroad_wire::enrolment::ResponseCode>(self) -> Code {
        if self == Self::Malformed {
            Code::CANNOT_PARSE
        } else {
            Code::BAD_CONTENT_TYPE
        }
    }
}

/// A signed message of the request service, and the proofs that follow it.
pub(super) fn read_signed(plaintext: &[u8]) -> Result<(SignedData<'_>, Proofs<'_>), Misfit> {
    let (message, rest) = Ieee1609Dot2Data::decode(plaintext).map_err(|_| Misfit::Malformed)?;
    let signed = message
        .signed()
        .filter(|signed| signed.header.psid == Psid::CERTIFICATE_REQUEST);
    Ok((
        signed.ok_or(Misfit::WrongType)?.clone(),
        Proofs::decode(rest).map_err(|_| Misfit::Malformed)?,
    ))
}

pub(super) fn read_content<'a>(signed: &SignedData<'a>) -> Result<PkiMessage<'a>, Misfit> {
    PkiMessage::decode(signed.payload.unsecured_data().ok_or(Misfit::WrongType)?)
        .map_err(|_| Misfit::Malformed)
}

pub(super) fn is_signed_by(
    signed: &SignedData<'_>,
    key: &VerificationKey,
    signer: Option<&Certificate>,
) -> bool {
    let is_named = match (signed.signer, signer) {
        (Signer::SelfSigned, None) => true,
        (Signer::Digest(id), Some(certificate)) => id == hashed_id8(certificate),
        (Signer::Certificates(chain), Some(certificate)) => {
            Certificate::decode(chain.first()).as_ref() == Ok(certificate)
        }
        _ => false,
    };
    let input = || primary_input(key.algorithm(), &signed.canonical_tbs_data(), signer);
    is_named && signed.hash == key.algorithm().hash() && verifies(key, &input(), &signed.signature)
}

pub(super) fn is_timely(signed: &SignedData<'_>, now: Time64) -> bool {
    signed
        .header
        .generation_time
        .is_some_and(|time| time.since(now).max(now.since(time)) <= CLOCK_TOLERANCE)
}

/// Names a request whatever its encryption and its signatures' bytes.
pub(super) fn replay_id(signed: &SignedData<'_>) -> [u8; 32] {
    sha256(&[&signed.canonical_tbs_data()])
}

pub(super) fn request_hash(request: &[u8]) -> RequestHash {
    let hash = sha256(&[request]);
    std::array::from_fn(|index| hash[index])
}

pub(super) fn public_key(key: &VerificationKey) -> Option<PublicKey> {
    PublicKey::new(catalogue_entry(key.algorithm()), key.as_bytes()).ok()
}

pub(super) fn verifies(key: &VerificationKey, input: &[u8], signature: &Signature<'_>) -> bool {
    let key = public_key(key)
        .filter(|key| wire_algorithm(key.algorithm()) == Some(signature.algorithm()));
    key.is_some_and(|key| key.verify(input, signature.as_bytes()).is_ok())
}
