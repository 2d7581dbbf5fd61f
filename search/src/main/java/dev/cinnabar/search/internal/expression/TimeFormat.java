package dev.cinnabar.search.internal.expression;

import dev.cinnabar.search.internal.base.Errors;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Writes and reads times in UTC with the patterns of C's {@code strftime}. */
final class TimeFormat {
    /** The start of the year 10000. */
    private static final double END_SECONDS = 253_402_300_800d;

    private TimeFormat() {}

    static @Nullable ZonedDateTime time(double seconds) {
        return seconds >= 0 && seconds < END_SECONDS
                ? Instant.ofEpochSecond((long) seconds).atZone(ZoneOffset.UTC)
                : null;
    }

    static @Nullable String format(double seconds, String pattern) {
        ZonedDateTime time = time(seconds);
        return time == null ? null : formatter(pattern).format(time);
    }

    static @Nullable Double parse(String text, String pattern) {
        try {
            TemporalAccessor parsed = formatter(pattern).parse(text);
            if (parsed.isSupported(ChronoField.INSTANT_SECONDS)) {
                return (double) parsed.getLong(ChronoField.INSTANT_SECONDS);
            }
            ZonedDateTime time = Instant.EPOCH.atZone(ZoneOffset.UTC);
            for (ChronoField field : List.of(
                    ChronoField.YEAR, ChronoField.MONTH_OF_YEAR, ChronoField.DAY_OF_MONTH, ChronoField.SECOND_OF_DAY)) {
                time = parsed.isSupported(field) ? time.with(field, parsed.getLong(field)) : time;
            }
            return (double) time.toEpochSecond();
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static DateTimeFormatter formatter(String pattern) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        for (int i = 0; i < pattern.length(); i++) {
            if (pattern.charAt(i) != '%' || i + 1 == pattern.length()) {
                builder.appendLiteral(pattern.charAt(i));
            } else if (pattern.charAt(++i) == 's') {
                builder.appendValue(ChronoField.INSTANT_SECONDS);
            } else {
                builder.appendPattern(javaPattern(pattern.charAt(i)));
            }
        }
        return builder.toFormatter(Locale.US);
    }

    private static String javaPattern(char conversion) {
        return switch (conversion) {
            case 'Y' -> "uuuu";
            case 'y' -> "uu";
            case 'm' -> "MM";
            case 'b', 'h' -> "MMM";
            case 'B' -> "MMMM";
            case 'd' -> "dd";
            case 'e' -> "ppd";
            case 'j' -> "DDD";
            case 'a' -> "EEE";
            case 'A' -> "EEEE";
            case 'H' -> "HH";
            case 'I' -> "hh";
            case 'p' -> "a";
            case 'M' -> "mm";
            case 'S' -> "ss";
            case 'F' -> "uuuu-MM-dd";
            case 'D', 'x' -> "MM/dd/uu";
            case 'T', 'X' -> "HH:mm:ss";
            case 'R' -> "HH:mm";
            case 'c' -> "EEE MMM ppd HH:mm:ss uuuu";
            case 'z' -> "xx";
            case 'Z' -> "'GMT'";
            case '%' -> "'%'";
            default -> throw Errors.unsupported("The time format %" + conversion);
        };
    }
}
