package dev.cinnabar.json;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;

/** JSON as plain Java: null, Boolean, Long, Double, String, a list, or an {@link Members object}. */
public final class Model {
    /** Two lists, as the order of members is part of what is tested. */
    public record Members(List<String> names, List<Object> values) {
        public Members() {
            this(new ArrayList<>(), new ArrayList<>());
        }

        public void put(String name, Object value) {
            if (!names.contains(name)) {
                names.add(name);
                values.add(null);
            }
            values.set(names.indexOf(name), value);
        }

        public void remove(int position) {
            Collections.swap(names, position, names.size() - 1);
            Collections.swap(values, position, names.size() - 1);
            values.remove(names.size() - 1);
            names.remove(names.size() - 1);
        }
    }

    private static final String LETTERS = "abcxyz 0,:[]{}\"\\/\n\u0001é漢";

    private Model() {}

    /** The members of an object or array, to read or change, and none for any other value. */
    @SuppressWarnings("unchecked")
    public static List<Object> members(Object value) {
        return value instanceof Members object
                ? object.values()
                : value instanceof List ? (List<Object>) value : List.of();
    }

    /** A value with about {@code budget} values in it. */
    public static Object random(Random random, int budget) {
        if (budget <= 1) {
            return switch (random.nextInt(8)) {
                case 0 -> null;
                case 1 -> random.nextBoolean();
                case 2, 3 -> (long) random.nextInt(-5, 20);
                case 4 -> random.nextInt(1, 4000) / 8.0;
                case 5 -> random.nextBoolean() ? new ArrayList<>() : new Members();
                default -> string(random, random.nextInt(20) == 0 ? 600 : 12);
            };
        }
        int size = random.nextInt(1, random.nextBoolean() ? Math.min(budget, 6) : budget);
        Members object = new Members();
        List<Object> array = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            array.add(random(random, random.nextInt(1, 2 * budget / size + 1) - 1));
            object.put(name(random, size), array.get(i));
        }
        return random.nextBoolean() ? object : array;
    }

    public static String name(Random random, int among) {
        return random.nextInt(10) == 0 ? string(random, 5) : "k" + random.nextInt(2 * among + 2);
    }

    public static String string(Random random, int maxLength) {
        StringBuilder text = new StringBuilder();
        random.ints(random.nextInt(maxLength), 0, LETTERS.length()).forEach(i -> text.append(LETTERS.charAt(i)));
        return text.toString();
    }

    public static Object copy(Object value) {
        List<Object> members = new ArrayList<>();
        members(value).forEach(member -> members.add(copy(member)));
        return value instanceof Members object
                ? new Members(new ArrayList<>(object.names()), members)
                : value instanceof List ? members : value;
    }

    /** RFC 7396. */
    public static Object merge(Object target, Object patch) {
        if (!(patch instanceof Members changes)) {
            return copy(patch);
        }
        Members result = target instanceof Members object ? object : new Members();
        for (int i = 0; i < changes.names().size(); i++) {
            int at = result.names().indexOf(changes.names().get(i));
            Object change = changes.values().get(i);
            if (change != null) {
                result.put(
                        changes.names().get(i),
                        merge(at < 0 ? null : result.values().get(at), change));
            } else if (at >= 0) {
                result.remove(at);
            }
        }
        return result;
    }

    public static String json(Object value) {
        return write(value, new StringBuilder()).toString();
    }

    private static StringBuilder write(Object value, StringBuilder out) {
        if (value instanceof String text) {
            out.append('"');
            for (int i = 0; i < text.length(); i++) {
                char c = text.charAt(i);
                int named = "\"\\\b\f\n\r\t".indexOf(c);
                if (named >= 0) {
                    out.append('\\').append("\"\\bfnrt".charAt(named));
                } else if (c < ' ') {
                    out.append("\\u00").append(HexFormat.of().toHexDigits((byte) c));
                } else {
                    out.append(c);
                }
            }
            return out.append('"');
        }
        if (!(value instanceof List || value instanceof Members)) {
            return out.append(value instanceof Double number ? shortest(number) : value);
        }
        out.append(value instanceof List ? '[' : '{');
        for (int i = 0; i < members(value).size(); i++) {
            out.append(i > 0 ? "," : "");
            if (value instanceof Members object) {
                write(object.names().get(i), out).append(':');
            }
            write(members(value).get(i), out);
        }
        return out.append(value instanceof List ? ']' : '}');
    }

    /** A double as RedisJSON prints it, found by trying each number of digits. */
    public static String shortest(double value) {
        if (value == 0) {
            return Double.toString(value);
        }
        BigDecimal exact = new BigDecimal(value);
        BigDecimal found = null;
        for (int digits = 1; found == null; digits++) {
            // At a power of two the nearest decimal may not read back, though the one beyond it does.
            for (RoundingMode mode : List.of(RoundingMode.UP, RoundingMode.HALF_EVEN)) {
                BigDecimal rounded = exact.round(new MathContext(digits, mode));
                found = Double.parseDouble(rounded.toString()) == value ? rounded.stripTrailingZeros() : found;
            }
        }
        int exponent = found.precision() - found.scale() - 1;
        if (exponent < -5 || exponent > 15) {
            return found.scaleByPowerOfTen(-exponent).toPlainString() + "e" + exponent;
        }
        return found.toPlainString() + (found.scale() <= 0 ? ".0" : "");
    }
}
