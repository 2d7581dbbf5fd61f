package dev.cinnabar.json.internal.document;

import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Slice;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The value of a JSON key. Each change takes a fresh view of its target and cannot fail: the caller checks the limits first. A
 * change leaves the places before its target as they were, so several targets are changed from last to first.
 *
 * <p>{@link #copy} takes constant time, as copies share their branches and runs. Each of those names an <i>owner</i>, and may be
 * changed only if that is the root's owner. Copying leaves the root with none. The next change then invents a new owner, and copies
 * just what it touches.
 */
public final class JsonDocument {
    /** As in RedisJSON. */
    public static final int MAX_NESTING = 127;

    /** The longest text, which is also the longest string that clients and snapshots take. */
    public static final int MAX_LENGTH = 512 * 1024 * 1024;

    /** The index at which to append. */
    public static final int END = -1;

    private static final int OBJECT_BYTES = 32;
    private static final int MAX_SPARE = 127;

    public static final ErrorReply TOO_LONG = new ErrorReply("ERR a JSON document or reply may not exceed 512 MB");

    /** A branch, or the array with the text. Short text may lie in one of the store's pages, and is changed in place. */
    private Object root;

    private int textFrom;
    private int textLength;

    /** Room after flat text that has grown, so that the store need not move it for each small addition. */
    private int spare;

    /** A parsed value may become the root of only one document, which takes it over. */
    public JsonDocument(JsonValue value) {
        setRoot(value);
    }

    private void setRoot(JsonValue value) {
        textFrom = 0;
        spare = 0;
        textLength = value.length();
        root = textLength <= Text.MAX_FLAT ? value.toJson() : Objects.requireNonNull(value.large());
    }

    /** The document that was {@link #packed} into these bytes, which it changes in place. */
    public JsonDocument(Slice packed) {
        root = packed.array();
        textFrom = packed.offset();
        spare = Math.max(0, -packed.array()[textFrom + packed.length() - 1]);
        textLength = packed.length() - spare;
    }

    /**
     * The bytes to store beside the key, if the document is flat. Any spare room follows the text, and ends in its own length as a
     * negative byte, which no JSON ends in.
     */
    public @Nullable Slice packed() {
        return root instanceof byte[] text && textLength <= Text.MAX_FLAT
                ? Slice.of(text, textFrom, textLength + spare)
                : null;
    }

    public JsonValue root() {
        return root instanceof byte[] text
                ? new JsonValue(text, textFrom, textFrom + textLength)
                : new JsonValue().pointAt(root);
    }

    public int length() {
        return root instanceof Branch branch ? branch.length() : textLength;
    }

    /** The heap that the document takes. */
    public long bytes() {
        return OBJECT_BYTES + (root instanceof Branch branch ? branch.bytes : Text.arrayBytes(textLength));
    }

    public JsonDocument copy() {
        if (root instanceof Branch branch) {
            branch.owner = null;
        }
        return new JsonDocument(root());
    }

    /** A fresh view of what is now in a value's place. There must be something. */
    public JsonValue refresh(JsonValue stale) {
        int[] positions = new int[stale.depth];
        for (JsonValue value = stale; value.parent != null; value = value.parent) {
            positions[value.depth - 1] = value.position;
        }
        JsonValue value = root();
        for (int position : positions) {
            value = Objects.requireNonNull(value.child(position));
        }
        return value;
    }

    public void replace(JsonValue target, JsonValue value) {
        JsonValue parent = target.parent;
        if (isShort(target) && isShort(value)) {
            splice(target, target.from, target.to(), value.text, value.from, value.to());
        } else if (parent == null) {
            setRoot(value);
        } else if (parent.branch != null) {
            Branch branch = own(parent);
            int length = branch.length();
            long bytes = branch.bytes;
            branch.set(target.position, null, value);
            countAbove(parent, length, bytes);
        } else {
            splice(target, target.from, target.to(), value.toJson(), 0, value.length());
        }
    }

    private static boolean isShort(JsonValue value) {
        return value.branch == null && value.length() <= Text.MAX_INLINE;
    }

    /** Adds a member that the object does not have. */
    public void add(JsonValue object, Name name, JsonValue value) {
        if (object.branch != null) {
            Branch branch = own(object);
            int length = branch.length();
            long bytes = branch.bytes;
            branch.insert(branch.size, name, value);
            countAbove(object, length, bytes);
            return;
        }
        Buffer member = new Buffer(1 + name.length() + value.length());
        if (!object.isEmptyContainer()) {
            member.add(',');
        }
        member.add(name.text).add(value);
        splice(object, object.to() - 1, object.to() - 1, member.array, 0, member.length);
    }

    /** Inserts values before the element at an index, or at the {@link #END}. */
    public void insert(JsonValue array, int index, List<JsonValue> values) {
        if (array.branch != null) {
            Branch branch = own(array);
            int length = branch.length();
            long bytes = branch.bytes;
            for (int i = 0; i < values.size(); i++) {
                branch.insert(index == END ? branch.size : index + i, null, values.get(i));
            }
            countAbove(array, length, bytes);
            return;
        }
        // Each value gets a comma on both sides, and then those that are not needed are left off.
        Buffer text = new Buffer(values.get(0).length() + 2).add(',');
        for (JsonValue value : values) {
            text.add(value).add(',');
        }
        JsonValue next = index == END ? null : array.child(index);
        int at = next == null ? array.to() - 1 : next.from;
        int from = next == null && !array.isEmptyContainer() ? 0 : 1;
        splice(array, at, at, text.array, from, next == null ? text.length - 1 : text.length);
    }

    /** Removes {@code count} elements that an array has. */
    public void remove(JsonValue array, int index, int count) {
        if (array.branch != null) {
            Branch branch = own(array);
            int length = branch.length();
            long bytes = branch.bytes;
            branch.remove(index, count);
            countAbove(array, length, bytes);
        } else if (count > 0) {
            JsonValue next = array.child(index + count);
            int from = Objects.requireNonNull(array.child(index)).from;
            splice(
                    array,
                    next == null && index > 0 ? from - 1 : from,
                    next == null ? array.to() - 1 : next.from,
                    array.text,
                    0,
                    0);
        }
    }

    /** Removes any value but the root. In an object the last member takes its place, as in RedisJSON. */
    public void remove(JsonValue member) {
        JsonValue parent = Objects.requireNonNull(member.parent);
        if (parent.isArray()) {
            remove(parent, member.position, 1);
        } else if (parent.branch != null) {
            Branch branch = own(parent);
            int length = branch.length();
            long bytes = branch.bytes;
            branch.removeMember(member.position);
            countAbove(parent, length, bytes);
        } else {
            JsonValue last = Objects.requireNonNull(parent.child(parent.size() - 1));
            Buffer rest = new Buffer(parent.length());
            if (last.position > member.position) {
                rest.add(parent.text, last.nameFrom, last.to()).add(parent.text, member.to(), last.nameFrom - 1);
            }
            int from = rest.length == 0 && member.position > 0 ? member.nameFrom - 1 : member.nameFrom;
            splice(parent, from, last.to(), rest.array, 0, rest.length);
        }
    }

    /** Applies a merge patch, as RFC 7396 defines it. */
    public void merge(JsonValue target, JsonValue patch) {
        if (!patch.isObject()) {
            replace(target, patch);
            return;
        }
        if (!target.isObject()) {
            replace(target, JsonValue.EMPTY_OBJECT);
        }
        for (JsonValue change = patch.first(); change != null; change = change.next()) {
            JsonValue member = prepareMerge(refresh(target), change);
            if (member != null) {
                merge(member, change);
            }
        }
    }

    /** Makes a change that is a plain removal or addition. For any other, returns the member to merge it into. */
    private @Nullable JsonValue prepareMerge(JsonValue object, JsonValue change) {
        Name name = change.name();
        JsonValue member = object.member(name);
        if (change.kind() == JsonValue.Kind.NULL) {
            if (member != null) {
                remove(member);
            }
            return null;
        }
        if (member != null) {
            return member;
        }
        add(object, name, change.isObject() ? JsonValue.EMPTY_OBJECT : change);
        return change.isObject() ? refresh(object).member(name) : null;
    }

    /** Replaces a stretch of the short text that {@code within} is part of. */
    private void splice(JsonValue within, int from, int to, byte[] source, int sourceFrom, int sourceTo) {
        JsonValue whole = within;
        while (whole.parent != null && whole.parent.branch == null) {
            whole = whole.parent;
        }
        int added = sourceTo - sourceFrom;
        int newLength = whole.length() - (to - from) + added;
        if (newLength > (whole.parent == null ? Text.MAX_FLAT : Text.MAX_INLINE)) {
            Buffer grown = new Buffer(newLength).add(whole.text, whole.from, from);
            grown.add(source, sourceFrom, sourceTo).add(whole.text, to, whole.to());
            replace(whole, JsonParser.parse(grown.array));
        } else if (whole.parent == null) {
            int at = resizeFlat(from, to, added);
            System.arraycopy(source, sourceFrom, root, at, added);
        } else {
            Branch branch = own(whole.parent);
            int length = branch.length();
            long bytes = branch.bytes;
            branch.splice(whole.position, from, to, source, sourceFrom, added);
            countAbove(whole.parent, length, bytes);
        }
    }

    /** Makes a stretch of flat text {@code length} bytes long, and returns where it now starts. */
    private int resizeFlat(int from, int to, int length) {
        int growth = length - (to - from);
        if (growth == 0) {
            return from;
        }
        byte[] old = (byte[]) root;
        int head = from - textFrom;
        int tail = textFrom + textLength - to;
        textLength += growth;
        spare -= growth;
        if (spare < 0 || spare > MAX_SPARE) {
            spare = growth > 0 ? 4 + textLength / 32 : 0;
            root = new byte[textLength + spare];
            System.arraycopy(old, textFrom, root, 0, head);
            textFrom = 0;
        }
        byte[] text = (byte[]) root;
        System.arraycopy(old, to, text, textFrom + head + length, tail);
        if (spare > 0) {
            text[textFrom + textLength + spare - 1] = (byte) -spare;
        }
        return textFrom + head;
    }

    /** Makes a branch and those above it this document's own, and points their views at them. */
    @SuppressWarnings("ReferenceEquality")
    private Branch own(JsonValue value) {
        Branch branch = Objects.requireNonNull(value.branch);
        if (value.parent == null) {
            assert branch == root : "the view is out of date";
            if (branch.owner == null) {
                branch = branch.copy(new Object());
                root = branch;
            }
        } else {
            Branch above = own(value.parent);
            if (branch.owner != above.owner) {
                branch = branch.copy(above.owner);
                above.relink(value.position, branch);
            }
        }
        value.branch = branch;
        return branch;
    }

    /** Tells the branches above one that changed how much it grew. */
    private static void countAbove(JsonValue changed, int oldLength, long oldBytes) {
        int moreText = changed.length() - oldLength;
        long moreBytes = changed.bytes() - oldBytes;
        for (JsonValue value = changed.parent; value != null; value = value.parent) {
            Objects.requireNonNull(value.branch).count(moreText, moreBytes);
        }
    }
}
