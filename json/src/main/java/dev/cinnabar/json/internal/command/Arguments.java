package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.FloatType;
import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonParser;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.json.internal.storage.JsonType;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the keys, paths and values of one server's commands. */
final class Arguments {
    private static final int CACHED_PATHS = 256;
    private static final int MAX_CACHED_LENGTH = 200;

    private final JsonParser parser = new JsonParser();

    // Applications use a few paths again and again. Each has one slot here, chosen by its hash.
    private final byte[][] pathTexts = new byte[CACHED_PATHS][];
    private final JsonPath[] paths = new JsonPath[CACHED_PATHS];

    /** A key's document, or null if there is no such key. */
    static @Nullable JsonDocument document(Call call, int key) {
        if (call.holds(key, JsonType.INSTANCE)) {
            return call.read(key, JsonType.INSTANCE);
        }
        if (call.exists(key)) {
            throw Errors.WRONG_TYPE;
        }
        return null;
    }

    /** The document of the first key, which must exist. */
    static JsonDocument existing(Call call) {
        JsonDocument document = document(call, 1);
        if (document == null) {
            throw Errors.NO_KEY;
        }
        return document;
    }

    static List<JsonValue> select(Call call, JsonPath path, JsonDocument document) {
        return path.isDefinite() ? path.select(document.root()) : path.select(document.root(), call::reserve);
    }

    /** The path in an argument, or the default if the request has no such argument. */
    JsonPath path(Call call, int index) {
        if (index >= call.count()) {
            return JsonPath.DEFAULT;
        }
        Slice path = call.at(index);
        byte[] text = path.array();
        int from = path.offset();
        int to = from + path.length();
        if (to - from > MAX_CACHED_LENGTH) {
            return JsonPath.compile(text, from, to);
        }
        int hash = 0;
        for (int at = from; at < to; at++) {
            hash = 31 * hash + text[at];
        }
        int slot = (hash ^ hash >>> 8) & (CACHED_PATHS - 1);
        byte[] cached = pathTexts[slot];
        if (cached == null || !Arrays.equals(cached, 0, cached.length, text, from, to)) {
            JsonPath compiled = JsonPath.compile(text, from, to);
            pathTexts[slot] = path.toArray();
            paths[slot] = compiled;
        }
        return paths[slot];
    }

    /** A JSON argument, which is valid until the next is read. */
    JsonValue value(Call call, int index) {
        return parser.parse(json(call, index), null);
    }

    /** A JSON argument that is to be put at a path. */
    JsonValue valueFor(JsonPath path, Call call, int index, @Nullable FloatType floats) {
        return path.isRoot() ? parser.parseRoot(json(call, index), floats) : parser.parse(json(call, index), floats);
    }

    private static Slice json(Call call, int index) {
        Slice text = call.at(index);
        if (text.length() > Edit.UNRESERVED_BYTES) {
            call.reserve(JsonParser.heapToParse(text.length()));
        }
        return text;
    }

    /** The JSON arguments from an index to the end. */
    List<JsonValue> values(Call call, int first) {
        if (first == call.count() - 1) {
            return List.of(value(call, first));
        }
        List<JsonValue> values = new ArrayList<>();
        for (int i = first; i < call.count(); i++) {
            values.add(value(call, i).detach());
        }
        return values;
    }

    static long integer(Call call, int index) {
        return call.longAt(index, Errors.BAD_INTEGER);
    }
}
