//! A message and its reply under each scheme.

use postroad_pki::{KeySpec, Keys, Profile};
use postroad_station::encryption::{Recipient, Scheme, encrypt_reply};
use postroad_wire::encode_unsecured;
use serde_json::json;

use crate::derive::text;
use crate::traffic::Pki;
use crate::{Outcome, START};

pub fn schemes() -> Outcome {
    const SUITE: &str = "partial:falcon-512";
    let authority = Pki::uniform(SUITE)?.authority;
    let [question, answer] = [&b"test question"[..], b"test answer"].map(encode_unsecured);
    let mut cases = Vec::new();
    for scheme in Scheme::ALL {
        let (ecies, kem) = scheme.keys();
        let keys = Keys::generate(KeySpec {
            ecies,
            kem,
            ..KeySpec::ticket(SUITE.parse()?)
        })?;
        let holder = authority.issue_to(&Profile::ticket(START), keys)?;
        let sent = Recipient::new(&*holder.check_chain()?).encrypt(scheme, &question)?;

        let mut case =
            json!({"name": scheme.name(), "certificate": text(holder.certificate.as_bytes())});
        if let Some(key) = &holder.keys.kem {
            case["kem_public_key"] = text(key.public_key().bytes());
        }
        for (name, key) in [("kem", &holder.keys.kem), ("ecdh", &holder.keys.ecies)] {
            if let Some(key) = key {
                case["test_only_secret_keys"][name] = text(key.to_secret_bytes()?);
            }
        }
        case["plaintext"] = text(&question);
        case["message"] = text(&sent.message);
        case["reply_plaintext"] = text(&answer);
        case["reply"] = text(encrypt_reply(&sent.key, &answer)?);
        if scheme == Scheme::default() {
            // The envelope has 17 bytes before the KEM's ciphertext, and the point follows that.
            let changed = |name: &str, at: usize| {
                let mut message = sent.message.clone();
                message[at] ^= 1;
                json!({"name": name, "message": text(message)})
            };
            case["undecryptable"] = json!([
                changed("a changed KEM ciphertext", 17),
                changed(
                    "the ephemeral point's other sign, which gives the same ECDH secret",
                    17 + 1088
                ),
                changed("a changed tag", sent.message.len() - 1),
            ]);
        }
        cases.push(case);
    }
    Ok(
        json!({"format": 1, "description": "A message and its reply under each scheme.", "encryptions": cases}),
    )
}
