//! Others' test vectors: NIST's ACVP, the Falcon submission, RFC 8554 and the CAMP vectors for IEEE 1609.2.

use std::path::Path;

use postroad_crypto::SignatureAlgorithm::{EcdsaP256, Falcon512, Falcon1024, SlhDsaShake192s};
use postroad_crypto::{
    KemAlgorithm, KemPublicKey, KemSecretKey, PublicKey, SigningKey, ecqv, hash,
};
use serde_json::Value;
use slh_dsa::Shake192s;

fn vectors(name: &str) -> String {
    let data = std::env::var("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the test data");
    std::fs::read_to_string(Path::new(&data).join("vectors").join(name)).unwrap()
}

/// Each case of an ACVP file, with its group's fields merged in.
fn acvp(name: &str) -> Vec<Value> {
    let mut file: Value = serde_json::from_str(&vectors(&format!("acvp/{name}.json"))).unwrap();
    let mut cases = Vec::new();
    for group in file["testGroups"].as_array_mut().unwrap() {
        let tests = group["tests"].take();
        for test in tests.as_array().unwrap() {
            let mut case = group.as_object().unwrap().clone();
            case.extend(test.as_object().unwrap().clone());
            cases.push(case.into());
        }
    }
    cases
}

fn bytes(case: &Value, field: &str) -> Vec<u8> {
    hex::decode(case[field].as_str().unwrap()).unwrap()
}

/// The values of all lines `name = HEX`, in order.
fn column(text: &str, name: &str) -> Vec<Vec<u8>> {
    let values = text
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.strip_prefix(" = "));
    values
        .map(|value| hex::decode(value.trim().trim_start_matches("0x")).unwrap())
        .collect()
}

fn points(text: &str, name: &str) -> Vec<Vec<u8>> {
    let coordinates = column(text, &format!("{name}x"))
        .into_iter()
        .zip(column(text, &format!("{name}y")));
    coordinates.map(|(x, y)| [vec![4], x, y].concat()).collect()
}

#[test]
#[ignore = "needs the test data"]
fn ml_dsa_generates_nists_keys() {
    let cases = acvp("ML-DSA-keyGen");
    assert_eq!(cases.len(), 15);
    for case in cases {
        let algorithm = case["parameterSet"].as_str().unwrap().parse().unwrap();
        let key = SigningKey::from_secret_bytes(algorithm, &bytes(&case, "seed")).unwrap();
        assert_eq!(
            key.public_key().bytes(),
            bytes(&case, "pk"),
            "case {}",
            case["tcId"]
        );
    }
}

#[test]
#[ignore = "needs the test data"]
fn ml_kem_decapsulates_to_nists_secrets() {
    let answers = acvp("ML-KEM-encapDecap-expectedResults");
    let mut cases = acvp("ML-KEM-encapDecap-prompt");
    cases.retain(|case| case["function"] == "decapsulation");
    assert_eq!(cases.len(), 30);
    for case in cases {
        let algorithm = case["parameterSet"].as_str().unwrap().parse().unwrap();
        let key = KemSecretKey::from_secret_bytes(algorithm, &bytes(&case, "dk")).unwrap();
        let answer = answers
            .iter()
            .find(|answer| answer["tcId"] == case["tcId"])
            .unwrap();
        assert_eq!(
            *key.decapsulate(&bytes(&case, "c")).unwrap(),
            bytes(answer, "k"),
            "case {}",
            case["tcId"]
        );
    }
}

#[test]
#[ignore = "needs the test data"]
fn falcon_verifies_the_submissions_signatures() {
    for (algorithm, name, header) in [
        (Falcon512, "falcon512", 0x39),
        (Falcon1024, "falcon1024", 0x3a),
    ] {
        let text = vectors(&format!("falcon/{name}-KAT-first10.rsp"));
        let [messages, public_keys, secrets, signed] =
            ["msg", "pk", "sk", "sm"].map(|name| column(&text, name));
        assert_eq!(signed.len(), 10);
        for (index, signed) in signed.iter().enumerate() {
            // A signed message is length, nonce, message, header and body.
            let (nonce, body) = (&signed[2..42], &signed[43 + messages[index].len()..]);
            let mut signature = [&[header], nonce, body].concat();
            signature.resize(algorithm.signature_len(), 0);
            let key = PublicKey::new(algorithm, &public_keys[index]).unwrap();
            assert_eq!(
                key.verify(&messages[index], &signature),
                Ok(()),
                "{name} {index}"
            );
            assert!(key.verify(&messages[index][1..], &signature).is_err());
            assert_eq!(
                SigningKey::from_secret_bytes(algorithm, &secrets[index])
                    .unwrap()
                    .public_key(),
                &key
            );
        }
    }
}

