package dev.cinnabar.toolkit.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.toolkit.CinnabarException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A RESP2 reply: nil, an integer, a string or an array. Numbers and strings convert to each other. */
public final class Reply {
    static final Reply NIL = new Reply(null);

    private final @Nullable Object value;

    private record Failure(String message, boolean whole) {
        @Override
        public String toString() {
            return message;
        }
    }

    /** The value is null, a Long, a byte[] or a list of replies. */
    Reply(@Nullable Object value) {
        this.value = value;
    }

    /** An error, which recipes never see. It is not {@code whole} if it was an item of an array. */
    static Reply error(String message, boolean whole) {
        return new Reply(new Failure(message, whole));
    }

    @Nullable
    public String error() {
        return value instanceof Failure failure ? failure.message : null;
    }

    /** Whether an error was the whole reply, and not an item that a script returned after doing some work. */
    public boolean isRefusal() {
        return value instanceof Failure failure && failure.whole;
    }

    /** True also for Lua's {@code false}. */
    public boolean isNil() {
        return value == null;
    }

    public boolean isInteger() {
        return value instanceof Long;
    }

    public boolean isArray() {
        return value instanceof List;
    }

    public long asLong() {
        return value instanceof Long number ? number : Long.parseLong(asString());
    }

    public int asInt() {
        return Math.toIntExact(asLong());
    }

    /** False for nil and the integer 0, true for anything else. */
    public boolean asBoolean() {
        return value instanceof Long number ? number != 0 : value != null;
    }

    public double asDouble() {
        String text = asString();
        return switch (text) {
            case "inf", "+inf" -> Double.POSITIVE_INFINITY;
            case "-inf" -> Double.NEGATIVE_INFINITY;
            default -> Double.parseDouble(text);
        };
    }

    public String asString() {
        return new String(asBytes(), UTF_8);
    }

    /** The string's bytes, not copied. */
    public byte[] asBytes() {
        if (value instanceof byte[] bytes) {
            return bytes;
        }
        if (value instanceof Long number) {
            return number.toString().getBytes(US_ASCII);
        }
        throw new CinnabarException(
                "Expected a string or a number from Redis, but got " + (isNil() ? "nil" : "an array"));
    }

    /** The items of an array; none for nil. */
    @SuppressWarnings("unchecked") // See the constructor.
    public List<Reply> asList() {
        if (value instanceof List<?> items) {
            return (List<Reply>) items;
        }
        if (value == null) {
            return List.of();
        }
        throw new CinnabarException("Expected an array from Redis, but got a single value");
    }

    public List<String> asStrings() {
        return asList().stream().map(Reply::asString).toList();
    }

    public Reply get(int index) {
        return asList().get(index);
    }

    public int size() {
        return asList().size();
    }

    @Override
    public String toString() {
        return value instanceof byte[] ? asString() : isNil() ? "nil" : String.valueOf(value);
    }
}
