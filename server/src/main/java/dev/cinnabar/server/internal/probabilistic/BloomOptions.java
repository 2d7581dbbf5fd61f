package dev.cinnabar.server.internal.probabilistic;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.UnsupportedRequest;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The properties of a Bloom filter to be created: the server's defaults, overridden by the request's options. The
 * dialect decides the bounds and the errors. The filter is RedisBloom's kind unless the server is Valkey, or it needs a
 * seed or another tightening.
 */
final class BloomOptions {
    private static final int SEED_BYTES = 32;

    boolean mayCreate = true;

    private final Call call;
    private final Settings settings;
    private final boolean redis;
    private long capacity;
    private long expansion;
    private double errorRate;
    private double tightening;
    private long neededCapacity;
    private boolean nonScaling;
    private byte @Nullable [] seed;

    BloomOptions(Call call, Settings settings, boolean presentsAsRedis) {
        this.call = call;
        this.settings = settings;
        // A journalled command has a SEED option if its filter is seeded. So a replayed command without one builds
        // RedisBloom's kind, whatever this server's settings say.
        redis = presentsAsRedis || call.isReplayed();
        capacity = settings.bloomCapacity.get();
        expansion = settings.bloomExpansion.get();
        errorRate = settings.bloomErrorRate.get();
        tightening = call.isReplayed() ? BloomType.REDIS_TIGHTENING : settings.bloomTightening.get();
    }

    void readReserve() {
        if (call.count() > (redis ? 7 : 6)) {
            throw Requests.wrongArity(call);
        }
        errorRate = ratio(2, "error rate", false);
        capacity = capacity(3, false);
        boolean expands = false;
        for (int i = 4; i < call.count(); i++) {
            if (call.is(i, "nonscaling")) {
                nonScaling = true;
            } else if (call.is(i, "expansion") && (redis || i + 1 < call.count())) {
                if (++i == call.count()) {
                    throw new ErrorReply("ERR no expansion");
                }
                expansion = expansion(i, false);
                expands = expansion > 0;
            } else {
                throw new UnsupportedRequest("ERR syntax error");
            }
        }
        if (nonScaling && expands) {
            throw new ErrorReply("Nonscaling filters cannot expand");
        }
    }

    /** Returns the index of the first item. */
    int readInsert() {
        for (int i = 2; i < call.count(); i++) {
            switch (call.keyword(i)) {
                case "capacity" -> capacity = capacity(Requests.present(call, ++i), true);
                case "validatescaleto" -> neededCapacity = capacity(Requests.present(call, ++i), true);
                case "error" -> errorRate = ratio(Requests.present(call, ++i), "error rate", true);
                case "tightening" -> tightening = ratio(Requests.present(call, ++i), "tightening ratio", true);
                case "expansion" -> expansion = expansion(Requests.present(call, ++i), true);
                case "nonscaling" -> nonScaling = true;
                case "nocreate" -> mayCreate = false;
                case "seed" -> {
                    seed = call.at(Requests.present(call, ++i)).toArray();
                    if (seed.length != SEED_BYTES) {
                        throw new ErrorReply("ERR invalid seed");
                    }
                }
                case "items" -> {
                    return validated(Requests.present(call, i + 1));
                }
                default ->
                    throw new UnsupportedRequest(redis ? "Unknown argument received" : "ERR unknown argument received");
            }
        }
        if (redis && seed == null) {
            throw Requests.wrongArity(call);
        }
        return validated(call.count());
    }

    /** Checks that the filter could grow as far as VALIDATESCALETO asks. */
    private int validated(int firstItem) {
        if (neededCapacity > 0 && !scales()) {
            throw new ErrorReply("ERR cannot use NONSCALING and VALIDATESCALETO options together");
        }
        BloomPlan.Ceiling ceiling = neededCapacity == 0 ? null : plan().ceiling(settings.bloomMaxBytes(call));
        if (ceiling != null && ceiling.capacity() < neededCapacity) {
            throw new ErrorReply("ERR provided VALIDATESCALETO causes "
                    + (ceiling.cause().equals(BloomPlan.TOO_EXACT)
                            ? "false positive to degrade to 0"
                            : "bloom object to exceed memory limit"));
        }
        return firstItem;
    }

