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
import dev.cinnabar.server.extension.Host;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The BF commands, which answer as RedisBloom's or as valkey-bloom's, whichever kind of filter they meet. */
final class BloomCommands {
    private static final String ADD = "bloom.add";
    private static final String RESERVE = "bloom.reserve";

    /** The facts that BF.INFO gives. */
    private enum Fact {
        CAPACITY("Capacity"),
        SIZE("Size"),
        FILTERS("Number of filters"),
        ITEMS("Number of items inserted"),
        ERROR("Error rate"),
        EXPANSION("Expansion rate"),
        TIGHTENING("Tightening ratio"),
        MAXSCALEDCAPACITY("Max scaled capacity");

        private final String label;

        Fact(String label) {
            this.label = label;
        }
    }

    private final Host host;
    private final Settings settings;

    BloomCommands(Host host, Settings settings) {
        this.host = host;
        this.settings = settings;
    }

    void declare(Registry registry) {
        writing(registry.command("bf.reserve", -4, "Creates an empty Bloom filter"))
                .usage("<key> <error-rate:double> <capacity:int> [EXPANSION <factor:int> | NONSCALING]")
                .run(this::reserve);
        writing(registry.command("bf.add", 3, "Adds an item to a Bloom filter"))
                .usage("<key> <item>")
                .run(this::add);
        writing(registry.command("bf.madd", -3, "Adds items to a Bloom filter"))
                .usage("<key> <item> ...")
                .run((call, reply) -> addAll(call, 2, null, reply));
        writing(registry.command("bf.insert", -2, "Adds items to a Bloom filter, which it can create with options"))
                .usage("<key> [CAPACITY <capacity:int>] [ERROR <error-rate:double>] [EXPANSION <factor:int>]"
                        + " [SEED <seed>] [TIGHTENING <ratio:double>] [VALIDATESCALETO <capacity:int>]"
                        + " [NOCREATE] [NONSCALING] [ITEMS <item> ...]")
                .run((call, reply) -> {
                    BloomOptions options = options(call);
                    addAll(call, options.readInsert(), options, reply);
                });
        writing(registry.command("bf.loadchunk", 4, "Restores a piece of a Bloom filter that BF.SCANDUMP gave"))
                .usage("<key> <iterator:int> <data>")
                .run((call, reply) -> BloomChunks.load(call, find(call), settings.bloomMaxBytes(call), reply));
        reading(registry.command("bf.exists", 3, "Says whether a Bloom filter may hold an item"))
                .usage("<key> <item>")
                .run(this::exists);
        reading(registry.command("bf.mexists", -3, "Says which items a Bloom filter may hold"))
                .usage("<key> <item> ...")
                .run((call, reply) -> {
                    reply.array(call.count() - 2L);
                    exists(call, reply);
                });
        reading(registry.command("bf.card", 2, "Returns the number of items in a Bloom filter"))
                .usage("<key>")
                .run((call, reply) -> {
                    BloomFilter filter = find(call);
                    reply.integer(filter == null ? 0 : filter.items());
                });
        reading(registry.command("bf.info", -2, "Describes a Bloom filter"))
                .usage("<key> [CAPACITY|SIZE|FILTERS|ITEMS|ERROR|EXPANSION|TIGHTENING|MAXSCALEDCAPACITY]")
                .run(this::info);
        reading(registry.command("bf.debug", 2, "Describes each layer of a Bloom filter"))
                .usage("<key>")
                .run(BloomCommands::debug);
        reading(registry.command("bf.scandump", 3, "Returns the next piece of a Bloom filter, for BF.LOADCHUNK"))
                .usage("<key> <iterator:int>")
                .run((call, reply) -> BloomChunks.dump(call, existing(call), reply));
    }

    private static CommandSpec writing(CommandSpec command) {
        return command.categories("bloom").flags(WRITE, DENYOOM, FAST).key(READS_AND_UPDATES);
    }

    private static CommandSpec reading(CommandSpec command) {
        return command.categories("bloom").flags(READONLY, FAST).key(READS);
    }

    private static @Nullable BloomFilter find(Call call) {
        return call.read(1, call.holds(1, SeededBloomType.TYPE) ? SeededBloomType.TYPE : RedisBloomType.TYPE);
    }

    private static BloomFilter existing(Call call) {
        BloomFilter filter = find(call);
        if (filter == null) {
            throw Requests.NOT_FOUND;
        }
        return filter;
    }

    private BloomOptions options(Call call) {
        return new BloomOptions(call, settings, host.presentsAsRedis());
    }

    private void answer(boolean value, ReplyWriter reply) {
        if (reply.resp3() && host.presentsAsRedis()) {
            reply.bool(value);
        } else {
            reply.integer(value ? 1 : 0);
        }
    }

    private void exists(Call call, ReplyWriter reply) {
        // RedisBloom takes a key of another type for an empty filter.
        boolean isFilter = call.holds(1, RedisBloomType.TYPE) || call.holds(1, SeededBloomType.TYPE);
        BloomFilter filter = isFilter || !host.presentsAsRedis() ? find(call) : null;
        for (int i = 2; i < call.count(); i++) {
            answer(filter != null && filter.contains(call.at(i)), reply);
        }
    }

