package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.Buffer;
import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Layout;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes JSON values as replies, for one server. */
final class Replies {
    /** How a value is given: as JSON text, in RESP3's types, or as text only if it is an object or array. */
    enum Format {
        TEXT,
        EXPAND,
        EXPAND1;

        /** {@code textName} is the command's word for {@link #TEXT}. */
        static Format parse(String word, String textName) {
            return switch (word) {
                case "expand" -> EXPAND;
                case "expand1" -> EXPAND1;
                default -> {
                    if (!word.equals(textName)) {
                        throw Errors.BAD_REPLY_FORMAT;
                    }
                    yield TEXT;
                }
            };
        }
    }

    private final Buffer buffer = new Buffer(1024);

    /** An empty buffer for {@link #send}. */
    Buffer buffer(ReplyWriter reply, long length) {
        reserve(reply, length);
        return buffer.clear().ensureRoom((int) length);
    }

    static void reserve(ReplyWriter reply, long length) {
        if (length > JsonDocument.MAX_LENGTH + 2) {
            throw JsonDocument.TOO_LONG;
        }
        if (length > Edit.UNRESERVED_BYTES) {
            reply.reserve(2 * length);
        }
    }

    void send(ReplyWriter reply, Buffer json, @Nullable Layout layout) {
        Buffer text = layout == null ? json : layout.apply(json, length -> reserve(reply, length));
        reply.bulk(text.array(), 0, text.length());
        json.clear();
    }

    void text(ReplyWriter reply, JsonValue value, @Nullable Layout layout) {
        Slice whole = layout == null ? value.wholeText() : null;
        if (whole != null) {
            reply.bulk(whole);
        } else {
            send(reply, buffer(reply, value.length()).add(value), layout);
        }
    }

    /** The values as the text of one JSON array. */
    void text(ReplyWriter reply, List<? extends @Nullable JsonValue> values, @Nullable Layout layout) {
        send(reply, addArray(values, buffer(reply, arrayLength(values))), layout);
    }

    static long arrayLength(List<? extends @Nullable JsonValue> values) {
        long length = values.isEmpty() ? 2 : 1;
        for (int i = 0; i < values.size(); i++) {
            length += 1 + orNull(values.get(i)).length();
        }
        return length;
    }

    static Buffer addArray(List<? extends @Nullable JsonValue> values, Buffer out) {
        out.add('[');
        for (int i = 0; i < values.size(); i++) {
            (i == 0 ? out : out.add(',')).add(orNull(values.get(i)));
        }
        return out.add(']');
    }

    private static JsonValue orNull(@Nullable JsonValue value) {
        return value == null ? JsonValue.NULL : value;
    }

    /** An array of the values in a format, with nil for those that are absent. */
    void each(ReplyWriter reply, List<? extends @Nullable JsonValue> values, Format format, @Nullable Layout layout) {
        reserve(reply, arrayLength(values));
        reply.array(values.size());
        for (int i = 0; i < values.size(); i++) {
            JsonValue value = values.get(i);
            if (value != null && (format == Format.TEXT || (format == Format.EXPAND1 && value.isContainer()))) {
                text(reply, value, layout);
            } else {
                expanded(reply, orNull(value));
            }
        }
    }

    static void expanded(ReplyWriter reply, JsonValue value) {
        if (!value.isContainer()) {
            scalar(reply, value);
            return;
        }
        if (value.isObject()) {
            reply.map(value.size());
        } else {
            reply.array(value.size());
        }
        for (JsonValue member = value.first(); member != null; member = member.next()) {
            if (value.isObject()) {
                reply.bulk(member.name().utf8());
            }
            expanded(reply, member);
        }
    }

    /** JSON.RESP's form, which needs only RESP2: an object or array is an array that starts with its bracket. */
    static void bracketed(ReplyWriter reply, JsonValue value) {
        if (value.kind() == JsonValue.Kind.BOOLEAN) {
            reply.simple(value.toString());
        } else if (!value.isContainer()) {
            scalar(reply, value);
        } else {
            reply.array(1 + (value.isObject() ? 2L : 1L) * value.size());
            reply.simple(value.isObject() ? "{" : "[");
            for (JsonValue member = value.first(); member != null; member = member.next()) {
                if (value.isObject()) {
                    reply.bulk(member.name().utf8());
                }
                bracketed(reply, member);
            }
        }
    }

    private static void scalar(ReplyWriter reply, JsonValue value) {
        if (value.isLong()) {
            reply.integer(value.longValue());
        } else if (value.isNumber()) {
            reply.real(value.doubleValue());
        } else if (value.isString()) {
            reply.bulk(value.utf8());
        } else if (value.kind() == JsonValue.Kind.BOOLEAN) {
            reply.bool(value.booleanValue());
        } else {
            reply.nil();
        }
    }

    /** What a change through a legacy path replies with: the result for the last value of the right type. */
    static JsonValue last(List<@Nullable JsonValue> results, ErrorReply ifNone) {
        for (int i = results.size() - 1; i >= 0; i--) {
            JsonValue result = results.get(i);
            if (result != null) {
                return result;
            }
        }
        throw ifNone;
    }

    /** What a legacy path stands for in a command that only reads. */
    static JsonValue first(List<JsonValue> matches) {
        if (matches.isEmpty()) {
            throw Errors.NO_PATH;
        }
        return matches.get(0);
    }

    /** The results of a change that gives an integer for each value. */
    void integers(ReplyWriter reply, JsonPath path, List<@Nullable JsonValue> results, ErrorReply ifNone) {
        if (path.isLegacy()) {
            reply.integer(last(results, ifNone).longValue());
        } else {
            each(reply, results, Format.EXPAND, null);
        }
    }
}
