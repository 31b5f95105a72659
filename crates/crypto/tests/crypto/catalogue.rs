use postroad_crypto::{Algorithm, KemAlgorithm, SignatureAlgorithm};

#[test]
fn every_name_leads_back_to_its_own_entry() {
    for algorithm in Algorithm::all() {
        let old_names = match algorithm {
            Algorithm::Signature(algorithm) => algorithm.old_names(),
            Algorithm::Kem(algorithm) => algorithm.old_names(),
        };
        for name in old_names.iter().chain([&algorithm.name()]) {
            assert_eq!(name.parse(), Ok(algorithm));
            assert_eq!(name.to_uppercase().parse(), Ok(algorithm));
        }
    }
}

#[test]
fn names_are_read_as_papers_print_them() {
    assert_eq!("Dilithium2".parse(), Ok(SignatureAlgorithm::MlDsa44));
    assert_eq!(
        "ECDSA NIST P-256".parse(),
        Ok(SignatureAlgorithm::EcdsaP256)
    );
    assert_eq!(
        "SPHINCS+ 128s-SHAKE256-simple".parse(),
        Ok(SignatureAlgorithm::SlhDsaShake128s)
    );
    assert_eq!(
        "Classic McEliece348864".parse(),
        Ok(KemAlgorithm::McEliece348864)
    );
    assert_eq!("BIKE L3".parse(), Ok(KemAlgorithm::BikeL3));
}

#[test]
fn a_wrong_name_lists_the_right_ones() {
    let message = "kyber768\x1b"
        .parse::<SignatureAlgorithm>()
        .unwrap_err()
        .to_string();
    assert!(
        message.starts_with(
            r#"unknown signature algorithm "kyber768\u{1b}"; choose from: ecdsa-p256, "#
        )
    );
    assert!(message.contains("falcon-512") && !message.contains("ml-kem"));
}
