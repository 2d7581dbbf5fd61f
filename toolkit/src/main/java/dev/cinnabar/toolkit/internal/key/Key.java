package dev.cinnabar.toolkit.internal.key;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import org.jspecify.annotations.Nullable;

/** The full name of a key or channel. Get one from a {@link KeySpace}, and keep it if it is used often. */
public final class Key {
    private final String text;
    private final byte[] bytes;
    private int slotPlusOne;

    private Key(String text) {
        this.text = text;
        bytes = text.getBytes(UTF_8);
    }

    /** A name taken as it is, with no prefix or escaping: one that was read back from Redis, for instance. */
    public static Key raw(String text) {
        return new Key(text);
    }

    /** {@code <this>:<role>}, in the same slot. The role is a constant of the recipe, without a colon. */
    public Key child(String role) {
        return new Key(text + ':' + role);
    }

    /** {@code <this>:<role>:<id>}, in the same slot. The id may be any text. */
    public Key child(String role, String id) {
        return new Key(text + ':' + role + ':' + KeySpace.escape(id));
    }

    /** The Cluster slot. */
    public int slot() {
        int known = slotPlusOne; // A benign race, as in String.hashCode.
        if (known == 0) {
            known = SlotHash.getSlot(bytes) + 1;
            slotPlusOne = known;
        }
        return known - 1;
    }

    public byte[] bytes() {
        return bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key && text.equals(key.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
