package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.bytes.Numbers;
import dev.cinnabar.server.internal.resp.Args;
import java.util.function.BiConsumer;

/** Where some of a command's keys stand among its arguments. */
public sealed interface KeySpec {
    /** Takes the index of a key among the arguments. */
    interface Visitor {
        void key(int index, KeyAccess access);
    }

    KeyAccess access();

    /** Visits the keys. For malformed arguments it visits none, and leaves the error to the command. */
    void find(Args args, Visitor visitor);

    /** Every {@code step}th argument from {@code first} to {@code last}; a negative {@code last} counts from the end. */
    record Range(int first, int last, int step, KeyAccess access) implements KeySpec {
        public int lastIn(Args args) {
            return last < 0 ? args.count() + last : Math.min(last, args.count() - 1);
        }

        @Override
        public void find(Args args, Visitor visitor) {
            for (int i = first; i <= lastIn(args); i += step) {
                visitor.key(i, access);
            }
        }
    }

    /** The argument at {@code countIndex} says how many keys follow it, {@code step} apart. */
    record Counted(int countIndex, int step, KeyAccess access) implements KeySpec {
        @Override
        public void find(Args args, Visitor visitor) {
            Bytes text = args.at(countIndex);
            long count = Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
            for (int i = 0; i < count && count <= (args.count() - countIndex - 1) / step; i++) {
                visitor.key(countIndex + 1 + i * step, access);
            }
        }
    }

    /** Keys that only code can find. {@code access} is the most that the command does with them. */
    record Searched(BiConsumer<Args, Visitor> finder, KeyAccess access, int usualIndex) implements KeySpec {
        /** For keys that have no usual place to report to older clients. */
        public Searched(BiConsumer<Args, Visitor> finder, KeyAccess access) {
            this(finder, access, 0);
        }

        @Override
        public void find(Args args, Visitor visitor) {
            finder.accept(args, visitor);
        }
    }
}
