package dev.cinnabar.server.internal.command.bloom;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The properties of a filter to be created: the settings, with what the request says over them. */
final class Blueprint {
    private static final int SEED_BYTES = 32;
    private static final CommandException BAD_CAPACITY = Errors.of("bad capacity");
    private static final CommandException BAD_EXPANSION = Errors.of("bad expansion");

    boolean mayCreate = true;
    private long capacity;
    private long expansion;
    private double errorRate;
    private double tightening;
    private long neededCapacity;
    private Bytes seed;

    Blueprint(BloomSettings settings) {
        capacity = settings.capacity.get();
        expansion = settings.expansion.get();
        errorRate = settings.errorRate.get();
        tightening = settings.tightening.get();
        seed = new Bytes(new byte[SEED_BYTES]);
        if (settings.randomSeed.get()) {
            ThreadLocalRandom.current().nextBytes(seed.array());
        }
    }

    void readReserve(Args args) {
        if (args.count() > 6) {
            throw Errors.wrongArity("bf.reserve");
        }
        errorRate = ratio(args.at(2), "error rate");
        capacity = capacity(args, 3);
        if (args.count() == 5 && args.is(4, "nonscaling")) {
            expansion = 0;
        } else if (args.count() == 6 && args.is(4, "expansion")) {
            expansion = expansion(args, 5);
        } else if (args.count() > 4) {
            throw Errors.SYNTAX;
        }
    }

    /** Returns the index of the first item. */
    int readInsert(Args args) {
        for (int i = 2; i < args.count(); i++) {
            switch (args.keyword(i)) {
                case "capacity" -> capacity = capacity(args, present(args, ++i));
                case "validatescaleto" -> neededCapacity = capacity(args, present(args, ++i));
                case "error" -> errorRate = ratio(args.at(present(args, ++i)), "error rate");
                case "tightening" -> tightening = ratio(args.at(present(args, ++i)), "tightening ratio");
                case "expansion" -> expansion = expansion(args, present(args, ++i));
                case "nonscaling" -> expansion = 0;
                case "nocreate" -> mayCreate = false;
                case "seed" -> {
                    seed = args.at(present(args, ++i));
                    if (seed.length() != SEED_BYTES) {
                        throw Errors.of("invalid seed");
                    }
                }
                case "items" -> {
                    return present(args, i + 1);
                }
                default -> throw Errors.of("unknown argument received");
            }
        }
        return args.count();
    }

    /** Checks that the filter could grow as far as VALIDATESCALETO asks. */
    void validate(long maxBytes) {
        if (neededCapacity == 0) {
            return;
        } else if (expansion == 0) {
            throw Errors.of("cannot use NONSCALING and VALIDATESCALETO options together");
        }
        Growth.Ceiling ceiling =
                new Growth(expansion, tightening).ceiling(new Layer.Plan(capacity, errorRate), maxBytes);
        if (ceiling.capacity() < neededCapacity) {
            throw Errors.of("provided VALIDATESCALETO causes "
                    + (ceiling.cause().equals(Growth.TOO_EXACT)
                            ? "false positive to degrade to 0"
                            : "bloom object to exceed memory limit"));
        }
    }

    BloomFilter build(long maxBytes) {
        long shortSeed = Hashing.komihash5_0().hashBytesToLong(seed.toArray());
        BloomFilter filter = new BloomFilter(new Growth(expansion, tightening), shortSeed);
        filter.grow(new Layer.Plan(capacity, errorRate), maxBytes);
        return filter;
    }

    /** The options of a BF.INSERT that builds the same filter under any settings. */
    List<Bytes> options() {
        List<Bytes> words = new ArrayList<>();
        Collections.addAll(words, Bytes.of("CAPACITY"), Bytes.of(capacity));
        Collections.addAll(words, Bytes.of("ERROR"), Doubles.toBytes(errorRate));
        Collections.addAll(words, Bytes.of("TIGHTENING"), Doubles.toBytes(tightening));
        Collections.addAll(words, Bytes.of("SEED"), seed);
        words.addAll(
                expansion == 0 ? List.of(Bytes.of("NONSCALING")) : List.of(Bytes.of("EXPANSION"), Bytes.of(expansion)));
        return words;
    }

    private static int present(Args args, int index) {
        if (index >= args.count()) {
            throw Errors.wrongArity("bf.insert");
        }
        return index;
    }

    private static double ratio(Bytes text, String name) {
        double value = Doubles.parse(text);
        if (!BloomSettings.isRatio(value)) {
            throw Errors.of(Double.isNaN(value) ? "bad " + name : "(0 < " + name + " range < 1)");
        }
        return value;
    }

    private static long capacity(Args args, int index) {
        long value = args.longAtLeast(index, 0, BAD_CAPACITY);
        if (value == 0) {
            throw Errors.of("(capacity should be larger than 0)");
        }
        return value;
    }

    private static long expansion(Args args, int index) {
        long value = args.longAtLeast(index, 1, BAD_EXPANSION);
        if (value > BloomSettings.MAX_EXPANSION) {
            throw BAD_EXPANSION;
        }
        return value;
    }
}
