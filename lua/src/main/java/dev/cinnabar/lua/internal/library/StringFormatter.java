package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.text.Ascii;
import dev.cinnabar.lua.internal.text.NumberPrinter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One call of {@code string.format}. */
final class StringFormatter {
    /** The bit of a flag is its index here. */
    private static final String FLAGS = "-+ #0";

    private static final int LEFT = 1;
    private static final int PLUS = 2;
    private static final int SPACE = 4;
    private static final int ALTERNATE = 8;
    private static final int ZEROS = 16;
    /** Lua copies longer strings whole, and passes shorter ones to C, which stops at a zero byte. */
    private static final int COPIED_WHOLE = 100;

    // No field is final, because on ARM that costs a memory fence for each new object.
    private Frame frame;
    private @Nullable Object[] args;
    private byte[] format;
    private ByteBuilder out;
    private int at;
    private int argument;
    private int flags;
    private int width;
    private int precision;

    StringFormatter(Frame frame, @Nullable Object[] args) {
        this.frame = frame;
        this.args = args;
        format = Builtin.string(frame, args, 0).bytes();
        out = new ByteBuilder(frame, format.length + 48L);
    }

    LuaString format() {
        while (at < format.length) {
            byte c = format[at++];
            if (c != '%') {
                out.add(c);
            } else if (peek() == '%') {
                out.add(format[at++]);
            } else {
                if (++argument >= args.length) {
                    throw Builtin.badArgument(frame, argument, "no value");
                }
                readModifiers();
                convert(Ascii.at(format, at++));
            }
        }
        return out.build();
    }

    private int peek() {
        return Ascii.at(format, at);
    }

    private void readModifiers() {
        int first = at;
        flags = 0;
        for (; peek() <= '0' && FLAGS.indexOf(peek()) >= 0; at++) {
            flags |= 1 << FLAGS.indexOf(peek());
        }
        if (at - first > FLAGS.length()) {
            throw frame.error("invalid format (repeated flags)");
        }
        width = twoDigits();
        precision = -1;
        if (peek() == '.') {
            at++;
            precision = twoDigits();
        }
        if (Ascii.isDigit(peek())) {
            throw frame.error("invalid format (width or precision too long)");
        }
    }

    private int twoDigits() {
        int value = 0;
        for (int i = 0; i < 2 && Ascii.isDigit(peek()); i++) {
            value = value * 10 + format[at++] - '0';
        }
        return value;
    }

    private boolean has(int flag) {
        return (flags & flag) != 0;
    }

    private double number() {
        return Builtin.number(frame, args, argument);
    }

    private void convert(int conversion) {
        switch (conversion) {
            case 'd', 'i' -> signed(Builtin.toLong(number()));
            case 'o', 'u', 'x', 'X' -> unsigned(Builtin.toUnsignedLong(number()), conversion);
            case 'e', 'E', 'f', 'g', 'G' -> floating(number(), conversion);
            case 's' -> text(Builtin.string(frame, args, argument).bytes());
            case 'q' -> quoted(Builtin.string(frame, args, argument).bytes());
            case 'c' -> character(number());
            default ->
                throw frame.error("invalid option '%" + (conversion == 0 ? "" : String.valueOf((char) conversion))
                        + "' to 'format'");
        }
    }

    private void character(double number) {
        int code = Math.abs(number) < 0x1p31 ? (int) number & 0xff : 0;
        if (code != 0) {
            pad("", String.valueOf((char) code), false);
        } else if (!has(LEFT)) {
            out.repeat(' ', width - 1);
        }
    }

    private String sign(boolean negative) {
        return negative ? "-" : has(PLUS) ? "+" : has(SPACE) ? " " : "";
    }

    private void signed(long value) {
        if (precision < 0 && (flags == 0 || (flags == ZEROS && value >= 0))) {
            byte[] digits = NumberPrinter.integer(value);
            out.repeat(flags == 0 ? ' ' : '0', width - digits.length);
            out.add(digits);
        } else {
            pad(sign(value < 0), widen(Long.toUnsignedString(value < 0 ? -value : value)), precision < 0);
        }
    }

    private void unsigned(long value, int conversion) {
        String digits = widen(Long.toUnsignedString(value, conversion == 'o' ? 8 : conversion == 'u' ? 10 : 16));
        String prefix = "";
        if (has(ALTERNATE) && conversion == 'o' && !digits.startsWith("0")) {
            prefix = "0";
        } else if (has(ALTERNATE) && (conversion | 32) == 'x' && value != 0) {
            prefix = "0" + (char) conversion;
        }
        pad(prefix, conversion == 'X' ? digits.toUpperCase(Locale.ROOT) : digits, precision < 0);
    }

    private String widen(String digits) {
        if (precision == 0 && digits.equals("0")) {
            return "";
        }
        return precision > digits.length() ? "0".repeat(precision - digits.length()) + digits : digits;
    }

    private void floating(double value, int conversion) {
        String digits =
                Double.isFinite(value) ? finite(Math.abs(value), conversion | 32) : NumberPrinter.nonFinite(value);
        pad(
                sign(NumberPrinter.isNegative(value)),
                Ascii.isUpper(conversion) ? digits.toUpperCase(Locale.ROOT) : digits,
                Double.isFinite(value));
    }

    private String finite(double size, int conversion) {
        int places = precision < 0 ? 6 : precision;
        String digits = switch (conversion) {
            case 'f' -> NumberPrinter.fixed(size, places);
            case 'e' -> NumberPrinter.scientific(size, places);
            default ->
                has(ALTERNATE)
                        ? NumberPrinter.exactGeneral(size, places, true)
                        : LuaValues.format(size, places).toString();
        };
        if (!has(ALTERNATE) || digits.contains(".")) {
            return digits;
        }
        return digits.contains("e") ? digits.replace("e", ".e") : digits + ".";
    }

    private void pad(String prefix, String body, boolean zerosAllowed) {
        int gap = width - prefix.length() - body.length();
        boolean zeros = zerosAllowed && has(ZEROS) && !has(LEFT);
        out.repeat(' ', zeros || has(LEFT) ? 0 : gap);
        out.add(prefix);
        out.repeat('0', zeros ? gap : 0);
        out.add(body);
        out.repeat(' ', has(LEFT) ? gap : 0);
    }

    private void text(byte[] text) {
        int length = precision < 0 && text.length >= COPIED_WHOLE ? text.length : 0;
        while (length != precision && Ascii.at(text, length) != 0) {
            length++;
        }
        out.repeat(' ', has(LEFT) ? 0 : width - length);
        out.add(text, 0, length);
        out.repeat(' ', has(LEFT) ? width - length : 0);
    }

    private void quoted(byte[] text) {
        out.add('"');
        for (byte c : text) {
            switch (c) {
                case '"', '\\', '\n' -> {
                    out.add('\\');
                    out.add(c);
                }
                case '\r' -> out.add("\\r");
                case 0 -> out.add("\\000");
                default -> out.add(c);
            }
        }
        out.add('"');
    }
}
