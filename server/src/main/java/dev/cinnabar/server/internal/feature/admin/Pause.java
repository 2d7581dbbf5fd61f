package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Holds requests back, for CLIENT PAUSE and for other work that needs the data unchanged. Keys do not expire meanwhile.
 */
public final class Pause implements CommandFamily, Gate {
    /** Each reason has its own pause, which ends by itself. */
    public enum Reason {
        CLIENT_PAUSE,
        SHUTDOWN_IN_PROGRESS,
        FAILOVER_IN_PROGRESS
    }

    /** What is held back. */
    public enum Scope {
        WRITE,
        ALL
    }

    private record Term(Scope scope, long until) {}

    private final Engine engine;
    private final Map<Reason, Term> terms = new EnumMap<>(Reason.class);
    private boolean holdsAll;

    public Pause(Engine engine) {
        this.engine = engine;
        engine.scheduler().everyTick(() -> {
            if (terms.values().removeIf(term -> term.until <= engine.keyspace().now())) {
                apply();
            }
        });
        engine.info().add(Info.Section.CLIENTS, this::describe);
    }

    /** Starts a pause, or makes the running one of that reason longer or stricter. */
    public void begin(Reason reason, Scope scope, long untilMillis) {
        terms.merge(
                reason,
                new Term(scope, untilMillis),
                (old, added) -> new Term(old.scope == Scope.ALL ? Scope.ALL : scope, Math.max(old.until, added.until)));
        apply();
    }

    public void end(Reason reason) {
        terms.remove(reason);
        apply();
    }

    @Override
    public void define(CommandTable table) {
        table.group("connection", Category.CONNECTION);
        table.add("client|pause", -3, "Holds back all commands, or only writes, for a time")
                .usage("<milliseconds:int> [WRITE|ALL]")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(this::pause);
        table.add("client|unpause", 2, "Ends a pause")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run((client, args, reply) -> {
                    end(Reason.CLIENT_PAUSE);
                    reply.ok();
                });
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        if (session.kind() != Session.Kind.REPLICA
                && (holdsAll || Flag.WRITE.isIn(flags) || Flag.MAY_REPLICATE.isIn(flags))) {
            engine.waits().postpone(session);
        }
    }

    private void pause(Session client, Args args, Reply reply) {
        if (args.count() > 4) {
            throw CommandTable.badSubcommand(args);
        }
        if (args.count() == 4 && !args.is(3, "write") && !args.is(3, "all")) {
            throw Errors.of("CLIENT PAUSE mode must be WRITE or ALL");
        }
        long millis = Numbers.parse(args.at(2), Errors.of("timeout is not an integer or out of range"));
        if (millis < 0 || millis > Long.MAX_VALUE - client.now()) {
            throw Errors.of(millis < 0 ? "timeout is negative" : "timeout is out of range");
        }
        if (millis > 0 || terms.containsKey(Reason.CLIENT_PAUSE)) {
            begin(Reason.CLIENT_PAUSE, args.is(3, "write") ? Scope.WRITE : Scope.ALL, client.now() + millis);
        }
        reply.ok();
    }

    private void apply() {
        holdsAll = terms.values().stream().anyMatch(term -> term.scope == Scope.ALL);
        engine.admission().setGate(Gate.Stage.PAUSE, terms.isEmpty() ? null : this);
        engine.keyspace().restrainExpiry(this, terms.isEmpty() ? Keyspace.Expiry.DELETE : Keyspace.Expiry.HIDE);
        engine.waits().resumePostponed(); // those that must still wait are postponed again
    }

    private void describe(Info.Fields fields) {
        Optional<Map.Entry<Reason, Term>> strictest = terms.entrySet().stream()
                .max(Map.Entry.comparingByValue(
                        Comparator.comparing(Term::scope).thenComparingLong(Term::until)));
        fields.add(
                "paused_reason",
                strictest
                        .map(pause -> pause.getKey().name().toLowerCase(Locale.ROOT))
                        .orElse("none"));
        fields.add(
                "paused_actions",
                strictest.map(pause -> Config.spell(pause.getValue().scope)).orElse("none"));
        fields.add(
                "paused_timeout_milliseconds",
                strictest
                        .map(pause -> Math.max(
                                0, pause.getValue().until - engine.keyspace().now()))
                        .orElse(0L));
    }
}
