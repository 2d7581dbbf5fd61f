package dev.cinnabar.toolkit.internal.base;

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

    public static Duration between(String what, Duration value, Duration least, Duration most) {
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new IllegalArgumentException(
                    what + " must be from " + inWords(least) + " to " + inWords(most) + ", but is " + value);
        }
        return value;
    }

    private static String inWords(Duration bound) {
        return bound.toDays() > 1
                ? bound.toDays() + " days"
                : bound.toHours() > 0 ? bound.toHours() + " h" : bound.toMillis() + " ms";
    }

    /** Milliseconds, rounded up. */
    public static long millis(String what, Duration duration) {
        return between(what, duration, Duration.ZERO, MAX_DURATION)
                .plusNanos(999_999)
                .toMillis();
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
        return batches(items, MAX_BATCH);
    }

    public static <T> List<List<T>> batches(List<T> items, int size) {
        List<List<T>> batches = new ArrayList<>(items.size() / size + 1);
        for (int from = 0; from < items.size(); from += size) {
            batches.add(items.subList(from, Math.min(items.size(), from + size)));
        }
        return batches;
    }
}
