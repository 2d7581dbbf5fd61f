package dev.cinnabar.server.internal.command.stream;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import org.jspecify.annotations.Nullable;

/** XADD's option IDMP or IDMPAUTO, which names the message so that a second try adds nothing. */
final class Idempotency {
    private static final Bytes NOTHING = Bytes.of("");

    private final Bytes producer;

    /** Null until {@link #nameByContent} if the option is IDMPAUTO. */
    private @Nullable Bytes message;

    /** Reads the option at {@code index}. */
    Idempotency(Args args, int index) {
        boolean automatic = args.is(index, "idmpauto");
        producer = args.at(index + 1);
        message = automatic ? null : args.at(index + 2);
        if (producer.length() == 0) {
            throw Errors.unsupported(
                    "syntax error, " + (automatic ? "IDMPAUTO" : "IDMP") + " requires a non-empty producer ID");
        }
        if (message != null && message.length() == 0) {
            throw Errors.unsupported("syntax error, IDMP requires a non-empty idempotent ID");
        }
    }

    /** The number of words of the option at {@code index}, or 0 if it is another. */
    static int wordsAt(Args args, int index) {
        int words = args.is(index, "idmp") ? 3 : args.is(index, "idmpauto") ? 2 : 0;
        return index + words <= args.count() ? words : 0;
    }

    /**
     * Names the message by its fields and values, in any order, unless it has a name. Files and replicas carry these names, so
     * they are Redis's: XXH3-128 of each field, its length in eight bytes and its value, then the sums of the hashes' halves, each
     * mixed with the other half's exclusive or.
     */
    void nameByContent(Args args, int firstField) {
        if (message != null) {
            return;
        }
        HashStream128 hasher = Hashing.xxh3_128().hashStream();
        long[] sums = new long[2];
        long[] parities = new long[2];
        for (int i = firstField; i < args.count(); i += 2) {
            Bytes field = args.at(i);
            Bytes value = args.at(i + 1);
            HashValue128 hash = hasher.reset()
                    .putBytes(field.array(), field.offset(), field.length())
                    .putLong(field.length())
                    .putBytes(value.array(), value.offset(), value.length())
                    .get();
            for (int half = 0; half < 2; half++) {
                long bits = half == 0 ? hash.getLeastSignificantBits() : hash.getMostSignificantBits();
                sums[half] += bits;
                parities[half] ^= bits;
            }
        }
        byte[] name = new byte[2 * Long.BYTES];
        for (int half = 0; half < 2; half++) {
            LittleEndian.putLong(name, half * Long.BYTES, sums[half] ^ Long.rotateLeft(parities[1 - half], 1));
        }
        message = new Bytes(name);
    }

    /**
     * The ID to answer with if the message is a duplicate, and otherwise null. A replayed command says which it is, so that the
     * outcome does not depend on this server's clock: only a message that was added comes with an ID after the last.
     */
    @Nullable
    StreamId original(Session client, StreamValue stream, @Nullable StreamId given) {
        if (client.keyspace().isReplaying()) {
            return given == null ? stream.lastId : given.isAfter(stream.lastId) ? null : given;
        }
        return stream.producers == null
                ? null
                : stream.producers.find(producer, requireNonNull(message), stream.window, client.now());
    }

    /** Counts a duplicate. Its journal entry has the original's ID, so that no replica can take it for a new message. */
    void countDuplicate(Session client, Entry entry, StreamId original) {
        StreamValue.edit(entry).useProducers().duplicates++;
        entry.changedQuietly(null, 1);
        client.journalAs(
                "XADD",
                entry.key(),
                Bytes.of("IDMP"),
                producer,
                requireNonNull(message),
                original.text(),
                NOTHING,
                NOTHING);
    }

    void remember(StreamValue stream, StreamId id, long now) {
        stream.useProducers().remember(producer, requireNonNull(message), id, stream.window, now);
    }

    /** Follows a plain XADD in the journal. With the option, a replica that forgets later than this server would drop the entry. */
    void journal(Session client, Bytes key, Bytes id) {
        client.journalAs("XIDMPRECORD", key, producer, requireNonNull(message), id);
    }
}
