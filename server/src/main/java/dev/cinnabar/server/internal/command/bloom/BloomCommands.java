package dev.cinnabar.server.internal.command.bloom;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_UPDATES;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.ModuleInfo;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The BF commands. */
public final class BloomCommands implements CommandFamily {
    /** Named and numbered as valkey-bloom 1.0.0, whose commands these are. */
    public static final ModuleInfo MODULE = new ModuleInfo("bf", 10_000);

    private static final KeyEvent ADD = KeyEvent.Kind.GENERIC.event("bloom.add");
    private static final KeyEvent RESERVE = KeyEvent.Kind.GENERIC.event("bloom.reserve");
    private static final CommandException NOT_FOUND = Errors.of("not found");

    /** The facts that BF.INFO gives. The last two exist only for a filter that grows. */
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

    private final BloomSettings settings;

    public BloomCommands(Config config) {
        settings = new BloomSettings(config);
    }

    @Override
    public void define(CommandTable table) {
        table.group("bloom", Category.BLOOM);
        writing(table.add("bf.reserve", -4, "Creates an empty Bloom filter")
                        .usage("<key> <error-rate:double> <capacity:int> [EXPANSION <factor:int> | NONSCALING]"))
                .run(this::reserve);
        writing(table.add("bf.add", 3, "Adds an item to a Bloom filter").usage("<key> <item>"))
                .run((client, args, reply) -> add(client, args, 2, null, reply));
        writing(table.add("bf.madd", -3, "Adds items to a Bloom filter").usage("<key> <item> ..."))
                .run((client, args, reply) -> addAll(client, args, 2, null, reply));
        writing(table.add("bf.insert", -2, "Adds items to a Bloom filter, which it can create with options")
                        .usage("<key> [CAPACITY <capacity:int>] [ERROR <error-rate:double>] [EXPANSION <factor:int>]"
                                + " [SEED <seed>] [TIGHTENING <ratio:double>] [VALIDATESCALETO <capacity:int>]"
                                + " [NOCREATE] [NONSCALING] [ITEMS <item> ...]"))
                .run(this::insert);
        reading(table.add("bf.exists", 3, "Says whether a Bloom filter may hold an item")
                        .usage("<key> <item>"))
                .run(BloomCommands::exists);
        reading(table.add("bf.mexists", -3, "Says which items a Bloom filter may hold")
                        .usage("<key> <item> ..."))
                .run((client, args, reply) -> {
                    reply.array(args.count() - 2L);
                    exists(client, args, reply);
                });
        reading(table.add("bf.card", 2, "Returns the number of items in a Bloom filter")
                        .usage("<key>"))
                .run((client, args, reply) -> {
                    BloomFilter filter = read(client, args);
                    reply.integer(filter == null ? 0 : filter.size());
                });
        reading(table.add("bf.info", -2, "Describes a Bloom filter")
                        .usage("<key> [CAPACITY|SIZE|FILTERS|ITEMS|ERROR|EXPANSION|TIGHTENING|MAXSCALEDCAPACITY]"))
                .run(this::info);
    }

    private static Command writing(Command command) {
        return command.flags(WRITE, DENYOOM, FAST).key(READS_AND_UPDATES);
    }

    private static Command reading(Command command) {
        return command.flags(READONLY, FAST).key(READS);
    }

    private static @Nullable BloomFilter read(Session client, Args args) {
        return BloomFilter.of(client.db().read(args.at(1), ValueType.BLOOM));
    }

    private static void exists(Session client, Args args, Reply reply) {
        BloomFilter filter = read(client, args);
        for (int i = 2; i < args.count(); i++) {
            reply.integer(filter != null && filter.contains(filter.hash(args.at(i))));
        }
    }

    private void reserve(Session client, Args args, Reply reply) {
        Blueprint blueprint = new Blueprint(settings);
        blueprint.readReserve(args);
        if (client.db().write(args.at(1), ValueType.BLOOM) != null) {
            throw Errors.of("item exists");
        }
        add(client, args, args.count(), blueprint, reply);
        reply.ok();
    }

    private void insert(Session client, Args args, Reply reply) {
        Blueprint blueprint = new Blueprint(settings);
        int firstItem = blueprint.readInsert(args);
        blueprint.validate(settings.maxBytes(client));
        addAll(client, args, firstItem, blueprint, reply);
    }

