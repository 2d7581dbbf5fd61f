package dev.cinnabar.json.internal.storage;

import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;

/**
 * Reads RedisJSON 1's encoding, in which each value is a tag and then its items. An object or array has a count and its members,
 * and an object's member is the tag 0x80, a name and a value.
 */
final class TaggedItems {
    private static final int NULL = 0x01;
    private static final int STRING = 0x02;
    private static final int DOUBLE = 0x04;
    private static final int INTEGER = 0x08;
    private static final int BOOLEAN = 0x10;
    private static final int OBJECT = 0x20;
    private static final int ARRAY = 0x40;
    private static final int MEMBER = 0x80;

    private TaggedItems() {}

    static Slice toJson(ValueInput in) {
        Transcript out = new Transcript(in);
        value(in, out, 0);
        return out.text();
    }

    private static void value(ValueInput in, Transcript out, int depth) {
        int tag = (int) in.readLong(NULL, ARRAY);
        switch (tag) {
            case NULL -> out.add(JsonValue.NULL);
            case STRING -> out.add(JsonValue.ofString(in.readString().toArray()));
            case DOUBLE -> out.add(in.readDouble());
            case INTEGER -> out.add(Numbers.of(in.readLong()));
            case BOOLEAN -> out.add(in.readString().toString().equals("1") ? JsonValue.TRUE : JsonValue.FALSE);
            default -> {
                in.check(tag == OBJECT || tag == ARRAY, "a JSON value has an unknown tag");
                in.check(depth < JsonDocument.MAX_NESTING, "a JSON value is nested too deeply");
                out.open(tag == OBJECT);
                for (long left = in.readLong(0, Integer.MAX_VALUE); left > 0; left--) {
                    if (tag == OBJECT) {
                        in.readLong(MEMBER, MEMBER);
                        out.name(in.readString().toArray());
                    }
                    value(in, out, depth + 1);
                }
                out.close(tag == OBJECT);
            }
        }
    }
}
