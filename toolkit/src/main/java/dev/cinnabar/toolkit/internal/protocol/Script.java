package dev.cinnabar.toolkit.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A Lua script from the classpath. Keep it in a static field. */
public final class Script {
    /** The file that gives a script {@code clock()}. */
    public static final String NOW = "/dev/cinnabar/toolkit/internal/now.lua";

    /** Does nothing with its keys. */
    public static final Script NOTHING = beside(Script.class, "nothing.lua");

    private static final Script DEADLINES = beside(Script.class, "deadlines.lua");

    private final String name;
    private final byte[] source;
    private final byte[] sha;
    final boolean hasFormerKey;
    private volatile @Nullable Script storingDeadlines;

    private Script(String name, byte[] source, boolean hasFormerKey) {
        this.hasFormerKey = hasFormerKey;
        this.name = name;
        this.source = source;
        try {
            sha = HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-1").digest(source))
                    .getBytes(US_ASCII);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Loads resources from the package of {@code owner} and joins them, so that earlier files can hold shared functions. */
    public static Script beside(Class<?> owner, String... files) {
        StringBuilder source = new StringBuilder();
        for (String file : files) {
            try (InputStream input = owner.getResourceAsStream(file)) {
                if (input == null) {
                    throw new IllegalArgumentException("There is no " + file + " beside " + owner.getName());
                }
                source.append(new String(input.readAllBytes(), UTF_8)).append('\n');
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return new Script(files[files.length - 1], source.toString().getBytes(UTF_8), false);
    }

    /**
     * This script, whose second key is an earlier name of its first and seldom exists. A slot that is migrating takes no call
     * with a missing key beside another, so there the script is given its first key twice.
     */
    public Script withFormerKey() {
        return new Script(name, source, true);
    }

    /**
     * Several numbers as one argument, which {@code struct.unpack('>dd...')} reads. That costs a server a quarter of what
     * as many arguments and {@code tonumber}s do.
     */
    public static byte[] pack(long... numbers) {
        ByteBuffer packed = ByteBuffer.allocate(Double.BYTES * numbers.length);
        for (long number : numbers) {
            packed.putDouble((double) number);
        }
        return packed.array();
    }

    /** This script after {@code deadlines.lua}, which takes one more key. */
    public Script storingDeadlines() {
        Script known = storingDeadlines;
        if (known == null) {
            known = new Script(
                    name,
                    (new String(DEADLINES.source, UTF_8) + new String(source, UTF_8)).getBytes(UTF_8),
                    hasFormerKey);
            storingDeadlines = known;
        }
        return known;
    }

    byte[] source() {
        return source;
    }

    byte[] sha() {
        return sha;
    }

    @Override
    public String toString() {
        return name;
    }
}
