package dev.cinnabar.json.internal.document;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.extension.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A view of a value, which knows its place in its document. It is valid until the document changes; after that,
 * {@link JsonDocument#refresh} finds what is now in that place.
 */
public final class JsonValue {
    /** The types that JSON.TYPE tells apart. */
    public enum Kind {
        NULL,
        BOOLEAN,
        INTEGER,
        NUMBER,
        STRING,
        ARRAY,
        OBJECT;

        public String typeName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final byte[] NO_TEXT = {};

    public static final JsonValue TRUE = ofText("true");
    public static final JsonValue FALSE = ofText("false");
    public static final JsonValue NULL = ofText("null");
    public static final JsonValue ZERO = ofText("0");
    public static final JsonValue EMPTY_ARRAY = ofText("[]");
    public static final JsonValue EMPTY_OBJECT = ofText("{}");

    // The value is a branch, or else text. The end of text is 0 until someone needs it.
    @Nullable
    Branch branch;

    byte[] text = NO_TEXT;
    int from;
    int end;

    // Where the member starts in its parent's text: at its name, if it has one.
    byte[] nameText = NO_TEXT;
    int nameFrom;

    @Nullable
    JsonValue parent;

    int position;
    int depth;

    JsonValue() {}

    JsonValue(byte[] text, int from, int to) {
        this.text = text;
        this.from = from;
        this.end = to;
    }

    static JsonValue ofText(String canonical) {
        return new JsonValue().pointAt(canonical.getBytes(US_ASCII));
    }

    public static JsonValue ofString(byte[] utf8) {
        return new JsonValue()
                .pointAt(Text.quote(utf8, 0, utf8.length, new Buffer(utf8.length + 2))
                        .toBytes());
    }

    JsonValue pointAt(Object branchOrText) {
        if (branchOrText instanceof byte[] whole) {
            text = whole;
            end = whole.length;
        } else {
            branch = (Branch) branchOrText;
        }
        return this;
    }

    /** What a run keeps apart from its text for this value, or null if the value is short. */
    @Nullable
    Object large() {
        if (branch != null || length() <= Text.MAX_INLINE) {
            return branch;
        }
        return from == 0 && end == text.length ? text : toJson();
    }

    /** The same value, no longer tied to the parser or the place that it came from. */
    public JsonValue detach() {
        Object large = large();
        return new JsonValue().pointAt(large != null ? large : Arrays.copyOfRange(text, from, to()));
    }

    int to() {
        if (end == 0) {
            end = Text.skipValue(text, from);
        }
        return end;
    }

    private int firstByte() {
        return branch == null ? text[from] : branch.isObject ? '{' : '[';
    }

    public Kind kind() {
        return switch (firstByte()) {
            case '{' -> Kind.OBJECT;
            case '[' -> Kind.ARRAY;
            case '"' -> Kind.STRING;
            case 't', 'f' -> Kind.BOOLEAN;
            case 'n' -> Kind.NULL;
            default -> Numbers.isInteger(text, from, to()) ? Kind.INTEGER : Kind.NUMBER;
        };
    }

    public boolean isObject() {
        return firstByte() == '{';
    }

    public boolean isArray() {
        return firstByte() == '[';
    }

    public boolean isString() {
        return firstByte() == '"';
    }

    public boolean isNumber() {
        return firstByte() <= '9' && firstByte() != '"';
    }

    public boolean isContainer() {
        return Text.opens(firstByte());
    }

    public boolean isEmptyContainer() {
        return isContainer() && (branch != null ? branch.size == 0 : Text.closes(text[from + 1]));
    }

    public boolean booleanValue() {
        return firstByte() == 't';
    }

    /** Whether this is an integer within the range of a long. The others are those from 2^63 to 2^64 - 1. */
    public boolean isLong() {
        return isNumber() && Numbers.isLong(text, from, to());
    }

    public long longValue() {
        return Numbers.parseLong(text, from, to());
    }

    public double doubleValue() {
        return Numbers.parseDouble(text, from, to());
    }

    public byte[] utf8() {
        return Text.unquote(text, from, to());
    }

    public int utf8Length() {
        return Text.unquotedLength(text, from, to());
    }

    public String stringValue() {
        return new String(utf8(), UTF_8);
    }

    /** This string followed by another. */
    public JsonValue concat(JsonValue suffix) {
        Buffer out = new Buffer(length() + suffix.length() - 2);
        return new JsonValue()
                .pointAt(out.add(text, from, to() - 1).add(suffix.text, suffix.from + 1, suffix.to()).array);
    }

    /** The length of the JSON text. */
    public int length() {
        return branch != null ? branch.length() : to() - from;
    }

    /** The heap that the value takes. */
    public long bytes() {
        return branch != null ? branch.bytes : length();
    }

    /** How many objects and arrays lie within each other here: 0 for a string or a number. */
    public int nesting() {
        return branch != null ? branch.nesting() : isContainer() ? Text.nesting(text, from, to()) : 0;
    }

    public void writeTo(TextSink sink) {
        if (branch != null) {
            branch.writeTo(sink);
        } else {
            sink.add(text, from, to());
        }
    }

    /** The text without a copy, unless it is in several pieces. */
    public @Nullable Slice wholeText() {
        return branch == null ? Slice.of(text, from, to() - from) : null;
    }

    public byte[] toJson() {
        return branch == null ? Arrays.copyOfRange(text, from, to()) : new Buffer(length()).add(this).array;
    }

    @Override
    public String toString() {
        return new String(toJson(), UTF_8);
    }

    public @Nullable JsonValue parent() {
        return parent;
    }

    /** The index among its parent's members. */
    public int position() {
        return position;
    }

    /** How many objects and arrays enclose the value. */
    public int depth() {
        return depth;
    }

    /** The name of a member of an object. */
    public Name name() {
        return new Name(nameText, nameFrom, Text.skipString(nameText, nameFrom) + 1);
    }

    /** The number of members of an object or array. */
    public int size() {
        if (branch != null) {
            return branch.size;
        }
        if (Text.closes(text[from + 1])) {
            return 0;
        }
        int size = 0;
        int at = from;
        do {
            at = Text.skipValue(text, valueAt(at + 1));
            size++;
        } while (text[at] == ',');
        end = at + 1;
        return size;
    }

    /** The first member, or null if there is none or this is no object or array. */
    public @Nullable JsonValue first() {
        return isContainer() ? child(0) : null;
    }

    /** The parent's next member, or null. */
    public @Nullable JsonValue next() {
        return after(1);
    }

    /** The parent's member that is {@code count} places on, or null. */
    public @Nullable JsonValue after(int count) {
        JsonValue parent = Objects.requireNonNull(this.parent);
        if (parent.branch != null) {
            return parent.child(position + count);
        }
        return text[to()] == ',' ? parent.scanTo(position + count, to() + 1, position + 1) : null;
    }

    /** The member of this object or array at an index, or null if it has too few. */
    public @Nullable JsonValue child(int index) {
        if (branch != null) {
            return index < branch.size ? branch.read(index, newChild(index)) : null;
        }
        return Text.closes(text[from + 1]) ? null : scanTo(index, from + 1, 0);
    }

    /** Finds a member of this text, starting from an earlier one. */
    private @Nullable JsonValue scanTo(int index, int at, int indexAt) {
        for (int i = indexAt; i < index; i++) {
            at = Text.skipValue(text, valueAt(at));
            if (text[at++] != ',') {
                return null;
            }
        }
        return childAt(at, index);
    }

    /** The member of that name, or null if there is none or this is no object. */
    public @Nullable JsonValue member(Name name) {
        if (branch != null) {
            int index = branch.isObject ? branch.find(name) : -1;
            return index < 0 ? null : branch.read(index, newChild(index));
        }
        byte[] text = this.text;
        if (text[from] != '{' || text[from + 1] == '}') {
            return null;
        }
        for (int at = from + 1, index = 0; ; index++) {
            if (name.isAt(text, at)) {
                return childAt(at, at + name.text.length, index);
            }
            at = Text.skipValue(text, Text.skipString(text, at) + 1);
            if (text[at++] != ',') {
                return null;
            }
        }
    }

    public List<JsonValue> elements() {
        List<JsonValue> all = new ArrayList<>();
        for (JsonValue member = first(); member != null; member = member.next()) {
            all.add(member);
        }
        return all;
    }

    private int valueAt(int memberStart) {
        return text[from] == '{' ? Text.skipString(text, memberStart) + 1 : memberStart;
    }

    private JsonValue childAt(int memberStart, int index) {
        return childAt(memberStart, valueAt(memberStart), index);
    }

    private JsonValue childAt(int memberStart, int valueStart, int index) {
        JsonValue child = newChild(index);
        child.text = text;
        child.from = valueStart;
        child.nameText = text;
        child.nameFrom = memberStart;
        return child;
    }

    private JsonValue newChild(int index) {
        JsonValue child = new JsonValue();
        child.parent = this;
        child.position = index;
        child.depth = depth + 1;
        return child;
    }

    /** Whether the values are the same, apart from the order of names. 1 and 1.0 differ. */
    public boolean sameAs(JsonValue other) {
        if (firstByte() != other.firstByte() || length() != other.length()) {
            return false;
        }
        if (!isContainer()) {
            return Arrays.equals(text, from, to(), other.text, other.from, other.to());
        }
        // The texts are equally long, so if all of these members match, the other has no more.
        JsonValue theirs = null;
        for (JsonValue mine = first(); mine != null; mine = mine.next()) {
            theirs = isObject() ? other.member(mine.name()) : theirs == null ? other.first() : theirs.next();
            if (theirs == null || !mine.sameAs(theirs)) {
                return false;
            }
        }
        return true;
    }

    /** Orders two values of one document as they stand in its text. A value comes before its members. */
    public static int compareByPlace(JsonValue a, JsonValue b) {
        int order = Integer.compare(a.depth, b.depth);
        while (a.parent != null && b.parent != null) {
            int depths = a.depth - b.depth;
            if (depths == 0 && a.position != b.position) {
                order = Integer.compare(a.position, b.position);
            }
            a = depths >= 0 ? a.parent : a;
            b = depths <= 0 ? b.parent : b;
        }
        return order;
    }

    /** Whether {@code other} is in this value's place, or within it. */
    public boolean contains(JsonValue other) {
        while (other.depth > depth) {
            other = Objects.requireNonNull(other.parent);
        }
        return compareByPlace(this, other) == 0;
    }
}
