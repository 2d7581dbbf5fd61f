package dev.cinnabar.json.internal.document;

import org.jspecify.annotations.Nullable;

/**
 * Finds a large object's members by name: a hash table with linear probing. A slot holds the member's position plus one in the
 * bits that chose the slot, and the rest of the name's hash above them.
 */
final class NameIndex {
    final @Nullable Object owner;
    private final int[] slots;

    private NameIndex(@Nullable Object owner, int[] slots) {
        this.owner = owner;
        this.slots = slots;
    }

    static NameIndex withRoomFor(int members, @Nullable Object owner) {
        return new NameIndex(owner, new int[Integer.highestOneBit(members + members / 2) << 1]);
    }

    NameIndex copy(@Nullable Object newOwner) {
        return new NameIndex(newOwner, slots.clone());
    }

    boolean suits(int members) {
        return members < slots.length - slots.length / 4 && members > slots.length / 16;
    }

    long bytes() {
        return 24 + Text.arrayBytes(4L * slots.length);
    }

    int find(Branch object, Name name) {
        int mask = slots.length - 1;
        int hash = name.hash();
        for (int i = hash & mask; slots[i] != 0; i = (i + 1) & mask) {
            if (((slots[i] ^ hash) & ~mask) == 0 && object.hasNameAt((slots[i] & mask) - 1, name)) {
                return (slots[i] & mask) - 1;
            }
        }
        return -1;
    }

    /** Adds a member, and says whether its name is new. */
    boolean add(Branch object, int position, int hash) {
        int mask = slots.length - 1;
        boolean isNew = true;
        int i = hash & mask;
        for (; slots[i] != 0; i = (i + 1) & mask) {
            isNew &= ((slots[i] ^ hash) & ~mask) != 0
                    || !object.hasNameAt((slots[i] & mask) - 1, object.nameAt(position));
        }
        slots[i] = (hash & ~mask) | (position + 1);
        return isNew;
    }

    /** Like {@link #remove}, this must be called before the object's members are moved. */
    void move(Branch object, int position, int newPosition) {
        slots[slotOf(object, position)] += newPosition - position;
    }

    void remove(Branch object, int position) {
        int mask = slots.length - 1;
        int hole = slotOf(object, position);
        for (int i = (hole + 1) & mask; slots[i] != 0; i = (i + 1) & mask) {
            int home = object.hashAt((slots[i] & mask) - 1);
            if (((i - home) & mask) >= ((i - hole) & mask)) {
                slots[hole] = slots[i];
                hole = i;
            }
        }
        slots[hole] = 0;
    }

    private int slotOf(Branch object, int position) {
        int mask = slots.length - 1;
        int i = object.hashAt(position) & mask;
        while ((slots[i] & mask) != position + 1) {
            i = (i + 1) & mask;
        }
        return i;
    }
}
