package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.resp.Args;

/** Where some of a command's keys stand among its arguments. */
public sealed interface KeySpec {
    /** Takes the index of a key among the arguments. */
    interface Visitor {
        void key(int index, KeyAccess access);
    }

    KeyAccess access();

    /** Visits the keys. It leaves the error for malformed arguments to the command. */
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
        /** The number of keys; 0 if the count is no number, or more than there are arguments for. */
        public int countIn(Args args) {
            Bytes text = args.at(countIndex);
            long count = Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
            return count > 0 && count <= (args.count() - countIndex - 1) / step ? (int) count : 0;
        }

        @Override
        public void find(Args args, Visitor visitor) {
            for (int i = 0, count = countIn(args); i < count; i++) {
                visitor.key(countIndex + 1 + i * step, access);
            }
        }
    }

    /**
     * Keys that follow a keyword, which is looked for from the index {@code from} on, or backwards if that is negative.
     *
     * @param keyword in lower case
     * @param extent how many of the arguments after the keyword are keys
     */
    record Keyword(String keyword, int from, Extent extent, KeyAccess access) implements KeySpec {
        @Override
        public void find(Args args, Visitor visitor) {
            int at = from < 0 ? args.count() + from : from;
            while (at > 0 && at < args.count() && !args.is(at, keyword)) {
                at += from < 0 ? -1 : 1;
            }
            int keys = at <= 0 || at >= args.count() ? 0 : extent.keysAmong(args.count() - at - 1);
            for (int i = 1; i <= keys; i++) {
                visitor.key(at + i, access);
            }
        }
    }

    /** Which of the arguments after a {@link Keyword} are keys. */
    enum Extent {
        ONE,
        ALL,
        /** As in {@code STREAMS a b 0 0}. */
        FIRST_HALF;

        int keysAmong(int arguments) {
            return switch (this) {
                case ONE -> Math.min(1, arguments);
                case ALL -> arguments;
                case FIRST_HALF -> arguments / 2;
            };
        }
    }

    /** Keys that no rule can describe to a client, which must ask COMMAND GETKEYS. See {@link Command#keysFoundBy}. */
    record Unknown(KeyAccess access) implements KeySpec {
        @Override
        public void find(Args args, Visitor visitor) {}
    }
}
