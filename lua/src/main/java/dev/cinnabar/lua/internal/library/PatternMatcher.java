package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.State;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.text.Ascii;
import java.util.Arrays;

/**
 * Matches a Lua pattern by backtracking. As in Lua, a malformed part is an error only once matching reaches it, and a
 * zero byte ends the pattern.
 */
final class PatternMatcher {
    private static final int MAX_CAPTURES = 32;
    private static final int MAX_DEPTH = 5000;
    private static final long BASE_STEPS = 500_000_000;
    private static final int STEPS_PER_BYTE = 64;
    private static final int STEPS_PER_REPORT = 4096;
    private static final int NO_MATCH = -1;
    private static final int OPEN = -1;
    private static final int POSITION = -2;
    private static final int[] NO_CAPTURES = {};
    private static final String CLASS_LETTERS = "acdlpsuwxz";
    /** For each byte, one bit for each class that it belongs to. */
    private static final short[] CLASSES_OF_BYTE = new short[256];
    /** For each byte after a percent sign, the bit of the class that it names, or 0. */
    private static final short[] CLASS_OF_LETTER = new short[256];

    static {
        for (int bit = 0; bit < CLASS_LETTERS.length(); bit++) {
            char letter = CLASS_LETTERS.charAt(bit);
            CLASS_OF_LETTER[letter] = (short) (1 << bit);
            CLASS_OF_LETTER[letter - 32] = (short) (1 << bit);
            for (int c = 0; c < 128; c++) {
                if (belongs(c, letter)) {
                    CLASSES_OF_BYTE[c] |= CLASS_OF_LETTER[letter];
                }
            }
        }
    }

    final boolean anchored;
    int start;
    int end;
    private final Frame frame;
    private final LuaString subject;
    private final byte[] text;
    private final byte[] pattern;
    /** Pairs of start and length; a length can be {@link #OPEN} or {@link #POSITION}. */
    private int[] captures = NO_CAPTURES;

    /** The depth down to which the stack is known to have room. */
    private int checkedDepth = State.RECURSIONS_PER_CHECK;

    private int captureCount;
    private long totalSteps;
    private long steps;

    PatternMatcher(Frame frame, LuaString subject, LuaString pattern, boolean mayAnchor) {
        this.frame = frame;
        this.subject = subject;
        this.text = subject.bytes();
        this.pattern = pattern.bytes();
        this.anchored = mayAnchor && Ascii.at(pattern.bytes(), 0) == '^';
    }

    private static boolean belongs(int c, char letter) {
        return switch (letter) {
            case 'a' -> Ascii.isLetter(c);
            case 'c' -> c < ' ' || c == 127;
            case 'd' -> Ascii.isDigit(c);
            case 'l' -> Ascii.isLower(c);
            case 'p' -> c > ' ' && c < 127 && Ascii.digitValue(c) == 36;
            case 's' -> Ascii.isSpace(c);
            case 'u' -> Ascii.isUpper(c);
            case 'w' -> Ascii.digitValue(c) < 36;
            case 'x' -> Ascii.digitValue(c) < 16;
            default -> c == 0;
        };
    }

    static boolean isPlain(byte[] pattern) {
        for (byte c : pattern) {
            switch (c) {
                case 0 -> {
                    return true;
                }
                case '^', '$', '*', '+', '?', '.', '(', '[', '%', '-' -> {
                    return false;
                }
                default -> {}
            }
        }
        return true;
    }

    /** Looks for the first match at or after {@code from}, and sets {@link #start} and {@link #end}. */
    boolean find(int from) {
        int literal = anchored ? -1 : leadingLiteral();
        end = NO_MATCH;
        for (start = from; start <= text.length; start++) {
            if (literal >= 0) {
                start = skipTo(start, (byte) literal);
            }
            captureCount = 0;
            end = match(start, anchored ? 1 : 0, 0);
            if (end != NO_MATCH || anchored) {
                break;
            }
        }
        report();
        return end != NO_MATCH;
    }

    /** The byte with which every match starts, or -1. */
    private int leadingLiteral() {
        int c = symbol(0);
        int next = symbol(1);
        return c == 0
                        || c == '('
                        || c == ')'
                        || c == '%'
                        || c == '['
                        || c == '.'
                        || c == '$'
                        || next == '*'
                        || next == '-'
                        || next == '?'
                ? -1
                : c;
    }

