package dev.cinnabar.server.internal.probabilistic;

import static dev.cinnabar.server.extension.CommandSpec.Access.READS;
import static dev.cinnabar.server.extension.CommandSpec.Access.READS_AND_UPDATES;
import static dev.cinnabar.server.extension.CommandSpec.Flag.DENYOOM;
import static dev.cinnabar.server.extension.CommandSpec.Flag.FAST;
import static dev.cinnabar.server.extension.CommandSpec.Flag.READONLY;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.UnsupportedRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The CF commands. */
final class CuckooCommands {
    private static final ErrorReply BAD_CAPACITY = new ErrorReply("Bad capacity");
    private static final ErrorReply BAD_POSITION = new ErrorReply("Invalid position");
    private static final ErrorReply BAD_HEADER = new ErrorReply("Invalid header");

    /** The first chunk: the items, first buckets, deletions and tables in 8 bytes each, then the rest of the shape in 2 each. */
    private static final int DESCRIPTION_BYTES = 38;

    /** What RedisBloom counts for each table in CF.INFO. */
    private static final int TABLE_BYTES = 16;

    private enum Outcome {
        ADDED,
        PRESENT,
        FULL
    }

    private final Settings settings;

    CuckooCommands(Settings settings) {
        this.settings = settings;
    }

    void declare(Registry registry) {
        String insertion = "<key> [CAPACITY <capacity:int>] [NOCREATE] ITEMS <item> ...";
        growing(registry.command("cf.reserve", -3, "Creates an empty cuckoo filter"))
                .usage(
                        "<key> <capacity:int> [BUCKETSIZE <size:int>] [MAXITERATIONS <moves:int>] [EXPANSION <factor:int>]")
                .run(this::reserve);
        growing(registry.command("cf.add", 3, "Adds an item to a cuckoo filter, even if it is there"))
                .usage("<key> <item>")
                .run((call, reply) -> addOne(call, false, reply));
        growing(registry.command("cf.addnx", 3, "Adds an item to a cuckoo filter, unless it may be there"))
                .usage("<key> <item>")
                .run((call, reply) -> addOne(call, true, reply));
        growing(registry.command("cf.insert", -4, "Adds items to a cuckoo filter, even if they are there"))
                .usage(insertion)
                .run((call, reply) -> insert(call, false, reply));
        growing(registry.command("cf.insertnx", -4, "Adds items to a cuckoo filter, unless they may be there"))
                .usage(insertion)
                .run((call, reply) -> insert(call, true, reply));
        growing(registry.command("cf.loadchunk", 4, "Restores a piece of a cuckoo filter that CF.SCANDUMP gave"))
                .usage("<key> <iterator:int> <data>")
                .run(CuckooCommands::loadChunk);
        writing(registry.command("cf.del", 3, "Removes an item from a cuckoo filter once"))
                .flags(FAST)
                .usage("<key> <item>")
                .run(CuckooCommands::delete);
        writing(registry.command("cf.compact", 2, "Shrinks a cuckoo filter after deletions"))
                .usage("<key>")
                .run((call, reply) -> {
                    if (find(call) == null) {
                        throw new ErrorReply("Cuckoo filter was not found");
                    }
                    call.update(1, CuckooFilter.TYPE, null).compact(true);
                    reply.ok();
                });
        reading(registry.command("cf.exists", 3, "Says whether a cuckoo filter may hold an item"))
                .usage("<key> <item>")
                .run(CuckooCommands::exists);
        reading(registry.command("cf.mexists", -3, "Says which items a cuckoo filter may hold"))
                .usage("<key> <item> ...")
                .run((call, reply) -> {
                    reply.array(call.count() - 2L);
                    exists(call, reply);
                });
        reading(registry.command("cf.count", 3, "Estimates how often a cuckoo filter holds an item"))
                .usage("<key> <item>")
                .run((call, reply) -> {
                    CuckooFilter filter = find(call);
                    reply.integer(filter == null ? 0 : filter.count(CuckooFilter.hash(call.at(2))));
                });
        reading(registry.command("cf.info", 2, "Describes a cuckoo filter"))
                .usage("<key>")
                .run(CuckooCommands::info);
        reading(registry.command("cf.debug", 2, "Describes a cuckoo filter in one line"))
                .usage("<key>")
                .run(CuckooCommands::debug);
        reading(registry.command("cf.scandump", 3, "Returns the next piece of a cuckoo filter, for CF.LOADCHUNK"))
                .usage("<key> <iterator:int>")
                .run(CuckooCommands::scanDump);
    }

