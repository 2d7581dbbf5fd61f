package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.storage.JsonType;
import dev.cinnabar.server.extension.Call;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A command's changes to one key, which happen whole or not at all. A change of one value checks all that it must, and then calls
 * {@link #begin} and changes the key's document. With several values a later one may fail, so the changes go to a copy, which
 * shares all that they do not touch, and which becomes the key's value at the end.
 */
final class Edit {
    /** Changes one matched value. */
    @FunctionalInterface
    interface Change {
        /** Returns the value to reply with, or null if the target has the wrong type. It may throw only before {@link #begin}. */
        @Nullable
        JsonValue apply(JsonValue target, Edit edit);
    }

    /** A change may add this many bytes without reserving memory first. */
    static final int UNRESERVED_BYTES = 4096;

    // Not final: see "The objects that a command makes and drops" in docs/architecture.md.
    private Call call;
    private int key;
    private String event;
    private JsonDocument document;
    private boolean onCopy;
    private boolean changed;
    private long addedBytes;

    Edit(Call call, int key, JsonDocument document, String event) {
        this.call = call;
        this.key = key;
        this.document = document;
        this.event = event;
    }

    JsonDocument document() {
        return document;
    }

    long addedBytes() {
        return addedBytes;
    }

    /** Keeps the key as it is until {@link #commit}. */
    Edit onCopy() {
        if (!onCopy) {
            assert !changed : "the key has been changed in place";
            document = document.copy();
            onCopy = true;
        }
        return this;
    }

    /** Changes each of the targets, and returns the results in their order. Call {@link #commit} afterwards. */
    List<@Nullable JsonValue> applyTo(List<JsonValue> targets, Change change) {
        if (targets.size() == 1 && !onCopy) {
            return Collections.<@Nullable JsonValue>singletonList(change.apply(targets.get(0), this));
        }
        @Nullable JsonValue[] results = new JsonValue[targets.size()];
        Integer[] order = new Integer[targets.size()];
        Arrays.setAll(order, i -> i);
        // Last to first, so that no change moves a target that is still to come.
        Arrays.sort(order, (a, b) -> JsonValue.compareByPlace(targets.get(b), targets.get(a)));
        for (int i : order) {
            results[i] = change.apply(onCopy().document.refresh(targets.get(i)), this);
        }
        return Arrays.<@Nullable JsonValue>asList(results);
    }

    /** Checks that a value may become a member at this depth, which is 0 for the root. */
    void admit(JsonValue value, int depth) {
        // Each level of nesting takes two brackets, so a short value cannot be too deep, and need not be scanned.
        if (depth + value.length() / 2 > JsonDocument.MAX_NESTING
                && depth > 0
                && depth + value.nesting() > JsonDocument.MAX_NESTING) {
            throw Errors.TOO_DEEP;
        }
    }

    /** Returns the document to change, if it can grow by up to {@code moreText} bytes. */
    JsonDocument begin(long moreText) {
        if (document.length() + moreText > JsonDocument.MAX_LENGTH) {
            throw JsonDocument.TOO_LONG;
        }
        addedBytes += 2 * Math.max(0, moreText);
        if (addedBytes > UNRESERVED_BYTES) {
            call.reserve(addedBytes);
        }
        if (!onCopy) {
            call.update(key, JsonType.INSTANCE, event);
        }
        changed = true;
        return document;
    }

    JsonValue replace(JsonValue target, JsonValue value) {
        admit(value, target.depth());
        begin(value.length() - target.length()).replace(target, value);
        return value;
    }

    /** Returns whether anything was changed. */
    boolean commit() {
        if (onCopy && changed) {
            call.put(key, JsonType.INSTANCE, document, event);
        }
        return changed;
    }
}
