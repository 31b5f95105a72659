import java.io.FileReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Vector;

import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.crypto.util.PrivateKeyFactory;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.operator.jcajce.JcaContentVerifierProviderBuilder;
import org.bouncycastle.tls.*;
import org.bouncycastle.tls.crypto.TlsCryptoParameters;
import org.bouncycastle.tls.crypto.impl.bc.BcDefaultTlsCredentialedSigner;
import org.bouncycastle.tls.crypto.impl.bc.BcTlsCrypto;

/**
 * One TLS 1.3 connection on loopback, with ML-KEM-768, and SLH-DSA-SHAKE-128s at both ends.
 *
 * <p>Usage: {@code TlsPeer server} or {@code TlsPeer client PORT}, in a folder that holds root.pem,
 * own.pem and own.key. The server echoes; the client checks an echo.
 */
public class TlsPeer {
    static final BcTlsCrypto CRYPTO = new BcTlsCrypto();
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final int GROUP = NamedGroup.MLKEM768;
    static final SignatureAndHashAlgorithm SCHEME =
        SignatureScheme.getSignatureAndHashAlgorithm(SignatureScheme.DRAFT_slhdsa_shake_128s);

    public static void main(String[] arguments) throws IOException {
        if (arguments[0].equals("server")) {
            serve();
        } else {
            call(Integer.parseInt(arguments[1]));
        }
    }

    static void serve() throws IOException {
        try (var listener = new ServerSocket(0, 1, LOOPBACK)) {
            System.out.println("ACCEPT " + LOOPBACK.getHostAddress() + ":" + listener.getLocalPort());
            var socket = listener.accept();
            var tls = new TlsServerProtocol(socket.getInputStream(), socket.getOutputStream());
            tls.accept(new Server());
            tls.getInputStream().transferTo(tls.getOutputStream());
            tls.close();
        }
    }

    static void call(int port) throws IOException {
        try (var socket = new Socket(LOOPBACK, port)) {
            var tls = new TlsClientProtocol(socket.getInputStream(), socket.getOutputStream());
            tls.connect(new Client());
            byte[] sent = "there and back".getBytes();
            tls.getOutputStream().write(sent);
            if (!Arrays.equals(sent, tls.getInputStream().readNBytes(sent.length))) {
                throw new IOException("the answer differs");
            }
            System.out.println("echoed");
            tls.close();
        }
    }

    static class Server extends DefaultTlsServer {
        Server() {
            super(CRYPTO);
        }

        @Override
        public int[] getSupportedGroups() {
            return new int[] {GROUP};
        }

        @Override
        public TlsCredentials getCredentials() throws IOException {
            return credentials(context, TlsUtils.EMPTY_BYTES);
        }

        @Override
        public CertificateRequest getCertificateRequest() throws IOException {
            return new CertificateRequest(TlsUtils.EMPTY_BYTES, only(SCHEME), null, null);
        }

        @Override
        public void notifyClientCertificate(Certificate chain) throws IOException {
            verify(chain);
        }
    }

    static class Client extends DefaultTlsClient implements TlsAuthentication {
        Client() {
            super(CRYPTO);
        }

        @Override
        protected ProtocolVersion[] getSupportedVersions() {
            return ProtocolVersion.TLSv13.only();
        }

        @Override
        @SuppressWarnings("rawtypes")
        protected Vector<Integer> getSupportedGroups(Vector roles) {
            return only(GROUP);
        }

        @Override
        protected Vector<SignatureAndHashAlgorithm> getSupportedSignatureAlgorithms() {
            return only(SCHEME);
        }

        @Override
        public TlsAuthentication getAuthentication() {
            return this;
        }

        @Override
        public void notifyServerCertificate(TlsServerCertificate server) throws IOException {
            verify(server.getCertificate());
        }

        @Override
        public TlsCredentials getClientCredentials(CertificateRequest request) throws IOException {
            return credentials(context, request.getCertificateRequestContext());
        }
    }

    static TlsCredentials credentials(TlsContext context, byte[] requestContext) throws IOException {
        var own = CRYPTO.createCertificate(((X509CertificateHolder) read("own.pem")).getEncoded());
        var chain = new Certificate(requestContext, new CertificateEntry[] {new CertificateEntry(own, null)});
        var key = PrivateKeyFactory.createKey((PrivateKeyInfo) read("own.key"));
        return new BcDefaultTlsCredentialedSigner(new TlsCryptoParameters(context), CRYPTO, key, chain, SCHEME);
    }

    /** The library checks the handshake's signature, and leaves the certificate's to us. */
    static void verify(Certificate chain) throws IOException {
        var leaf = new X509CertificateHolder(chain.getCertificateAt(0).getEncoded());
        boolean valid;
        try {
            var builder = new JcaContentVerifierProviderBuilder().setProvider(new BouncyCastleProvider());
            valid = leaf.isSignatureValid(builder.build((X509CertificateHolder) read("root.pem")));
        } catch (Exception cause) {
            throw new IOException(cause);
        }
        if (!valid) {
            throw new TlsFatalAlert(AlertDescription.bad_certificate);
        }
        System.out.println("verified " + leaf.getSubject());
    }

    static Object read(String file) throws IOException {
        try (var parser = new PEMParser(new FileReader(file))) {
            return parser.readObject();
        }
    }

    static <T> Vector<T> only(T item) {
        return new Vector<>(List.of(item));
    }
}
