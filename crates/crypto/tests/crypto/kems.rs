use postroad_crypto::KemAlgorithm::{self, *};
use postroad_crypto::{Error, KemPublicKey, KemSecretKey};

const STORABLE: [KemAlgorithm; 8] = [
    EciesP256,
    EciesBrainpoolP256,
    X25519,
    MlKem512,
    MlKem768,
    MlKem1024,
    NewHope512Cca,
    NewHope1024Cca,
];

/// Encapsulates to `public_key`, and checks that only the unchanged ciphertext gives `key` the secret.
pub fn assert_encapsulates(key: &KemSecretKey, public_key: &KemPublicKey) {
    let algorithm = key.algorithm();
    let (mut ciphertext, secret) = public_key.encapsulate().unwrap();
    assert_eq!(ciphertext.len(), algorithm.ciphertext_len(), "{algorithm}");
    assert_eq!(
        key.decapsulate(&ciphertext).as_ref(),
        Ok(&secret),
        "{algorithm}"
    );
    assert_ne!(public_key.encapsulate().unwrap().1, secret, "{algorithm}");
    assert!(matches!(
        key.decapsulate(&ciphertext[1..]),
        Err(Error::WrongLength { .. })
    ));
    ciphertext[9] ^= 0x55;
    assert_ne!(key.decapsulate(&ciphertext), Ok(secret), "{algorithm}");
}

#[test]
fn a_stored_key_decapsulates_for_the_same_public_key() {
    for algorithm in STORABLE {
        let key = KemSecretKey::generate(algorithm).unwrap();
        let restored =
            KemSecretKey::from_secret_bytes(algorithm, &key.to_secret_bytes().unwrap()).unwrap();
        assert_eq!(restored.public_key(), key.public_key());
        assert_encapsulates(&restored, key.public_key());
    }
}

#[test]
fn both_sides_of_an_agreement_get_one_secret() {
    for algorithm in [EciesP256, EciesBrainpoolP256, X25519] {
        let [a, b] = [(); 2].map(|()| KemSecretKey::generate(algorithm).unwrap());
        assert_eq!(
            a.agree(b.public_key()).unwrap(),
            b.agree(a.public_key()).unwrap()
        );
    }
}

#[test]
fn an_agreement_refuses_bad_points() {
    let off_curve = [&[4][..], &[1; 64]].concat();
    for (algorithm, point) in [
        (EciesP256, &off_curve[..]),
        (EciesBrainpoolP256, &off_curve),
        (X25519, &[0; 32]),
    ] {
        let key = KemSecretKey::generate(algorithm).unwrap();
        let peer = KemPublicKey::new(algorithm, point).unwrap();
        assert_eq!(
            key.agree(&peer),
            Err(Error::InvalidPublicKey(algorithm.into()))
        );
    }
}

#[test]
fn ml_kem_refuses_damaged_keys() {
    let unreduced = KemPublicKey::new(MlKem768, [0xff; 1184]).unwrap();
    assert_eq!(
        unreduced.encapsulate(),
        Err(Error::InvalidPublicKey(MlKem768.into()))
    );

    let mut secret = KemSecretKey::generate(MlKem768)
        .unwrap()
        .to_secret_bytes()
        .unwrap();
    secret[1200] ^= 1;
    let error = KemSecretKey::from_secret_bytes(MlKem768, &secret).unwrap_err();
    assert_eq!(error, Error::InvalidSecretKey(MlKem768.into()));
}
