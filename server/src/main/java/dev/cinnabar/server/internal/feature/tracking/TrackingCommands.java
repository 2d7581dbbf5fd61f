package dev.cinnabar.server.internal.feature.tracking;

import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.ClientCommands;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The CLIENT subcommands of client-side caching. */
public final class TrackingCommands implements CommandFamily {
    private final Tracking tracking;

    public TrackingCommands(Engine engine) {
        tracking = new Tracking(engine);
    }

    @Override
    public void define(CommandTable table) {
        table.group("connection", Category.CONNECTION);
        add(table, "tracking", -3, "Turns messages about changed keys on or off")
                .usage("(ON|OFF) [REDIRECT <id:int>] [PREFIX <prefix>] ... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]")
                .run(this::track);
        add(table, "caching", 3, "Says whether the keys of the next command are tracked, under OPTIN or OPTOUT")
                .usage("YES|NO")
                .flags(Flag.ALLOW_BUSY)
                .run(this::caching);
        add(table, "getredir", 2, "Returns the id of the connection that gets this one's invalidations")
                .flags(Flag.ALLOW_BUSY)
                .run((client, args, reply) -> reply.integer(client.details().trackingRedirect));
        add(table, "trackinginfo", 2, "Describes the connection's tracking").run(this::describe);
    }

    private static Command add(CommandTable table, String name, int arity, String summary) {
        return table.add("client|" + name, arity, summary).flags(NOSCRIPT, LOADING, STALE);
    }

    private void track(Session client, Args args, Reply reply) {
        if (ClientCommands.isOn(args, 2)) {
            TrackingOptions options = TrackingOptions.parse(client, args);
            options.checkAgainst(tracking.trackerOf(client));
            tracking.start(client, options);
        } else {
            tracking.stop(client);
        }
        reply.ok();
    }

    private void caching(Session client, Args args, Reply reply) {
        Tracker tracker = tracking.trackerOf(client);
        if (tracker == null) {
            throw Errors.of(
                    "CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled");
        }
        Tracker.Mode needed = switch (args.keyword(2)) {
            case "yes" -> Tracker.Mode.OPTIN;
            case "no" -> Tracker.Mode.OPTOUT;
            default -> throw Errors.SYNTAX;
        };
        if (tracker.mode != needed) {
            throw Errors.of("CLIENT CACHING " + args.text(2).toUpperCase(Locale.ROOT)
                    + " is only valid when tracking is enabled in " + needed + " mode.");
        }
        tracker.exceptsCurrent = true;
        tracker.exceptsNext = !client.transaction().isOpen();
        reply.ok();
    }

    private void describe(Session client, Args args, Reply reply) {
        Tracker tracker = tracking.trackerOf(client);
        List<String> flags = tracker == null ? List.of("off") : flags(tracker);
        Set<Bytes> prefixes = tracker == null ? Set.of() : tracker.prefixes;
        reply.map(3);
        reply.bulk("flags");
        reply.set(flags.size());
        flags.forEach(reply::bulk);
        reply.bulk("redirect");
        reply.integer(client.details().trackingRedirect);
        reply.bulk("prefixes");
        reply.array(prefixes.size());
        prefixes.forEach(reply::bulk);
    }

    private static List<String> flags(Tracker tracker) {
        List<String> flags = new ArrayList<>(List.of("on"));
        if (tracker.mode != Tracker.Mode.DEFAULT) {
            flags.add(Config.spell(tracker.mode));
            if (tracker.exceptsCurrent) {
                flags.add(tracker.mode == Tracker.Mode.OPTIN ? "caching-yes" : "caching-no");
            }
        }
        if (tracker.skipsOwnWrites) {
            flags.add("noloop");
        }
        if (tracker.session.details().marks.contains(ClientFlag.BROKEN_REDIRECT)) {
            flags.add("broken_redirect");
        }
        return flags;
    }
}
