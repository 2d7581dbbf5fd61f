package dev.cinnabar.toolkit.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.key.Key;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A command or a script call as RESP words. */
public final class Request {
    /** Recognised by identity, and replaced with the term of the link that carries the request. */
    public static final byte[] TERM = new byte[0];

    private static final byte[] EVAL = "EVAL".getBytes(US_ASCII);
    private static final byte[] EVALSHA = "EVALSHA".getBytes(US_ASCII);
    private static final Script COMMAND = Script.beside(Request.class, "command.lua");
    private static final byte[][] SMALL_NUMBERS = IntStream.range(0, 100)
            .mapToObj(number -> Integer.toString(number).getBytes(US_ASCII))
            .toArray(byte[][]::new);
    private static final int MAX_WORD_BYTES = 512 << 20;
    private static final int MAX_BYTES = 1 << 30;

    public final @Nullable Script script;
    private byte[][] words;
    private int wordCount;
    private long sizeBound = 128;
    private int keyCount;
    private @Nullable Request original;

    private Request(@Nullable Script script, int expectedWords) {
        this.script = script;
        words = new byte[expectedWords][];
    }

    public static Request of(Object... words) {
        return new Request(null, words.length).addAll(words);
    }

    public static Request command(String name, Key key, Object[] args) {
        return new Request(null, args.length + 2).add(name).add(key).addAll(args);
    }

    public static Request script(Script script, List<Key> keys, Object[] args) {
        Request request = new Request(script, 1 + keys.size() + args.length).addWord(digits(keys.size()));
        for (int at = 0; at < keys.size(); at++) {
            request.addWord(keys.get(at).bytes());
        }
        return request.addAll(args);
    }

    /** The same request as a script that keeps its keys' deadlines in {@code index}. A command's keys must come first. */
    public Request storingDeadlines(Key index) {
        int keys = script == null ? keyCount : Integer.parseInt(new String(words[0], US_ASCII));
        Request adapted = new Request((script == null ? COMMAND : script).storingDeadlines(), wordCount + 2)
                .add(keys + 1)
                .addAll(Arrays.copyOfRange(words, 1, 1 + keys))
                .add(index);
        if (script == null) {
            adapted.addWord(words[0]);
        }
        adapted.original = this;
        return adapted.addAll(Arrays.copyOfRange(words, 1 + keys, wordCount));
    }

    /** The form to send while the slot migrates; see {@link Script#withFormerKey}. */
    public Request forMigratingSlot() {
        if (script == null || !script.hasFormerKey) {
            return this;
        }
        Request alone = new Request(script, wordCount)
                .addAll(Arrays.copyOf(words, 2))
                .addWord(words[1])
                .addAll(Arrays.copyOfRange(words, 3, wordCount));
        alone.original = original;
        return alone;
    }

    public boolean storesDeadlines() {
        return original != null;
    }

    private Request addAll(Object[] items) {
        for (Object item : items) {
            add(item);
        }
        return this;
    }

    private Request add(Object word) {
        if (word instanceof byte[] bytes) {
            addWord(bytes);
        } else if (word instanceof Key key) {
            keyCount++;
            addWord(key.bytes());
        } else if (word instanceof String text) {
            addWord(text.getBytes(UTF_8));
        } else if (word instanceof Long || word instanceof Integer) {
            addWord(digits(((Number) word).longValue()));
        } else if (word instanceof Number) {
            addWord(word.toString().getBytes(UTF_8));
        } else if (word instanceof Object[] items) {
            addAll(items);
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

    private Request addWord(byte[] word) {
        sizeBound += word.length + 32L;
        // Redis would drop the connection, and every other caller's commands with it.
        if (word.length > MAX_WORD_BYTES || sizeBound > MAX_BYTES) {
            throw new IllegalArgumentException("Redis takes at most 512 MB in a value and 1 GB in a command");
        }
        if (wordCount == words.length) {
            words = Arrays.copyOf(words, 2 * wordCount + 1);
        }
        words[wordCount++] = word;
        return this;
    }

    private static byte[] digits(long number) {
        return number >= 0 && number < SMALL_NUMBERS.length
                ? SMALL_NUMBERS[(int) number]
                : Long.toString(number).getBytes(US_ASCII);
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
        out.beginRequest(wordCount + (script == null ? 0 : 2));
        if (script != null) {
            out.word(withSource ? EVAL : EVALSHA);
            out.word(withSource ? script.source() : script.sha());
        }
        for (int at = 0; at < wordCount; at++) {
            out.word(words[at] == TERM ? term : words[at]);
        }
    }

    /** The command's or script's name. Arguments are left out: they are users' data. */
    @Override
    public String toString() {
        if (original != null) {
            return original.toString();
        }
        return script != null ? script.toString() : new String(words[0], UTF_8);
    }
}
