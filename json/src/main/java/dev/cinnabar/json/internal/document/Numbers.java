package dev.cinnabar.json.internal.document;

import static java.nio.charset.StandardCharsets.US_ASCII;

import ch.randelshofer.fastdoubleparser.JavaDoubleParser;
import java.math.BigInteger;
import java.util.Locale;
import tools.jackson.core.io.NumberOutput;

/**
 * Numbers as RedisJSON has them. One written without a point or an exponent is an integer if it fits 64 bits, signed or not.
 * Any other is a double, which is printed with the fewest digits that read back, and always with a point or an exponent.
 */
public final class Numbers {
    /** Any decimal of this many digits is the shortest text of its double. */
    static final int EXACT_DIGITS = 15;

    /** Any integer of this many digits fits a long. */
    static final int LONG_DIGITS = 18;

    private static final int MAX_LENGTH = 26;
    private static final int MAX_PLAIN_DIGITS = 16;
    static final int MAX_PLAIN_ZEROS = 4;

    private static final double[] POWERS_OF_TEN = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
    };

    private Numbers() {}

    public static JsonValue of(long value) {
        byte[] text = new byte[20];
        return new JsonValue(text, 0, NumberOutput.outputLong(value, text, 0));
    }

    /** The value must be finite. */
    public static JsonValue of(double value) {
        Buffer out = new Buffer(MAX_LENGTH);
        add(value, out);
        return new JsonValue(out.array, 0, out.length);
    }

    /** The value must {@link #fitsInteger fit}. */
    public static JsonValue of(BigInteger value) {
        return JsonValue.ofText(value.toString());
    }

    public static boolean fitsInteger(BigInteger value) {
        return value.bitLength() <= (value.signum() < 0 ? Long.SIZE - 1 : Long.SIZE);
    }

    public static BigInteger bigInteger(JsonValue integer) {
        return new BigInteger(integer.toString());
    }

    static BigInteger parseBigInteger(byte[] text, int from, int to) {
        return new BigInteger(new String(text, from, to - from, US_ASCII));
    }

    /** {@code y} is the double value of {@code b}, which a filter reads only once. */
    public static int compare(JsonValue a, JsonValue b, double y) {
        double x = a.doubleValue();
        if (x == y
                && a.length() > EXACT_DIGITS
                && a.kind() == JsonValue.Kind.INTEGER
                && b.kind() == JsonValue.Kind.INTEGER) {
            return bigInteger(a).compareTo(bigInteger(b));
        }
        return x < y ? -1 : x > y ? 1 : 0;
    }

    static boolean isInteger(byte[] text, int from, int to) {
        for (int at = from; at < to; at++) {
            if (text[at] == '.' || text[at] == 'e') {
                return false;
            }
        }
        return true;
    }

    static boolean isLong(byte[] text, int from, int to) {
        // A larger number wraps round to a negative one.
        return isInteger(text, from, to)
                && (to - from <= LONG_DIGITS || text[from] == '-' || parseLong(text, from, to) > 0);
    }

    static long parseLong(byte[] text, int from, int to) {
        long value = 0;
        for (int at = text[from] == '-' ? from + 1 : from; at < to; at++) {
            value = value * 10 + (text[at] - '0');
        }
        return text[from] == '-' ? -value : value;
    }

    static double parseDouble(byte[] text, int from, int to) {
        if (to - from > EXACT_DIGITS) {
            return JavaDoubleParser.parseDouble(text, from, to - from);
        }
        // The digits and the power of ten are both exact, so one division rounds correctly.
        long digits = 0;
        int decimals = 0;
        for (int at = text[from] == '-' ? from + 1 : from; at < to; at++) {
            if (text[at] == '.') {
                decimals = to - at - 1;
            } else if (text[at] > '9') {
                return JavaDoubleParser.parseDouble(text, from, to - from);
            } else {
                digits = digits * 10 + (text[at] - '0');
            }
        }
        double magnitude = (double) digits / POWERS_OF_TEN[decimals];
        return text[from] == '-' ? -magnitude : magnitude;
    }

    /** Adds the canonical text of a finite double. */
    static void add(double value, Buffer out) {
        if (Double.doubleToRawLongBits(value) < 0) {
            out.add('-');
        }
        value = Math.abs(value);
        if (value == 0) {
            out.addAscii("0.0");
            return;
        }
        // Most numbers have few decimals. Division rounds as parsing does, so it shows that these digits read back.
        for (int decimals = 0; decimals <= 4 && value < POWERS_OF_TEN[EXACT_DIGITS - decimals]; decimals += 2) {
            long digits = Math.round(value * POWERS_OF_TEN[decimals]);
            if ((double) digits / POWERS_OF_TEN[decimals] == value) {
                layOut(digits, -decimals, out);
                return;
            }
        }
        String shortest = NumberOutput.toString(value, true);
        if (value < Double.MIN_NORMAL) {
            // Java's notation has at least two digits, though one may do here.
            String oneDigit = String.format(Locale.ROOT, "%.0E", value);
            shortest = Double.parseDouble(oneDigit) == value ? oneDigit : shortest;
        }
        long digits = 0;
        int power = 0;
        int at = 0;
        for (boolean afterPoint = false; at < shortest.length() && shortest.charAt(at) != 'E'; at++) {
            if (shortest.charAt(at) == '.') {
                afterPoint = true;
            } else {
                digits = digits * 10 + (shortest.charAt(at) - '0');
                power -= afterPoint ? 1 : 0;
            }
        }
        layOut(
                digits,
                at == shortest.length() ? power : power + Integer.parseInt(shortest, at + 1, shortest.length(), 10),
                out);
    }

    /** Adds {@code digits} times ten to the {@code power}. */
    private static void layOut(long digits, int power, Buffer out) {
        for (; digits % 10 == 0; digits /= 10) {
            power++;
        }
        int start = out.ensureRoom(MAX_LENGTH - 1).length;
        out.length = NumberOutput.outputLong(digits, out.array, start);
        int count = out.length - start;
        int beforePoint = count + power;
        if (beforePoint > MAX_PLAIN_DIGITS || beforePoint < -MAX_PLAIN_ZEROS) {
            if (count > 1) {
                insert(".", 1, start + 1, out);
            }
            out.add('e').length = NumberOutput.outputInt(beforePoint - 1, out.array, out.length);
        } else if (beforePoint <= 0) {
            insert("0.0000", 2 - beforePoint, start, out);
        } else if (power < 0) {
            insert(".", 1, start + beforePoint, out);
        } else {
            insert("000000000000000", power, out.length, out);
            out.add('.').add('0');
        }
    }

    private static void insert(String text, int count, int at, Buffer out) {
        System.arraycopy(out.array, at, out.array, at + count, out.length - at);
        for (int i = 0; i < count; i++) {
            out.array[at + i] = (byte) text.charAt(i);
        }
        out.length += count;
    }
}