    private int skipTo(int from, byte wanted) {
        int at = from;
        while (at < text.length && text[at] != wanted) {
            at++;
        }
        steps += (at - from) >> 3;
        return at;
    }

    /** Where to search next, so that an empty match is not found again. */
    int resumeAt() {
        return end == start ? end + 1 : end;
    }

    int captureCount() {
        return captureCount;
    }

    LuaString matched() {
        return Values.slice(frame, subject, start, end);
    }

    /** The captures as a function's results; the whole match if there are none. */
    Object captures() {
        if (captureCount <= 1) {
            return capture(0);
        }
        Object[] values = new Object[captureCount];
        for (int i = 0; i < values.length; i++) {
            values[i] = capture(i);
        }
        return values;
    }

    Object capture(int index) {
        if (index >= captureCount) {
            if (index > 0) {
                throw frame.error("invalid capture index");
            }
            return matched();
        }
        int from = captures[2 * index];
        int length = captures[2 * index + 1];
        if (length == OPEN) {
            throw frame.error("unfinished capture");
        }
        return length == POSITION ? Values.integer(from + 1L) : Values.slice(frame, subject, from, from + length);
    }

    private void report() {
        totalSteps += steps;
        frame.work((int) Math.min(steps, State.POLL_INTERVAL));
        steps = 0;
        if (totalSteps > BASE_STEPS + (long) STEPS_PER_BYTE * text.length) {
            throw frame.error("pattern too complex");
        }
    }

    private int symbol(int index) {
        return Ascii.at(pattern, index);
    }

    private int matchDeeper(int at, int item, int depth) {
        if (depth > MAX_DEPTH) {
            throw frame.error("pattern too complex");
        }
        int before = checkedDepth;
        checkedDepth = Math.min(MAX_DEPTH, depth + State.RECURSIONS_PER_CHECK);
        try {
            return frame.state.withRoom(() -> match(at, item, depth));
        } finally {
            checkedDepth = before;
        }
    }

    /** Matches the pattern from {@code item} against the text from {@code at}; returns where the match ends. */
    private int match(int at, int item, int depth) {
        if (depth > checkedDepth) {
            return matchDeeper(at, item, depth);
        }
        while (at != NO_MATCH) {
            if (++steps > STEPS_PER_REPORT) {
                report();
            }
            int c = symbol(item);
            if (c == 0) {
                return at;
            }
            if (c == '(') {
                return openCapture(at, item + 1, depth + 1);
            }
            if (c == ')') {
                return closeCapture(at, item + 1, depth + 1);
            }
            int next = symbol(item + 1);
            if (c == '$' && next == 0) {
                return at == text.length ? at : NO_MATCH;
            }
            if (c == '%' && next == 'b') {
                at = balanced(at, symbol(item + 2), symbol(item + 3));
                item += 4;
            } else if (c == '%' && next == 'f') {
                at = frontier(at, item + 2);
                item = itemEnd(item + 2);
            } else if (c == '%' && Ascii.isDigit(next)) {
                at = backReference(at, next - '1');
                item += 2;
            } else {
                int after = itemEnd(item);
                int quantifier = symbol(after);
                if (quantifier == '*' || quantifier == '+') {
                    return longest(at, item, after, depth + 1);
                }
                if (quantifier == '-') {
                    return shortest(at, item, after, depth + 1);
                }
                boolean fits = at < text.length && accepts(item, after, text[at] & 0xff);
                if (quantifier == '?') {
                    int result = fits ? match(at + 1, after + 1, depth + 1) : NO_MATCH;
                    if (result != NO_MATCH) {
                        return result;
                    }
                    item = after + 1;
                } else {
                    at = fits ? at + 1 : NO_MATCH;
                    item = after;
                }
            }
        }
        return NO_MATCH;
    }

    private int longest(int from, int item, int after, int depth) {
        int at = symbol(item) == '.' ? text.length : from;
        while (at < text.length && accepts(item, after, text[at] & 0xff)) {
            at++;
        }
        steps += at - from;
        for (int least = symbol(after) == '+' ? from + 1 : from; at >= least; at--) {
            int result = match(at, after + 1, depth);
            if (result != NO_MATCH) {
                return result;
            }
        }
        return NO_MATCH;
    }

    private int shortest(int at, int item, int after, int depth) {
        for (; ; at++) {
            int result = match(at, after + 1, depth);
            if (result != NO_MATCH || at == text.length || !accepts(item, after, text[at] & 0xff)) {
                return result;
            }
        }
    }

