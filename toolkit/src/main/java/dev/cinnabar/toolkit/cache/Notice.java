package dev.cinnabar.toolkit.cache;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What instances tell each other: the sender (8 bytes), a letter, and what that calls for. A text is its length (4) and
 * UTF-16.
 *
 * <pre>
 * K, T:  the texts of keys or tags that were invalidated
 * P:     a put's key, and the microseconds for which its value is fresh (8). If it was stored, put.lua adds the version
 *        that it replaced (8), and then the new entry if that is small.
 * other: everything was invalidated
 * </pre>
 */
sealed interface Notice {
    Notice NOTHING = new Invalidated(List.of());
    Notice EVERYTHING = new Invalidated(List.of(Target.EVERYTHING));

    record Invalidated(List<Target> targets) implements Notice {}

    record Replaced(String id, long oldVersion, @Nullable Stored entry, long freshMicros) implements Notice {}

    /** The targets are all of one kind. */
    static byte[] ofInvalidation(long sender, List<Target> targets) {
        int size = 9;
        for (Target target : targets) {
            size += 4 + 2 * target.text().length();
        }
        ByteBuffer notice = ByteBuffer.allocate(size).putLong(sender);
        notice.put((byte) targets.get(0).kind().name().charAt(0));
        targets.forEach(target -> putText(notice, target.text()));
        return notice.array();
    }

    static byte[] ofPut(long sender, String id, long freshMicros) {
        ByteBuffer notice =
                ByteBuffer.allocate(21 + 2 * id.length()).putLong(sender).put((byte) 'P');
        putText(notice, id);
        return notice.putLong(freshMicros).array();
    }

    /** The receiver's own notice means nothing. One that it does not understand removes everything. */
    static Notice read(byte[] bytes, long receiver) {
        ByteBuffer notice = ByteBuffer.wrap(bytes);
        try {
            if (notice.getLong() == receiver) {
                return NOTHING;
            }
            return switch (notice.get()) {
                case 'K' -> readTargets(notice, Target.Kind.KEY);
                case 'T' -> readTargets(notice, Target.Kind.TAG);
                case 'P' -> readPut(notice);
                default -> EVERYTHING;
            };
        } catch (BufferUnderflowException cutShort) {
            return EVERYTHING;
        }
    }

    private static Notice readTargets(ByteBuffer notice, Target.Kind kind) {
        List<Target> targets = new ArrayList<>();
        do {
            targets.add(new Target(kind, readText(notice)));
        } while (notice.hasRemaining());
        return new Invalidated(targets);
    }

    private static Notice readPut(ByteBuffer notice) {
        String id = readText(notice);
        long freshMicros = notice.getLong();
        if (!notice.hasRemaining()) {
            return new Invalidated(List.of(Target.key(id)));
        }
        long oldVersion = notice.getLong();
        byte[] entry = new byte[notice.remaining()];
        notice.get(entry);
        return new Replaced(id, oldVersion, Stored.ifWhole(entry), freshMicros);
    }

    private static void putText(ByteBuffer notice, String text) {
        notice.putInt(text.length());
        for (int at = 0; at < text.length(); at++) {
            notice.putChar(text.charAt(at));
        }
    }

    private static String readText(ByteBuffer notice) {
        int length = notice.getInt();
        if (length < 0 || length > notice.remaining() / 2) {
            throw new BufferUnderflowException();
        }
        char[] text = new char[length];
        for (int at = 0; at < length; at++) {
            text[at] = notice.getChar();
        }
        return new String(text);
    }
}
