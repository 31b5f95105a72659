//! The `derived` values of the vectors, computed by today's stack from the rest.
//!
//! The generator writes them, and the tests compute them again.

use postroad_crypto::{KemPublicKey, KemSecretKey};
use postroad_station::Reassembler;
use postroad_station::encryption::{Decrypted, DecryptionKeys, Scheme, decrypt};
use postroad_station::signing::{
    attestation_input, binding, co_signature_input, hash, hashed_id8, list_signature_input,
    message_id, primary_input, to_be_signed_id,
};
use postroad_wire::attestation::Attestation;
use postroad_wire::encrypted::{EncryptedData, EncryptedKey, RecipientInfo};
use postroad_wire::trailer::{Entry, ObjectKind, Trailer, TrailerError, is_continuation};
use postroad_wire::{Algorithm, Certificate, Content, Ieee1609Dot2Data};
use serde_json::{Value, json};

pub fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().expect("a hexadecimal string")).unwrap()
}

pub fn text(bytes: impl AsRef<[u8]>) -> Value {
    hex::encode(bytes).into()
}

/// None, if the key is absent.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn named<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    items(list).iter().find(|item| item["name"] == name)
}

/// Sets `derived` throughout a file of vectors.
pub fn fill(file: &mut Value) {
    let given = file.clone();
    let mut each = |key, derive: &dyn Fn(&Value) -> Option<Value>| {
        let cases = file.get_mut(key).and_then(Value::as_array_mut);
        for case in cases.into_iter().flatten() {
            if let Some(derived) = derive(case) {
                case["derived"] = derived;
            }
        }
    };
    let holder = |name: &Value| Holder::named(&given, name.as_str().unwrap());
    each("certificates", &|case| {
        Some(of_certificate(
            &holder(&case["name"]),
            &holder(&case["issuer"]),
        ))
    });
    each("lists", &|case| {
        let list = bytes(&case["list"]);
        let signer = holder(&case["signer"]);
        Some(of_message(&list, &signer, list_signature_input))
    });
    each("sequences", &|case| {
        case.get("sender")?;
        let ticket = Holder::named(&given, "ticket");
        let derive = |message: &Vec<u8>| of_message(message, &ticket, co_signature_input);
        Some(messages_in(&case["frames"]).iter().map(derive).collect())
    });
    each("trailers", &|case| Some(of_trailer(&bytes(&case["bytes"]))));
    each("encryptions", &|case| Some(of_encryption(case)));
    crate::derive_hashes::fill(file);
}

pub struct Holder {
    pub certificate: Certificate,
    pub attestation: Option<Attestation>,
}

impl Holder {
    pub fn named(file: &Value, name: &str) -> Self {
        let entry = named(&file["certificates"], name).unwrap();
        let attestation = entry.get("attestation").map(bytes);
        Self {
            certificate: Certificate::decode(&bytes(&entry["certificate"])).unwrap(),
            attestation: attestation.map(|bytes| Attestation::decode(&bytes).unwrap()),
        }
    }

    fn attested_algorithm(&self) -> Option<Algorithm> {
        let claims = self.attestation.as_ref()?.claims();
        Some(claims.verification_key.as_ref()?.algorithm())
    }
}

fn of_certificate(subject: &Holder, issuer: &Holder) -> Value {
    let certificate = &subject.certificate;
    let signer = (!certificate.is_self_signed()).then_some(&issuer.certificate);
    let algorithm = certificate.signature().unwrap().algorithm();
    let mut derived = json!({
        "hashed_id8": text(hashed_id8(certificate).0),
        "sha512": text(binding(certificate)),
        "signature_algorithm": algorithm.name(),
        "signature_input": text(primary_input(algorithm, certificate.canonical_tbs(), signer)),
    });
    if let Some(signature) = &certificate.tbs().alt_signature {
        let tbs = certificate.canonical_tbs_without_alt_signature().unwrap();
        derived["alt_signature_input"] = text(primary_input(signature.algorithm(), &tbs, signer));
        derived["to_be_signed_without_alt_signature"] = text(tbs);
        derived["revocation_id"] = text(to_be_signed_id(certificate).unwrap().0);
    }
    if let Some(attestation) = &subject.attestation {
        let claims = attestation.claims();
        let algorithm = attestation.signature().algorithm();
        let signed = attestation.signed_bytes();
        derived["attestation"] = json!({
            "subject": text(claims.subject.0),
            "key_algorithm": subject.attested_algorithm().map(Algorithm::name),
            "kem_algorithm": claims.kem_key.as_ref().map(|key| key.algorithm),
            "required_from": claims.required_from.map(|rule| {
                json!({"time": rule.time.0, "protection": rule.protection.name()})
            }),
            "signature_algorithm": algorithm.name(),
            "signature_input":
                text(attestation_input(algorithm, signed, certificate, &issuer.certificate)),
        });
    }
    derived
}