    private int openCapture(int at, int item, int depth) {
        if (captureCount == MAX_CAPTURES) {
            throw frame.error("too many captures");
        }
        if (2 * captureCount == captures.length) {
            captures = Arrays.copyOf(captures, captures.length + 8);
        }
        boolean empty = symbol(item) == ')';
        captures[2 * captureCount] = at;
        captures[2 * captureCount + 1] = empty ? POSITION : OPEN;
        captureCount++;
        int result = match(at, empty ? item + 1 : item, depth);
        captureCount -= result == NO_MATCH ? 1 : 0;
        return result;
    }

    private int closeCapture(int at, int item, int depth) {
        int slot = 2 * captureCount - 1;
        while (slot > 0 && captures[slot] != OPEN) {
            slot -= 2;
        }
        if (slot < 0) {
            throw frame.error("invalid pattern capture");
        }
        captures[slot] = at - captures[slot - 1];
        int result = match(at, item, depth);
        if (result == NO_MATCH) {
            captures[slot] = OPEN;
        }
        return result;
    }

    private int balanced(int from, int opener, int closer) {
        if (opener == 0 || closer == 0) {
            throw frame.error("unbalanced pattern");
        }
        if (Ascii.at(text, from) != opener) {
            return NO_MATCH;
        }
        int open = 1;
        int at = from + 1;
        for (; at < text.length && open > 0; at++) {
            int c = text[at] & 0xff;
            open += c == closer ? -1 : c == opener ? 1 : 0;
        }
        steps += at - from;
        return open == 0 ? at : NO_MATCH;
    }

    private int frontier(int at, int set) {
        if (symbol(set) != '[') {
            throw frame.error("missing '[' after '%f' in pattern");
        }
        int after = itemEnd(set);
        return !accepts(set, after, at == 0 ? 0 : text[at - 1] & 0xff) && accepts(set, after, Ascii.at(text, at))
                ? at
                : NO_MATCH;
    }

    private int backReference(int at, int index) {
        if (index < 0 || index >= captureCount || captures[2 * index + 1] == OPEN) {
            throw frame.error("invalid capture index");
        }
        int from = captures[2 * index];
        int length = captures[2 * index + 1];
        steps += Math.max(0, length >> 5);
        return length >= 0
                        && length <= text.length - at
                        && Arrays.equals(text, from, from + length, text, at, at + length)
                ? at + length
                : NO_MATCH;
    }

    /** The index after the single character, class or set at {@code item}. */
    private int itemEnd(int item) {
        int c = symbol(item);
        if (c == '%') {
            if (symbol(item + 1) == 0) {
                throw frame.error("malformed pattern (ends with '%')");
            }
            return item + 2;
        }
        return c == '[' ? setEnd(item) : item + 1;
    }

    private int setEnd(int item) {
        int at = symbol(item + 1) == '^' ? item + 2 : item + 1;
        do {
            if (symbol(at) == 0) {
                throw frame.error("malformed pattern (missing ']')");
            }
            at += symbol(at) == '%' && symbol(at + 1) != 0 ? 2 : 1;
        } while (symbol(at) != ']');
        steps += (at - item) >> 2;
        return at + 1;
    }

    private boolean accepts(int item, int after, int c) {
        int kind = pattern[item] & 0xff;
        if (kind == '%') {
            return inClass(c, pattern[item + 1] & 0xff);
        }
        return kind == '[' ? inSet(c, item + 1, after - 1) : kind == '.' || kind == c;
    }

    private static boolean inClass(int c, int letter) {
        int bit = CLASS_OF_LETTER[letter];
        return bit == 0 ? letter == c : ((CLASSES_OF_BYTE[c] & bit) != 0) == (letter >= 'a');
    }

    private boolean inSet(int c, int from, int closer) {
        if (closer - from > 64) {
            steps += (closer - from) >> 2;
            report();
        }
        boolean negated = pattern[from] == '^';
        for (int at = negated ? from + 1 : from; at < closer; at++) {
            int low = pattern[at] & 0xff;
            boolean member;
            if (low == '%') {
                member = inClass(c, pattern[++at] & 0xff);
            } else if (at + 2 < closer && pattern[at + 1] == '-') {
                at += 2;
                member = low <= c && c <= (pattern[at] & 0xff);
            } else {
                member = low == c;
            }
            if (member) {
                return !negated;
            }
        }
        return negated;
    }
}
