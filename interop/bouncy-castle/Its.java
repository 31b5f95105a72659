import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.crypto.generators.MLDSAKeyPairGenerator;
import org.bouncycastle.crypto.params.*;
import org.bouncycastle.crypto.signers.MLDSASigner;
import org.bouncycastle.its.*;
import org.bouncycastle.its.bc.*;
import org.bouncycastle.oer.OERInputStream;
import org.bouncycastle.oer.its.ieee1609dot2.*;
import org.bouncycastle.oer.its.ieee1609dot2.basetypes.*;
import org.bouncycastle.oer.its.template.ieee1609dot2.IEEE1609dot2;
import org.bouncycastle.pqc.crypto.falcon.*;

/** Answers each line of standard input, a command and its arguments in hex, with one line. */
public class Its {
    static final HexFormat HEX = HexFormat.of();
    static final SecureRandom RANDOM = new SecureRandom();

    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            byte[][] values = Arrays.stream(words).skip(1).map(HEX::parseHex).toArray(byte[][]::new);
            try {
                System.out.println(answer(words[0], values));
            } catch (Exception failure) {
                System.out.println("failed: " + failure.toString().replace('\n', ' '));
            }
        }
    }

    static Object answer(String command, byte[][] values) throws Exception {
        return switch (command) {
            case "message" -> new ETSISignedData(values[0]).signatureValid(verifier(values[1]));
            case "certificate" -> certificate(values[0]).isSignatureValid(verifier(values[1]));
            case "sign-with-ticket" -> sign(values, true);
            case "sign-with-digest" -> sign(values, false);
            case "falcon-512" -> falcon(FalconParameters.falcon_512, values[0], values[1], values[2]);
            case "falcon-1024" -> falcon(FalconParameters.falcon_1024, values[0], values[1], values[2]);
            case "ml-dsa-44" -> mlDsa(MLDSAParameters.ml_dsa_44, values[0], values[1], values[2]);
            case "ml-dsa-65" -> mlDsa(MLDSAParameters.ml_dsa_65, values[0], values[1], values[2]);
            case "ml-dsa-87" -> mlDsa(MLDSAParameters.ml_dsa_87, values[0], values[1], values[2]);
            default -> throw new IllegalArgumentException(command);
        };
    }

    static ITSCertificate certificate(byte[] encoded) throws Exception {
        var reader = new OERInputStream(new ByteArrayInputStream(encoded));
        return new ITSCertificate(CertificateBase.getInstance(reader.parse(IEEE1609dot2.Certificate.build())));
    }

    static BcITSContentVerifierProvider verifier(byte[] signer) throws Exception {
        return new BcITSContentVerifierProvider(certificate(signer));
    }

    /** Takes a P-256 secret, its ticket, a CAM and a Time64. */
    static String sign(byte[][] values, boolean withTicket) throws Exception {
        var curve = ECNamedDomainParameters.lookup(SECObjectIdentifiers.secp256r1);
        var ticket = certificate(values[1]);
        var signer = new BcITSContentSigner(new ECPrivateKeyParameters(new BigInteger(1, values[0]), curve), ticket);
        var header = HeaderInfo.builder().setPsid(new Psid(36)).setGenerationTime(new Time64(new BigInteger(1, values[3])));
        var builder = ETSISignedDataBuilder.builder(header.createHeaderInfo()).setUnsecuredData(values[2]);
        byte[] hash = signer.getAssociatedCertificateDigest();
        var digest = new HashedId8(Arrays.copyOfRange(hash, hash.length - 8, hash.length));
        return HEX.formatHex((withTicket ? builder.build(signer, List.of(ticket)) : builder.build(signer, digest)).getEncoded());
    }

    /** Whether the signature verifies, then a fresh key and its signature on the same message. */
    static String falcon(FalconParameters set, byte[] message, byte[] key, byte[] padded) {
        // Bouncy Castle leaves out the key's header byte and the signature's padding.
        int length = padded.length;
        while (padded[length - 1] == 0) length--;
        var signer = new FalconSigner();
        signer.init(false, new FalconPublicKeyParameters(set, Arrays.copyOfRange(key, 1, key.length)));
        boolean verifies = signer.verifySignature(message, Arrays.copyOf(padded, length));

        var generator = new FalconKeyPairGenerator();
        generator.init(new FalconKeyGenerationParameters(RANDOM, set));
        var pair = generator.generateKeyPair();
        signer.init(true, pair.getPrivate());
        byte[] signature;
        do signature = signer.generateSignature(message);
        while (signature.length > padded.length);
        String ownKey = HEX.toHexDigits(key[0]) + HEX.formatHex(((FalconPublicKeyParameters) pair.getPublic()).getH());
        return verifies + " " + ownKey + " " + HEX.formatHex(Arrays.copyOf(signature, padded.length));
    }

    static String mlDsa(MLDSAParameters set, byte[] message, byte[] key, byte[] signature) throws Exception {
        var signer = new MLDSASigner();
        signer.init(false, new MLDSAPublicKeyParameters(set, key));
        signer.update(message, 0, message.length);
        boolean verifies = signer.verifySignature(signature);

        var generator = new MLDSAKeyPairGenerator();
        generator.init(new MLDSAKeyGenerationParameters(RANDOM, set));
        var pair = generator.generateKeyPair();
        signer.init(true, pair.getPrivate());
        signer.update(message, 0, message.length);
        String ownKey = HEX.formatHex(((MLDSAPublicKeyParameters) pair.getPublic()).getEncoded());
        return verifies + " " + ownKey + " " + HEX.formatHex(signer.generateSignature());
    }
}
