package dev.cinnabar.server.internal.feature.acl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The text of rules. Patterns and passwords are bytes, so a rule is a string with one char for each byte. */
final class Rules {
    private Rules() {}

    /** A rule that cannot be applied. The message never shows the rule, which may hold a password. */
    static final class Fault extends RuntimeException {
        private static final long serialVersionUID = 1;

        Fault(String reason) {
            super(reason, null, false, false);
        }

        static Fault syntax() {
            return new Fault("Syntax error");
        }
    }

    static String of(Bytes bytes) {
        return new String(bytes.array(), bytes.offset(), bytes.length(), ISO_8859_1);
    }

    static Bytes bytes(String rule) {
        return new Bytes(rule.getBytes(ISO_8859_1));
    }

    /** The rule as ordinary text. */
    static String readable(String rule) {
        return bytes(rule).toString();
    }

    static List<String> split(String line) {
        return Arrays.stream(line.split("\\s+")).filter(word -> !word.isEmpty()).toList();
    }

    /** Whether the text could not be written as one word of a file. */
    static boolean hasSpace(String text) {
        return text.chars().anyMatch(c -> c == 0 || c == ' ' || (c >= '\t' && c <= '\r'));
    }

    /** Joins the words of each selector in parentheses into one rule. */
    static List<String> joinSelectors(List<String> words) {
        List<String> rules = new ArrayList<>();
        for (int start = 0, end = 0; start < words.size(); start = ++end) {
            while (words.get(start).startsWith("(") && !words.get(end).endsWith(")")) {
                if (++end == words.size()) {
                    throw new Fault(
                            "Unmatched parenthesis in acl selector starting at '" + readable(words.get(start)) + "'.");
                }
            }
            rules.add(String.join(" ", words.subList(start, end + 1)));
        }
        return rules;
    }
}
