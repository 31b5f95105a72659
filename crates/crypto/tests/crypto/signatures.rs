use postroad_crypto::SignatureAlgorithm::{self, *};
use postroad_crypto::{Error, PublicKey, SigningKey, VerifyError, ecdsa, ecqv};

const ECDSA: [SignatureAlgorithm; 5] = [
    EcdsaP256,
    EcdsaP384,
    EcdsaP521,
    EcdsaBrainpoolP256,
    EcdsaBrainpoolP384,
];
const LATTICE: [SignatureAlgorithm; 5] = [MlDsa44, MlDsa65, MlDsa87, Falcon512, Falcon1024];

/// Signs with `key`, and checks that only the right message and signature verify.
pub fn assert_signs(key: &SigningKey, public_key: &PublicKey) {
    let algorithm = key.algorithm();
    assert_eq!(
        public_key.bytes().len(),
        algorithm.public_key_len(),
        "{algorithm}"
    );
    let mut signature = key.sign(b"message").unwrap();
    assert_eq!(
        public_key.verify(b"message", &signature),
        Ok(()),
        "{algorithm}"
    );
    assert_eq!(
        public_key.verify(b"massage", &signature),
        Err(VerifyError::BadSignature)
    );
    let short = public_key.verify(b"message", &signature[1..]);
    assert!(matches!(short, Err(VerifyError::WrongLength { .. })));
    signature[50] ^= 1;
    assert_eq!(
        public_key.verify(b"message", &signature),
        Err(VerifyError::BadSignature)
    );
    for filler in [0, 0xff] {
        signature.fill(filler);
        assert_eq!(
            public_key.verify(b"message", &signature),
            Err(VerifyError::BadSignature)
        );
    }
}

#[test]
fn a_stored_key_signs_for_the_same_public_key() {
    for algorithm in ECDSA.into_iter().chain(LATTICE).chain([SlhDsaShake128s]) {
        let key = SigningKey::generate(algorithm).unwrap();
        let restored =
            SigningKey::from_secret_bytes(algorithm, &key.to_secret_bytes().unwrap()).unwrap();
        assert_eq!(restored.public_key(), key.public_key());
        assert_signs(&restored, key.public_key());
    }
}

#[test]
fn ecdsa_verifies_with_s_negated() {
    for algorithm in ECDSA {
        let key = SigningKey::generate(algorithm).unwrap();
        let signature = key.sign(b"message").unwrap();
        let (r, s) = signature.split_at(signature.len() / 2);
        let negated = ecdsa::negate_s(algorithm, s).unwrap();
        assert_ne!(negated, s);
        assert_eq!(
            key.public_key().verify(b"message", &[r, &negated].concat()),
            Ok(()),
            "{algorithm}"
        );
        for filler in [0, 0xff] {
            let out_of_range = vec![filler; s.len()];
            assert_eq!(
                ecdsa::negate_s(algorithm, &out_of_range),
                Err(Error::InvalidSignature(algorithm))
            );
        }
    }
}

/// With the reconstruction value and the issuer's key both G, the key is (e + 1) G.
#[test]
fn an_implicit_key_uses_the_whole_hash_modulo_the_order() {
    for algorithm in [EcdsaP256, EcdsaBrainpoolP256, EcdsaBrainpoolP384] {
        let scalar = |last| [vec![0; algorithm.secret_key_len() - 1], vec![last]].concat();
        let times_g = |last| {
            SigningKey::from_secret_bytes(algorithm, &scalar(last))
                .unwrap()
                .public_key()
                .clone()
        };
        let key_for =
            |hash: &[u8]| ecqv::reconstruct(algorithm, hash, times_g(1).bytes(), &times_g(1));
        assert_eq!(key_for(&scalar(5)), Ok(times_g(6)));

        let mut hash = ecdsa::negate_s(algorithm, &scalar(1)).unwrap();
        assert_eq!(
            key_for(&hash),
            Err(Error::InvalidPublicKey(algorithm.into())),
            "the point at infinity"
        );
        *hash.last_mut().unwrap() += 6;
        assert_eq!(key_for(&hash), Ok(times_g(6)));
    }
}

#[test]
fn a_point_off_its_curve_is_an_invalid_key() {
    for algorithm in ECDSA {
        let mut point = vec![1; 2 * algorithm.public_key_len() - 1];
        point[0] = 4;
        let key = PublicKey::new(algorithm, point).unwrap();
        assert_eq!(key.parse().unwrap_err(), VerifyError::InvalidKey);
    }
}

#[test]
fn malformed_keys_are_refused_by_name() {
    let error = PublicKey::new(Falcon512, [9; 10]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the falcon-512 public key has 10 bytes instead of 897"
    );
    assert!(PublicKey::new(EcdsaP256, []).is_err());
    assert!(PublicKey::new(EcdsaP256, [5; 33]).is_err());
    for algorithm in ECDSA.into_iter().chain([Falcon512, Falcon1024]) {
        for filler in [0, 0xff] {
            let secret = vec![filler; algorithm.secret_key_len()];
            let error = SigningKey::from_secret_bytes(algorithm, &secret).unwrap_err();
            assert_eq!(error, Error::InvalidSecretKey(algorithm.into()));
        }
    }
}

#[test]
fn threads_share_one_falcon_key() {
    let key = SigningKey::generate(Falcon512).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_signs(&key, key.public_key()));
        }
    });
}

#[test]
fn debug_output_holds_no_secret() {
    let key = SigningKey::from_secret_bytes(EcdsaP256, &[0x17; 32]).unwrap();
    let public_prefix = hex::encode(&key.public_key().bytes()[..8]);
    assert_eq!(
        format!("{key:?}"),
        format!("SigningKey(for PublicKey(ecdsa-p256, {public_prefix}..))")
    );
}