    private static CommandSpec writing(CommandSpec command) {
        return command.categories("cuckoo").flags(WRITE).key(READS_AND_UPDATES);
    }

    private static CommandSpec growing(CommandSpec command) {
        return writing(command).flags(DENYOOM, FAST);
    }

    private static CommandSpec reading(CommandSpec command) {
        return command.categories("cuckoo").flags(READONLY, FAST).key(READS);
    }

    /** Returns null also for a key of another type, which some commands treat as absent. */
    private static @Nullable CuckooFilter find(Call call) {
        return call.holds(1, CuckooFilter.TYPE) ? call.read(1, CuckooFilter.TYPE) : null;
    }

    private static CuckooFilter existing(Call call) {
        return Requests.existing(call, CuckooFilter.TYPE, Requests.NOT_FOUND);
    }

    private void reserve(Call call, ReplyWriter reply) {
        if (call.count() % 2 == 0) {
            throw Requests.wrongArity(call);
        }
        long capacity = call.longAt(2, BAD_CAPACITY);
        long bucketSize = settings.cuckooBucketSize.get();
        long iterations = settings.cuckooIterations.get();
        long expansion = settings.cuckooExpansion.get();
        for (int i = 3; i < call.count(); i += 2) {
            switch (call.keyword(i)) {
                case "bucketsize" -> bucketSize = option(call, i, 1, CuckooFilter.MAX_BUCKET_SIZE);
                case "maxiterations" -> iterations = option(call, i, 1, CuckooFilter.MAX_ITERATIONS);
                case "expansion" -> expansion = option(call, i, 0, Settings.MAX_EXPANSION);
                default -> throw new UnsupportedRequest("ERR syntax error");
            }
        }
        checkCapacity(capacity, bucketSize, "2 * BUCKETSIZE");
        if (call.read(1, CuckooFilter.TYPE) != null) {
            throw Requests.EXISTS;
        }
        create(call, capacity, bucketSize, iterations, expansion);
        reply.ok();
    }

    private static long option(Call call, int index, long min, long max) {
        String name = call.keyword(index).toUpperCase(Locale.ROOT);
        long value = call.longAt(index + 1, new ErrorReply("Couldn't parse " + name));
        return Requests.between(
                value, min, max, new ErrorReply(name + ": value must be in the range [" + min + ", " + max + "]"));
    }

    private static long checkCapacity(long capacity, long bucketSize, String least) {
        if (capacity < 2 * bucketSize || capacity > Settings.MAX_CAPACITY) {
            throw new ErrorReply("Capacity must be in the range [" + least + ", " + Settings.MAX_CAPACITY + "]");
        }
        return capacity;
    }

    /** Journals every property of the new filter, since a replica or a later start may have other defaults. */
    private static CuckooFilter create(Call call, long capacity, long bucketSize, long iterations, long expansion) {
        CuckooFilter.Shape shape =
                new CuckooFilter.Shape(powerOfTwoFrom(capacity / bucketSize), (int) bucketSize, (int) iterations, (int)
                        powerOfTwoFrom(expansion));
        call.reserve(shape.bytes(1));
        CuckooFilter filter = new CuckooFilter(shape, 1, 0, 0);
        call.put(1, CuckooFilter.TYPE, filter, null);
        if (call.isReplicated()) {
            List<?> words =
                    List.of(capacity, "BUCKETSIZE", bucketSize, "MAXITERATIONS", iterations, "EXPANSION", expansion);
            call.replicateAs(Requests.request("CF.RESERVE", call, words, 0, 0));
        }
        return filter;
    }

    private static long powerOfTwoFrom(long least) {
        return least <= 1 ? least : Long.highestOneBit(least - 1) << 1;
    }

    /** The filter to add to, which is created if it is absent. */
    private CuckooFilter open(Call call, @Nullable CuckooFilter found, long capacity) {
        if (found == null) {
            long bucketSize = settings.cuckooBucketSize.get();
            return create(
                    call,
                    Math.max(capacity, 2 * bucketSize),
                    bucketSize,
                    settings.cuckooIterations.get(),
                    settings.cuckooExpansion.get());
        } else if (found.tables() > 1 && found.tables() >= settings.cuckooMaxTables.get() && !call.isReplayed()) {
            throw new ErrorReply("Maximum expansions reached");
        }
        return found;
    }

