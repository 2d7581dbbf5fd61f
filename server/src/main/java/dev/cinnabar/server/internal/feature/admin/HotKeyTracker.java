package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandId;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.LatencyListener;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Transaction;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** What has been measured since one HOTKEYS START. A command's time and bytes are shared evenly among its keys. */
final class HotKeyTracker implements LatencyListener {
    /** The time and the traffic of some commands. */
    private static final class Total {
        long nanos;
        long bytes;

        void add(long moreNanos, long moreBytes) {
            nanos += moreNanos;
            bytes += moreBytes;
        }
    }

    private final HotKeyOptions options;
    private final long startedAt;
    private final ProcessorTime cpuAtStart = ProcessorTime.ofProcess();
    private final HeavyHitters byTime = new HeavyHitters();
    private final HeavyHitters byTraffic = new HeavyHitters();
    private final Total all = new Total();
    private final Total selected = new Total();
    private final Total sampled = new Total();
    private long stoppedAt;
    private @Nullable ProcessorTime cpuAtStop;

    HotKeyTracker(HotKeyOptions options, long now) {
        this.options = options;
        this.startedAt = now;
    }

    boolean isActive() {
        return cpuAtStop == null;
    }

    boolean isOverdue(long now) {
        return options.durationSeconds > 0 && now - startedAt >= TimeUnit.SECONDS.toMillis(options.durationSeconds);
    }

    void stop(long now) {
        stoppedAt = now;
        cpuAtStop = ProcessorTime.ofProcess();
    }

    /** A transaction counts as its commands, and a script as one command on the keys that it declares. */
    @Override
    public void measured(Session session, Command command, Args args, long nanos, int replyBytes) {
        Command parent = command.parent();
        if (session.client() != session
                || Transaction.isExec(command)
                || (parent == null ? command : parent).id() == CommandId.HOTKEYS) {
            return;
        }
        long bytes = args.requestBytes() + replyBytes;
        all.add(nanos, bytes);
        if (!options.slots.isEmpty()) {
            int slot = HashSlots.of(command, args);
            if (slot < 0 || !options.slots.get(slot)) {
                return;
            }
        }
        selected.add(nanos, bytes);
        if (options.sampleRatio == 1 || ThreadLocalRandom.current().nextInt(options.sampleRatio) == 0) {
            sampled.add(nanos, bytes);
            credit(command, args, nanos, bytes);
        }
    }

    private void credit(Command command, Args args, long nanos, long bytes) {
        List<Bytes> keys = new ArrayList<>();
        command.findKeys(args, (index, access) -> {
            if (access != KeyAccess.CHANNEL) {
                keys.add(args.at(index));
            }
        });
        for (Bytes key : keys) {
            if (options.byTime) {
                byTime.add(key, nanos / keys.size());
            }
            if (options.byTraffic) {
                byTraffic.add(key, bytes / keys.size());
            }
        }
    }

    void describe(long now, Reply reply) {
        DeferredMap map = new DeferredMap(reply);
        map.field("tracking-active").integer(isActive());
        map.field("sample-ratio").integer(options.sampleRatio);
        slots(map.field("selected-slots"));
        boolean hasSlots = !options.slots.isEmpty();
        boolean samplesSlots = hasSlots && options.sampleRatio > 1;
        if (samplesSlots) {
            map.field("sampled-commands-selected-slots-us").integer(micros(sampled.nanos));
        }
        if (hasSlots) {
            map.field("all-commands-selected-slots-us").integer(micros(selected.nanos));
        }
        map.field("all-commands-all-slots-us").integer(micros(all.nanos));
        if (samplesSlots) {
            map.field("net-bytes-sampled-commands-selected-slots").integer(sampled.bytes);
        }
        if (hasSlots) {
            map.field("net-bytes-all-commands-selected-slots").integer(selected.bytes);
        }
        map.field("net-bytes-all-commands-all-slots").integer(all.bytes);
        map.field("collection-start-time-unix-ms").integer(startedAt);
        map.field("collection-duration-ms").integer((isActive() ? now : stoppedAt) - startedAt);
        if (options.byTime) {
            ProcessorTime cpu = cpuAtStop == null ? ProcessorTime.ofProcess() : cpuAtStop;
            map.field("total-cpu-time-user-ms").integer(cpu.userMillis() - cpuAtStart.userMillis());
            map.field("total-cpu-time-sys-ms").integer(cpu.systemMillis() - cpuAtStart.systemMillis());
        }
        if (options.byTraffic) {
            map.field("total-net-bytes").integer(sampled.bytes);
        }
        if (options.byTime) {
            ranking(byTime, HotKeyTracker::micros, map.field("by-cpu-time-us"));
        }
        if (options.byTraffic) {
            ranking(byTraffic, bytes -> bytes, map.field("by-net-bytes"));
        }
        map.finish();
    }

    /** Rounds up, as a command here often takes less than a microsecond. */
    private static long micros(long nanos) {
        return (nanos + 999) / 1000;
    }

    private void ranking(HeavyHitters hitters, LongUnaryOperator unit, Reply reply) {
        List<HeavyHitters.Hitter> top = hitters.top(options.count);
        reply.array(2L * top.size());
        for (HeavyHitters.Hitter hitter : top) {
            reply.bulk(hitter.key);
            reply.integer(unit.applyAsLong(hitter.weight));
        }
    }

    /** Each run of slots is its first and last, or a lone slot. */
    private void slots(Reply reply) {
        BitSet slots = (BitSet) options.slots.clone();
        if (slots.isEmpty()) {
            slots.set(0, HashSlots.COUNT);
        }
        int deferred = reply.defer();
        int runs = 0;
        for (int first = slots.nextSetBit(0); first >= 0; first = slots.nextSetBit(slots.nextClearBit(first))) {
            int last = slots.nextClearBit(first) - 1;
            reply.array(first == last ? 1 : 2);
            reply.integer(first);
            if (first != last) {
                reply.integer(last);
            }
            runs++;
        }
        reply.finishArray(deferred, runs);
    }
}
