package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.LatencyListener;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import org.jspecify.annotations.Nullable;

/** HOTKEYS. Commands are timed one by one only while a tracker is active. */
public final class HotKeyCommands implements CommandFamily {
    private final Engine engine;
    private @Nullable HotKeyTracker tracker;

    public HotKeyCommands(Engine engine) {
        this.engine = engine;
        engine.scheduler().everyTick(this::stopIfOverdue);
        engine.info().add(Info.Section.HOTKEYS, fields -> {
            if (tracker != null) {
                fields.add("hotkeys-tracking-active", isTracking() ? 1 : 0);
            }
        });
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        add(table, "start", -2, "Starts finding the keys that take the most time or traffic")
                .usage("METRICS <count:int> [CPU] [NET] [COUNT <keys:int>] [DURATION <seconds:int>]"
                        + " [SAMPLE <ratio:int>] [SLOTS (<slots:int> <slot:int> ...)]")
                .run(this::start);
        add(table, "stop", 2, "Stops, and keeps the results").run((client, args, reply) -> {
            if (isTracking()) {
                stop();
                reply.ok();
            } else {
                reply.nil();
            }
        });
        add(table, "get", 2, "Returns the results so far")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.SPECIAL_REQUEST, Tip.SPECIAL_REPLY)
                .run(this::get);
        add(table, "reset", 2, "Drops the results").run((client, args, reply) -> {
            if (isTracking()) {
                throw Errors.of("hotkey tracking session in progress, stop tracking first");
            }
            tracker = null;
            reply.ok();
        });
    }

    private static Command add(CommandTable table, String name, int arity, String summary) {
        return table.add("hotkeys|" + name, arity, summary)
                .tips(Tip.SPECIAL_REQUEST)
                .flags(Flag.ADMIN, Flag.NOSCRIPT);
    }

    private void start(Session client, Args args, Reply reply) {
        if (isTracking()) {
            throw Errors.of("hotkey tracking session already in progress");
        }
        tracker = new HotKeyTracker(new HotKeyOptions(args, engine.mode() == Mode.CLUSTER), client.now());
        measure(tracker, true);
        reply.ok();
    }

    private void get(Session client, Args args, Reply reply) {
        stopIfOverdue();
        if (tracker == null) {
            reply.nil();
        } else {
            reply.array(1); // a cluster's client joins the replies of several nodes
            tracker.describe(client.now(), reply);
        }
    }

    private boolean isTracking() {
        stopIfOverdue();
        return tracker != null && tracker.isActive();
    }

    private void stopIfOverdue() {
        if (tracker != null && tracker.isOverdue(engine.nowMillis())) {
            stop();
        }
    }

    private void stop() {
        if (tracker != null && tracker.isActive()) {
            tracker.stop(engine.nowMillis());
            measure(tracker, false);
        }
    }

    private void measure(LatencyListener meter, boolean on) {
        engine.stopwatch().setExact(this, on);
        engine.dispatcher().measure(meter, on);
    }
}
