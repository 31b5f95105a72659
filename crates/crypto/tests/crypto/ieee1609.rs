//! ECIES and its parts against the vectors published for IEEE 1609.2.

use std::collections::HashMap;

use postroad_crypto::ccm::{Key, MAX_PLAINTEXT_LEN, SealError};
use postroad_crypto::{KemAlgorithm, KemPublicKey, KemSecretKey, Zeroizing, ecies};

type Vector = HashMap<String, Vec<u8>>;

/// The `name = 0x...` lines under each "Test Vector" heading.
fn vectors(file: &str) -> Vec<Vector> {
    let folder =
        std::env::var("POSTROAD_TEST_DATA").expect("POSTROAD_TEST_DATA names the data folder");
    let text = std::fs::read_to_string(format!("{folder}/vectors/ieee1609/{file}")).unwrap();
    let field = |line: &str| {
        let (name, digits) = line.split_once(" = 0x")?;
        Some((name.to_owned(), hex::decode(digits.trim()).unwrap()))
    };
    let found: Vec<Vector> = text
        .split("Test Vector #")
        .skip(1)
        .map(|block| block.lines().filter_map(field).collect())
        .collect();
    assert!(found.len() >= 4, "{file}");
    found
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.try_into().unwrap()
}

fn secret(scalar: &[u8]) -> KemSecretKey {
    KemSecretKey::from_secret_bytes(KemAlgorithm::EciesP256, scalar).unwrap()
}

fn point(x: &[u8], y: &[u8]) -> KemPublicKey {
    KemPublicKey::new(KemAlgorithm::EciesP256, [&[4], x, y].concat()).unwrap()
}

/// The file prints the wrapped key a second time in place of `P1`. These are the values of `P1` that
/// IEEE 1609.2 gives for the same four vectors in its annex D.
#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn ecies_matches_its_vectors() {
    let first = "a6b7b52554b4203f7e3acfdb3a3ed8674ee086ce5906a7cac2f8a398306d3be9";
    let second = "05bed5f867b89f30fe5552df414b65b9dd4073fc385d14921c641a145aa12051";
    for (v, p1) in vectors("ecies.txt")
        .iter()
        .zip([first, first, second, second])
    {
        let p1 = hex::decode(p1).unwrap();
        let recipient = point(&v["Rx"], &v["Ry"]);
        let wrapped =
            ecies::danger_wrap_with_ephemeral(&secret(&v["v"]), &recipient, &array(&v["k"]), &p1)
                .unwrap();
        assert_eq!(wrapped.ephemeral, point(&v["Vx"], &v["Vy"]).compressed());
        assert_eq!(
            (wrapped.ciphertext, wrapped.tag),
            (array(&v["C"]), array(&v["T"]))
        );
        assert_eq!(
            *ecies::unwrap(&secret(&v["r"]), &wrapped, &p1).unwrap(),
            array(&v["k"])
        );
    }
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn ecdh_and_mac1_match_their_vectors() {
    for v in vectors("ecdh.txt") {
        assert_eq!(
            *secret(&v["a"]).agree(&point(&v["Bx"], &v["By"])).unwrap(),
            v["Z"]
        );
    }
    for v in vectors("mac1.txt") {
        assert_eq!(ecies::mac1(&v["K"], &v["M"]), array(&v["T"]));
    }
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn aes_ccm_matches_its_vectors() {
    for v in vectors("aesccm.txt") {
        let (key, nonce) = (Key::Aes128(Zeroizing::new(array(&v["K"]))), array(&v["N"]));
        assert_eq!(
            key.danger_seal_with_nonce(&nonce, &v["P"]).unwrap(),
            v["C_T"]
        );
        assert_eq!(*key.open(&nonce, &v["C_T"]).unwrap(), v["P"]);
    }
}

/// The file has inputs only. They are from NIST's ANS X9.63 KDF test (CAVS 12.0), as are these answers.
#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn kdf2_gives_nists_answers() {
    let answers = [
        "443024c3dae66b95e6f5670601558f71",
        "b6295162a7804f5667ba9070f82fa522",
        "c498af77161cc59f2962b9a713e2b215152d139766ce34a776df11866a69bf2e52a13d9c7c6fc878c50c5ea0bc7b00e0\
         da2447cfd874f6cf92f30d0097111485500c90c3af8b487872d04685d14c8d1dc8d7fa08beb0ce0ababc11f0bd496269\
         142d43525a78e5bc79a17f59676a5706dc54d54d4d1f0bd7e386128ec26afc21",
        "c0bd9e38a8f9de14c2acd35b2f3410c6988cf02400543631e0d6a4c1d030365acbf398115e51aaddebdc9590664210f9\
         aa9fed770d4c57edeafa0b8c14f93300865251218c262d63dadc47dfa0e0284826793985137e0a544ec80abf2fdf5ab9\
         0bdaea66204012efe34971dc431d625cd9a329b8217cc8fd0d9f02b13f2f6b0b",
    ];
    for (v, answer) in vectors("kdf.txt").iter().zip(answers) {
        let parameter = v.get("kdp").map_or(&[][..], Vec::as_slice);
        assert_eq!(
            hex::encode(&*ecies::kdf2(&v["ss"], parameter, answer.len() / 2)),
            answer
        );
    }
}

#[test]
fn a_wrapped_key_opens_only_with_its_key_and_context() {
    for curve in [KemAlgorithm::EciesP256, KemAlgorithm::EciesBrainpoolP256] {
        let [owner, other] = [(); 2].map(|()| KemSecretKey::generate(curve).unwrap());
        let wrapped = ecies::wrap(owner.public_key(), &[7; 16], b"context").unwrap();
        assert_eq!(
            *ecies::unwrap(&owner, &wrapped, b"context").unwrap(),
            [7; 16]
        );
        assert!(ecies::unwrap(&owner, &wrapped, b"another").is_err());
        assert!(ecies::unwrap(&other, &wrapped, b"context").is_err());
    }
}

#[test]
fn ccm_refuses_more_than_its_length_field_holds() {
    let len = MAX_PLAINTEXT_LEN + 1;
    assert_eq!(
        Key::generate_128().unwrap().seal(&vec![0; len]),
        Err(SealError::TooLong(len))
    );
}
