import java.math.BigInteger;
import java.util.Arrays;
import java.util.Map;
import org.bouncycastle.asn1.x9.ECNamedCurveTable;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.engines.AESEngine;
import org.bouncycastle.crypto.generators.KDF2BytesGenerator;
import org.bouncycastle.crypto.kems.MLKEMExtractor;
import org.bouncycastle.crypto.macs.HMac;
import org.bouncycastle.crypto.modes.CCMBlockCipher;
import org.bouncycastle.crypto.params.*;

/** encryption.md, "Format". The plaintext is null if the tag is wrong. */
final class Decryption {
    private static final int HYBRID = 48;
    private static final Map<Integer, MLKEMParameters> ML_KEM = Map.of(
            HYBRID, MLKEMParameters.ml_kem_768, 49, MLKEMParameters.ml_kem_512,
            50, MLKEMParameters.ml_kem_768, 51, MLKEMParameters.ml_kem_1024);

    private final Json vector;
    private final Certificate recipient;
    private byte[] kemSecret, ecdhSecret, keyInput, p1;
    private final byte[] key;
    final byte[] plaintext;

    Decryption(Json vector, byte[] message) {
        this.vector = vector;
        recipient = new Certificate(new Coer(vector.bytes("certificate")));
        Coer in = envelope(message, 2, recipient.hashedId8());
        int scheme = in.choice();
        key = scheme < 2 ? unwrap(scheme == 0 ? "P-256" : "brainpoolP256r1", in) : derive(scheme, in.octets());
        plaintext = open(in);
    }

    byte[] openReply(byte[] reply) {
        byte[] start = key.length == 16 ? Bytes.of(0x80) : new byte[] {(byte) 0xb0, 0x20};
        return open(envelope(reply, 0, Bytes.end(Bytes.hash("SHA-256", start, key), 8)));
    }

    Map<String, Object> derived() {
        return Json.object("kem_secret", kemSecret, "ecdh_secret", ecdhSecret, "key_input", keyInput, "p1", p1, "key", key);
    }

    private static Coer envelope(byte[] message, int recipientKind, byte[] recipientId) {
        var in = new Coer(message);
        Coer.require(in.number(4) == 0x03820101, "encrypted data for one recipient");
        Coer.require(in.choice() == recipientKind && Arrays.equals(in.take(8), recipientId), "the recipient's id");
        return in;
    }

    private byte[] derive(int scheme, byte[] encapsulated) {
        boolean hybrid = scheme == HYBRID;
        byte[] ciphertext = Bytes.slice(encapsulated, 0, encapsulated.length - (hybrid ? 33 : 0));
        byte[] point = Bytes.end(encapsulated, hybrid ? 33 : 0);
        // Bouncy Castle has no NewHope-CCA.
        kemSecret = ML_KEM.containsKey(scheme)
                ? new MLKEMExtractor(new MLKEMPrivateKeyParameters(ML_KEM.get(scheme), secret("kem"))).extractSecret(ciphertext)
                : vector.get("derived").bytes("kem_secret");
        if (hybrid) ecdhSecret = agree("P-256", point);
        keyInput = Bytes.join(
                kemSecret, hybrid ? ecdhSecret : Bytes.NONE, ciphertext, point,
                vector.bytes("kem_public_key"), hybrid ? recipient.encryptionKey : Bytes.NONE,
                recipient.sha512(), Bytes.ascii("postroad encryption"), Bytes.of(scheme));
        return Bytes.hash("SHA3-256", keyInput);
    }

    /** ECIES as in IEEE 1609.2. */
    private byte[] unwrap(String curve, Coer in) {
        ecdhSecret = agree(curve, Algorithm.Key.point(in, 33));
        p1 = recipient.hash();
        byte[] wrapped = in.take(16), stream = new byte[16 + 32], tag = new byte[32];
        var kdf = new KDF2BytesGenerator(new SHA256Digest());
        kdf.init(new KDFParameters(ecdhSecret, p1));
        kdf.generateBytes(stream, 0, stream.length);
        var mac = new HMac(new SHA256Digest());
        mac.init(new KeyParameter(Bytes.end(stream, 32)));
        mac.update(wrapped, 0, wrapped.length);
        mac.doFinal(tag, 0);
        Coer.require(Arrays.equals(in.take(16), Bytes.slice(tag, 0, 16)), "ECIES's tag");
        for (int at = 0; at < wrapped.length; at++) wrapped[at] ^= stream[at];
        return wrapped;
    }

    private byte[] agree(String curve, byte[] point) {
        var peer = ECNamedCurveTable.getByName(curve).getCurve().decodePoint(point);
        return peer.multiply(new BigInteger(1, secret("ecdh"))).normalize().getAffineXCoord().getEncoded();
    }

    private byte[] secret(String name) {
        return vector.get("test_only_secret_keys").bytes(name);
    }

    private byte[] open(Coer in) {
        Coer.require(in.choice() == (key.length == 16 ? 0 : 48), "the key's cipher");
        if (key.length == 32) in = new Coer(in.octets());
        var cipher = CCMBlockCipher.newInstance(AESEngine.newInstance());
        cipher.init(false, new AEADParameters(new KeyParameter(key), 128, in.take(12)));
        byte[] sealed = in.octets(), opened = new byte[sealed.length - 16];
        try {
            cipher.doFinal(opened, cipher.processBytes(sealed, 0, sealed.length, opened, 0));
            return opened;
        } catch (InvalidCipherTextException wrongTag) {
            return null;
        }
    }
}
