package dev.cinnabar.json.internal.document;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/** The name of an object's member, as it stands in canonical text: quoted, and followed by its colon. */
public final class Name {
    /** Seeded, so that nobody can prepare names that collide. */
    private static final Hasher64 HASHER =
            Hashing.komihash5_0(ThreadLocalRandom.current().nextLong());

    byte[] text;
    private int hash;

    Name(byte[] text, int from, int to) {
        this.text = Arrays.copyOfRange(text, from, to);
    }

    private Name(byte[] text) {
        this.text = text;
    }

    public static Name of(byte[] utf8, int from, int to) {
        Buffer out = Text.quote(utf8, from, to, new Buffer(to - from + 3)).add(':');
        return new Name(out.length == out.array.length ? out.array : out.toBytes());
    }

    public byte[] utf8() {
        return Text.unquote(text, 0, text.length - 1);
    }

    public void addTo(Buffer out) {
        out.add(text);
    }

    public int length() {
        return text.length;
    }

    int hash() {
        if (hash == 0) {
            hash = hash(text, 0, text.length);
        }
        return hash;
    }

    static int hash(byte[] text, int from, int to) {
        return (int) HASHER.hashBytesToLong(text, from, to - from);
    }

    /** Whether this is the name at {@code at}. Another name differs no later than at its closing quote. */
    boolean isAt(byte[] other, int at) {
        byte[] text = this.text;
        for (int i = 1; i < text.length - 1; i++) {
            if (text[i] != other[at + i]) {
                return false;
            }
        }
        return true;
    }
}
