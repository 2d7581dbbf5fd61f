package dev.cinnabar.server.internal.command.array;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Compiles ARGREP's expressions: POSIX extended syntax over bytes, with the escapes for classes, words and bytes, and with
 * {@code (?i)} and {@code (?:...)}. As in POSIX, a backslash inside brackets stands for itself.
 */
final class RegexCompiler {
    static final int MAX_BYTES = 2048;

    /** The most that the expressions of one request may come to, once their counted repetitions are spelt out. */
    static final int MAX_STEPS = 100_000;

    private static final int MAX_NESTING = 50;
    private static final int MAX_REPETITIONS = 255;
    private static final int UNBOUNDED = -1;
    private static final int END = -1;

    /** A parsed part. It makes its steps, which lead on to {@code next}, and returns the first. */
    private interface Part {
        Regex.Step before(Regex.Step next);
    }

    private final String text;
    private final int maxSteps;
    private final List<Regex.Step> steps = new ArrayList<>();
    private boolean ignoresCase;
    private int at;

    RegexCompiler(Bytes pattern, boolean ignoresCase, int maxSteps) {
        this.text = new String(pattern.toArray(), ISO_8859_1);
        this.ignoresCase = ignoresCase;
        this.maxSteps = maxSteps;
    }

    Regex compile() {
        if (text.isEmpty()) {
            throw Errors.of("regular expression is empty");
        }
        return new Regex(steps, alternatives(0).before(step(null)));
    }

    private Part alternatives(int depth) {
        if (depth > MAX_NESTING) {
            throw invalid("Nested more than " + MAX_NESTING + " deep");
        }
        List<Part> choices = new ArrayList<>();
        do {
            choices.add(sequence(depth));
        } while (takes("|"));
        return next -> {
            Regex.Step first = choices.get(0).before(next);
            for (Part choice : choices.subList(1, choices.size())) {
                first = either(first, choice.before(next));
            }
            return first;
        };
    }

    private Part sequence(int depth) {
        List<Part> parts = new ArrayList<>();
        while (peek() != END && peek() != '|' && (peek() != ')' || depth == 0)) {
            parts.add(repetitions(atom(depth), depth));
        }
        return inOrder(parts);
    }

    private Part repetitions(Part atom, int depth) {
        Part part = atom;
        for (int nesting = depth; "*+?{".indexOf(peek()) >= 0; nesting++) {
            if (nesting > MAX_NESTING) {
                throw invalid("Nested more than " + MAX_NESTING + " deep");
            }
            char sign = text.charAt(at++);
            part = sign == '{' ? counted(part) : repeated(part, sign == '+' ? 1 : 0, sign == '?' ? 1 : UNBOUNDED);
            // A lazy repetition finds the same elements as a greedy one.
            if (!takes("?") && (peek() == '*' || peek() == '+')) {
                throw invalid("Invalid use of repetition operators");
            }
        }
        return part;
    }

    private Part counted(Part part) {
        if (peek() == END) {
            throw invalid("Missing '}'");
        }
        int start = at;
        int least = number();
        int most = takes(",") ? number() : least;
        if (Math.max(least, most) > MAX_REPETITIONS && (most == UNBOUNDED || least <= most)) {
            throw invalid("Maximum repetition in {} larger than " + MAX_REPETITIONS);
        } else if (at == start || (most != UNBOUNDED && least > most) || !takes("}")) {
            throw invalid("Invalid contents of {}");
        }
        return repeated(part, Math.max(0, least), most);
    }

    private int number() {
        int number = UNBOUNDED;
        while (peek() >= '0' && peek() <= '9') {
            number = Math.min(MAX_STEPS, Math.max(0, number) * 10 + text.charAt(at++) - '0');
        }
        return number;
    }

