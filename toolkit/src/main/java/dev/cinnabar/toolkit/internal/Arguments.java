package dev.cinnabar.toolkit.internal;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Checks of what users pass to recipes. Each returns its argument in the form that is sent. */
public final class Arguments {
    /** The most items in one page or one script call, well below what Lua can unpack. */
    public static final int MAX_BATCH = 1000;

    private static final int MAX_ID_LENGTH = 4096;
    private static final Duration MAX_DURATION = Duration.ofDays(36_500);

    private Arguments() {}

    /** Text that is stored as a member or field. UTF-8 would turn different lone surrogates into the same byte. */
    public static String id(String what, String text) {
        if (requireNonNull(text, what).length() > MAX_ID_LENGTH) {
            throw new IllegalArgumentException(what + " is longer than " + MAX_ID_LENGTH + " characters");
        }
        for (int at = 0; at < text.length(); ) {
            int point = text.codePointAt(at);
            if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
                throw new IllegalArgumentException(what + " has half of a surrogate pair at index " + at);
            }
            at += Character.charCount(point);
        }
        return text;
    }

    public static long between(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(what + " must be from " + least + " to " + most + ", but is " + value);
        }
        return value;
    }

    public static int positive(String what, int value) {
        return (int) between(what, value, 1, Integer.MAX_VALUE);
    }

    /** Milliseconds, rounded up. */
    public static long millis(String what, Duration duration) {
        if (duration.isNegative() || duration.compareTo(MAX_DURATION) > 0) {
            throw new IllegalArgumentException(what + " must be from zero to 100 years, but is " + duration);
        }
        return duration.plusNanos(999_999).toMillis();
    }

    public static long positiveMillis(String what, Duration duration) {
        if (duration.isZero()) {
            throw new IllegalArgumentException(what + " must be longer than zero");
        }
        return millis(what, duration);
    }

    /** The index of the last item of a page. */
    public static long lastOfPage(long offset, int count) {
        return between("offset", offset, 0, Integer.MAX_VALUE) + positive("count", count) - 1;
    }

    public static <T> List<List<T>> batches(List<T> items) {
        List<List<T>> batches = new ArrayList<>();
        for (int from = 0; from < items.size(); from += MAX_BATCH) {
            batches.add(items.subList(from, Math.min(items.size(), from + MAX_BATCH)));
        }
        return batches;
    }
}
