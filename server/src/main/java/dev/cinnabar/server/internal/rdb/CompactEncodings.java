package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;

/** The compact encodings that are only read: the set of integers, and the listpack's two forerunners. */
final class CompactEncodings {
    private static final int LONG_LENGTH = 254;

    private CompactEncodings() {}

    /** A width, a count, and the integers in rising order. */
    static final class Intset extends CompactIterator {
        private final int width;
        private long previous;

        Intset(Bytes blob) {
            super(blob, "integer set");
            width = (int) integer(Integer.BYTES);
            check(width == Short.BYTES || width == Integer.BYTES || width == Long.BYTES);
            check(integer(Integer.BYTES) * width == end - at);
        }

        @Override
        public boolean hasNext() {
            return at < end;
        }

        @Override
        public Bytes next() {
            boolean first = at == start + 2 * Integer.BYTES;
            long number = integer(width);
            check(first || number > previous);
            previous = number;
            return Bytes.of(number);
        }
    }

    /** Its size, the last element's position, a count, each element after its forerunner's size, a terminator. */
    static final class Ziplist extends CompactIterator {
        private final long declaredLast;
        private final int declaredCount;
        private int last;
        private int count;

        Ziplist(Bytes blob) {
            super(blob, "ziplist");
            check(integer(Integer.BYTES) == blob.length());
            declaredLast = integer(Integer.BYTES);
            declaredCount = (int) integer(Short.BYTES) & 0xFFFF;
            last = at;
        }

        @Override
        public boolean hasNext() {
            boolean ended = atTerminator();
            check(!ended || (declaredLast == last - start && (declaredCount == count || declaredCount == 0xFFFF)));
            return !ended;
        }

        @Override
        public Bytes next() {
            check(!atTerminator());
            int from = at;
            int previousSize = unsignedByte();
            check((previousSize == LONG_LENGTH ? integer(Integer.BYTES) : previousSize) == from - last);
            last = from;
            count++;
            int first = unsignedByte();
            return switch (first >>> 6) {
                case 0 -> string(first);
                case 1 -> string((first & 0x3F) << 8 | unsignedByte());
                case 2 -> string(Integer.reverseBytes((int) integer(Integer.BYTES)));
                default -> Bytes.of(number(first));
            };
        }

        private long number(int encoding) {
            return switch (encoding) {
                case 0xFE -> integer(1);
                case 0xC0 -> integer(2);
                case 0xF0 -> integer(3);
                case 0xD0 -> integer(4);
                case 0xE0 -> integer(8);
                default -> {
                    check(encoding > 0xF0 && encoding < 0xFE);
                    yield encoding - 0xF1;
                }
            };
        }
    }

    /** A count, then fields and values after their lengths, each value with some padding, and a terminator. */
    static final class Zipmap extends CompactIterator {
        private final int declaredPairs;
        private int count;

        Zipmap(Bytes blob) {
            super(blob, "zipmap");
            declaredPairs = unsignedByte();
        }

        @Override
        public boolean hasNext() {
            boolean ended = atTerminator();
            check(!ended || declaredPairs >= LONG_LENGTH || declaredPairs * 2 == count);
            return !ended;
        }

        @Override
        public Bytes next() {
            check(!atTerminator());
            int first = unsignedByte();
            long length = first == LONG_LENGTH ? integer(Integer.BYTES) : first;
            int padding = count++ % 2 == 0 ? 0 : unsignedByte();
            Bytes element = string(length);
            string(padding);
            return element;
        }
    }
}