/// NIST's cases use the internal interface, which Postroad does not offer, so this calls the library.
/// The last step ties Postroad's pure signatures to that interface.
#[test]
#[ignore = "needs the test data"]
fn slh_dsa_passes_nists_cases() {
    let cases = |name| {
        acvp(name)
            .into_iter()
            .filter(|case| case["parameterSet"] == "SLH-DSA-SHAKE-192s")
    };
    let verifies = |key: &[u8], message: &[u8], signature: &[u8]| {
        let key = slh_dsa::VerifyingKey::<Shake192s>::try_from(key).unwrap();
        slh_dsa::Signature::try_from(signature)
            .is_ok_and(|signature| key.slh_verify_internal(&[message], &signature).is_ok())
    };

    let keys = cases("SLH-DSA-keyGen").map(|case| {
        let [secret_seed, prf_key, public_seed] =
            ["skSeed", "skPrf", "pkSeed"].map(|field| bytes(&case, field));
        let secret = slh_dsa::SigningKey::<Shake192s>::slh_keygen_internal(
            &secret_seed,
            &prf_key,
            &public_seed,
        );
        assert_eq!(secret.to_bytes().to_vec(), bytes(&case, "sk"));
        let key = SigningKey::from_secret_bytes(SlhDsaShake192s, &bytes(&case, "sk")).unwrap();
        assert_eq!(key.public_key().bytes(), bytes(&case, "pk"));
        key
    });
    let keys: Vec<_> = keys.collect();
    assert_eq!(keys.len(), 10);

    let verdicts = cases("SLH-DSA-sigVer-internal").map(|case| {
        let verdict = verifies(
            &bytes(&case, "pk"),
            &bytes(&case, "message"),
            &bytes(&case, "signature"),
        );
        assert_eq!(case["testPassed"], verdict);
        verdict
    });
    assert_eq!(verdicts.collect::<Vec<_>>(), [true, false]);

    let signature = keys[0].sign(b"message").unwrap();
    assert!(verifies(
        keys[0].public_key().bytes(),
        b"\0\0message",
        &signature
    ));
}

/// The RFC's cases have two levels, unlike the catalogue's set, so this calls the library.
#[test]
#[ignore = "needs the test data"]
fn lms_verifies_the_rfcs_signatures() {
    for case in 1..=2 {
        // Sections begin with `!`, and values with `$`.
        let sections = vectors(&format!("lms/rfc8554_testcase_{case}.txt"));
        let mut sections = sections.split('!').skip(1).map(|section| {
            let values = section
                .split('$')
                .skip(1)
                .map(|rest| rest.split_whitespace().next().unwrap());
            hex::decode(values.collect::<String>()).unwrap()
        });
        let (key, message) = (sections.next().unwrap(), sections.next().unwrap());
        let signature: Vec<u8> = sections.flatten().collect();
        assert!(hbs_lms::verify::<hbs_lms::Sha256_256>(&message, &signature, &key).is_ok());
        assert!(hbs_lms::verify::<hbs_lms::Sha256_256>(&message[1..], &signature, &key).is_err());
    }
}

#[test]
#[ignore = "needs the test data"]
fn implicit_certificates_give_the_known_keys() {
    let text = vectors("ieee1609/implicit.txt");
    let [issuers, values, subjects] = ["QCA", "PU", "QU"].map(|name| points(&text, name));
    let certificates = column(&text, "CertU");
    assert!(certificates.len() >= 2);
    for (index, certificate) in certificates.iter().enumerate() {
        // These vectors follow plain SEC 4, which keeps the hash's leftmost 255 bits.
        let hash = hash::sha256(&[certificate]);
        let e: [u8; 32] = std::array::from_fn(|at| {
            hash[at] >> 1 | at.checked_sub(1).map_or(0, |before| hash[before] << 7)
        });
        let issuer = PublicKey::new(EcdsaP256, &issuers[index]).unwrap();
        let key = ecqv::reconstruct(EcdsaP256, &e, &values[index], &issuer);
        assert_eq!(
            key,
            Ok(PublicKey::new(EcdsaP256, &subjects[index])
                .unwrap()
                .compressed())
        );
    }
}

#[test]
#[ignore = "needs the test data"]
fn ecdh_gives_the_known_secrets() {
    let text = vectors("ieee1609/ecdh.txt");
    let (secrets, peers, shared) = (column(&text, "a"), points(&text, "B"), column(&text, "Z"));
    assert_eq!(shared.len(), 25);
    for (index, shared) in shared.iter().enumerate() {
        let key =
            KemSecretKey::from_secret_bytes(KemAlgorithm::EciesP256, &secrets[index]).unwrap();
        let peer = KemPublicKey::new(KemAlgorithm::EciesP256, &peers[index]).unwrap();
        assert_eq!(*key.agree(&peer).unwrap(), *shared);
        assert_eq!(*key.agree(&peer.compressed()).unwrap(), *shared);
    }
}
