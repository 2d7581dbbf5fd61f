package dev.cinnabar.json.internal.storage;

import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonParser;
import dev.cinnabar.json.internal.document.TextCursor;
import dev.cinnabar.json.internal.document.TextSink;
import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.extension.ValueOutput;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The type of JSON keys. It writes version 3 of RedisJSON's encoding, which is one string of JSON: RedisJSON and valkey-json both
 * read that. It also reads version 0 ({@link TaggedItems}), 2 (version 3 and then an index's name) and 4 ({@link Cbor}).
 */
public final class JsonType implements DataType<JsonDocument> {
    public static final JsonType INSTANCE = new JsonType();

    private static final int STEP_BYTES = 32 * 1024;

    private JsonType() {}

    @Override
    public String name() {
        return "ReJSON-RL";
    }

    @Override
    public int version() {
        return 3;
    }

    @Override
    public int newestReadableVersion() {
        return 4;
    }

    @Override
    public long bytes(JsonDocument document) {
        return document.bytes();
    }

    @Override
    public JsonDocument copy(JsonDocument document) {
        return document.copy();
    }

    @Override
    public @Nullable Slice pack(JsonDocument document) {
        return document.packed();
    }

    @Override
    public JsonDocument unpack(Slice bytes) {
        return new JsonDocument(bytes);
    }

    @Override
    public void write(JsonDocument document, ValueOutput out) {
        if (document.length() <= STEP_BYTES) {
            Slice text = document.root().wholeText();
            out.writeString(text != null ? text : Slice.of(document.root().toJson()));
        } else {
            out.beginString(document.length());
            document.root().writeTo(appendTo(out));
        }
    }

    @Override
    public BooleanSupplier freeze(JsonDocument document, ValueOutput out) {
        if (document.length() <= STEP_BYTES) {
            return DataType.super.freeze(document, out);
        }
        out.beginString(document.length());
        TextCursor cursor = new TextCursor(document.copy().root());
        return () -> cursor.write(appendTo(out), STEP_BYTES);
    }

    private static TextSink appendTo(ValueOutput out) {
        return (text, from, to) -> out.append(Slice.of(text, from, to - from));
    }

    @Override
    public JsonDocument read(ValueInput in, int version) {
        in.check(version != 1, "JSON has no encoding 1");
        Slice text = version == 0 ? TaggedItems.toJson(in) : version == 4 ? Cbor.toJson(in) : in.readString();
        in.reserve(JsonParser.heapToParse(text.length()));
        JsonDocument document = new JsonDocument(new JsonParser().parseRoot(text, null));
        if (version == 2 && in.readLong() > 0) {
            in.readString();
            in.readString();
        }
        return document;
    }
}
