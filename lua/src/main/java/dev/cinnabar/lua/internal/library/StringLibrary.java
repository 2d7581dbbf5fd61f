package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Closure;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.text.Ascii;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The {@code string} table. */
final class StringLibrary extends Builtin {
    private enum Op {
        BYTE,
        CHAR,
        DUMP,
        FIND,
        FORMAT,
        GFIND,
        GMATCH,
        GSUB,
        LEN,
        LOWER,
        MATCH,
        REP,
        REVERSE,
        SUB,
        UPPER
    }

    private final Op op;

    private StringLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable(0, 16);
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new StringLibrary(op));
        }
        return library;
    }

    @Override
    public @Nullable Object call(Frame frame, @Nullable Object[] args) {
        return switch (op) {
            case SUB -> substring(frame, string(frame, args, 0), args);
            case BYTE -> codes(frame, string(frame, args, 0).bytes(), args);
            case LEN -> Values.integer(string(frame, args, 0).length());
            case CHAR -> characters(frame, args);
            case FORMAT -> new StringFormatter(frame, args).format();
            case FIND, MATCH -> find(frame, args, op == Op.FIND);
            case GMATCH, GFIND -> new MatchIterator(string(frame, args, 0), string(frame, args, 1));
            case GSUB -> substitute(frame, args);
            case REP -> repeat(frame, string(frame, args, 0).bytes(), integer(frame, args, 1));
            case LOWER -> changeCase(frame, string(frame, args, 0).bytes(), 'A');
            case UPPER -> changeCase(frame, string(frame, args, 0).bytes(), 'a');
            case REVERSE -> reverse(frame, string(frame, args, 0).bytes());
            case DUMP -> dump(frame, args);
        };
    }

    /** There is no byte code, and Valkey loads none, so a dump is only the header that marks it as such. */
    private static LuaString dump(Frame frame, @Nullable Object[] args) {
        if (!(function(frame, args, 0) instanceof Closure)) {
            throw frame.error("unable to dump given function");
        }
        return LuaString.of("\033LuaQ");
    }

    /** Resolves a position that counts from the end if it is negative. */
    private static long position(long position, int length) {
        return position >= 0 ? position : Math.max(0, length + position + 1);
    }

    private static LuaString substring(Frame frame, LuaString text, @Nullable Object[] args) {
        long first = Math.max(1, position(toLong(number(frame, args, 1)), text.length()));
        long last = Math.min(text.length(), position(longInteger(frame, args, 2, -1), text.length()));
        return first > last ? Values.EMPTY_STRING : Values.slice(frame, text, (int) first - 1, (int) last);
    }

    private static Object codes(Frame frame, byte[] text, @Nullable Object[] args) {
        long given = position(longInteger(frame, args, 1, 1), text.length);
        long first = Math.max(1, given);
        long count = Math.min(text.length, position(longInteger(frame, args, 2, given), text.length)) - first + 1;
        if (count == 1) {
            return Values.integer(text[(int) first - 1] & 0xff);
        }
        if (count + args.length > MAX_RESULTS) {
            throw frame.error("stack overflow (string slice too long)");
        }
        Object[] codes = new Object[(int) Math.max(count, 0)];
        for (int i = 0; i < codes.length; i++) {
            codes[i] = Values.integer(text[(int) first - 1 + i] & 0xff);
        }
        return codes;
    }

    private static LuaString characters(Frame frame, @Nullable Object[] args) {
        byte[] text = ByteBuilder.newBytes(frame, args.length);
        for (int i = 0; i < args.length; i++) {
            int code = integer(frame, args, i);
            if (code < 0 || code > 255) {
                throw badArgument(frame, i, "invalid value");
            }
            text[i] = (byte) code;
        }
        return LuaString.wrap(text);
    }

    private static LuaString repeat(Frame frame, byte[] text, int count) {
        byte[] result = ByteBuilder.newBytes(frame, (long) text.length * Math.max(count, 0));
        System.arraycopy(text, 0, result, 0, Math.min(text.length, result.length));
        for (int filled = text.length; filled < result.length; filled *= 2) {
            System.arraycopy(result, 0, result, filled, Math.min(filled, result.length - filled));
        }
        return LuaString.wrap(result);
    }

    private static LuaString changeCase(Frame frame, byte[] text, char firstLetter) {
        byte[] result = ByteBuilder.newBytes(frame, text.length);
        for (int i = 0; i < text.length; i++) {
            // Negative on both sides only for the 26 letters; the sign then becomes the case bit.
            int letter = ((firstLetter - 1 - text[i]) & (text[i] - firstLetter - 26)) >> 31;
            result[i] = (byte) (text[i] ^ (letter & 32));
        }
        return LuaString.wrap(result);
    }

    private static LuaString reverse(Frame frame, byte[] text) {
        byte[] result = ByteBuilder.newBytes(frame, text.length);
        for (int i = 0; i < text.length; i++) {
            result[i] = text[text.length - 1 - i];
        }
        return LuaString.wrap(result);
    }

    private static @Nullable Object find(Frame frame, @Nullable Object[] args, boolean positions) {
        LuaString text = string(frame, args, 0);
        LuaString pattern = string(frame, args, 1);
        int from =
                (int) Math.min(text.length(), Math.max(0, position(longInteger(frame, args, 2, 1), text.length()) - 1));
        if (positions && (LuaValues.isTrue(Values.at(args, 3)) || PatternMatcher.isPlain(pattern.bytes()))) {
            int start = indexOf(frame, text.bytes(), pattern.bytes(), from);
            return start < 0 ? null : pair(Values.integer(start + 1L), Values.integer((long) start + pattern.length()));
        }
        PatternMatcher matcher = new PatternMatcher(frame, text, pattern, true);
        if (!matcher.find(from)) {
            return null;
        }
        if (!positions) {
            return matcher.captures();
        }
        Object[] results = new Object[2 + matcher.captureCount()];
        results[0] = Values.integer(matcher.start + 1L);
        results[1] = Values.integer(matcher.end);
        for (int i = 2; i < results.length; i++) {
            results[i] = matcher.capture(i - 2);
        }
        return results;
    }

    private static int indexOf(Frame frame, byte[] text, byte[] wanted, int from) {
        if (wanted.length == 0) {
            return from;
        }
        byte first = wanted[0];
        int last = text.length - wanted.length;
        for (int at = from; at <= last; at++) {
            if (text[at] == first && text[at + wanted.length - 1] == wanted[wanted.length - 1]) {
                int same = Arrays.mismatch(text, at, at + wanted.length, wanted, 0, wanted.length);
                frame.work(1 + (same < 0 ? at - from : same) / 32);
                if (same < 0) {
                    return at;
                }
            }
        }
        frame.work((text.length - from) / 32);
        return -1;
    }

    private static @Nullable Object[] substitute(Frame frame, @Nullable Object[] args) {
        LuaString text = string(frame, args, 0);
        PatternMatcher matcher = new PatternMatcher(frame, text, string(frame, args, 1), true);
        int limit = integer(frame, args, 3, Integer.MAX_VALUE);
        Object replacement = Values.at(args, 2);
        LuaString template = LuaValues.toLuaString(replacement);
        if (template == null && !(replacement instanceof LuaTable || replacement instanceof AbstractFunction)) {
            throw badArgument(frame, 2, "string/function/table expected");
        }
        ByteBuilder out = new ByteBuilder(frame, text.length());
        int count = 0;
        int copied = 0;
        for (int from = 0; count < limit && matcher.find(from); from = matcher.resumeAt()) {
            out.add(text.bytes(), copied, matcher.start);
            if (template != null) {
                expand(template.bytes(), matcher, out);
            } else {
                out.add(lookUp(frame, replacement, matcher).bytes());
            }
            copied = matcher.end;
            count++;
            if (matcher.anchored) {
                break;
            }
        }
        out.add(text.bytes(), copied, text.length());
        return pair(out.build(), Values.integer(count));
    }

    private static void expand(byte[] template, PatternMatcher matcher, ByteBuilder out) {
        for (int i = 0; i < template.length; i++) {
            boolean escaped = template[i] == '%';
            int c = Ascii.at(template, escaped ? ++i : i);
            if (escaped && Ascii.isDigit(c)) {
                out.add(Values.display(c == '0' ? matcher.matched() : matcher.capture(c - '1'))
                        .bytes());
            } else {
                out.add(c);
            }
        }
    }

    private static LuaString lookUp(Frame frame, @Nullable Object replacement, PatternMatcher matcher) {
        Object value = replacement instanceof LuaTable
                ? Operators.index(frame.enterNative(Values.NONE), replacement, matcher.capture(0), Site.NOWHERE)
                : frame.call(replacement, Values.all(matcher.captures()));
        LuaString text = LuaValues.isTrue(value) ? LuaValues.toLuaString(value) : matcher.matched();
        if (text == null) {
            throw frame.error("invalid replacement value (a " + LuaValues.typeName(value) + ")");
        }
        return text;
    }

    private static final class MatchIterator extends AbstractFunction implements Memory.Holder {
        private final LuaString text;
        private final LuaString pattern;
        private int from;

        MatchIterator(LuaString text, LuaString pattern) {
            this.text = text;
            this.pattern = pattern;
        }

        @Override
        public @Nullable Object[] held() {
            return pair(text, pattern);
        }

        @Override
        public Object call(Frame frame, @Nullable Object[] args) {
            PatternMatcher matcher = new PatternMatcher(frame, text, pattern, false);
            if (!matcher.find(from)) {
                return Values.NONE;
            }
            from = matcher.resumeAt();
            return matcher.captures();
        }
    }
}
