package dev.cinnabar.server.internal.base.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.error.Errors;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextFormatsTest {
    private final Random random = new Random(11);

    @Test
    void integersRoundTrip() {
        for (int i = 0; i < 100_000; i++) {
            long value = i == 0 ? Long.MIN_VALUE : random.nextLong() >> random.nextInt(64);
            assertThat(Bytes.of(value)).hasToString(Long.toString(value));
            assertThat(Numbers.parse(Bytes.of(value), Errors.SYNTAX)).isEqualTo(value);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "-",
                "+1",
                "007",
                "-0",
                " 1",
                "1 ",
                "\u0663",
                "9223372036854775808",
                "-9223372036854775809",
                "18446744073709551617"
            })
    void looseIntegersAreRefused(String text) {
        assertThat(Numbers.isLong(Bytes.of(text))).isFalse();
    }

    @Test
    void doublesRoundTrip() {
        for (int i = 0; i < 50_000; i++) {
            double value = i % 2 == 0
                    ? Double.longBitsToDouble(random.nextLong())
                    : random.nextInt() / Math.pow(10, random.nextInt(14));
            if (!Double.isNaN(value)) {
                assertThat(Doubles.parse(Doubles.toBytes(value))).isEqualTo(value);
            }
        }
    }

    @Test
    void doublesPrintAsTheNearestOfTheShortestDecimals() {
        for (int i = 0; i < 50_000; i++) {
            double value = random.nextDouble() * Math.pow(10, random.nextInt(24) - 9);
            var exact = new BigDecimal(value);
            int precision = 1;
            while (exact.round(new MathContext(precision)).doubleValue() != value) {
                precision = Math.max(precision + 1, 12);
            }
            assertThat(new BigDecimal(Doubles.toBytes(value).toString()))
                    .isEqualByComparingTo(exact.round(new MathContext(precision, RoundingMode.HALF_EVEN)));
        }
    }

    @Test
    void eightDigitsAtOnceAreTheDecimalDigits() {
        for (int i = 0; i < 30_000; i++) {
            int value = i < 10_000 ? i * 10_000 + (9_999 - i) : random.nextInt(100_000_000);
            byte[] digits = new byte[8];
            LittleEndian.putLong(digits, 0, Numbers.eightDigits(value) | 0x3030_3030_3030_3030L);
            assertThat(Integer.parseInt(new Bytes(digits).toString())).isEqualTo(value);
        }
    }

    @Test
    void bytesCompareAsUnsigned() {
        for (int i = 0; i < 50_000; i++) {
            byte[] first = new byte[random.nextInt(1, 40)];
            random.nextBytes(first);
            byte[] second = Arrays.copyOf(first, random.nextInt(40));
            first[random.nextInt(first.length)] += (byte) (random.nextInt(3) * 100);
            assertThat(Integer.signum(new Bytes(first).compareTo(new Bytes(second))))
                    .isEqualTo(Integer.signum(Arrays.compareUnsigned(first, second)));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "0.1,0.1",
        "5.0,5",
        "12345678.5,12345678.5",
        "1900000000123,1900000000123",
        "1e30,1e+30",
        "-inf,-inf",
        "0.00025,0.00025",
        "0.30000000000000004,0.30000000000000004",
        "-0,-0",
        "2e23,2e+23",
        "1e-7,1e-7"
    })
    void scoresPrintAsInValkey(String given, String printed) {
        assertThat(Doubles.toBytes(Doubles.parse(Bytes.of(given)))).hasToString(printed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "1d",
                "1f",
                "nan",
                "NaN",
                " 1",
                "0x",
                "0x10",
                "0x1p9999",
                "0x1p1d",
                "1e400",
                "1e-400",
                "1e",
                "."
            })
    void looseDoublesAreRefused(String text) {
        assertThat(Doubles.parse(Bytes.of(text))).isNaN();
    }

    @ParameterizedTest
    @CsvSource({
        "a.c,abc,false",
        "a\\*c,a*c,true",
        "a\\*c,abc,false",
        "a?c,a(c,true",
        "a[^b.]c,a.c,false",
        "a[!b]c,a!c,true",
        "a[c-a]c,abc,true",
        "*a*b,xaxbxb,true",
        "a*,a,true",
        "[ab,b,true"
    })
    void globsAreNotRegularExpressions(String pattern, String text, boolean matches) {
        assertThat(Glob.matches(Bytes.of(pattern), Bytes.of(text))).isEqualTo(matches);
    }

    @Test
    void aGlobOfManyStarsDoesNotBacktrackWithoutEnd() {
        assertThat(Glob.matches(Bytes.of("a*".repeat(500) + "b"), Bytes.of("a".repeat(20_000))))
                .isFalse();
    }

    @Test
    void quotedWordsReadBackAndAnyLineSplitsWithoutFailing() {
        for (int i = 0; i < 20_000; i++) {
            byte[] word = new byte[random.nextInt(8)];
            for (int j = 0; j < word.length; j++) {
                word[j] = (byte) (random.nextBoolean() ? random.nextInt() : "\"'\\x4 ".charAt(random.nextInt(6)));
            }
            Words.split(new Bytes(word));
            assertThat(Words.split(Bytes.of(" " + Words.quote(new Bytes(word)) + "\r")))
                    .containsExactly(new Bytes(word));
        }
    }
}
