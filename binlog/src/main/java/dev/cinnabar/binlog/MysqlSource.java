package dev.cinnabar.binlog;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** MySQL or MariaDB. */
record MysqlSource(Login login, String host, int port, String database, MysqlTls tls) implements Source {
    private static final Pattern URL = Pattern.compile(
            "(?s)jdbc:(mysql|mariadb)://([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?(?:/([^?]*))?(?:\\?(.*))?");

    static MysqlSource parse(Login login) {
        Matcher url = URL.matcher(login.url());
        if (!url.matches()) {
            // The URL is left out, since it may hold a password.
            throw new IllegalArgumentException(
                    "The binlog needs a URL of PostgreSQL, or of MySQL or MariaDB with one host,"
                            + " such as jdbc:mysql://host:3306/database");
        }
        return new MysqlSource(
                login,
                url.group(2),
                url.group(3) == null ? 3306 : Integer.parseInt(url.group(3)),
                requireNonNullElse(url.group(4), ""),
                MysqlTls.parse(url.group(1), requireNonNullElse(url.group(5), "")));
    }

    MysqlSource withTls(SSLContext context) {
        return new MysqlSource(login, host, port, database, tls.with(context));
    }

    @Override
    public String table(String name) {
        String bare = name.strip().replace("`", "");
        if (!bare.contains(".") && database.isEmpty()) {
            throw new IllegalArgumentException("The URL names no database, so write the table as database." + name);
        }
        return bare.contains(".") ? bare : database + "." + bare;
    }

    @Override
    public void requireSuitable(List<Mapping> mappings) {
        try (MysqlDatabase server = new MysqlDatabase(this)) {
            server.requireSuitable(mappings);
            EventStream.requireAccess(this, server.head());
        } catch (SQLException | IOException e) {
            throw new BinlogException(
                    "Cannot read the binlog of " + this
                            + ", which takes REPLICATION SLAVE, REPLICATION CLIENT and SELECT",
                    e);
        }
    }

    @Override
    public ChangeLog<?> open(List<Mapping> mappings, @Nullable String position) throws SQLException, IOException {
        MysqlDatabase server = new MysqlDatabase(this);
        try {
            server.requireAllChangesLogged(); // After a failover the address may lead to a replica.
            Position head = server.head();
            Position start = position == null ? head : Position.parse(position);
            if (start == null || !start.server().equals(head.server())) {
                throw new GapException("the saved position is another server's");
            }
            return new MysqlLog(this, server, mappings, start);
        } catch (SQLException | IOException | RuntimeException e) {
            server.close();
            throw e;
        }
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
