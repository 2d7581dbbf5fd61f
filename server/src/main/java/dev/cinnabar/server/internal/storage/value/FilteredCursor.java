package dev.cinnabar.server.internal.storage.value;

import java.util.List;

/** See {@link KeyedValue#select}. */
final class FilteredCursor extends Cursor {
    private final Cursor source;
    private final KeyedValue[] others;
    private final boolean shared;

    FilteredCursor(Cursor source, List<KeyedValue> others, boolean shared) {
        this.source = source;
        this.others = others.toArray(new KeyedValue[0]);
        this.shared = shared;
        member = source.member();
    }

    @Override
    public boolean next() {
        while (source.next()) {
            if (isSelected()) {
                return true;
            }
        }
        return false;
    }

    private boolean isSelected() {
        for (KeyedValue other : others) {
            if (other.contains(member) != shared) {
                return false;
            }
        }
        return true;
    }

    @Override
    public double score() {
        return source.score();
    }
}