    private void addAll(Session client, Args args, int firstItem, @Nullable Blueprint given, Reply reply) {
        int deferred = reply.defer();
        reply.finishArray(deferred, add(client, args, firstItem, given, reply));
    }

    /** Answers for each item, up to the first that is refused, and returns the number of answers. */
    private int add(Session client, Args args, int firstItem, @Nullable Blueprint given, Reply reply) {
        // The answers may end in an error.
        client.requireRoom(reply, Reply.FRAMING_BYTES + (long) Integer.BYTES * args.count() + Reply.SHORT_BYTES);
        long maxBytes = settings.maxBytes(client);
        Entry entry = client.db().write(args.at(1), ValueType.BLOOM);
        Blueprint created = null;
        if (entry == null) {
            created = given == null ? new Blueprint(settings) : given;
            if (!created.mayCreate) {
                throw NOT_FOUND;
            }
            entry = created.build(maxBytes).storeAt(client.db(), args.at(1));
            entry.changed(RESERVE);
        }
        BloomFilter filter = requireNonNull(BloomFilter.of(entry));
        int added = 0;
        int next = firstItem;
        try {
            for (; next < args.count(); next++) {
                long hash = filter.hash(args.at(next));
                boolean isNew = !filter.contains(hash);
                if (isNew) {
                    entry.edit();
                    filter.add(hash, maxBytes);
                    added++;
                }
                reply.integer(isNew);
            }
        } catch (CommandException refusal) {
            client.engine().dispatcher().error(reply, refusal.reply());
        }
        if (added > 0) {
            entry.changed(ADD, added);
        }
        if (created != null || (added > 0 && (given != null || next < args.count()))) {
            journal(client, args, created, firstItem, next);
        }
        return Math.min(next + 1, args.count()) - firstItem;
    }

    /** The journal gets every property of a new filter, and only the items that were accepted. */
    private static void journal(Session client, Args args, @Nullable Blueprint created, int firstItem, int end) {
        if (client.isJournalled()) {
            List<Bytes> words = new ArrayList<>(List.of(args.at(1)));
            words.addAll(created == null ? List.of() : created.options());
            if (firstItem < end) {
                words.add(Bytes.of("ITEMS"));
            }
            IntStream.range(firstItem, end).forEach(i -> words.add(args.at(i)));
            client.journalAs("BF.INSERT", words);
        }
    }

    private void info(Session client, Args args, Reply reply) {
        if (args.count() > 3) {
            throw Errors.wrongArity("bf.info");
        }
        BloomFilter filter = read(client, args);
        if (filter == null) {
            throw NOT_FOUND;
        }
        Set<Fact> facts =
                EnumSet.range(Fact.CAPACITY, filter.growth.scales() ? Fact.MAXSCALEDCAPACITY : Fact.EXPANSION);
        if (args.count() == 3) {
            Fact asked = facts.stream()
                    .filter(fact -> args.is(2, Config.spell(fact)))
                    .findAny()
                    .orElseThrow(() -> Errors.of("invalid information value"));
            tell(client, filter, asked, reply);
            return;
        }
        reply.array(2L * facts.size());
        for (Fact fact : facts) {
            reply.simple(fact.label);
            tell(client, filter, fact, reply);
        }
    }

    private void tell(Session client, BloomFilter filter, Fact fact, Reply reply) {
        switch (fact) {
            case CAPACITY -> reply.integer(filter.capacity());
            case SIZE -> reply.integer(filter.bytes());
            case FILTERS -> reply.integer(filter.layers().size());
            case ITEMS -> reply.integer(filter.size());
            case ERROR -> reply.real(filter.firstPlan().errorRate());
            case TIGHTENING -> reply.real(filter.growth.tightening());
            case MAXSCALEDCAPACITY ->
                reply.integer(filter.growth
                        .ceiling(filter.firstPlan(), settings.maxBytes(client))
                        .capacity());
            case EXPANSION -> {
                if (filter.growth.scales()) {
                    reply.integer(filter.growth.expansion());
                } else {
                    reply.nil();
                }
            }
        }
    }
}
