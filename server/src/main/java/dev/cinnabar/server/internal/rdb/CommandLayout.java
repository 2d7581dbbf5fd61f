package dev.cinnabar.server.internal.rdb;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.Frozen;
import dev.cinnabar.server.internal.storage.value.LargeCollection;
import java.util.List;
import java.util.function.Consumer;

/** The commands that rebuild the data set: plain ones where the type has them, and otherwise RESTORE. */
final class CommandLayout extends Layout {
    private static final int ELEMENTS_PER_COMMAND = 64;
    /** A longer word goes straight to the output, which can take it in pieces. */
    private static final int MAX_BUFFERED_BYTES = 1024;

    private final RespWriter encoded = new RespWriter();

    CommandLayout(Rdb rdb) {
        super(rdb);
        // A writer that cannot grow drops its output, so it gets all the room that it will need now.
        encoded.reserve(MAX_BUFFERED_BYTES + 2L * Reply.FRAMING_BYTES);
    }

    @Override
    void head(RdbOutput out) {
        for (List<Bytes> words : rdb.stateAsCommands()) {
            encoded.array(words.size());
            words.forEach(word -> bulk(out, word));
        }
    }

    @Override
    void select(int database, RdbOutput out) {
        command(out, "SELECT", Bytes.of(database));
    }

    @Override
    void write(Entry entry, RdbOutput out) {
        if (entry.is(ValueType.STRING)) {
            command(out, "SET", entry.key(key), entry.value());
            expire(out, key, entry.expiresAt());
        } else if (rdb.writerOf(entry) instanceof BasicWriter) {
            Consumer<Cursor> batches = new Batches(entry, out);
            for (Cursor cursor = BasicWriter.elements(entry); cursor.next(); ) {
                batches.accept(cursor);
            }
        } else {
            Frozen steps = writeOther(entry, false, out);
            for (boolean complete = false; !complete; ) {
                complete = steps.advance(ELEMENTS_PER_COMMAND);
            }
        }
    }

    @Override
    Frozen freeze(Entry entry, RdbOutput out) {
        if (rdb.writerOf(entry) instanceof BasicWriter) {
            return ((LargeCollection) requireNonNull(entry.large())).freeze(new Batches(entry, out));
        }
        return writeOther(entry, true, out);
    }

    private Frozen writeOther(Entry entry, boolean freezes, RdbOutput out) {
        Frozen commands = rdb.writerOf(entry).asCommands(entry, freezes, (name, words) -> command(out, name, words));
        if (commands == null) {
            command(out, "RESTORE", entry.key(key), Bytes.of(0), rdb.dump(entry));
            expire(out, key, entry.expiresAt());
            return count -> true;
        }
        Bytes name = entry.key().copy();
        long expiresAt = entry.expiresAt();
        return count -> {
            boolean complete = commands.advance(count);
            if (complete) {
                expire(out, name, expiresAt);
            }
            return complete;
        };
    }

    @Override
    Bytes tail(long checksum) {
        return new Bytes();
    }

    private void expire(RdbOutput out, Bytes name, long expiresAt) {
        if (expiresAt != Table.NEVER) {
            command(out, "PEXPIREAT", name, Bytes.of(expiresAt));
        }
    }

    private void command(RdbOutput out, String name, Bytes... arguments) {
        encoded.array(1L + arguments.length);
        bulk(out, Bytes.of(name));
        for (Bytes argument : arguments) {
            bulk(out, argument);
        }
    }

    private void bulk(RdbOutput out, Bytes word) {
        if (word.length() <= MAX_BUFFERED_BYTES) {
            encoded.bulk(word);
        } else {
            encoded.bulkFrom(word.length(), () -> {
                drain(out);
                out.writeRaw(word);
            });
        }
        drain(out);
    }

    private void drain(RdbOutput out) {
        out.writeRaw(encoded.contents());
        encoded.consume(encoded.size());
    }

    /** Takes a collection's elements, and after the last writes its expiry. */
    private final class Batches implements Consumer<Cursor> {
        private final RdbOutput out;
        private final ValueType type;
        private final Bytes name;
        private final long expiresAt;
        private final long size;
        private long written;

        Batches(Entry entry, RdbOutput out) {
            this.out = out;
            this.type = entry.type();
            this.name = entry.key().copy();
            this.expiresAt = entry.expiresAt();
            this.size = entry.size();
        }

        @Override
        public void accept(Cursor cursor) {
            if (written % ELEMENTS_PER_COMMAND == 0) {
                int wordsEach = type == ValueType.HASH || type == ValueType.ZSET ? 2 : 1;
                encoded.array(2 + wordsEach * Math.min(ELEMENTS_PER_COMMAND, size - written));
                bulk(out, Bytes.of(adder()));
                bulk(out, name);
            }
            if (type == ValueType.ZSET) {
                bulk(out, Doubles.toBytes(cursor.score()));
            }
            bulk(out, cursor.member());
            if (type == ValueType.HASH) {
                bulk(out, cursor.value());
            }
            if (++written == size) {
                expire(out, name, expiresAt);
            }
        }

        private String adder() {
            return switch (type) {
                case LIST -> "RPUSH";
                case SET -> "SADD";
                case ZSET -> "ZADD";
                default -> "HSET";
            };
        }
    }
}
