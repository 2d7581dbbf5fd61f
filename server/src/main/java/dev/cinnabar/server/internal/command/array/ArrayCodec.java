package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import dev.cinnabar.server.internal.rdb.ValueReader;
import dev.cinnabar.server.internal.rdb.ValueWriter;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.value.Frozen;
import java.util.function.Consumer;

/**
 * Saves an array as Redis 8.8 does: the number of elements, whether there has been an insertion and if so its index, and then each
 * element as its index, a tag and its value.
 */
final class ArrayCodec implements ValueReader, ValueWriter {
    private static final int TEXT = 0;
    private static final int INTEGER = 1;
    private static final int FLOAT = 2;
    private static final int SHORT_TEXT = 3;
    private static final int MAX_SHORT_TEXT_BYTES = 7;

    @Override
    public int type(Entry entry) {
        return RdbCode.ARRAY;
    }

    @Override
    public void write(Entry entry, RdbOutput out) {
        start(ArrayValue.of(entry), out).advance(Integer.MAX_VALUE);
    }

    @Override
    public Frozen freeze(Entry entry, RdbOutput out) {
        return start(ArrayValue.of(entry).copy(), out);
    }

    private static Frozen start(ArrayValue array, RdbOutput out) {
        out.writeLength(array.size());
        out.writeLength(array.next == 0 ? 0 : 1);
        if (array.next != 0) {
            out.writeLength(array.next - 1);
        }
        return new Steps(array.elements, element -> {
            out.writeLength(element.index);
            if (element.number != Element.NOT_A_NUMBER) {
                out.writeLength(INTEGER);
                out.writeLong(element.number);
            } else {
                out.writeLength(element.text().length() <= MAX_SHORT_TEXT_BYTES ? SHORT_TEXT : TEXT);
                out.writeString(element.text());
            }
        });
    }

    @Override
    public Frozen asCommands(Entry entry, boolean freezes, Commands out) {
        Bytes key = entry.key().copy();
        ArrayValue array = ArrayValue.of(entry).copy();
        Frozen steps =
                new Steps(array.elements, element -> out.add("ARSET", key, unsigned(element.index), element.text()));
        return count -> {
            boolean complete = steps.advance(count);
            if (complete && array.next != 0) {
                out.add("ARSEEK", key, unsigned(array.next));
            }
            return complete;
        };
    }

    private static Bytes unsigned(long number) {
        return Bytes.of(Long.toUnsignedString(number));
    }

    @Override
    public Entry read(RdbInput in, int type, Database database, Bytes key) {
        Entry entry = ArrayValue.create(database, key);
        ArrayValue array = ArrayValue.of(entry);
        long count = in.readLength();
        long hasCursor = in.readLength();
        RdbException.check(count >= 0 && (hasCursor == 0 || hasCursor == 1), "damaged header of an array");
        array.next = hasCursor == 0 ? 0 : in.readLength() + 1;
        for (long left = count; left > 0; left--) {
            long index = in.readLength();
            RdbException.check(index != ArrayValue.EXHAUSTED, "an array's index is out of range");
            Bytes value = switch (in.readCount()) {
                case TEXT, SHORT_TEXT -> in.readString();
                case INTEGER -> Bytes.of(in.readLong());
                case FLOAT -> spell(in.readDouble());
                default -> throw new RdbException("an array's element has an unknown encoding");
            };
            RdbException.check(array.elements.put(index, value), "an array's index comes twice");
        }
        return entry;
    }

    private static Bytes spell(double value) {
        RdbException.check(Double.isFinite(value), "an array's number is not finite");
        return RedisFloats.spell(value);
    }

    /** Hands over the elements of a tree that does not change, a few at a time. */
    private static final class Steps implements Frozen {
        private final IndexTree elements;
        private final Consumer<Element> sink;
        private long nextIndex;
        private long done;

        Steps(IndexTree elements, Consumer<Element> sink) {
            this.elements = elements;
            this.sink = sink;
        }

        @Override
        public boolean advance(int count) {
            long until = count == Integer.MAX_VALUE ? Long.MAX_VALUE : done + count;
            elements.visit(nextIndex, IndexTree.MAX_INDEX, element -> {
                sink.accept(element);
                nextIndex = element.index + 1;
                return ++done < until;
            });
            return done == elements.size();
        }
    }
}