    private void reserve(Call call, ReplyWriter reply) {
        BloomOptions options = options(call);
        options.readReserve();
        if (find(call) != null) {
            throw Requests.EXISTS;
        }
        create(call, options);
        reply.ok();
    }

    private static BloomFilter create(Call call, BloomOptions options) {
        if (!options.mayCreate) {
            throw Requests.NOT_FOUND;
        }
        BloomFilter filter = options.build();
        call.put(1, filter.type, filter, RESERVE);
        return filter;
    }

    private void add(Call call, ReplyWriter reply) {
        BloomFilter filter = find(call);
        if (filter == null) {
            filter = create(call, options(call));
            replicateItems(call, 2, 3);
        }
        answer(add(call, filter, call.at(2)), reply);
    }

    /** Adds the items and writes a reply for each. It stops at the first that the filter refuses. */
    private void addAll(Call call, int firstItem, @Nullable BloomOptions given, ReplyWriter reply) {
        BloomFilter found = find(call);
        BloomFilter filter = found != null ? found : create(call, given == null ? options(call) : given);
        boolean added = false;
        int next = firstItem;
        reply.open();
        try {
            for (; next < call.count(); next++) {
                boolean isNew = add(call, filter, call.at(next));
                added |= isNew;
                answer(isNew, reply);
            }
        } catch (ErrorReply refusal) {
            reply.error(refusal.reply());
        }
        reply.closeArray();
        if (added && (found == null || given != null || next < call.count())) {
            replicateItems(call, firstItem, next);
        }
    }

    /** Returns whether the item is new, or throws and changes nothing. */
    private boolean add(Call call, BloomFilter filter, Slice item) {
        if (filter.contains(item)) {
            return false;
        }
        BloomPlan layer = filter.neededLayer();
        if (layer != null) {
            ErrorReply obstacle =
                    layer.obstacle(filter.layerCount(), settings.bloomMaxBytes(call) - filter.data.length());
            if (obstacle != null) {
                throw obstacle;
            }
            call.reserve(layer.bytes());
        }
        call.update(1, filter.type, ADD);
        if (layer != null) {
            filter.append(layer, 0);
        }
        filter.addMissing();
        return true;
    }

    private static void replicateItems(Call call, int from, int to) {
        if (call.isReplicated()) {
            call.replicateAs(Requests.request("BF.MADD", call, List.of(), from, to));
        }
    }

    private void info(Call call, ReplyWriter reply) {
        if (call.count() > 3) {
            throw Requests.wrongArity(call);
        }
        BloomFilter filter = existing(call);
        boolean redis = host.presentsAsRedis();
        Set<Fact> facts =
                EnumSet.range(Fact.CAPACITY, filter.expansion() > 0 ? Fact.MAXSCALEDCAPACITY : Fact.EXPANSION);
        if (call.count() == 3) {
            facts.removeIf(fact -> !fact.name().equalsIgnoreCase(call.text(2)));
            if (facts.isEmpty()) {
                throw new ErrorReply(redis ? "Invalid information value" : "ERR invalid information value");
            }
        } else if (redis) {
            facts.removeAll(EnumSet.of(Fact.ERROR, Fact.TIGHTENING, Fact.MAXSCALEDCAPACITY));
        }
        boolean labelled = call.count() == 2 || (redis && reply.resp3());
        if (redis && labelled) {
            reply.map(facts.size());
        } else if (redis || labelled) {
            reply.array(labelled ? 2L * facts.size() : 1);
        }
        for (Fact fact : facts) {
            if (labelled) {
                reply.simple(fact.label);
            }
            tell(call, filter, fact, reply);
        }
    }

    private void tell(Call call, BloomFilter filter, Fact fact, ReplyWriter reply) {
        switch (fact) {
            case CAPACITY -> reply.integer(filter.capacity());
            case SIZE -> reply.integer(filter.data.length());
            case FILTERS -> reply.integer(filter.layerCount());
            case ITEMS -> reply.integer(filter.items());
            case ERROR -> {
                boolean halved = filter.type == RedisBloomType.TYPE && filter.expansion() > 0;
                reply.real(filter.firstPlan().errorRate() / (halved ? filter.tightening() : 1));
            }
            case TIGHTENING -> reply.real(filter.tightening());
            case MAXSCALEDCAPACITY ->
                reply.integer(
                        filter.firstPlan().ceiling(settings.bloomMaxBytes(call)).capacity());
            case EXPANSION -> {
                if (filter.expansion() > 0) {
                    reply.integer(filter.expansion());
                } else {
                    reply.nil();
                }
            }
        }
    }

    private static void debug(Call call, ReplyWriter reply) {
        BloomFilter filter = existing(call);
        reply.array(1L + filter.layerCount());
        reply.bulk("size:" + filter.items());
        for (long at : filter.positions()) {
            BloomFilter.Layer layer = filter.layer(at);
            reply.bulk("bytes:" + layer.bytes() + " bits:" + layer.bytes() * Byte.SIZE + " hashes:" + layer.probes()
                    + " hashwidth:64 capacity:" + layer.capacity() + " size:" + layer.items() + " ratio:"
                    + Doubles.toBytes(layer.errorRate()));
        }
    }
}
