import java.math.BigInteger;
import java.util.Arrays;
import org.bouncycastle.asn1.x9.ECNamedCurveTable;
import org.bouncycastle.crypto.params.*;
import org.bouncycastle.crypto.signers.*;
import org.bouncycastle.pqc.crypto.falcon.*;

/** protocol.md, "Suites" and "What is signed". */
enum Algorithm {
    ECDSA_P256(0, 33, 64, "SHA-256"),
    ECDSA_BRAINPOOL_P384(2, 49, 96, "SHA-384"),
    FALCON_512(5, 897, 666, "SHA-256"),
    FALCON_1024(48, 1793, 1280, "SHA-512"),
    ML_DSA_44(49, 1312, 2420, "SHA-256"),
    ML_DSA_65(50, 1952, 3309, "SHA-384"),
    ML_DSA_87(51, 2592, 4627, "SHA-512"),
    SLH_DSA_SHAKE_128S(52, 32, 7856, "SHA-256");

    final int id, keyLength, signatureLength;
    final String hash;

    Algorithm(int id, int keyLength, int signatureLength, String hash) {
        this.id = id;
        this.keyLength = keyLength;
        this.signatureLength = signatureLength;
        this.hash = hash;
    }

    /** Reads the tag of a key or signature and, after the extension marker, its length. */
    static Algorithm read(Coer in) {
        int id = in.choice();
        if (id > 1) in.length();
        return Arrays.stream(values()).filter(algorithm -> algorithm.id == id).findFirst().orElseThrow();
    }

    boolean isPostQuantum() {
        return id >= FALCON_512.id;
    }

    /** The value of HashAlgorithm for H. */
    int hashId() {
        return hash.equals("SHA-256") ? 0 : hash.equals("SHA-384") ? 1 : 48;
    }

    byte[] standardInput(byte[] data, byte[] signer) {
        byte[] both = Bytes.join(Bytes.hash(hash, data), Bytes.hash(hash, signer));
        return isPostQuantum() ? Bytes.hash(hash, both) : both;
    }

    byte[] labelled(String label, byte[]... parts) {
        return Bytes.join(Bytes.of(label.length()), Bytes.ascii(label), Bytes.of(id), Bytes.join(parts));
    }

    boolean verifies(byte[] key, byte[] input, byte[] signature) {
        if (signature.length != signatureLength) return false;
        return switch (this) {
            case ECDSA_P256 -> ecdsa("P-256", key, input, signature);
            case ECDSA_BRAINPOOL_P384 -> ecdsa("brainpoolP384r1", key, input, signature);
            case FALCON_512 -> falcon(FalconParameters.falcon_512, key, input, signature);
            case FALCON_1024 -> falcon(FalconParameters.falcon_1024, key, input, signature);
            case ML_DSA_44 -> mlDsa(MLDSAParameters.ml_dsa_44, key, input, signature);
            case ML_DSA_65 -> mlDsa(MLDSAParameters.ml_dsa_65, key, input, signature);
            case ML_DSA_87 -> mlDsa(MLDSAParameters.ml_dsa_87, key, input, signature);
            case SLH_DSA_SHAKE_128S -> {
                var verifier = new SLHDSASigner();
                verifier.init(false, new SLHDSAPublicKeyParameters(SLHDSAParameters.shake_128s, key));
                yield verifier.verifySignature(input, signature);
            }
        };
    }

    private boolean ecdsa(String curve, byte[] key, byte[] input, byte[] signature) {
        var domain = new ECDomainParameters(ECNamedCurveTable.getByName(curve));
        var verifier = new ECDSASigner();
        verifier.init(false, new ECPublicKeyParameters(domain.getCurve().decodePoint(key), domain));
        int half = signature.length / 2;
        BigInteger r = new BigInteger(1, signature, 0, half), s = new BigInteger(1, signature, half, half);
        return verifier.verifySignature(Bytes.hash(hash, input), r, s);
    }

    /** Bouncy Castle takes the key without its header byte, and the signature without its padding. */
    private static boolean falcon(FalconParameters set, byte[] key, byte[] input, byte[] signature) {
        int length = signature.length;
        while (signature[length - 1] == 0) length--;
        var verifier = new FalconSigner();
        verifier.init(false, new FalconPublicKeyParameters(set, Bytes.end(key, key.length - 1)));
        return key[0] == set.getLogN() && verifier.verifySignature(input, Arrays.copyOf(signature, length));
    }

    private static boolean mlDsa(MLDSAParameters set, byte[] key, byte[] input, byte[] signature) {
        var verifier = new MLDSASigner();
        verifier.init(false, new MLDSAPublicKeyParameters(set, key));
        verifier.update(input, 0, input.length);
        return verifier.verifySignature(signature);
    }

    @Override
    public String toString() {
        return name().toLowerCase(java.util.Locale.ROOT).replace('_', '-');
    }

    record Key(Algorithm algorithm, byte[] bytes) {
        static Key read(Coer in) {
            Algorithm algorithm = Algorithm.read(in);
            return new Key(algorithm, algorithm.isPostQuantum() ? in.take(algorithm.keyLength) : point(in, algorithm.keyLength));
        }

        /** In SEC 1's form. The vectors send every point compressed. */
        static byte[] point(Coer in, int length) {
            int form = in.choice();
            Coer.require(form == 2 || form == 3, "a compressed point");
            return Bytes.join(Bytes.of(form), in.take(length - 1));
        }

        boolean verifies(byte[] input, Signature signature) {
            return signature.algorithm == algorithm && algorithm.verifies(bytes, input, signature.bytes);
        }
    }

    record Signature(Algorithm algorithm, byte[] bytes) {
        static Signature read(Coer in) {
            Algorithm algorithm = Algorithm.read(in);
            if (!algorithm.isPostQuantum()) Coer.require(in.choice() != 4, "an r without its y");
            return new Signature(algorithm, in.take(algorithm.signatureLength));
        }
    }
}
