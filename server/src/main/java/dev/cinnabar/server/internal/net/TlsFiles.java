package dev.cinnabar.server.internal.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cinnabar.server.internal.base.config.ConfigException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.KeySpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** Turns PEM files, as OpenSSL and certificate authorities write them, into a context for the JDK's TLS. */
final class TlsFiles {
    private static final Pattern BLOCK = Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END", Pattern.DOTALL);
    private static final int MAX_FILE_BYTES = 16 << 20;
    private static final int SEQUENCE = 0x30;
    private static final int OCTET_STRING = 0x04;
    private static final byte[] VERSION_ZERO = {0x02, 0x01, 0x00};

    private TlsFiles() {}

    /** Throws {@link ConfigException} with the name of the file at fault. The authorities may be empty. */
    static SSLContext load(
            String certificateFile, String keyFile, String password, String authorityFile, String authorityFolder) {
        String current = certificateFile;
        try {
            Certificate[] chain = requireCertificates(Path.of(certificateFile)).toArray(new Certificate[0]);
            current = keyFile;
            KeyStore identity = emptyStore();
            char[] unprotected = {};
            identity.setKeyEntry(
                    "own", privateKey(Path.of(keyFile), password, chain[0].getPublicKey()), unprotected, chain);
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(identity, unprotected);

            List<Certificate> authorities = new ArrayList<>();
            if (!authorityFile.isEmpty()) {
                current = authorityFile;
                authorities.addAll(requireCertificates(Path.of(authorityFile)));
            }
            if (!authorityFolder.isEmpty()) {
                current = authorityFolder;
                authorities.addAll(certificatesInFolder(Path.of(authorityFolder)));
            }
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), authorities.isEmpty() ? null : trusting(authorities), null);
            return context;
        } catch (FileSystemException e) {
            throw new ConfigException("can't read " + current + " for TLS", e);
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new ConfigException("can't use " + current + " for TLS: " + e.getMessage(), e);
        }
    }

    private static TrustManager[] trusting(List<Certificate> authorities) throws IOException, GeneralSecurityException {
        KeyStore store = emptyStore();
        for (int i = 0; i < authorities.size(); i++) {
            store.setCertificateEntry("authority" + i, authorities.get(i));
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory.getTrustManagers();
    }

    /** The store lives only in memory, so PKCS12's slow derivation of a key from the password would buy nothing. */
    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static Stream<MatchResult> blocks(Path file, String labelEnd) throws IOException {
        if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()
                || Files.size(file) > MAX_FILE_BYTES) {
            throw new IOException("it is not a PEM file");
        }
        return BLOCK.matcher(Files.readString(file, ISO_8859_1))
                .results()
                .filter(block -> block.group(1).endsWith(labelEnd));
    }

    private static byte[] contents(MatchResult block) {
        return Base64.getMimeDecoder().decode(block.group(2));
    }

    private static List<Certificate> certificates(Path file) throws IOException, GeneralSecurityException {
        CertificateFactory factory = CertificateFactory.getInstance("X.509");
        List<Certificate> found = new ArrayList<>();
        for (MatchResult block : blocks(file, "CERTIFICATE").toList()) {
            found.add(factory.generateCertificate(new ByteArrayInputStream(contents(block))));
        }
        return found;
    }

    private static List<Certificate> requireCertificates(Path file) throws IOException, GeneralSecurityException {
        return someOf(certificates(file));
    }

    private static List<Certificate> certificatesInFolder(Path folder) throws IOException, GeneralSecurityException {
        List<Certificate> found = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, Files::isRegularFile)) {
            for (Path file : files) {
                found.addAll(certificates(file));
            }
        }
        return someOf(found);
    }

    private static List<Certificate> someOf(List<Certificate> found) throws IOException {
        if (found.isEmpty()) {
            throw new IOException("it holds no PEM certificate");
        }
        return found;
    }

    private static PrivateKey privateKey(Path file, String password, PublicKey certified)
            throws IOException, GeneralSecurityException {
        MatchResult block = blocks(file, "PRIVATE KEY")
                .findFirst()
                .orElseThrow(() -> new IOException("it holds no PEM private key"));
        if (block.group(2).contains("Proc-Type")) {
            throw new IOException("its encryption is obsolete; convert it with openssl pkcs8 -topk8");
        }
        KeySpec encoded = switch (block.group(1)) {
            case "PRIVATE KEY" -> new PKCS8EncodedKeySpec(contents(block));
            case "ENCRYPTED PRIVATE KEY" -> decrypt(contents(block), password);
            default -> new PKCS8EncodedKeySpec(withAlgorithm(contents(block), certified));
        };
        PrivateKey key = KeyFactory.getInstance(certified.getAlgorithm()).generatePrivate(encoded);
        requirePair(key, certified);
        return key;
    }

    private static KeySpec decrypt(byte[] encrypted, String password) throws IOException {
        try {
            EncryptedPrivateKeyInfo info = new EncryptedPrivateKeyInfo(encrypted);
            // PBES2, which OpenSSL writes, names the real scheme in its parameters.
            String scheme = info.getAlgName().startsWith("PBEWith")
                    ? info.getAlgName()
                    : String.valueOf(info.getAlgParameters());
            Cipher cipher = Cipher.getInstance(scheme);
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    SecretKeyFactory.getInstance(scheme).generateSecret(new PBEKeySpec(password.toCharArray())),
                    info.getAlgParameters());
            return info.getKeySpec(cipher);
        } catch (IOException | GeneralSecurityException e) {
            throw new IOException("tls-key-file-pass is wrong, or the key is not encrypted with AES", e);
        }
    }

    /** Makes PKCS #8 of a bare RSA or EC key. What it lacks is the algorithm, with which the public key begins. */
    private static byte[] withAlgorithm(byte[] bareKey, PublicKey certified) {
        byte[] publicKey = certified.getEncoded();
        int algorithm = 2 + (publicKey[1] < 0 ? publicKey[1] & 0x7F : 0);
        ByteArrayOutputStream fields = new ByteArrayOutputStream();
        fields.writeBytes(VERSION_ZERO);
        fields.write(publicKey, algorithm, 2 + (publicKey[algorithm + 1] & 0x7F));
        fields.writeBytes(der(OCTET_STRING, bareKey));
        return der(SEQUENCE, fields.toByteArray());
    }

    private static byte[] der(int tag, byte[] contents) {
        ByteArrayOutputStream value = new ByteArrayOutputStream();
        value.write(tag);
        if (contents.length > 0xFF) {
            value.write(0x82);
            value.write(contents.length >> 8);
        } else if (contents.length > 0x7F) {
            value.write(0x81);
        }
        value.write(contents.length);
        value.writeBytes(contents);
        return value.toByteArray();
    }

    /** A key from another certificate would otherwise show only as failed handshakes. */
    private static void requirePair(PrivateKey key, PublicKey certified) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certified);
        if (!signature.verify(signed)) {
            throw new GeneralSecurityException("the key does not belong to the certificate");
        }
    }
}
