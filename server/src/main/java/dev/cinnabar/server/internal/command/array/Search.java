package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The conditions and options of one ARGREP. */
final class Search implements Predicate<Element> {
    private static final int MAX_CONDITIONS = 250;
    private static final CommandException TOO_COMPLEX = Errors.of("the GLOB pattern is too complex for an element");

    long limit = Long.MAX_VALUE;
    boolean withValues;

    private final List<Predicate<Bytes>> conditions = new ArrayList<>();
    private boolean needsAll;
    private boolean ignoresCase;
    private int stepsLeft = RegexCompiler.MAX_STEPS;

    Search(Args args, int first) {
        List<Integer> positions = new ArrayList<>();
        for (int at = first; at < args.count(); ) {
            switch (args.keyword(at++)) {
                case "exact", "match", "glob", "re" -> {
                    if (args.at(at).length() > RegexCompiler.MAX_BYTES && args.is(at - 1, "re")) {
                        throw Errors.of(
                                "regular expression is too long, maximum is " + RegexCompiler.MAX_BYTES + " bytes");
                    } else if (positions.size() == MAX_CONDITIONS) {
                        throw Errors.of("too many predicates, maximum is " + MAX_CONDITIONS);
                    }
                    positions.add(at++);
                }
                case "and" -> needsAll = true;
                case "or" -> needsAll = false;
                case "limit" -> limit = ArrayReadCommands.limit(args, at++);
                case "withvalues" -> withValues = true;
                case "nocase" -> ignoresCase = true;
                default -> throw Errors.SYNTAX;
            }
        }
        if (positions.isEmpty()) {
            throw Errors.SYNTAX;
        }
        positions.forEach(at -> conditions.add(condition(args.keyword(at - 1), args.at(at))));
    }

    private Predicate<Bytes> condition(String kind, Bytes given) {
        Bytes pattern = folded(given);
        return switch (kind) {
            case "exact" ->
                text -> text.length() == pattern.length() && folded(text).equals(pattern);
            case "match" -> contains(pattern);
            case "glob" -> text -> Glob.matches(pattern, folded(text), TOO_COMPLEX);
            default -> {
                Regex regex = new RegexCompiler(given, ignoresCase, stepsLeft).compile();
                stepsLeft -= regex.steps();
                yield regex::isFoundIn;
            }
        };
    }

    private Bytes folded(Bytes text) {
        if (!ignoresCase) {
            return text;
        }
        byte[] lower = Heap.allocate(text.length());
        for (int i = 0; i < lower.length; i++) {
            lower[i] = (byte) Bytes.lowerCase(text.at(i));
        }
        return new Bytes(lower);
    }

    /** Knuth, Morris and Pratt's search, whose time is linear whatever the texts. */
    private Predicate<Bytes> contains(Bytes part) {
        Heap.require((long) Integer.BYTES * part.length());
        int[] fallback = new int[part.length()];
        for (int i = 1; i < fallback.length; i++) {
            fallback[i] = advance(part, fallback, fallback[i - 1], part.at(i));
        }
        return text -> {
            int matched = 0;
            for (int i = 0; i < text.length() && matched < fallback.length; i++) {
                matched =
                        advance(part, fallback, matched, ignoresCase ? (byte) Bytes.lowerCase(text.at(i)) : text.at(i));
            }
            return matched == fallback.length;
        };
    }

    private static int advance(Bytes part, int[] fallback, int matched, byte next) {
        int length = matched;
        while (length > 0 && part.at(length) != next) {
            length = fallback[length - 1];
        }
        return part.at(length) == next ? length + 1 : 0;
    }

    @Override
    public boolean test(Element element) {
        Bytes text = element.text();
        for (int i = 0; i < conditions.size(); i++) {
            if (conditions.get(i).test(text) != needsAll) {
                return !needsAll;
            }
        }
        return needsAll;
    }
}