type CoSignatureInput = fn(Algorithm, &[u8; 64], &[u8]) -> Vec<u8>;

fn of_message(message: &[u8], signer: &Holder, co_signature_input: CoSignatureInput) -> Value {
    let (data, _) = Ieee1609Dot2Data::decode(message).unwrap();
    let signed = data.signed().unwrap();
    let certificate = &signer.certificate;
    let tbs_data = signed.canonical_tbs_data();
    let algorithm = signed.signature.algorithm();
    let mut derived = json!({
        "tbs_data": text(&tbs_data),
        "id": text(message_id(&tbs_data, certificate)),
        "signature_input": text(primary_input(algorithm, &tbs_data, Some(certificate))),
    });
    if let Some(algorithm) = signer.attested_algorithm() {
        let input = co_signature_input(algorithm, &binding(certificate), &tbs_data);
        derived["co_signature_input"] = text(input);
    }
    derived
}

/// A frame's secured message, which is empty in a continuation frame, and its trailer.
pub fn parts(frame: &[u8]) -> (&[u8], Option<Trailer<'_>>) {
    let (message, rest) = match is_continuation(frame) {
        true => (&[][..], frame),
        false => {
            let (data, rest) = Ieee1609Dot2Data::decode(frame).unwrap();
            (data.bytes, rest)
        }
    };
    (message, Trailer::read(rest).unwrap())
}

/// Each message once, whether it came whole, repeated or in pieces.
fn messages_in(frames: &Value) -> Vec<Vec<u8>> {
    let mut reassembler = Reassembler::default();
    let mut messages = vec![];
    let mut head = vec![];
    for frame in items(frames).iter().map(|frame| bytes(&frame["frame"])) {
        let (message, trailer) = parts(&frame);
        messages.extend((!message.is_empty()).then(|| message.to_vec()));
        for piece in trailer.iter().flat_map(Trailer::pieces) {
            match (piece.object.kind, reassembler.add(&piece)) {
                (ObjectKind::Message, Some(whole)) => messages.push(whole),
                (ObjectKind::MessageHead, Some(start)) => head = start,
                (ObjectKind::MessageSignature, Some(end)) => {
                    messages.push([&head[..], &end].concat())
                }
                _ => {}
            }
        }
    }
    messages.dedup();
    messages
}

fn of_trailer(bytes: &[u8]) -> Value {
    let trailer = match Trailer::read(bytes) {
        Ok(Some(trailer)) => trailer,
        Ok(None) => return json!({"outcome": "absent"}),
        Err(TrailerError::Version(_)) => return json!({"outcome": "other-version"}),
        Err(_) => return json!({"outcome": "damaged"}),
    };
    let describe = |entry| match entry {
        Entry::Piece(piece) => json!({
            "entry": "piece",
            "kind": piece.object.kind as u8,
            "split": piece.object.split.name(),
            "subject": text(piece.object.subject),
            "check": text(piece.object.check),
            "length": piece.object.len,
            "piece_length": piece.object.piece_len,
            "index": piece.index,
            "data": text(piece.data),
        }),
        Entry::Request(subjects) => json!({
            "entry": "request",
            "subjects": subjects.iter().map(text).collect::<Value>(),
        }),
        Entry::Tagged(entry) => {
            let mut described =
                json!({"entry": "tag", "margin": entry.margin.0, "tag": text(entry.tag)});
            if let Some(key) = entry.key {
                described["key"] = text(key);
            }
            described
        }
        Entry::Key(entry) => json!({
            "entry": "key",
            "ticket": text(entry.ticket),
            "index": entry.index,
            "key": text(entry.key),
        }),
        Entry::ObjectRequest(kind, subjects) => json!({
            "entry": "object-request",
            "kind": kind as u8,
            "subjects": subjects.iter().map(text).collect::<Value>(),
        }),
        Entry::Unknown { .. } => json!({"entry": "skipped"}),
    };
    json!({"outcome": "read", "entries": trailer.entries().map(describe).collect::<Value>()})
}

