package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandObserver;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Origin;
import dev.cinnabar.server.internal.engine.Session;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** MONITOR: shows each command once it has run, but a script before the calls that it makes. */
public final class Monitor implements CommandFamily, CommandObserver {
    /** Quoting and joining the words takes up to twenty times their memory, and must not fail the command. */
    private static final long MAX_FULL_BYTES = Math.min(MemoryBudget.JVM.heapBytes() / 256, 16 << 20);

    private final Engine engine;
    private final Set<Session> monitors = new LinkedHashSet<>();
    private boolean retrying;

    public Monitor(Engine engine) {
        this.engine = engine;
        engine.sessions().onRelease(session -> {
            if (monitors.remove(session) && monitors.isEmpty()) {
                engine.dispatcher().observe(this, false);
            }
        });
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("monitor", 1, "Shows every command that the server runs")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run((client, args, reply) -> {
                    if (!client.mayBlock()) {
                        throw Errors.of("MONITOR isn't allowed for DENY BLOCKING client");
                    }
                    if (monitors.add(client)) {
                        client.details().mark(ClientFlag.MONITOR, true);
                        engine.dispatcher().observe(this, true);
                        reply.ok();
                    }
                });
    }

    @Override
    public void starting(Session session, Command command, Args args) {
        retrying = session.currentWait() != null;
        if (runsScript(command)) {
            show(session, command, args);
        }
    }

    @Override
    public void ran(Session session, Command command, Args args, long nanos) {
        if (!retrying && !command.has(Flag.ADMIN) && !command.has(Flag.SKIP_MONITOR)) {
            show(session, command, args);
        }
    }

    private static boolean runsScript(Command command) {
        return command.has(Flag.SKIP_MONITOR) && command.group().equals("scripting");
    }

    private void show(Session session, Command command, Args args) {
        Session client = session.client();
        if (session.origin() == Origin.SERVER) {
            return; // the server is reading its own files
        }
        Instant now = engine.clock().instant();
        StringBuilder line = new StringBuilder()
                .append(now.getEpochSecond())
                .append('.')
                .append(Integer.toString(1_000_000 + now.getNano() / 1000), 1, 7)
                .append(" [")
                .append(session.databaseIndex())
                .append(' ')
                .append(client != session ? "lua" : client.link().remoteAddress())
                .append(']');
        List<Bytes> words = args.copyBytes() <= MAX_FULL_BYTES
                ? RedactedArgs.inFull(engine.config(), command, args)
                : RedactedArgs.inBrief(
                        engine.config(), command, args, RedactedArgs.MAX_WORDS, RedactedArgs.MAX_WORD_BYTES);
        for (Bytes word : words) {
            line.append(' ').append(Words.quote(word));
        }
        Bytes text = Bytes.of(line.toString());
        monitors.forEach(monitor -> monitor.push().line('+', text));
    }
}