    private Part repeated(Part part, int least, int most) {
        return next -> {
            Regex.Step first = step(next);
            if (most == UNBOUNDED) {
                first.alternative = part.before(first);
                first = least == 0 ? first : first.alternative;
            }
            for (int i = least; i < most; i++) {
                first = either(part.before(first), next);
            }
            for (int i = most == UNBOUNDED ? 1 : 0; i < least; i++) {
                first = part.before(first);
            }
            return first;
        };
    }

    private Part atom(int depth) {
        if ("*+?{".indexOf(peek()) >= 0) {
            return this::step; // repeats nothing
        }
        char letter = text.charAt(at++);
        return switch (letter) {
            case '(' -> group(depth + 1);
            case '[' -> oneOf(brackets());
            case '.' -> oneOf(bytesThat(any -> true));
            case '^' -> asserting((before, after) -> before == Regex.EDGE);
            case '$' -> asserting((before, after) -> after == Regex.EDGE);
            case '\\' -> escape();
            default -> literal(letter);
        };
    }

    private Part group(int depth) {
        boolean outerIgnoresCase = ignoresCase;
        if (takes("?#")) {
            at = text.indexOf(')', at) + 1;
            if (at == 0) {
                throw invalid("Invalid regexp");
            }
            return this::step;
        } else if (takes("?")) {
            for (boolean on = true; !takes(":"); ) {
                if (takes(")")) {
                    return this::step; // the flags hold to the end of the group around
                } else if (takes("-")) {
                    on = false;
                } else if (takes("i")) {
                    ignoresCase = on;
                } else if (!takes("U") && !takes("r")) { // these choose between matches, which makes no difference here
                    throw invalid("Invalid regexp");
                }
            }
        }
        Part part = alternatives(depth);
        if (!takes(")")) {
            throw invalid("Missing ')'");
        }
        ignoresCase = outerIgnoresCase;
        return part;
    }

    private Part escape() {
        if (peek() == END) {
            throw invalid("Trailing backslash");
        }
        char letter = text.charAt(at++);
        if (letter >= '0' && letter <= '9') {
            throw Errors.unsupported("regular expression backreferences are not supported");
        }
        int control = "tnrfae".indexOf(letter);
        return switch (letter) {
            case 'd', 'D' -> oneOf(bytesThat(other -> isIn("digit", other) == (letter == 'd')));
            case 's', 'S' -> oneOf(bytesThat(other -> isIn("space", other) == (letter == 's')));
            case 'w', 'W' -> oneOf(bytesThat(other -> Regex.isWord(other) == (letter == 'w')));
            case 'b', 'B' -> asserting((before, after) -> isBoundary(before, after) == (letter == 'b'));
            case '<' -> asserting((before, after) -> !Regex.isWord(before) && Regex.isWord(after));
            case '>' -> asserting((before, after) -> Regex.isWord(before) && !Regex.isWord(after));
            case 'x' -> literal(hexadecimal());
            case 'Q' -> quoted();
            default -> literal(control < 0 ? letter : "\t\n\r\f\007\033".charAt(control));
        };
    }

    /** Unlike Perl, Redis counts both ends of any text. */
    private static boolean isBoundary(int before, int after) {
        return before == Regex.EDGE || after == Regex.EDGE || Regex.isWord(before) != Regex.isWord(after);
    }

    private int hexadecimal() {
        boolean braced = takes("{");
        int value = 0;
        for (int digits = 0; (braced || digits < 2) && HexFormat.isHexDigit(peek() & 0xFF); digits++) {
            value = Math.min(Regex.EDGE, value * 16 + HexFormat.fromHexDigit(text.charAt(at++)));
        }
        if (braced && !takes("}")) {
            throw invalid("Missing '}'");
        }
        return value;
    }

    private Part quoted() {
        List<Part> letters = new ArrayList<>();
        while (peek() != END && !takes("\\E")) {
            letters.add(literal(text.charAt(at++)));
        }
        return inOrder(letters);
    }

