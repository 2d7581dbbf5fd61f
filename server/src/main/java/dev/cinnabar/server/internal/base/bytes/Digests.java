package dev.cinnabar.server.internal.base.bytes;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** The hashes that every JVM has, and ids of the same form. */
public final class Digests {
    public static final int SHA1_BYTES = 20;

    private Digests() {}

    public static MessageDigest newSha1() {
        return named("SHA-1");
    }

    public static String sha1Hex(byte[] data) {
        return HexFormat.of().formatHex(newSha1().digest(data));
    }

    public static String sha256Hex(byte[] data) {
        return HexFormat.of().formatHex(named("SHA-256").digest(data));
    }

    /** Forty hexadecimal digits that are unique, but no secret. */
    public static String randomId() {
        byte[] id = new byte[SHA1_BYTES];
        ThreadLocalRandom.current().nextBytes(id);
        return HexFormat.of().formatHex(id);
    }

    private static MessageDigest named(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has " + algorithm, e);
        }
    }
}
