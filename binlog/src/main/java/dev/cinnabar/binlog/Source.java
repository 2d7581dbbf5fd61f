package dev.cinnabar.binlog;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A database whose log can be read. Its text is its address, without credentials, and is part of the readers' group. */
interface Source {
    static Source parse(String jdbcUrl, String user, String password) {
        Login login = new Login(jdbcUrl.strip(), user, password);
        return login.url().startsWith("jdbc:postgresql:")
                ? new PostgresSource(login, "cinnabar")
                : MysqlSource.parse(login);
    }

    /** The name by which mappings know the table that the user wrote. */
    String table(String name);

    /** Throws a {@link BinlogException} that says what to change, unless all changes of the tables can be read. */
    void requireSuitable(List<Mapping> mappings);

    /**
     * Starts to read from a position that an earlier log gave, or with none from the end.
     *
     * @throws GapException if reading cannot go on from there
     */
    ChangeLog<?> open(List<Mapping> mappings, @Nullable String position) throws SQLException, IOException;
}
