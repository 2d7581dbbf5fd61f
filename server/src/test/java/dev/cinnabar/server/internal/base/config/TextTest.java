package dev.cinnabar.server.internal.base.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.time.OffsetDateTime;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TextTest {
    @Test
    void anyBytesSurviveAsASetting() {
        String[] pieces = {
            "61", "c3", "a9", "e4b8ad", "f0908280", "f09f", "edb280", "eda080", "efbfbd", "ff", "80", "00"
        };
        var random = new Random(1);
        for (int round = 0; round < 20_000; round++) {
            var hex = new StringBuilder();
            random.ints(round % 7, 0, pieces.length).forEach(at -> hex.append(pieces[at]));
            byte[] bytes = HexFormat.of().parseHex(hex);
            assertThat(SettingText.bytes(SettingText.of(new Bytes(bytes))).toArray())
                    .isEqualTo(bytes);
        }
        assertThat(SettingText.of(Bytes.of("é中😀"))).isEqualTo("é中😀");
    }

    @Test
    void aWholeMinuteKeepsItsSecondsInTheLog() {
        var time = OffsetDateTime.parse("2027-09-02T03:04Z");
        assertThat(Log.TimeFormat.LEGACY.print(time)).isEqualTo("02 Sep 2027 03:04:00.000");
        assertThat(Log.TimeFormat.ISO8601.print(time)).isEqualTo("2027-09-02T03:04:00.000+00:00");
        assertThat(Log.TimeFormat.ISO8601.print(OffsetDateTime.parse("2027-12-31T23:59:59.007-03:30")))
                .isEqualTo("2027-12-31T23:59:59.007-03:30");
    }
}
