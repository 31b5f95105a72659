//! The key encapsulation mechanisms. Sizes are of public key, secret key and ciphertext.

catalogue! {
    /// A key encapsulation mechanism with its parameter set.
    KemAlgorithm, "key encapsulation mechanism", Kem;

    /// ECIES of IEEE 1609.2 around a 16-byte key: a compressed point, the wrapped key and a tag.
    EciesP256: "ecies-p256", Ecies, level 0, sizes(33, 32, 65), also["ecies", "ecies-nist-p256"];
    EciesBrainpoolP256: "ecies-brainpool-p256", Ecies, level 0, sizes(33, 32, 65), also["ecies-brainpoolP256r1"];
    /// An ephemeral public key as the ciphertext, and the raw shared secret.
    X25519: "x25519", X25519, level 0, sizes(32, 32, 32), also[];

    MlKem512: "ml-kem-512", MlKem, level 1, sizes(800, 1632, 768), also["kyber512"];
    MlKem768: "ml-kem-768", MlKem, level 3, sizes(1184, 2400, 1088), also["kyber768"];
    MlKem1024: "ml-kem-1024", MlKem, level 5, sizes(1568, 3168, 1568), also["kyber1024"];

    NewHope512Cpa: "newhope-512-cpa", NewHope, level 1, sizes(928, 896, 1088), also[];
    NewHope1024Cpa: "newhope-1024-cpa", NewHope, level 5, sizes(1824, 1792, 2176), also[];
    NewHope512Cca: "newhope-512-cca", NewHope, level 1, sizes(928, 1888, 1120), also[];
    NewHope1024Cca: "newhope-1024-cca", NewHope, level 5, sizes(1824, 3680, 2208), also[];

    Hqc128: "hqc-128", Hqc, level 1, sizes(2241, 2321, 4433), also["hqc-1"];
    Hqc192: "hqc-192", Hqc, level 3, sizes(4514, 4602, 8978), also["hqc-3"];
    Hqc256: "hqc-256", Hqc, level 5, sizes(7237, 7333, 14421), also["hqc-5"];

    BikeL1: "bike-l1", Bike, level 1, sizes(1541, 5223, 1573), also[];
    BikeL3: "bike-l3", Bike, level 3, sizes(3083, 10105, 3115), also[];
    BikeL5: "bike-l5", Bike, level 5, sizes(5122, 16494, 5154), also[];

    McEliece348864: "classic-mceliece-348864", ClassicMcEliece, level 1, sizes(261_120, 6492, 96),
        also["mceliece348864"];
    McEliece460896: "classic-mceliece-460896", ClassicMcEliece, level 3, sizes(524_160, 13608, 156),
        also["mceliece460896"];
    McEliece6688128: "classic-mceliece-6688128", ClassicMcEliece, level 5, sizes(1_044_992, 13932, 208),
        also["mceliece6688128"];
    McEliece6960119: "classic-mceliece-6960119", ClassicMcEliece, level 5, sizes(1_047_319, 13948, 194),
        also["mceliece6960119"];
    McEliece8192128: "classic-mceliece-8192128", ClassicMcEliece, level 5, sizes(1_357_824, 14120, 208),
        also["mceliece8192128"];
}

impl KemAlgorithm {
    pub const fn ciphertext_len(self) -> usize {
        self.entry().output_len
    }

    /// Whether this build can run the mechanism.
    pub fn is_available(self) -> bool {
        crate::backend::kem::find(self).is_some()
    }
}
