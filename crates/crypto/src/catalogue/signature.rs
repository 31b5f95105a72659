//! The signature algorithms. Sizes are of public key, secret key and signature.

use super::Family;

catalogue! {
    /// A signature algorithm with its parameter set.
    SignatureAlgorithm, "signature algorithm", Signature;

    EcdsaP256: "ecdsa-p256", Ecdsa, level 0, sizes(33, 32, 64), also["ecdsa", "p256", "ecdsa-nist-p256"];
    EcdsaP384: "ecdsa-p384", Ecdsa, level 0, sizes(49, 48, 96), also["p384", "ecdsa-nist-p384"];
    EcdsaP521: "ecdsa-p521", Ecdsa, level 0, sizes(67, 66, 132), also["p521", "ecdsa-nist-p521"];
    EcdsaBrainpoolP256: "ecdsa-brainpool-p256", Ecdsa, level 0, sizes(33, 32, 64),
        also["brainpool", "brainpool-p256", "brainpoolP256r1", "ecdsa-brainpoolP256r1"];
    EcdsaBrainpoolP384: "ecdsa-brainpool-p384", Ecdsa, level 0, sizes(49, 48, 96),
        also["brainpool-p384", "brainpoolP384r1", "ecdsa-brainpoolP384r1"];

    /// The secret key is the seed of FIPS 204, here and at the other levels.
    MlDsa44: "ml-dsa-44", MlDsa, level 2, sizes(1312, 32, 2420), also["dilithium2"];
    MlDsa65: "ml-dsa-65", MlDsa, level 3, sizes(1952, 32, 3309), also["dilithium3"];
    MlDsa87: "ml-dsa-87", MlDsa, level 5, sizes(2592, 32, 4627), also["dilithium5"];

    /// Falcon as submitted to NIST, with padded signatures. Not FN-DSA.
    Falcon512: "falcon-512", Falcon, level 1, sizes(897, 1281, 666), also["falcon-padded-512"];
    Falcon1024: "falcon-1024", Falcon, level 5, sizes(1793, 2305, 1280), also["falcon-padded-1024"];

    SlhDsaShake128s: "slh-dsa-shake-128s", SlhDsa, level 1, sizes(32, 64, 7856),
        also["sphincs+-128s", "sphincs+-shake-128s-simple", "sphincs+-128s-shake256-simple"];
    SlhDsaShake192s: "slh-dsa-shake-192s", SlhDsa, level 3, sizes(48, 96, 16224),
        also["sphincs+-192s", "sphincs+-shake-192s-simple", "sphincs+-192s-shake256-simple"];
    SlhDsaShake256s: "slh-dsa-shake-256s", SlhDsa, level 5, sizes(64, 128, 29792),
        also["sphincs+-256s", "sphincs+-shake-256s-simple", "sphincs+-256s-shake256-simple"];

    /// One level of LMS_SHA256_M32_H10 with LMOTS_SHA256_N32_W4 (RFC 8554): 1024 signatures a key.
    Lms: "lms", Lms, level 5, sizes(60, 48, 2512), also["lms-sha256-h10-w4"];
    /// XMSS-SHA2_10_256 (RFC 8391): 1024 signatures a key.
    Xmss: "xmss", Xmss, level 5, sizes(68, 136, 2500), also["xmss-sha2-10-256"];

    Mayo1: "mayo-1", Mayo, level 1, sizes(1420, 24, 454), also["mayo"];
    Mayo2: "mayo-2", Mayo, level 1, sizes(4912, 24, 186), also[];
    Mayo3: "mayo-3", Mayo, level 3, sizes(2986, 32, 681), also[];
    Mayo5: "mayo-5", Mayo, level 5, sizes(5554, 40, 964), also[];

    UovIs: "uov-is", Uov, level 1, sizes(412_160, 348_704, 96), also["ov-is"];
    UovIp: "uov-ip", Uov, level 1, sizes(278_432, 237_896, 128), also["uov", "ov-ip"];
    /// `uov-ip` with a compressed public key.
    UovIpPkc: "uov-ip-pkc", Uov, level 1, sizes(43_576, 237_896, 128), also["ov-ip-pkc"];
    UovIii: "uov-iii", Uov, level 3, sizes(1_225_440, 1_044_320, 200), also["ov-iii"];
    UovV: "uov-v", Uov, level 5, sizes(2_869_440, 2_436_704, 260), also["ov-v"];
}

impl SignatureAlgorithm {
    /// Bytes in every signature; for ECDSA, in `r || s`.
    pub const fn signature_len(self) -> usize {
        self.entry().output_len
    }

    pub const fn is_ecdsa(self) -> bool {
        matches!(self.family(), Family::Ecdsa)
    }

    /// Whether signing changes the secret key, so that it must never be copied or restored.
    pub const fn is_stateful(self) -> bool {
        matches!(self.family(), Family::Lms | Family::Xmss)
    }

    /// Whether this build can make the algorithm's keys and signatures.
    pub fn can_sign(self) -> bool {
        crate::backend::signing(self).is_some()
    }
}
