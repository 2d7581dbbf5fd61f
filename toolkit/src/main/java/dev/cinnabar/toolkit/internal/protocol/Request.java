package dev.cinnabar.toolkit.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.key.Key;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A command or a script call as RESP words. */
public final class Request {
    /** Recognised by identity, and replaced with the term of the link that carries the request. */
    public static final byte[] TERM = new byte[0];

    private static final byte[] EVAL = "EVAL".getBytes(US_ASCII);
    private static final byte[] EVALSHA = "EVALSHA".getBytes(US_ASCII);
    private static final Script COMMAND = Script.beside(Request.class, "command.lua");
    private static final int MAX_WORD_BYTES = 512 << 20;
    private static final int MAX_BYTES = 1 << 30;

    public final @Nullable Script script;
    private final List<byte[]> words;
    private long sizeBound = 128;
    private int keyCount;
    private @Nullable Request original;

    private Request(@Nullable Script script, int expectedWords) {
        this.script = script;
        words = new ArrayList<>(expectedWords);
    }

    public static Request of(Object... words) {
        return new Request(null, words.length).add(words);
    }

    public static Request command(String name, Key key, Object[] args) {
        return new Request(null, args.length + 2).add(name).add(key).add(args);
    }

    public static Request script(Script script, List<Key> keys, Object[] args) {
        return new Request(script, 1 + keys.size() + args.length)
                .add(keys.size())
                .add(keys)
                .add(args);
    }

    /** The same request as a script that keeps its keys' deadlines in {@code index}. A command's keys must come first. */
    public Request storingDeadlines(Key index) {
        int keys = script == null ? keyCount : Integer.parseInt(new String(words.get(0), US_ASCII));
        Request adapted = new Request((script == null ? COMMAND : script).storingDeadlines(), words.size() + 2)
                .add(keys + 1)
                .add(words.subList(1, 1 + keys))
                .add(index);
        if (script == null) {
            adapted.add(words.get(0));
        }
        adapted.original = this;
        return adapted.add(words.subList(1 + keys, words.size()));
    }

    /** The form to send while the slot migrates; see {@link Script#withFormerKey}. */
    public Request forMigratingSlot() {
        if (script == null || !script.hasFormerKey) {
            return this;
        }
        Request alone = new Request(script, words.size())
                .add(words.subList(0, 2))
                .add(words.get(1))
                .add(words.subList(3, words.size()));
        alone.original = original;
        return alone;
    }

    public boolean storesDeadlines() {
        return original != null;
    }

    private Request add(Object word) {
        if (word instanceof byte[] bytes) {
            sizeBound += bytes.length + 32L;
            // Redis would drop the connection, and every other caller's commands with it.
            if (bytes.length > MAX_WORD_BYTES || sizeBound > MAX_BYTES) {
                throw new IllegalArgumentException("Redis takes at most 512 MB in a value and 1 GB in a command");
            }
            words.add(bytes);
        } else if (word instanceof Key key) {
            keyCount++;
            add(key.bytes());
        } else if (word instanceof String || word instanceof Number) {
            add(word.toString().getBytes(UTF_8));
        } else if (word instanceof Object[] items) {
            for (Object item : items) {
                add(item);
            }
        } else if (word instanceof Collection<?> items) {
            for (Object item : items) {
                add(item);
            }
        } else {
            throw new IllegalArgumentException("Cannot send a "
                    + requireNonNull(word, "argument").getClass().getName() + " to Redis");
        }
        return this;
    }

    /** At least the size on the wire, without a script's source. */
    public long sizeBound() {
        return sizeBound;
    }

    /** For a plain command without {@link #TERM}. */
    public void encode(RequestWriter out) {
        encode(out, false, TERM);
    }

    public void encode(RequestWriter out, boolean withSource, byte[] term) {
        out.reserve(sizeBound);
        out.beginRequest(words.size() + (script == null ? 0 : 2));
        if (script != null) {
            out.word(withSource ? EVAL : EVALSHA);
            out.word(withSource ? script.source() : script.sha());
        }
        for (byte[] word : words) {
            out.word(word == TERM ? term : word);
        }
    }

    /** The command's or script's name. Arguments are left out: they are users' data. */
    @Override
    public String toString() {
        if (original != null) {
            return original.toString();
        }
        return script != null ? script.toString() : new String(words.get(0), UTF_8);
    }
}