    private void addOne(Call call, boolean onlyNew, ReplyWriter reply) {
        CuckooFilter found = call.read(1, CuckooFilter.TYPE);
        Outcome outcome = add(call, open(call, found, settings.cuckooCapacity.get()), call.at(2), onlyNew);
        if (outcome == Outcome.FULL) {
            reply.error("Filter is full");
        } else {
            reply.bool(outcome == Outcome.ADDED);
        }
        if (found == null || outcome == Outcome.FULL) {
            replicate(call, outcome == Outcome.ADDED ? List.of(call.at(2)) : List.of());
        }
    }

    private void insert(Call call, boolean onlyNew, ReplyWriter reply) {
        long capacity = settings.cuckooCapacity.get();
        boolean mayCreate = true;
        int at = 2;
        for (; !call.is(Requests.present(call, at), "items"); at++) {
            switch (call.keyword(at)) {
                case "capacity" -> {
                    capacity = call.longAt(Requests.present(call, ++at), BAD_CAPACITY);
                    checkCapacity(
                            capacity, call.isReplayed() ? 0 : settings.cuckooBucketSize.get(), "cf-bucket-size * 2");
                }
                case "nocreate" -> mayCreate = false;
                default -> throw new UnsupportedRequest("Unknown argument received");
            }
        }
        Requests.present(call, ++at);
        CuckooFilter found = mayCreate ? call.read(1, CuckooFilter.TYPE) : existing(call);
        CuckooFilter filter = open(call, found, capacity);
        List<Slice> added = new ArrayList<>();
        boolean tried = found == null;
        reply.array((long) call.count() - at);
        for (; at < call.count(); at++) {
            Outcome outcome = add(call, filter, call.at(at), onlyNew);
            tried |= outcome != Outcome.PRESENT;
            if (outcome == Outcome.ADDED) {
                added.add(call.at(at));
            }
            if (reply.resp3() && !onlyNew) {
                reply.bool(outcome == Outcome.ADDED);
            } else {
                reply.integer(outcome == Outcome.FULL ? -1 : outcome == Outcome.ADDED ? 1 : 0);
            }
        }
        if (tried) {
            replicate(call, added);
        }
    }

    /** Records only the items that found room, since a replica may have the memory for a table that this server lacked. */
    private static void replicate(Call call, List<Slice> added) {
        if (call.isReplicated()) {
            List<Slice> request = Requests.request("CF.INSERT", call, List.of("ITEMS"), 0, 0);
            request.addAll(added);
            call.replicateAs(added.isEmpty() ? List.of() : request);
        }
    }

    private static Outcome add(Call call, CuckooFilter filter, Slice item, boolean onlyNew) {
        long hash = CuckooFilter.hash(item);
        if (onlyNew && filter.contains(hash)) {
            return Outcome.PRESENT;
        }
        call.update(1, CuckooFilter.TYPE, null);
        if (filter.add(hash)) {
            return Outcome.ADDED;
        }
        long bytes = filter.growthBytes();
        if (bytes == Pages.MAX_BYTES || !call.hasRoomFor(bytes)) {
            return Outcome.FULL;
        }
        filter.grow();
        return filter.add(hash) ? Outcome.ADDED : Outcome.FULL;
    }

    private static void delete(Call call, ReplyWriter reply) {
        CuckooFilter filter = find(call);
        if (filter == null) {
            throw new ErrorReply("Not found");
        }
        long hash = CuckooFilter.hash(call.at(2));
        boolean present = filter.contains(hash);
        if (present) {
            call.update(1, CuckooFilter.TYPE, null).remove(hash);
        }
        reply.bool(present);
    }

    private static void exists(Call call, ReplyWriter reply) {
        CuckooFilter filter = find(call);
        for (int i = 2; i < call.count(); i++) {
            reply.bool(filter != null && filter.contains(CuckooFilter.hash(call.at(i))));
        }
    }