    private BitSet brackets() {
        boolean negated = takes("^");
        BitSet members = new BitSet();
        do {
            if (peek() == END) {
                throw invalid("Missing ']'");
            } else if (at + 2 < text.length() && text.charAt(at + 1) == '-' && text.charAt(at + 2) != ']') {
                if (text.charAt(at) > text.charAt(at + 2)) {
                    throw invalid("Invalid character range");
                }
                members.set(text.charAt(at), text.charAt(at + 2) + 1);
                at += 3;
            } else if (takes("[.") || takes("[=")) {
                throw invalid("Unknown collating element");
            } else if (takes("[:")) {
                int end = text.indexOf(":]", at);
                String name = end < 0 ? "" : text.substring(at, end);
                members.or(bytesThat(letter -> isIn(name, letter)));
                at = end + 2;
            } else {
                members.set(text.charAt(at++));
            }
        } while (!takes("]"));
        addOtherCase(members);
        if (negated) {
            members.flip(0, Regex.EDGE);
        }
        return members;
    }

    private static boolean isIn(String className, int letter) {
        return letter < 128
                && switch (className) {
                    case "alnum" -> Character.isLetterOrDigit(letter);
                    case "alpha" -> Character.isLetter(letter);
                    case "blank" -> letter == ' ' || letter == '\t';
                    case "cntrl" -> Character.isISOControl(letter);
                    case "digit" -> Character.isDigit(letter);
                    case "graph" -> letter > ' ' && letter <= '~';
                    case "lower" -> Character.isLowerCase(letter);
                    case "print" -> letter >= ' ' && letter <= '~';
                    case "punct" -> isIn("graph", letter) && !Character.isLetterOrDigit(letter);
                    case "space" -> letter == ' ' || (letter >= '\t' && letter <= '\r');
                    case "upper" -> Character.isUpperCase(letter);
                    case "xdigit" -> HexFormat.isHexDigit(letter);
                    default -> throw invalid("Unknown character class name");
                };
    }

    private static BitSet bytesThat(IntPredicate belongs) {
        BitSet members = new BitSet();
        for (int letter = 0; letter < Regex.EDGE; letter++) {
            members.set(letter, belongs.test(letter));
        }
        return members;
    }

    private void addOtherCase(BitSet members) {
        for (int upper = 'A'; ignoresCase && upper <= 'Z'; upper++) {
            if (members.get(upper) || members.get(Bytes.lowerCase(upper))) {
                members.set(upper);
                members.set(Bytes.lowerCase(upper));
            }
        }
    }

    private Part literal(int letter) {
        BitSet members = new BitSet();
        members.set(letter, letter < Regex.EDGE);
        addOtherCase(members);
        return oneOf(members);
    }

    private Part inOrder(List<Part> parts) {
        return next -> {
            Regex.Step first = parts.isEmpty() ? step(next) : next;
            for (int i = parts.size() - 1; i >= 0; i--) {
                first = parts.get(i).before(first);
            }
            return first;
        };
    }

    private Part oneOf(BitSet members) {
        return next -> {
            Regex.Step step = step(next);
            step.bytes = members;
            return step;
        };
    }

    private Part asserting(Regex.Assertion assertion) {
        return next -> {
            Regex.Step step = step(next);
            step.assertion = assertion;
            return step;
        };
    }

    private Regex.Step either(Regex.Step one, Regex.Step other) {
        Regex.Step step = step(one);
        step.alternative = other;
        return step;
    }

    /** Every part makes at least one step, so this also bounds the time that compiling takes. */
    private Regex.Step step(Regex.@Nullable Step next) {
        if (steps.size() >= maxSteps) {
            throw invalid("Too large, the maximum is " + MAX_STEPS + " steps in all");
        }
        Regex.Step step = new Regex.Step(steps.size());
        step.next = next;
        steps.add(step);
        return step;
    }

    private int peek() {
        return at < text.length() ? text.charAt(at) : END;
    }

    private boolean takes(String symbol) {
        boolean found = text.startsWith(symbol, at);
        at += found ? symbol.length() : 0;
        return found;
    }

    private static CommandException invalid(String reason) {
        return Errors.of("invalid regular expression: " + reason);
    }
}
