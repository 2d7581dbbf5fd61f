package dev.cinnabar.server.internal.probabilistic;

import static dev.cinnabar.server.extension.CommandSpec.Access.READS;
import static dev.cinnabar.server.extension.CommandSpec.Access.READS_AND_UPDATES;
import static dev.cinnabar.server.extension.CommandSpec.Flag.DENYOOM;
import static dev.cinnabar.server.extension.CommandSpec.Flag.FAST;
import static dev.cinnabar.server.extension.CommandSpec.Flag.QUICK;
import static dev.cinnabar.server.extension.CommandSpec.Flag.READONLY;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The CMS commands. */
final class CountMinCommands {
    private static final ErrorReply ABSENT = error("key does not exist");
    private static final ErrorReply NOT_A_NUMBER = error("Cannot parse number");
    private static final ErrorReply NEGATIVE = error("Number cannot be negative");

    private CountMinCommands() {}

    static void declare(Registry registry) {
        writing(registry.command("cms.initbydim", 4, "Creates a count-min sketch of a given size"))
                .flags(FAST)
                .usage("<key> <width:int> <depth:int>")
                .run((call, reply) -> {
                    requireAbsent(call);
                    long width = Requests.between(call, 2, 1, Long.MAX_VALUE, error("invalid width"));
                    create(call, width, Requests.between(call, 3, 1, Long.MAX_VALUE, error("invalid depth")), reply);
                });
        writing(registry.command("cms.initbyprob", 4, "Creates a count-min sketch for a given error"))
                .flags(FAST)
                .usage("<key> <error:double> <probability:double>")
                .run((call, reply) -> {
                    requireAbsent(call);
                    double width = 2 / ratio(call, 2, error("invalid overestimation value"));
                    double depth =
                            StrictMath.log10(ratio(call, 3, error("invalid prob value"))) / StrictMath.log10(0.5);
                    create(call, (long) Math.ceil(width), (long) Math.ceil(depth), reply);
                });
        writing(registry.command("cms.incrby", -4, "Adds to the counts of items in a count-min sketch"))
                .usage("<key> (<item> <increment:int>) ...")
                .flags(QUICK)
                .run(CountMinCommands::increment);
        writing(registry.command("cms.merge", -4, "Replaces a count-min sketch with the weighted sum of others"))
                .countedKeys(2, READS)
                .usage("<destination:key> <numkeys:int> <source:key> ... [WEIGHTS <weight:int> ...]")
                .run(CountMinCommands::merge);
        reading(registry.command("cms.query", -3, "Estimates the counts of items in a count-min sketch"))
                .usage("<key> <item> ...")
                .flags(QUICK)
                .run((call, reply) -> {
                    CountMinSketch sketch = existing(call);
                    reply.array(call.count() - 2L);
                    for (int i = 2; i < call.count(); i++) {
                        reply.integer(sketch.estimate(call.at(i)));
                    }
                });
        reading(registry.command("cms.info", 2, "Describes a count-min sketch"))
                .flags(FAST)
                .usage("<key>")
                .run((call, reply) -> {
                    CountMinSketch sketch = existing(call);
                    reply.map(3);
                    Requests.field(reply, "width", sketch.width());
                    Requests.field(reply, "depth", sketch.depth());
                    Requests.field(reply, "count", sketch.total());
                });
    }

    private static CommandSpec writing(CommandSpec command) {
        return command.categories("cms").flags(WRITE, DENYOOM).key(READS_AND_UPDATES);
    }

    private static CommandSpec reading(CommandSpec command) {
        return command.categories("cms").flags(READONLY).key(READS);
    }

    private static ErrorReply error(String text) {
        return new ErrorReply("CMS: " + text);
    }

    private static CountMinSketch existing(Call call) {
        return Requests.existing(call, CountMinSketch.TYPE, ABSENT);
    }

    private static void requireAbsent(Call call) {
        if (call.exists(1)) {
            throw error("key already exists");
        }
    }

    private static double ratio(Call call, int index, ErrorReply failure) {
        double value = call.doubleAt(index, failure);
        if (!Settings.isRatio(value)) {
            throw failure;
        }
        return value;
    }

    private static void create(Call call, long width, long depth, ReplyWriter reply) {
        long bytes = CountMinSketch.counterBytes(width, depth);
        call.reserve(Requests.between(bytes, 1, Pages.MAX_BYTES - 1, error("invalid init arguments")));
        call.put(1, CountMinSketch.TYPE, new CountMinSketch(width, depth), null);
        reply.ok();
    }

    private static void increment(Call call, ReplyWriter reply) {
        if (call.count() % 2 != 0) {
            throw Requests.wrongArity(call);
        }
        existing(call);
        for (int i = 3; i < call.count(); i += 2) {
            Requests.between(call.longAt(i, NOT_A_NUMBER), 0, Long.MAX_VALUE, NEGATIVE);
        }
        CountMinSketch sketch = call.update(1, CountMinSketch.TYPE, null);
        reply.array(call.count() / 2 - 1L);
        for (int i = 2; i < call.count(); i += 2) {
            long count = sketch.add(call.at(i), call.longAt(i + 1));
            if (count == CountMinSketch.MAX_COUNT) {
                reply.error("CMS: INCRBY overflow");
            } else {
                reply.integer(count);
            }
        }
    }

    private static void merge(Call call, ReplyWriter reply) {
        CountMinSketch target = existing(call);
        long count = Requests.between(
                call.longAt(2, error("invalid numkeys")), 1, Long.MAX_VALUE, error("Number of keys must be positive"));
        boolean weighted = IntStream.range(3, call.count()).anyMatch(i -> i - 3 >= count && call.is(i, "weights"));
        int end = (int) Math.min(count, call.count()) + 3;
        if (weighted ? !call.is(end, "weights") || call.count() != end + 1 + count : call.count() != end) {
            throw error(weighted ? "wrong number of keys/weights" : "wrong number of keys");
        }
        List<CountMinSketch> sources = new ArrayList<>();
        long[] weights = new long[end - 3];
        for (int i = 0; i < weights.length; i++) {
            weights[i] = weighted ? call.longAt(end + 1 + i, error("invalid weight value")) : 1;
            CountMinSketch source = call.read(3 + i, CountMinSketch.TYPE);
            if (source == null) {
                throw ABSENT;
            } else if (source.width() != target.width() || source.depth() != target.depth()) {
                throw error("width/depth is not equal");
            }
            sources.add(source);
        }
        call.reserve(target.data.length());
        CountMinSketch sum = new CountMinSketch(target.width(), target.depth());
        try {
            sum.sum(sources, weights);
        } catch (ArithmeticException e) {
            throw error("MERGE overflow");
        }
        call.put(1, CountMinSketch.TYPE, sum, null);
        reply.ok();
    }
}