    private boolean scales() {
        return expansion > 0 && !nonScaling;
    }

    private BloomPlan plan() {
        long growth = scales() ? expansion : 0;
        if (!redis || seed != null || tightening != BloomType.REDIS_TIGHTENING) {
            return new BloomPlan(SeededBloomType.TYPE, capacity, errorRate, growth, tightening);
        }
        // The layers' rates add up to twice the first one's, which is therefore halved.
        double rate = Math.min(errorRate, RedisBloomType.MAX_ERROR_RATE) * (scales() ? tightening : 1);
        return new BloomPlan(RedisBloomType.TYPE, capacity, rate, growth, tightening);
    }

    /** Builds the filter, and records a command that builds the same one under any settings. */
    BloomFilter build() {
        BloomPlan plan = plan();
        ErrorReply obstacle = plan.obstacle(0, settings.bloomMaxBytes(call) - BloomFilter.HEADER_BYTES);
        if (obstacle != null) {
            throw obstacle;
        }
        call.reserve(plan.bytes());
        List<Object> growth = scales() ? List.of("EXPANSION", expansion) : List.of("NONSCALING");
        long shortSeed = 0;
        if (plan.type() == RedisBloomType.TYPE) {
            replicate("BF.RESERVE", List.of(errorRate, capacity), growth);
        } else {
            byte[] bytes = seed == null ? new byte[SEED_BYTES] : seed;
            if (seed == null && settings.bloomRandomSeed.get()) {
                ThreadLocalRandom.current().nextBytes(bytes);
            }
            shortSeed = Hashing.komihash5_0().hashBytesToLong(bytes);
            replicate(
                    "BF.INSERT",
                    List.of(
                            "CAPACITY",
                            capacity,
                            "ERROR",
                            errorRate,
                            "TIGHTENING",
                            tightening,
                            "SEED",
                            Slice.of(bytes)),
                    growth);
        }
        BloomFilter filter = new BloomFilter(plan.type(), plan.expansion(), tightening, shortSeed);
        filter.append(plan, 0);
        return filter;
    }

    private void replicate(String command, List<Object> shape, List<Object> growth) {
        if (call.isReplicated()) {
            call.replicateAs(Requests.request(
                    command,
                    call,
                    Stream.concat(shape.stream(), growth.stream()).toList(),
                    0,
                    0));
        }
    }

    private double ratio(int index, String name, boolean inserting) {
        double value = call.doubleAt(index, bad(name, inserting));
        if (!Settings.isRatio(value)) {
            throw redis
                    ? outside(name, "(0.000000, 1.000000)", inserting)
                    : new ErrorReply("ERR (0 < " + name + " range < 1)");
        }
        return value;
    }

    private long capacity(int index, boolean inserting) {
        ErrorReply bad = bad("capacity", inserting);
        if (redis) {
            long most = call.isReplayed() ? Long.MAX_VALUE : Settings.MAX_CAPACITY;
            return Requests.between(
                    call.longAt(index, bad), 1, most, outside("capacity", "[1, " + most + "]", inserting));
        }
        long value = Requests.between(call, index, 0, Long.MAX_VALUE, bad);
        return Requests.between(value, 1, Long.MAX_VALUE, new ErrorReply("ERR (capacity should be larger than 0)"));
    }

    private long expansion(int index, boolean inserting) {
        ErrorReply bad = bad("expansion", inserting);
        if (redis) {
            long most = call.isReplayed() ? BloomPlan.MAX_EXPANSION : Settings.MAX_EXPANSION;
            return Requests.between(
                    call.longAt(index, bad), 0, most, outside("expansion", "[0, " + most + "]", inserting));
        }
        return Requests.between(call, index, 1, BloomPlan.MAX_EXPANSION, bad);
    }

    private ErrorReply bad(String name, boolean inserting) {
        return new ErrorReply((redis && inserting ? "Bad " : "ERR bad ") + name);
    }

    private static ErrorReply outside(String name, String range, boolean inserting) {
        return new ErrorReply(inserting ? "Bad " + name : "ERR " + name + " must be in the range " + range);
    }
}
