package dev.cinnabar.server.internal.command.geo;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.QUICK;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.PartialSort;
import dev.cinnabar.server.internal.command.core.PartialWrites;
import dev.cinnabar.server.internal.command.core.SortedSetCommands;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.LargeSortedSet;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adding places, reading them and searching among them. */
public final class GeoCommands implements CommandFamily {
    private static final String SEARCH = "[FROMMEMBER <member> | FROMLONLAT <longitude:double> <latitude:double>]"
            + " (BYRADIUS <radius:double> (M|KM|FT|MI) | BYBOX <width:double> <height:double> (M|KM|FT|MI)"
            + " | BYPOLYGON <vertices:int> (<longitude:double> <latitude:double>) ...) [ASC|DESC] [COUNT <count:int> [ANY]]";

    private static final KeyEvent ADD = KeyEvent.Kind.ZSET.event("zadd");
    private static final KeyEvent SEARCH_STORED = KeyEvent.Kind.ZSET.event("geosearchstore");
    private static final KeyEvent RADIUS_STORED = KeyEvent.Kind.ZSET.event("georadiusstore");

    @Override
    public void define(CommandTable table) {
        table.group("geo", Category.GEO);
        table.add("geoadd", -5, "Adds places to a sorted set")
                .usage("<key> [NX|XX] [CH] (<longitude:double> <latitude:double> <member>) ...")
                .flags(WRITE, DENYOOM, QUICK)
                .key(UPDATES)
                .member(4)
                .run(GeoCommands::add);
        reading(table.add("geopos", -2, "Returns the coordinates of members").usage("<key> [<member> ...]"))
                .member(2)
                .run(GeoCommands::positions);
        reading(table.add("geohash", -2, "Returns the geohashes of members").usage("<key> [<member> ...]"))
                .member(2)
                .run(GeoCommands::hashes);
        reading(table.add("geodist", -4, "Returns the distance between two members")
                        .usage("<key> <member1> <member2> [M|KM|FT|MI]"))
                .member(2)
                .run(GeoCommands::distance);
        reading(table.add("geosearch", -7, "Returns the members in a circle, box or polygon")
                        .usage("<key> " + SEARCH + " [WITHCOORD] [WITHDIST] [WITHHASH]"))
                .run(searching(Query.Form.SEARCH, false));
        table.add("geosearchstore", -8, "Stores the members in a circle, box or polygon")
                .usage("<destination:key> <source:key> " + SEARCH + " [STOREDIST]")
                .flags(WRITE, DENYOOM)
                .key(OVERWRITES)
                .key(2, READS)
                .run(searching(Query.Form.SEARCH, true));
        defineRadius(table, "georadius", 6, Query.Form.RADIUS, "a point");
        defineRadius(table, "georadiusbymember", 5, Query.Form.RADIUS_BY_MEMBER, "a member");
    }

    private static void defineRadius(CommandTable table, String name, int words, Query.Form form, String center) {
        String from = form == Query.Form.RADIUS ? "<longitude:double> <latitude:double>" : "<member>";
        String usage = "<key> " + from + " <radius:double> (M|KM|FT|MI) [WITHCOORD] [WITHDIST] [WITHHASH]"
                + " [COUNT <count:int> [ANY]] [ASC|DESC]";
        table.add(name, -words, "Returns or stores the members near " + center)
                .usage(usage + " [STORE <key> | STOREDIST <key>]")
                .flags(WRITE, DENYOOM)
                .key(READS)
                .keys(new KeySpec.Keyword("store", words, KeySpec.Extent.ONE, OVERWRITES))
                .keys(new KeySpec.Keyword("storedist", words, KeySpec.Extent.ONE, OVERWRITES))
                .keysFoundBy((args, visitor) -> Query.findKeys(args, words, visitor))
                .run(searching(form, true));
        reading(table.add(name + "_ro", -words, "Returns the members near " + center)
                        .usage(usage))
                .run(searching(form, false));
    }

    private static Command reading(Command command) {
        return command.flags(READONLY).key(READS);
    }

    private static @Nullable SortedSetValue read(Session client, Bytes key) {
        return SortedSetValue.of(client.db().read(key, ValueType.ZSET));
    }

