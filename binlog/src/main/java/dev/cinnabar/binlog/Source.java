package dev.cinnabar.binlog;

import com.github.shyiko.mysql.binlog.network.SSLMode;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Where the database is, and how to log in. */
record Source(
        String jdbcUrl,
        String host,
        int port,
        String database,
        String user,
        String password,
        SSLMode sslMode,
        @Nullable SSLContext tls) {
    private static final Pattern URL = Pattern.compile(
            "jdbc:(?:mysql|mariadb)://([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?(?:/([^?]*))?(?:\\?(.*))?");

    static Source parse(String jdbcUrl, String user, String password) {
        Matcher url = URL.matcher(jdbcUrl.strip());
        if (!url.matches()) {
            // The URL is left out, since it may hold a password.
            throw new IllegalArgumentException(
                    "The binlog needs a URL with one host, such as jdbc:mysql://host:3306/database");
        }
        return new Source(
                jdbcUrl.strip(),
                url.group(1),
                url.group(2) == null ? 3306 : Integer.parseInt(url.group(2)),
                Objects.requireNonNullElse(url.group(3), ""),
                user,
                password,
                sslModeOf(Objects.requireNonNullElse(url.group(4), "")),
                null);
    }

    /** The binlog's connection is at least as safe as the URL asks of either driver. */
    private static SSLMode sslModeOf(String query) {
        Map<String, String> options = new HashMap<>();
        for (String option : query.toLowerCase(Locale.ROOT).split("&", -1)) {
            String[] pair = option.split("=", 2);
            options.put(pair[0], pair.length == 2 ? pair[1].replace('-', '_') : "true");
        }
        Predicate<String> isSet = name -> Set.of("true", "yes", "1").contains(options.getOrDefault(name, ""));
        String implied = isSet.test("verifyservercertificate")
                ? "verify_ca"
                : isSet.test("requiressl") || isSet.test("usessl") ? "required" : "preferred";
        return switch (options.getOrDefault("sslmode", implied)) {
            case "disable", "disabled", "false", "0" -> SSLMode.DISABLED;
            case "preferred" -> SSLMode.PREFERRED;
            case "trust", "required" -> SSLMode.REQUIRED;
            case "verify_ca" -> SSLMode.VERIFY_CA;
            default -> SSLMode.VERIFY_IDENTITY;
        };
    }

    Source withTls(SSLContext context) {
        SSLMode mode = sslMode == SSLMode.VERIFY_CA ? sslMode : SSLMode.VERIFY_IDENTITY;
        return new Source(jdbcUrl, host, port, database, user, password, mode, context);
    }

    Table table(String name) {
        String[] parts = name.strip().replace("`", "").split("\\.", 2);
        if (parts.length == 1 && database.isEmpty()) {
            throw new IllegalArgumentException("The URL names no database, so write the table as database." + name);
        }
        return parts.length == 1 ? new Table(database, parts[0]) : new Table(parts[0], parts[1]);
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
