package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.HashSlots;
import java.util.BitSet;

/** The arguments of HOTKEYS START. */
final class HotKeyOptions {
    private static final int FIRST_METRIC = 4;

    boolean byTime;
    boolean byTraffic;
    int count = 10;
    /** Zero means until HOTKEYS STOP. */
    int durationSeconds;
    /** One command in this many is looked at. */
    int sampleRatio = 1;
    /** Empty means all. */
    final BitSet slots = new BitSet();

    HotKeyOptions(Args args, boolean inCluster) {
        int at = readMetrics(args);
        while (at < args.count()) {
            switch (args.keyword(at)) {
                case "count" -> count = upTo(args, at + 1, 64, "COUNT must be between 1 and 64");
                case "duration" ->
                    durationSeconds = upTo(args, at + 1, 1_000_000, "DURATION must be between 1 and 1000000");
                case "sample" -> sampleRatio = upTo(args, at + 1, Integer.MAX_VALUE, "SAMPLE ratio must be positive");
                case "slots" -> at += readSlots(args, at + 1, inCluster);
                default -> throw Errors.SYNTAX;
            }
            at += 2;
        }
    }

    /** Returns the index of the first option. */
    private int readMetrics(Args args) {
        if (args.count() < FIRST_METRIC || !args.is(2, "metrics")) {
            throw Errors.of("METRICS parameter is required");
        }
        int end = FIRST_METRIC + upTo(args, 3, 2, "METRICS count must be > 0 and <= 2");
        if (end > args.count()) {
            throw Errors.of("METRICS count does not match number of metric types provided");
        }
        for (int at = FIRST_METRIC; at < end; at++) {
            if ((byTime && args.is(at, "cpu")) || (byTraffic && args.is(at, "net"))) {
                throw Errors.of("METRICS " + (byTime ? "CPU" : "NET") + " defined more than once!");
            }
            byTime |= args.is(at, "cpu");
            byTraffic |= args.is(at, "net");
        }
        if (!byTime && !byTraffic) {
            throw Errors.of("METRICS no valid metrics passed. Supported: CPU|NET");
        }
        return end;
    }

    /** Returns the number of slots. */
    private int readSlots(Args args, int countAt, boolean inCluster) {
        if (!inCluster) {
            throw Errors.of("SLOTS parameter cannot be used in non-cluster mode");
        }
        if (!slots.isEmpty()) {
            throw Errors.of("SLOTS parameter already specified");
        }
        int given = upTo(args, countAt, HashSlots.COUNT, "SLOTS count must be between 1 and " + HashSlots.COUNT);
        if (countAt + given >= args.count()) {
            throw Errors.of("not enough slot numbers provided");
        }
        CommandException badSlot = Errors.of("Invalid or out of range slot");
        for (int at = countAt + 1; at <= countAt + given; at++) {
            long slot = args.longAtLeast(at, 0, badSlot);
            if (slot >= HashSlots.COUNT) {
                throw badSlot;
            }
            if (slots.get((int) slot)) {
                throw Errors.of("duplicate slot number");
            }
            slots.set((int) slot);
        }
        return given;
    }

    private static int upTo(Args args, int at, int max, String refusal) {
        long value = args.longAtLeast(at, 1, Errors.of(refusal));
        if (value > max) {
            throw Errors.of(refusal);
        }
        return (int) value;
    }
}