    private static void info(Call call, ReplyWriter reply) {
        CuckooFilter filter = existing(call);
        CuckooFilter.Shape shape = filter.shape();
        reply.map(8);
        Requests.field(reply, "Size", filter.data.length() + (long) TABLE_BYTES * filter.tables());
        Requests.field(reply, "Number of buckets", shape.buckets());
        Requests.field(reply, "Number of filters", filter.tables());
        Requests.field(reply, "Number of items inserted", filter.items());
        Requests.field(reply, "Number of items deleted", filter.deletions());
        Requests.field(reply, "Bucket size", shape.bucketSize());
        Requests.field(reply, "Expansion rate", shape.expansion());
        Requests.field(reply, "Max iterations", shape.iterations());
    }

    private static void debug(Call call, ReplyWriter reply) {
        CuckooFilter filter = existing(call);
        CuckooFilter.Shape shape = filter.shape();
        reply.bulk("bktsize:" + shape.bucketSize() + " buckets:" + shape.buckets() + " items:" + filter.items()
                + " deletes:" + filter.deletions() + " filters:" + filter.tables() + " max_iterations:"
                + shape.iterations() + " expansion:" + shape.expansion());
    }

    /**
     * Sends the description first, and then pieces of the tables. A piece's iterator is the offset of its end, plus
     * one.
     */
    private static void scanDump(Call call, ReplyWriter reply) {
        long iterator = Requests.between(call, 2, 0, Long.MAX_VALUE, BAD_POSITION);
        CuckooFilter filter = existing(call);
        CuckooFilter.Shape shape = filter.shape();
        reply.array(2);
        if (filter.items() == 0 || iterator > filter.data.length() - CuckooFilter.HEADER_BYTES) {
            reply.integer(0);
            reply.nil();
        } else if (iterator == 0) {
            ByteBuffer out = ByteBuffer.allocate(DESCRIPTION_BYTES).order(ByteOrder.LITTLE_ENDIAN);
            out.putLong(filter.items())
                    .putLong(shape.buckets())
                    .putLong(filter.deletions())
                    .putLong(filter.tables());
            out.putShort((short) shape.bucketSize())
                    .putShort((short) shape.iterations())
                    .putShort((short) shape.expansion());
            reply.integer(1);
            reply.bulk(out.array());
        } else {
            // RedisBloom takes no chunk that spans two tables.
            long tableEnd = 0;
            for (long size = shape.bytes(1); tableEnd < iterator; size *= shape.expansion()) {
                tableEnd += size;
            }
            int length = (int) Math.min(tableEnd - iterator + 1, BloomChunks.MAX_CHUNK_BYTES);
            reply.integer(iterator + length);
            reply.bulk(filter.data.read(CuckooFilter.HEADER_BYTES + iterator - 1, length));
        }
    }

    private static void loadChunk(Call call, ReplyWriter reply) {
        long iterator = Requests.between(call, 2, 1, Long.MAX_VALUE, BAD_POSITION);
        Slice chunk = call.at(3);
        if (iterator > 1) {
            long tableBytes = existing(call).data.length() - CuckooFilter.HEADER_BYTES;
            Requests.between(iterator - 1, chunk.length(), tableBytes, new ErrorReply("Couldn't load chunk!"));
            call.update(1, CuckooFilter.TYPE, null)
                    .data
                    .write(CuckooFilter.HEADER_BYTES + iterator - 1 - chunk.length(), chunk);
        } else if (call.read(1, CuckooFilter.TYPE) != null) {
            throw Requests.EXISTS;
        } else {
            call.put(1, CuckooFilter.TYPE, build(call, chunk), null);
        }
        reply.ok();
    }

    private static CuckooFilter build(Call call, Slice description) {
        Requests.between(description.length(), DESCRIPTION_BYTES, DESCRIPTION_BYTES, BAD_HEADER);
        ByteBuffer in = ByteBuffer.wrap(description.toArray()).order(ByteOrder.LITTLE_ENDIAN);
        long items = in.getLong();
        long buckets = in.getLong();
        long deletions = in.getLong();
        long tables = in.getLong();
        CuckooFilter.Shape shape = new CuckooFilter.Shape(buckets, in.getChar(), in.getChar(), in.getChar());
        call.reserve(Requests.between(shape.bytes(tables), 1, Pages.MAX_BYTES - 1, BAD_HEADER));
        return new CuckooFilter(shape, (int) tables, items, deletions);
    }
}
