package dev.cinnabar.lua.internal.text;

/** Character classes of the C locale. */
public final class Ascii {
    private Ascii() {}

    public static boolean isDigit(int c) {
        return c >= '0' && c <= '9';
    }

    public static boolean isLower(int c) {
        return c >= 'a' && c <= 'z';
    }

    public static boolean isUpper(int c) {
        return c >= 'A' && c <= 'Z';
    }

    public static boolean isLetter(int c) {
        return isLower(c | 32);
    }

    public static boolean isSpace(int c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    /** The value of a digit in base 36, or 36 for any other character. */
    public static int digitValue(int c) {
        return isDigit(c) ? c - '0' : isLetter(c) ? (c | 32) - 'a' + 10 : 36;
    }

    /** The unsigned byte at an index, or 0 past the end, as in a C string. */
    public static int at(byte[] text, int index) {
        return index < text.length ? text[index] & 0xff : 0;
    }

    public static int skipSpaces(byte[] text, int index) {
        while (isSpace(at(text, index))) {
            index++;
        }
        return index;
    }

    public static boolean startsWithIgnoringCase(byte[] text, int index, String lowerCase) {
        for (int i = 0; i < lowerCase.length(); i++) {
            if ((at(text, index + i) | 32) != lowerCase.charAt(i)) {
                return false;
            }
        }
        return true;
    }
}
