package dev.cinnabar.server.internal.command.array;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class RegexTest {
    private final Random random = new Random(1);

    private static Regex compile(String pattern, boolean ignoresCase) {
        return new RegexCompiler(Bytes.of(pattern), ignoresCase, RegexCompiler.MAX_STEPS).compile();
    }

    private String any(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String expression(int depth) {
        var text = new StringBuilder();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            text.append(
                            depth < 2 && random.nextInt(4) == 0
                                    ? "(" + expression(depth + 1) + any("", "|" + expression(depth + 1)) + ")"
                                    : any("a", "b", "A", ".", "[a-c]", "[^a]", "\\d", "\\W", "\\.", "\\x62"))
                    .append(any("", "", "", "*", "+", "?", "{2}", "{1,2}", "{2,}", "+?"));
        }
        return text.toString();
    }

    @Test
    void itFindsWhatTheJdkFinds() {
        for (int i = 0; i < 1500; i++) {
            String pattern = any("", "^") + expression(0) + any("", "$");
            boolean ignoresCase = random.nextBoolean();
            var ours = compile(pattern, ignoresCase);
            var theirs = Pattern.compile(pattern, ignoresCase ? Pattern.CASE_INSENSITIVE : 0);
            for (String text = ""; text.length() < 9; text += any("a", "a", "b", "B", "1", ".", " ")) {
                assertThat(ours.isFoundIn(Bytes.of(text)))
                        .as("%s in '%s'", pattern, text)
                        .isEqualTo(theirs.matcher(text).find());
            }
        }
    }

    @Test
    void anyTextCompilesOrIsRefused() {
        int refused = 0;
        for (int i = 0; i < 20_000; i++) {
            var pattern = new StringBuilder();
            random.ints(1 + random.nextInt(9), 0, 30)
                    .forEach(at -> pattern.append("(()[[]{}\\\\|*+?^$.,-:=#iQEx19aé".charAt(at)));
            try {
                compile(pattern.toString(), false).isFoundIn(Bytes.of("a1é"));
            } catch (CommandException e) {
                assertThat(e.reply()).contains("regular expression");
                refused++;
            }
        }
        assertThat(refused).isBetween(2000, 18_000);
    }

    @Test
    void expressionsThatDefeatBacktrackingOrTheCacheStillEnd() {
        assertThat(compile("(a*)*(a|aa)+b", false).isFoundIn(Bytes.of("a".repeat(1_000_000))))
                .isFalse();
        var text = new StringBuilder();
        random.ints(5000, 0, 2).forEach(bit -> text.append(bit));
        assertThat(compile("1.{12}x", false).isFoundIn(Bytes.of(text + "1" + "0".repeat(12) + "x")))
                .isTrue();
        assertThat(compile("1.{12}x", false).isFoundIn(Bytes.of(text + "0".repeat(13) + "x")))
                .isFalse();
    }
}
