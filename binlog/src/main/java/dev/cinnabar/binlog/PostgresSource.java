package dev.cinnabar.binlog;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** PostgreSQL, whose changes come through logical replication, for the tables of one publication. */
record PostgresSource(Login login, String publication) implements Source {
    private static final String TOO_MANY_CONNECTIONS = "53300";

    PostgresSource {
        // The replication protocol has no parameters, so the name goes into a command's text.
        if (!publication.matches("[\\w-]{1,63}")) {
            throw new IllegalArgumentException(
                    "A publication's name must be letters, digits, hyphens and underscores, not " + publication);
        }
    }

    @Override
    public String table(String name) {
        return name.strip();
    }

    @Override
    public void requireSuitable(List<Mapping> mappings) {
        try (PostgresCatalog catalog = new PostgresCatalog(this)) {
            catalog.requireSuitableServer();
            for (Mapping mapping : mappings) {
                catalog.describe(mapping).requireReadable();
            }
            requireAccess();
        } catch (SQLException e) {
            throw new BinlogException("Cannot read the log of " + this + ", which takes a user with REPLICATION", e);
        }
    }

    private void requireAccess() throws SQLException {
        try {
            connectForReplication().close();
        } catch (SQLException e) {
            // Instances that start together can use up max_wal_senders for a moment.
            if (!TOO_MANY_CONNECTIONS.equals(e.getSQLState())) {
                throw e;
            }
        }
    }

    /** Of several hosts in the URL, only the primary has the log. */
    Login primary() {
        return login.with("targetServerType=preferPrimary");
    }

    Connection connectForReplication() throws SQLException {
        String seconds = "" + Queries.TIMEOUT.toSeconds();
        return primary()
                .with("replication=database&preferQueryMode=simple&assumeMinServerVersion=10")
                .connect(Map.of(
                        "connectTimeout", seconds, "socketTimeout", seconds, "ApplicationName", "cinnabar-binlog"));
    }

    @Override
    public ChangeLog<?> open(List<Mapping> mappings, @Nullable String position) throws SQLException {
        if (position != null) {
            throw new GapException("PostgreSQL keeps no log for a reader that has stopped");
        }
        PostgresCatalog catalog = new PostgresCatalog(this);
        try {
            catalog.requireSuitableServer();
            return new PostgresLog(catalog, mappings, ReplicationSlot.open(this));
        } catch (SQLException | RuntimeException e) {
            catalog.close();
            throw e;
        }
    }

    /** The hosts and the database. */
    @Override
    public String toString() {
        return login.url().replaceFirst("(?s)\\?.*", "").replaceFirst("^jdbc:postgresql:(//)?(.*@)?", "");
    }
}
