package dev.cinnabar.json.internal.storage;

import dev.cinnabar.json.internal.document.Buffer;
import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;

/** The JSON text of a value that is being read from another encoding. */
final class Transcript {
    private final ValueInput in;
    private final Buffer out = new Buffer(256);
    private boolean afterValue;
    private long reserved;

    Transcript(ValueInput in) {
        this.in = in;
    }

    void open(boolean isObject) {
        separate(false).add(isObject ? '{' : '[');
    }

    void close(boolean isObject) {
        out.add(isObject ? '}' : ']');
        afterValue = true;
    }

    void name(byte[] utf8) {
        separate(false).add(JsonValue.ofString(utf8)).add(':');
    }

    void add(JsonValue value) {
        separate(true).add(value);
    }

    void add(double value) {
        in.check(Double.isFinite(value), "a JSON number is not finite");
        add(Numbers.of(value));
    }

    private Buffer separate(boolean beforeValue) {
        if (out.length() > reserved) {
            in.check(out.length() <= JsonDocument.MAX_LENGTH, "a JSON document is too long");
            reserved = 2L * out.length();
            in.reserve(reserved);
        }
        if (afterValue) {
            out.add(',');
        }
        afterValue = beforeValue;
        return out;
    }

    Slice text() {
        return Slice.of(out.array(), 0, out.length());
    }
}