    private static void add(Session client, Args args, Reply reply) {
        boolean ifAbsent = false;
        boolean ifPresent = false;
        boolean countsChanged = false;
        int first = 2;
        for (; args.is(first, "nx") || args.is(first, "xx") || args.is(first, "ch"); first++) {
            ifAbsent |= args.is(first, "nx");
            ifPresent |= args.is(first, "xx");
            countsChanged |= args.is(first, "ch");
        }
        if (first == args.count() || (args.count() - first) % 3 != 0 || (ifAbsent && ifPresent)) {
            throw Errors.SYNTAX;
        }
        PartialWrites.prevent(client, args, first + 3);
        double[] scores = new double[(args.count() - first) / 3];
        for (int i = 0; i < scores.length; i++) {
            // The journal gets the scores, and not these words.
            scores[i] = (double) Point.parse(client, args, first + 3 * i, false).score();
        }
        SortedSetValue set = SortedSetValue.of(client.db().write(args.at(1), ValueType.ZSET));
        if (set == null && !ifPresent) {
            set = SortedSetValue.create(client.db(), args.at(1));
        }
        int added = 0;
        int changed = 0;
        for (int i = 0; set != null && i < scores.length; i++) {
            Bytes member = args.at(first + 3 * i + 2);
            if (ifAbsent == ifPresent || set.contains(member) == ifPresent) {
                double previous = set.put(member, scores[i]);
                added += Double.isNaN(previous) ? 1 : 0;
                changed += previous != scores[i] ? 1 : 0;
            }
        }
        if (set != null && changed > 0) {
            set.entry().changed(ADD, changed);
            journalAsScores(client, args, first, scores);
        }
        reply.integer(countsChanged ? changed : added);
    }

    private static void journalAsScores(Session client, Args args, int first, double[] scores) {
        if (client.isJournalled()) {
            List<Bytes> words = new ArrayList<>();
            for (int i = 1; i < first; i++) {
                words.add(args.at(i));
            }
            for (int i = 0; i < scores.length; i++) {
                words.add(Bytes.of((long) scores[i]));
                words.add(args.at(first + 3 * i + 2));
            }
            client.journalAs("ZADD", words);
        }
    }

    private static void positions(Session client, Args args, Reply reply) {
        SortedSetValue set = read(client, args.at(1));
        reply.array(args.count() - 2L);
        for (int i = 2; i < args.count(); i++) {
            Point point = Point.ofMember(set, args.at(i));
            if (point == null) {
                reply.nilArray();
            } else {
                GeoFormat.coordinates(point, reply);
            }
        }
    }

    private static void hashes(Session client, Args args, Reply reply) {
        SortedSetValue set = read(client, args.at(1));
        reply.array(args.count() - 2L);
        for (int i = 2; i < args.count(); i++) {
            Point point = Point.ofMember(set, args.at(i));
            reply.bulkOrNil(point == null ? null : Bytes.of(point.geohash()));
        }
    }

    private static void distance(Session client, Args args, Reply reply) {
        if (args.count() > 5) {
            throw Errors.SYNTAX;
        }
        double metersPerUnit = args.count() == 5 ? Query.metersPerUnit(args, 4) : 1;
        SortedSetValue set = read(client, args.at(1));
        Point from = Point.ofMember(set, args.at(2));
        Point to = Point.ofMember(set, args.at(3));
        if (from == null || to == null) {
            reply.nil();
        } else {
            GeoFormat.distance(from.metersTo(to) / metersPerUnit, reply);
        }
    }

    private static Handler searching(Query.Form form, boolean stores) {
        return (client, args, reply) -> {
            SortedSetValue set = read(client, args.at(form == Query.Form.SEARCH && stores ? 2 : 1));
            Query query = new Query(client, args, form, stores, set);
            List<Search.Match> matches = set == null ? List.of() : find(set, query);
            if (query.target == null) {
                reply.array(matches.size());
                matches.forEach(match -> describe(match, query, reply));
                return;
            }
            LargeSortedSet result = new LargeSortedSet();
            for (Search.Match match : matches) {
                result.put(match.member(), query.storesDistance ? match.meters() / query.metersPerUnit : match.score());
            }
            KeyEvent event = form == Query.Form.SEARCH ? SEARCH_STORED : RADIUS_STORED;
            SortedSetCommands.store(client, query.target, result, event, reply);
        };
    }

    private static List<Search.Match> find(SortedSetValue set, Query query) {
        List<Search.Match> matches = Search.within(set, query.shape(), query.any ? query.count : Long.MAX_VALUE);
        if (!query.sorted) {
            return matches;
        }
        PartialSort<Search.Match> best = new PartialSort<>(
                query.count,
                match -> Doubles.sortKey(match.meters()),
                (a, b) -> Double.compare(a.meters(), b.meters()),
                query.farthestFirst);
        for (Search.Match match : matches) {
            if (best.admits(match)) {
                best.add(match);
            }
        }
        return best.sorted();
    }

    private static void describe(Search.Match match, Query query, Reply reply) {
        int extras = (query.withDistance ? 1 : 0) + (query.withHash ? 1 : 0) + (query.withCoordinates ? 1 : 0);
        if (extras > 0) {
            reply.array(1L + extras);
        }
        reply.bulk(match.member());
        if (query.withDistance) {
            GeoFormat.distance(match.meters() / query.metersPerUnit, reply);
        }
        if (query.withHash) {
            reply.integer((long) match.score());
        }
        if (query.withCoordinates) {
            GeoFormat.coordinates(Point.ofScore(match.score()), reply);
        }
    }
}
