/** protocol.md, "ASN.1". The optional fields are null where they are absent. */
final class Attestation {
    final byte[] subject, signedPart;
    Algorithm.Key key;
    Integer kemAlgorithm, requiredProtection;
    Long requiredFrom;
    final Algorithm.Signature signature;

    /** Null for another version. */
    static Attestation read(byte[] bytes) {
        var in = new Coer(bytes);
        Coer.require(in.u8() == 167, "an attestation");
        return in.u8() == 1 ? new Attestation(in) : null;
    }

    private Attestation(Coer in) {
        int preamble = in.u8();
        subject = in.take(8);
        if (Coer.bit(preamble, 0)) key = Algorithm.Key.read(in);
        if (Coer.bit(preamble, 1)) {
            kemAlgorithm = in.u8();
            in.octets();
        }
        if (Coer.bit(preamble, 2)) {
            requiredFrom = in.number(4);
            requiredProtection = in.u8();
        }
        signedPart = in.since(0);
        signature = Algorithm.Signature.read(in);
        Coer.require(in.left() == 0, "nothing after an attestation");
    }

    byte[] signatureInput(Certificate attested, Certificate issuer) {
        return signature.algorithm().labelled("postroad attestation", signedPart, attested.canonical, issuer.sha512());
    }
}
