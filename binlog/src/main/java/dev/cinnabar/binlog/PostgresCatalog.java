package dev.cinnabar.binlog;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The queries that the reader sends to PostgreSQL through an ordinary connection. None of them needs a privilege on the
 * tables.
 */
final class PostgresCatalog implements AutoCloseable {
    private static final int OLDEST_VERSION = 14;

    private static final String SETTINGS = """
            SELECT name, setting FROM pg_settings WHERE name IN
              ('server_version_num', 'wal_level', 'max_wal_senders', 'max_replication_slots', 'synchronous_standby_names')
            UNION ALL SELECT 'standby', pg_is_in_recovery()::text
            UNION ALL SELECT 'other_slots', count(*)::text FROM pg_replication_slots
              WHERE NOT (temporary AND starts_with(slot_name::text, 'cinnabar_'))
            """;

    /** The name is read as SQL would read it, and failing that as if it were quoted. Row filters came with version 15. */
    private static final String RELATIONS = """
            WITH RECURSIVE tree (id, depth) AS (
              SELECT COALESCE(to_regclass(?), to_regclass(?))::oid, 0
              UNION SELECT inhrelid, depth + 1 FROM pg_inherits JOIN tree ON inhparent = id),
            published AS MATERIALIZED (
              SELECT schemaname, tablename, to_jsonb(t) ->> 'rowfilter' IS NULL AS whole FROM pg_publication_tables t
              WHERE pubname = ? AND tablename = ANY (ARRAY(SELECT relname FROM pg_class JOIN tree ON oid = id)))
            SELECT c.oid, format('%I.%I', nspname, relname),
              CASE WHEN relpersistence = 'p' THEN relkind::text ELSE 'u' END,
              ((nspname, relname) IN (SELECT schemaname, tablename FROM published WHERE whole))::text,
              (SELECT string_agg(attname, chr(1)) FROM pg_attribute
                WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND (relreplident = 'f' OR EXISTS (
                  SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate AND attnum = ANY (indkey[0:indnkeyatts - 1])
                    AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)))),
              concat(relfilenode, ' ', (SELECT min(r.oid) FROM pg_publication_rel r
                JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = c.oid AND pubname = ?))
            FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
            ORDER BY depth, c.oid
            """;

    private static final String COLUMNS = """
            WITH RECURSIVE typed (number, name, type, collation_id, generated) AS (
              SELECT attnum, attname, atttypid, attcollation, attgenerated <> '' FROM pg_attribute
                WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped
              UNION ALL SELECT number, name, typbasetype, collation_id, generated
                FROM typed JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
            SELECT name, CASE WHEN typtype = 'e' THEN 'enum' ELSE typname::text END,
              (typname = 'citext' OR collisdeterministic IS FALSE)::text, generated::text
            FROM typed JOIN pg_type t ON t.oid = type LEFT JOIN pg_collation c ON c.oid = collation_id
            WHERE typtype <> 'd' ORDER BY number
            """;

    private static final String PUBLICATION = """
            SELECT xmin FROM pg_publication WHERE pubname = ? AND pubinsert AND pubupdate AND pubdelete AND pubtruncate
            """;

    private final PostgresSource source;
    private final Queries queries;

    /** Which transactions have ended. The log gives the lower 32 bits of their ids, which wrap around. */
    record Snapshot(int firstUnfinished, Set<Integer> running) {
        boolean shows(int transaction) {
            return transaction - firstUnfinished < 0 && !running.contains(transaction);
        }
    }

    PostgresCatalog(PostgresSource source) {
        this.source = source;
        queries = new Queries(source.primary(), Queries.TIMEOUT.toSeconds());
    }

    void requireSuitableServer() throws SQLException {
        Map<String, String> settings = queries.pairs(SETTINGS);
        Function<String, Integer> number = name -> Integer.valueOf(settings.getOrDefault(name, "0"));
        require(
                number.apply("server_version_num") >= OLDEST_VERSION * 10_000,
                "is older than PostgreSQL " + OLDEST_VERSION);
        require("false".equals(settings.get("standby")), "is a standby. Use the primary");
        require(
                "logical".equals(settings.get("wal_level")),
                "has wal_level " + settings.get("wal_level") + ". Set it to logical, and restart the server");
        require(number.apply("max_wal_senders") > 0, "allows no replication. Raise max_wal_senders");
        require(
                number.apply("other_slots") < number.apply("max_replication_slots"),
                "has no free replication slot. Raise max_replication_slots");
        require(
                !settings.getOrDefault("synchronous_standby_names", "").contains("*"),
                "would count this reader as a synchronous standby, though it stores nothing."
                        + " Name the standbys in synchronous_standby_names in place of *");
    }

    private void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new BinlogException("The database at " + source + " " + otherwise);
        }
    }

    PostgresTable describe(Mapping mapping) throws SQLException {
        String publication = source.publication();
        String quoted = '"' + mapping.table().replace("\"", "").replace(".", "\".\"") + '"';
        List<PostgresTable.Relation> relations = new ArrayList<>();
        for (List<String> row : queries.rows(RELATIONS, mapping.table(), quoted, publication, publication)) {
            Set<String> identity =
                    row.get(4).isEmpty() ? Set.of() : Set.of(row.get(4).split("\1", -1));
            relations.add(new PostgresTable.Relation(
                    Long.parseLong(row.get(0)),
                    row.get(1),
                    row.get(2),
                    Boolean.parseBoolean(row.get(3)),
                    identity,
                    row.get(5)));
        }
        Map<String, PostgresColumn> columns = new LinkedHashMap<>();
        if (!relations.isEmpty()) {
            for (List<String> row : queries.rows(COLUMNS, "" + relations.get(0).id())) {
                columns.put(
                        row.get(0),
                        new PostgresColumn(
                                row.get(0),
                                row.get(1),
                                Boolean.parseBoolean(row.get(2)),
                                Boolean.parseBoolean(row.get(3))));
            }
        }
        List<List<String>> version = queries.rows(PUBLICATION, publication);
        return new PostgresTable(
                mapping,
                relations,
                columns,
                publication,
                version.isEmpty() ? null : version.get(0).get(0));
    }

    /** How much of the log the slot's reader has yet to confirm, or null if the slot is gone. */
    @Nullable
    Long bytesBehind(String slot) throws SQLException {
        List<List<String>> rows = queries.rows(
                "SELECT (pg_current_wal_lsn() - confirmed_flush_lsn)::bigint FROM pg_replication_slots WHERE slot_name = ?",
                slot);
        return rows.isEmpty() ? null : Long.valueOf(rows.get(0).get(0));
    }

    Snapshot snapshot() throws SQLException {
        // Its text is the lowest running id, the first id after all that have ended, and the running ids between them.
        String[] ids =
                queries.rows("SELECT pg_current_snapshot()::text").get(0).get(0).split("[:,]", 0);
        return new Snapshot(
                (int) Long.parseLong(ids[1]),
                Stream.of(ids).skip(2).map(id -> (int) Long.parseLong(id)).collect(Collectors.toSet()));
    }

    @Override
    public void close() throws SQLException {
        queries.close();
    }
}
