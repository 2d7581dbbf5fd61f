package dev.cinnabar.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.shyiko.mysql.binlog.network.SSLMode;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SourceTest {
    @Test
    void readsTheAddressAndTheTlsModeOfEitherDriver() {
        assertThat(Source.parse(" jdbc:mysql://db-1.internal/shop ", "u", "secret"))
                .extracting("host", "port", "database", "sslMode")
                .containsExactly("db-1.internal", 3306, "shop", SSLMode.PREFERRED);
        assertThat(Source.parse("jdbc:mariadb://[::1]:3307/?sslMode=verify-full", "u", "secret"))
                .hasToString("[::1]:3307")
                .extracting("sslMode")
                .isEqualTo(SSLMode.VERIFY_IDENTITY);
        assertThat(Source.parse("jdbc:mysql://h/d?a=b&sslMode=REQUIRED", "u", "")
                        .sslMode())
                .isEqualTo(SSLMode.REQUIRED);
        assertThatThrownBy(() -> Source.parse("jdbc:mysql://a,b/d?password=secret", "u", ""))
                .hasMessageContaining("one host")
                .hasMessageNotContaining("secret");
    }

    @Test
    void damagedTextIsParsedOrRefused() {
        Random random = new Random(1);
        for (int round = 0; round < 5000; round++) {
            Position position = Position.parse(damage("4711 1700000000000 1@db binlog.000002", random));
            if (position != null) {
                assertThat(Position.parse(position.toString())).isEqualTo(position);
            }
            try {
                assertThat(Source.parse(damage("jdbc:mysql://db:3306/shop?sslMode=trust&x", random), "u", "")
                                .host())
                        .isNotEmpty();
            } catch (IllegalArgumentException refusal) {
                assertThat(refusal).hasMessageContaining("one host");
            }
        }
    }

    private static String damage(String text, Random random) {
        int at = random.nextInt(text.length());
        return text.substring(0, at) + (char) random.nextInt(32, 127) + text.substring(at + random.nextInt(2));
    }
}
