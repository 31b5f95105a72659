import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.bouncycastle.crypto.generators.*;
import org.bouncycastle.crypto.params.*;
import org.bouncycastle.crypto.signers.*;

/**
 * Arguments: a message, then any number of (algorithm, public key, signature), in hex.
 * Prints a line for each: whether the signature verifies, then a fresh key and its signature.
 */
public class SignatureExchange {
    static final HexFormat HEX = HexFormat.of();
    static final SecureRandom RANDOM = new SecureRandom();

    public static void main(String[] args) throws Exception {
        byte[] message = args[0].getBytes(StandardCharsets.UTF_8);
        for (int i = 1; i < args.length; i += 3) {
            byte[] key = HEX.parseHex(args[i + 1]);
            byte[] signature = HEX.parseHex(args[i + 2]);
            switch (args[i]) {
                case "slh-dsa-shake-128s" -> slhDsa(message, key, signature);
                case "ml-dsa-44" -> mlDsa(message, key, signature);
                case "lms" -> lms(message, key, signature);
                default -> throw new IllegalArgumentException(args[i]);
            }
        }
    }

    static void slhDsa(byte[] message, byte[] key, byte[] signature) {
        var set = SLHDSAParameters.shake_128s;
        var generator = new SLHDSAKeyPairGenerator();
        generator.init(new SLHDSAKeyGenerationParameters(RANDOM, set));
        var pair = generator.generateKeyPair();
        var signer = new SLHDSASigner();
        signer.init(false, new SLHDSAPublicKeyParameters(set, key));
        boolean verifies = signer.verifySignature(message, signature);
        signer.init(true, pair.getPrivate());
        print(verifies, ((SLHDSAPublicKeyParameters) pair.getPublic()).getEncoded(), signer.generateSignature(message));
    }

    static void mlDsa(byte[] message, byte[] key, byte[] signature) throws Exception {
        var set = MLDSAParameters.ml_dsa_44;
        var generator = new MLDSAKeyPairGenerator();
        generator.init(new MLDSAKeyGenerationParameters(RANDOM, set));
        var pair = generator.generateKeyPair();
        var signer = new MLDSASigner();
        signer.init(false, new MLDSAPublicKeyParameters(set, key));
        signer.update(message, 0, message.length);
        boolean verifies = signer.verifySignature(signature);
        signer.init(true, pair.getPrivate());
        signer.update(message, 0, message.length);
        print(verifies, ((MLDSAPublicKeyParameters) pair.getPublic()).getEncoded(), signer.generateSignature());
    }

    static void lms(byte[] message, byte[] key, byte[] signature) throws Exception {
        var set = new LMSParameters(LMSigParameters.lms_sha256_n32_h10, LMOtsParameters.sha256_n32_w4);
        var generator = new HSSKeyPairGenerator();
        generator.init(new HSSKeyGenerationParameters(new LMSParameters[] {set}, RANDOM));
        var pair = generator.generateKeyPair();
        var signer = new HSSSigner();
        signer.init(false, HSSPublicKeyParameters.getInstance(key));
        boolean verifies = signer.verifySignature(message, signature);
        signer.init(true, pair.getPrivate());
        print(verifies, ((HSSPublicKeyParameters) pair.getPublic()).getEncoded(), signer.generateSignature(message));
    }

    static void print(boolean verifies, byte[] key, byte[] signature) {
        System.out.println(verifies + " " + HEX.formatHex(key) + " " + HEX.formatHex(signature));
    }
}