/// The recipient of an encryption vector.
pub struct Addressee {
    pub scheme: Scheme,
    certificate: Certificate,
    ecies: Option<KemSecretKey>,
    kem: Option<KemSecretKey>,
}

impl Addressee {
    pub fn of(case: &Value) -> Self {
        let scheme: Scheme = case["name"].as_str().unwrap().parse().unwrap();
        let load = |algorithm, name| {
            let secret = bytes(&case["test_only_secret_keys"][name]);
            KemSecretKey::from_secret_bytes(algorithm, &secret).unwrap()
        };
        let (curve, kem) = scheme.keys();
        Self {
            scheme,
            certificate: Certificate::decode(&bytes(&case["certificate"])).unwrap(),
            ecies: curve.map(|algorithm| load(algorithm, "ecdh")),
            kem: kem.map(|algorithm| load(algorithm, "kem")),
        }
    }

    pub fn decrypt(&self, message: &Value) -> Option<Decrypted> {
        let keys = DecryptionKeys {
            certificate: &self.certificate,
            ecies: self.ecies.as_ref(),
            kem: self.kem.as_ref(),
        };
        decrypt(&bytes(message), keys).ok()
    }
}

/// The stack shows no step before the key, so these follow docs/encryption.md. A test hashes them to the stack's key.
fn of_encryption(case: &Value) -> Value {
    let to = Addressee::of(case);
    let message = bytes(&case["message"]);
    let Content::Encrypted(data) = Ieee1609Dot2Data::decode(&message).unwrap().0.content else {
        panic!("not an encrypted message");
    };
    let RecipientInfo::Certificate(_, key) = &EncryptedData::decode(data).unwrap().recipients[0]
    else {
        panic!("not encrypted to a certificate");
    };
    let agree = |own: &KemSecretKey, point: &[u8]| {
        own.agree(&KemPublicKey::new(own.algorithm(), point).unwrap())
            .unwrap()
            .to_vec()
    };
    let mut derived = match (key, &to.kem, &to.ecies) {
        (EncryptedKey::Extension { bytes, .. }, Some(kem), ecdh) => {
            let (ciphertext, point) = bytes.split_at(kem.algorithm().ciphertext_len());
            let kem_secret = kem.decapsulate(ciphertext).unwrap();
            let ecdh_secret = ecdh.as_ref().map(|own| agree(own, point));
            let input = [
                &kem_secret[..],
                ecdh_secret.as_deref().unwrap_or_default(),
                bytes,
                kem.public_key().bytes(),
                ecdh.as_ref().map_or(&[], |own| own.public_key().bytes()),
                &binding(&to.certificate),
                b"postroad encryption",
                &[to.scheme as u8],
            ];
            json!({
                "kem_secret": text(&kem_secret),
                "ecdh_secret": ecdh_secret.as_ref().map(text),
                "key_input": text(input.concat()),
            })
        }
        (EncryptedKey::EciesP256(key) | EncryptedKey::EciesBrainpoolP256(key), _, Some(own)) => {
            let p1 = hash(
                to.certificate.hash_algorithm(),
                &[to.certificate.canonical()],
            );
            json!({"ecdh_secret": text(agree(own, &key.v.0)), "p1": text(&*p1)})
        }
        _ => panic!("the keys do not suit the scheme"),
    };
    derived["key"] = text(to.decrypt(&case["message"]).unwrap().key.as_bytes());
    derived
}
