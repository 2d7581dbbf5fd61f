package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** The filters of CLIENT LIST and CLIENT KILL. A session must pass all; a filter given twice keeps its last value. */
final class ClientFilter {
    static final String USAGE = "[TYPE (NORMAL|MASTER|REPLICA|PUBSUB)] [ID <id:int> ...] [USER <user>]"
            + " [ADDR <ip:port:string>] [LADDR <ip:port:string>] [SKIPME (YES|NO)] [MAXAGE <seconds:int>] [NAME <name>]"
            + " [IDLE <seconds:int>] [FLAGS <flags>] [LIB-NAME <name>] [LIB-VER <version>] [DB <db:int>]"
            + " [CAPA <capabilities>] [IP <ip>] [NOT-TYPE (NORMAL|MASTER|REPLICA|PUBSUB)] [NOT-ID <id:int> ...]"
            + " [NOT-USER <user>] [NOT-ADDR <ip:port:string>] [NOT-LADDR <ip:port:string>] [NOT-NAME <name>] [NOT-FLAGS <flags>]"
            + " [NOT-LIB-NAME <name>] [NOT-LIB-VER <version>] [NOT-DB <db:int>] [NOT-CAPA <capabilities>] [NOT-IP <ip>]";

    private static final String BAD_ID = "client-id should be greater than 0";
    private static final String NEGATION = "not-";
    private static final String FLAGS = "OSMPxbtRBdcuAUreTIiEN";

    private final Session caller;
    private final Args args;
    private final Map<String, Predicate<Session>> tests = new HashMap<>();
    private final Set<Long> wantedIds = new HashSet<>();
    private final Set<Long> unwantedIds = new HashSet<>();
    private int at = 2;

    private ClientFilter(Session caller, Args args) {
        this.caller = caller;
        this.args = args;
    }

    static List<Session> select(Session caller, Args args, boolean skipsCallerByDefault) {
        ClientFilter filter = new ClientFilter(caller, args);
        filter.tests.put("skipme", filter.skipCaller(skipsCallerByDefault));
        while (filter.at < args.count()) {
            filter.parseNext();
        }
        List<Session> sessions = caller.engine().sessions().all();
        filter.tests.values().forEach(test -> sessions.removeIf(test.negate()));
        return sessions;
    }

    private void parseNext() {
        String option = args.keyword(at++);
        boolean negated = option.startsWith(NEGATION);
        String name = negated ? option.substring(NEGATION.length()) : option;
        Predicate<Session> test =
                name.equals("id") ? ids(negated ? unwantedIds : wantedIds) : test(option, name, negated, args.at(at++));
        tests.put(option, negated ? test.negate() : test);
    }

    private Predicate<Session> test(String option, String name, boolean negated, Bytes value) {
        String text = value.toString();
        return switch (name) {
            case "addr" -> session -> session.link().remoteAddress().equals(text);
            case "laddr" -> session -> session.link().localAddress().equals(text);
            case "ip" ->
                session -> !session.link().isUnixSocket() && ip(session).equals(text);
            case "name" -> session -> session.details().name.equals(text) && !text.isEmpty();
            case "lib-name" -> session -> session.details().libraryName.equals(text) && !text.isEmpty();
            case "lib-ver" -> session -> session.details().libraryVersion.equals(text) && !text.isEmpty();
            case "type" -> kind(text);
            case "user" -> user(text);
            case "db" -> database(option.toUpperCase(Locale.ROOT), value);
            case "flags" ->
                letters(text, FLAGS, ClientLine::flags, "flags found in the " + (negated ? "NOT-FLAGS" : "provided"));
            case "capa" ->
                letters(
                        text,
                        "r",
                        ClientLine::capabilities,
                        "capa found in the " + (negated ? "NOT-CAPA" : "provided"));
            default ->
                switch (option) {
                    case "maxage" -> atLeast(option, value, ClientLine::ageSeconds);
                    case "idle" -> atLeast(option, value, ClientLine::idleSeconds);
                    case "skipme" -> {
                        if (!value.is("yes") && !value.is("no")) {
                            throw Errors.SYNTAX;
                        }
                        yield skipCaller(value.is("yes"));
                    }
                    default -> throw Errors.SYNTAX;
                };
        };
    }

    private Predicate<Session> skipCaller(boolean skip) {
        return session -> !skip || session != caller;
    }

    private Predicate<Session> ids(Set<Long> ids) {
        Dialect dialect = caller.engine().dialect();
        boolean lists = args.is(1, "list");
        if (at < args.count() && !Numbers.isLong(args.at(at)) && dialect.idFilterNeedsId()) {
            throw Errors.of(lists ? "Invalid client ID" : BAD_ID);
        }
        long least = lists && dialect.listsClientsByAnyId() ? Long.MIN_VALUE : 1;
        for (; at < args.count() && Numbers.isLong(args.at(at)); at++) {
            ids.add(args.longAtLeast(at, least, Errors.of(BAD_ID)));
        }
        return session -> ids.contains(session.id());
    }

    private static String ip(Session session) {
        return session.link().remoteAddress().replaceAll("[\\[\\]]|:\\d+$", "");
    }

    private static Predicate<Session> kind(String name) {
        Session.Kind kind = switch (name.toLowerCase(Locale.ROOT)) {
            case "normal" -> Session.Kind.NORMAL;
            case "pubsub" -> Session.Kind.PUBSUB;
            case "replica", "slave" -> Session.Kind.REPLICA;
            case "primary", "master" -> Session.Kind.PRIMARY;
            default -> throw Errors.of("Unknown client type '" + name + "'");
        };
        return session -> session.kind() == kind;
    }

    private Predicate<Session> user(String name) {
        if (!caller.engine().authentication().policy().hasUser(name)) {
            throw Errors.of("No such user '" + name + "'");
        }
        return session -> session.details().user.equals(name);
    }

    private Predicate<Session> database(String option, Bytes value) {
        long index = Numbers.parse(value, Errors.of(option + " is not an integer or out of range"));
        int count = caller.keyspace().databaseCount();
        if (index < 0 || index >= count) {
            throw Errors.of(option + " number should be between 0 and " + (count - 1));
        }
        return session -> session.databaseIndex() == index;
    }

    private static Predicate<Session> letters(
            String given, String known, Function<Session, String> held, String complaint) {
        int[] wanted = given.chars().distinct().toArray();
        if (!containsAll(known, wanted)) {
            throw Errors.of("Unknown " + complaint + " filter: " + given);
        }
        return session -> containsAll(held.apply(session), wanted);
    }

    private static boolean containsAll(String text, int[] letters) {
        return Arrays.stream(letters).allMatch(letter -> text.indexOf(letter) >= 0);
    }

    private static Predicate<Session> atLeast(String option, Bytes value, ToLongFunction<Session> seconds) {
        long least = Numbers.parse(value, Errors.of(option + " is not an integer or out of range"));
        if (least <= 0) {
            throw Errors.of(option + " should be greater than 0");
        }
        return session -> seconds.applyAsLong(session) >= least;
    }
}
