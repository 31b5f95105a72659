//! Signatures exchanged with Bouncy Castle, for the sets that have no known answers.

use std::process::Command;

use postroad_crypto::SignatureAlgorithm::{Lms, MlDsa44, SlhDsaShake128s};
use postroad_crypto::{PublicKey, SigningKey};

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn each_side_verifies_the_others_signatures() {
    let classpath =
        std::env::var("POSTROAD_BC_CLASSPATH").expect("POSTROAD_BC_CLASSPATH names the jars");
    let program = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../interop/bouncy-castle/SignatureExchange.java"
    );
    let algorithms = [SlhDsaShake128s, MlDsa44, Lms];
    let mut java = Command::new("java");
    java.args(["-cp", &classpath, program, "message"]);
    for algorithm in algorithms {
        let key = SigningKey::generate(algorithm).unwrap();
        java.arg(algorithm.name());
        java.args([key.public_key().bytes(), &key.sign(b"message").unwrap()].map(hex::encode));
    }
    let output = java.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let answers = String::from_utf8(output.stdout).unwrap();
    assert_eq!(answers.lines().count(), algorithms.len());
    for (algorithm, answer) in algorithms.into_iter().zip(answers.lines()) {
        let [verdict, key, signature] = answer.split(' ').collect::<Vec<_>>()[..] else {
            panic!("unexpected answer {answer}");
        };
        assert_eq!(verdict, "true", "{algorithm}");
        let key = PublicKey::new(algorithm, hex::decode(key).unwrap()).unwrap();
        assert_eq!(
            key.verify(b"message", &hex::decode(signature).unwrap()),
            Ok(()),
            "{algorithm}"
        );
    }
}
