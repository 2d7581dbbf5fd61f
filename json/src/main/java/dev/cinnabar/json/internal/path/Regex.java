package dev.cinnabar.json.internal.path;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.server.extension.ErrorReply;
import org.jspecify.annotations.Nullable;

/**
 * The pattern of a {@code =~}. RE2/J never backtracks. It does recurse over a pattern's structure, but nothing has changed yet, so
 * running out of stack is only an error. As in RedisJSON, a malformed pattern matches nothing.
 */
final class Regex {
    /** In characters, once counted repeats such as <code>(ab){100}</code> are written out, as RE2/J does with no limit. */
    private static final int MAX_SIZE = 20_000;

    private static final ErrorReply TOO_COMPLEX = new ErrorReply("ERR the regular expression is too complex");
    private static final Pattern REPEAT = Pattern.compile("\\{(\\d{1,9})(?:,(\\d{0,9}))?\\}");

    private final JsonValue source;
    private final int size;
    private final @Nullable Pattern pattern;

    Regex(JsonValue source) {
        this.source = source;
        String text = source.stringValue();
        size = size(text);
        pattern = compile(text);
    }

    JsonValue source() {
        return source;
    }

    int size() {
        return size;
    }

    boolean isFoundIn(JsonValue subject) {
        try {
            return pattern != null && pattern.matcher(subject.stringValue()).find();
        } catch (StackOverflowError e) {
            throw TOO_COMPLEX;
        }
    }

    private static @Nullable Pattern compile(String text) {
        try {
            return Pattern.compile(text);
        } catch (PatternSyntaxException e) {
            return null;
        } catch (StackOverflowError e) {
            throw TOO_COMPLEX;
        }
    }

    /** An upper bound that needs no parsing: a repeat that may apply to more than one character is taken to repeat all before it. */
    private static int size(String text) {
        long size = 0;
        int counted = 0;
        for (Matcher repeat = REPEAT.matcher(text);
                size <= MAX_SIZE && text.indexOf('{', counted) >= 0 && repeat.find(); ) {
            size += repeat.start() - counted;
            counted = repeat.end();
            String most = repeat.group(2) == null || repeat.group(2).isEmpty() ? repeat.group(1) : repeat.group(2);
            long copies = Math.max(1, Long.parseLong(most));
            boolean ofOneCharacter = repeat.start() == 0 || ")}?*+E".indexOf(text.charAt(repeat.start() - 1)) < 0;
            size = ofOneCharacter ? size + copies : size * copies;
        }
        size += text.length() - counted;
        if (size > MAX_SIZE) {
            throw TOO_COMPLEX;
        }
        return (int) size;
    }
}
