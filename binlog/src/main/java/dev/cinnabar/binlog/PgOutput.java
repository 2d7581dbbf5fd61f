package dev.cinnabar.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the messages of PostgreSQL's pgoutput plugin, in version 1 of its protocol, into changes. The server sends a
 * transaction whole once it has committed, and describes a relation before its first row. Rows of relations that nobody
 * watches are not parsed.
 */
final class PgOutput {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogInvalidator.class);

    /** PostgreSQL counts microseconds from the year 2000. */
    private static final long EPOCH_MILLIS = 946_684_800_000L;

    private final List<Mapping> mappings;
    private final Map<Long, Layout> layouts = new HashMap<>();
    private final Map<Long, List<PostgresTable>> watched = new HashMap<>();
    private int transaction;
    private boolean inTransaction;
    private long committedUpTo;
    private long committedAtMillis;
    private boolean catalogMayHaveChanged;

    /** The position of each column in a row, and those that are in the replica identity. */
    private record Layout(Map<String, Integer> positions, BitSet identity) {}

    /** A cell is null if the column is NULL or not known. */
    private record Tuple(List<@Nullable ByteBuffer> cells, BitSet known) {
        Tuple only(BitSet columns) {
            BitSet both = (BitSet) known.clone();
            both.and(columns);
            return new Tuple(cells, both);
        }

        Mapping.Image image(PostgresTable table, Layout layout) {
            return name -> {
                PostgresColumn column = table.column(name);
                Integer position = column == null ? null : layout.positions.get(column.name());
                if (column == null || position == null || !known.get(position)) {
                    return null;
                }
                ByteBuffer cell = cells.get(position);
                return cell == null ? KeyVariants.NULL : column.read(new String(Cells.bytes(cell), UTF_8));
            };
        }
    }

    PgOutput(List<Mapping> mappings) {
        this.mappings = mappings;
    }

    void watch(List<PostgresTable> tables) {
        watched.clear();
        for (PostgresTable table : tables) {
            for (PostgresTable.Relation relation : table.relations()) {
                watched.computeIfAbsent(relation.id(), unused -> new ArrayList<>())
                        .add(table);
            }
        }
        catalogMayHaveChanged = false;
    }

    /** The id of the transaction that the latest message belongs to. */
    int transaction() {
        return transaction;
    }

    /** Whether more of that transaction is to come. */
    boolean isInTransaction() {
        return inTransaction;
    }

    /** The place in the log at which the latest whole transaction ends. */
    long committedUpTo() {
        return committedUpTo;
    }

    /** When the transaction of the latest message committed. */
    long committedAtMillis() {
        return committedAtMillis;
    }

    /** Whether a message since the last {@link #watch} hints at a changed definition, such as a new partition. */
    boolean catalogMayHaveChanged() {
        return catalogMayHaveChanged;
    }

    /** A message that cannot be read may have been any change, so it clears every cache. */
    void accept(ByteBuffer message, Changes changes) {
        try {
            interpret(message, changes);
        } catch (RuntimeException e) {
            LOG.warn("A message of the log cannot be read, so the mapped caches are cleared: {}", e.toString());
            changes.clearAll(mappings);
        }
    }

    private void interpret(ByteBuffer in, Changes changes) {
        char type = (char) in.get();
        switch (type) {
            case 'B' -> {
                transaction = in.getInt(17); // After the commit's position and time.
                committedAtMillis = EPOCH_MILLIS + in.getLong(9) / 1000;
                inTransaction = true;
            }
            case 'C' -> {
                committedUpTo = in.getLong(10); // After flags and the commit's own position.
                inTransaction = false;
            }
            case 'R' -> relation(in);
            case 'I', 'U', 'D' -> row(type, in, changes);
            case 'T' -> truncate(in, changes);
            case 'O', 'Y' -> {} // An origin, and the name of a type.
            default -> throw new IllegalArgumentException("unknown type " + (int) type);
        }
    }

    private void relation(ByteBuffer in) {
        long id = Cells.bigEndian(in, 4);
        layouts.remove(id);
        catalogMayHaveChanged = true;
        Cells.text(in); // The schema, the name, and the kind of identity.
        Cells.text(in);
        in.get();
        Layout layout = new Layout(new HashMap<>(), new BitSet());
        int count = Short.toUnsignedInt(in.getShort());
        for (int position = 0; position < count; position++) {
            layout.identity.set(position, (in.get() & 1) != 0);
            layout.positions.put(Cells.text(in), position);
            Cells.take(in, 8); // The type and its modifier.
        }
        layouts.put(id, layout);
    }

    private void row(char type, ByteBuffer in, Changes changes) {
        long id = Cells.bigEndian(in, 4);
        List<PostgresTable> tables = watched.get(id);
        if (tables == null) {
            return;
        }
        Layout layout = requireNonNull(layouts.get(id), "a row without a relation");
        Tuple before = null;
        Tuple after = null;
        while (in.hasRemaining()) {
            switch (in.get()) {
                case 'K' -> before = tuple(in).only(layout.identity); // Its other columns are sent as NULL.
                case 'O' -> before = tuple(in);
                case 'N' -> after = tuple(in);
                default -> throw new IllegalArgumentException("unknown kind of row");
            }
        }
        if (type == 'U' && before == null && after != null) {
            before = after.only(layout.identity); // The old row is left out if its identity has not changed.
        }
        if ((type != 'I' && before == null) || (type != 'D' && after == null)) {
            throw new IllegalArgumentException("a change without its row");
        }
        for (PostgresTable table : tables) {
            table.mapping()
                    .addRow(
                            changes,
                            before == null ? null : before.image(table, layout),
                            after == null ? null : after.image(table, layout));
        }
    }

    private static Tuple tuple(ByteBuffer in) {
        Tuple tuple = new Tuple(new ArrayList<>(), new BitSet());
        int count = Short.toUnsignedInt(in.getShort());
        for (int position = 0; position < count; position++) {
            byte kind = in.get();
            tuple.known.set(position, kind != 'u'); // A large value that has not changed is not sent.
            tuple.cells.add(
                    switch (kind) {
                        case 't' -> Cells.take(in, in.getInt());
                        case 'n', 'u' -> null;
                        default -> throw new IllegalArgumentException("unknown kind of value");
                    });
        }
        return tuple;
    }

    private void truncate(ByteBuffer in, Changes changes) {
        long count = Cells.bigEndian(in, 4);
        in.get(); // Options.
        for (long index = 0; index < count; index++) {
            watched.getOrDefault(Cells.bigEndian(in, 4), List.of())
                    .forEach(table -> changes.clear(table.mapping().cache()));
        }
        catalogMayHaveChanged = true;
    }
}
