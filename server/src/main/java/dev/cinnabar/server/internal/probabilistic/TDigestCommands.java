package dev.cinnabar.server.internal.probabilistic;

import static dev.cinnabar.server.extension.CommandSpec.Access.READS;
import static dev.cinnabar.server.extension.CommandSpec.Access.UPDATES;
import static dev.cinnabar.server.extension.CommandSpec.Flag.DENYOOM;
import static dev.cinnabar.server.extension.CommandSpec.Flag.FAST;
import static dev.cinnabar.server.extension.CommandSpec.Flag.QUICK;
import static dev.cinnabar.server.extension.CommandSpec.Flag.READONLY;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.UnsupportedRequest;
import java.util.ArrayList;
import java.util.List;

/** The TDIGEST commands. */
final class TDigestCommands {
    private static final int DEFAULT_COMPRESSION = 100;
    private static final ErrorReply ABSENT = error("key does not exist");
    private static final ErrorReply WRONG_KEYWORD = new UnsupportedRequest("ERR T-Digest: wrong keyword");
    private static final ErrorReply OVERFLOW = error("overflow detected");
    private static final ErrorReply BAD_OBSERVATION = error("error parsing val parameter");
    private static final ErrorReply BAD_QUANTILE = error("error parsing quantile");
    private static final ErrorReply BAD_CDF = error("error parsing cdf");
    private static final ErrorReply BAD_VALUE = error("error parsing value");
    private static final ErrorReply BAD_RANK = error("error parsing rank");
    private static final ErrorReply NEGATIVE_RANK = error("rank needs to be non negative");

    /** What RedisBloom counts beside the centroids in TDIGEST.INFO. */
    private static final int HEADER_BYTES = 80;

    /** Answers for one argument. */
    private interface Query {
        void answer(TDigest digest, Call call, int index, ReplyWriter reply);
    }

    private TDigestCommands() {}

    static void declare(Registry registry) {
        writing(registry.command("tdigest.create", -2, "Creates a t-digest"))
                .flags(FAST)
                .usage("<key> [COMPRESSION <compression:int>]")
                .run(TDigestCommands::create);
        writing(registry.command("tdigest.add", -3, "Adds observations to a t-digest"))
                .usage("<key> <value:double> ...")
                .flags(QUICK)
                .run(TDigestCommands::add);
        writing(registry.command("tdigest.reset", 2, "Empties a t-digest"))
                .flags(FAST)
                .usage("<key>")
                .run((call, reply) -> {
                    call.put(1, TDigest.TYPE, new TDigest(existing(call).compression), null);
                    reply.ok();
                });
        writing(registry.command("tdigest.merge", -4, "Adds t-digests to another"))
                .countedKeys(2, READS)
                .usage("<destination:key> <numkeys:int> <source:key> ... [COMPRESSION <compression:int>] [OVERRIDE]")
                .run(TDigestCommands::merge);
        reading(registry.command("tdigest.min", 2, "Returns the least observation of a t-digest"))
                .usage("<key>")
                .run((call, reply) -> reply.real(existing(call).min()));
        reading(registry.command("tdigest.max", 2, "Returns the greatest observation of a t-digest"))
                .usage("<key>")
                .run((call, reply) -> reply.real(existing(call).max()));
        reading(registry.command("tdigest.quantile", -3, "Estimates the values at quantiles of a t-digest"))
                .usage("<key> <quantile:double> ...")
                .run(each(TDigestCommands::quantile));
        reading(registry.command("tdigest.cdf", -3, "Estimates the part of a t-digest's observations below each value"))
                .usage("<key> <value:double> ...")
                .run(each((digest, call, index, reply) -> {
                    double value = call.doubleAt(index, BAD_CDF);
                    reply.real(
                            digest.weight() == 0 ? Double.NaN : digest.weightBelow(value) / (double) digest.weight());
                }));
        reading(registry.command(
                        "tdigest.rank", -3, "Estimates how many of a t-digest's observations are below each value"))
                .usage("<key> <value:double> ...")
                .run(each((digest, call, index, reply) ->
                        reply.integer(rank(digest, call.doubleAt(index, BAD_VALUE), false))));
        reading(registry.command(
                        "tdigest.revrank", -3, "Estimates how many of a t-digest's observations are above each value"))
                .usage("<key> <value:double> ...")
                .run(each((digest, call, index, reply) ->
                        reply.integer(rank(digest, call.doubleAt(index, BAD_VALUE), true))));
        reading(registry.command(
                        "tdigest.byrank", -3, "Estimates a t-digest's values at ranks, counted from the least"))
                .usage("<key> <rank:int> ...")
                .run(each((digest, call, index, reply) ->
                        reply.real(byRank(digest, call.longAt(index, BAD_RANK), false))));
        reading(registry.command(
                        "tdigest.byrevrank", -3, "Estimates a t-digest's values at ranks, counted from the greatest"))
                .usage("<key> <rank:int> ...")
                .run(each((digest, call, index, reply) ->
                        reply.real(byRank(digest, call.longAt(index, BAD_RANK), true))));
        reading(registry.command("tdigest.trimmed_mean", 4, "Estimates the mean of a t-digest between two quantiles"))
                .usage("<key> <low:double> <high:double>")
                .run(TDigestCommands::trimmedMean);
        reading(registry.command("tdigest.info", 2, "Describes a t-digest"))
                .usage("<key>")
                .run(TDigestCommands::info);
    }

    private static CommandSpec writing(CommandSpec command) {
        return command.categories("tdigest").flags(WRITE, DENYOOM).key(UPDATES);
    }

    private static CommandSpec reading(CommandSpec command) {
        return command.categories("tdigest").flags(READONLY, FAST).key(READS);
    }

    private static ErrorReply error(String text) {
        return new ErrorReply("ERR T-Digest: " + text);
    }

    private static TDigest existing(Call call) {
        return Requests.existing(call, TDigest.TYPE, ABSENT);
    }

    private static CommandHandler each(Query query) {
        return (call, reply) -> {
            TDigest digest = existing(call);
            reply.array(call.count() - 2L);
            for (int i = 2; i < call.count(); i++) {
                query.answer(digest, call, i, reply);
            }
        };
    }

    private static void create(Call call, ReplyWriter reply) {
        if (call.count() != 2 && call.count() != 4) {
            throw Requests.wrongArity(call);
        } else if (call.read(1, TDigest.TYPE) != null) {
            throw error("key already exists");
        } else if (call.count() == 4 && !call.is(2, "compression")) {
            throw WRONG_KEYWORD;
        }
        call.put(1, TDigest.TYPE, new TDigest(call.count() == 4 ? compression(call, 3) : DEFAULT_COMPRESSION), null);
        reply.ok();
    }

    private static int compression(Call call, int index) {
        long value = call.longAt(index, error("error parsing compression parameter"));
        Requests.between(value, 1, Long.MAX_VALUE, error("compression parameter needs to be a positive integer"));
        return (int) Requests.between(value, 1, TDigest.MAX_COMPRESSION, error("allocation failed"));
    }

    private static void add(Call call, ReplyWriter reply) {
        TDigest digest = existing(call);
        double[] values = new double[call.count() - 2];
        for (int i = 0; i < values.length; i++) {
            values[i] = call.doubleAt(i + 2, BAD_OBSERVATION);
            if (Double.isInfinite(values[i])) {
                throw error("val parameter needs to be a finite number");
            }
        }
        Requests.between(digest.weight() + values.length, 0, TDigest.MAX_WEIGHT, OVERFLOW);
        call.update(1, TDigest.TYPE, null);
        for (double value : values) {
            digest.add(value);
        }
        reply.ok();
    }

    private static void merge(Call call, ReplyWriter reply) {
        TDigest target = call.read(1, TDigest.TYPE);
        long count = call.longAt(2, error("error parsing numkeys"));
        Requests.between(count, 1, Long.MAX_VALUE, error("numkeys needs to be a positive integer"));
        int end = 3 + (int) Requests.between(count, 1, call.count() - 3L, Requests.wrongArity(call));
        int compression = 0;
        for (int i = end; i < call.count(); i++) {
            switch (call.keyword(i)) {
                case "compression" -> compression = compression(call, Requests.present(call, ++i));
                case "override" -> target = null;
                default -> throw WRONG_KEYWORD;
            }
        }
        List<TDigest> sources = new ArrayList<>(target == null ? List.of() : List.of(target));
        for (int i = 3; i < end; i++) {
            TDigest source = call.read(i, TDigest.TYPE);
            if (source == null) {
                throw ABSENT;
            }
            sources.add(source);
        }
        if (compression == 0) {
            compression = target != null
                    ? target.compression
                    : sources.stream()
                            .mapToInt(source -> source.compression)
                            .max()
                            .orElseThrow();
        }
        TDigest merged = new TDigest(compression);
        for (TDigest source : sources) {
            Requests.between(merged.weight() + source.weight(), 0, TDigest.MAX_WEIGHT, OVERFLOW);
            call.reserve(TDigest.TYPE.bytes(merged) + TDigest.TYPE.bytes(source));
            merged.absorb(source);
        }
        call.put(1, TDigest.TYPE, merged, null);
        reply.ok();
    }

    private static void quantile(TDigest digest, Call call, int index, ReplyWriter reply) {
        double quantile = call.doubleAt(index, BAD_QUANTILE);
        if (quantile < 0 || quantile > 1) {
            throw error("quantile should be in [0,1]");
        }
        reply.real(digest.weight() == 0 ? Double.NaN : digest.valueAt(quantile * (double) digest.weight()));
    }

    private static long rank(TDigest digest, double value, boolean reversed) {
        if (digest.weight() == 0) {
            return -2;
        } else if (reversed ? value > digest.max() : value < digest.min()) {
            return -1;
        }
        double below = digest.weightBelow(value);
        return (long) Math.ceil((reversed ? (double) digest.weight() - below : below) - 0.5);
    }

    private static double byRank(TDigest digest, long rank, boolean reversed) {
        Requests.between(rank, 0, Long.MAX_VALUE, NEGATIVE_RANK);
        if (rank >= digest.weight()) {
            return digest.weight() == 0 ? Double.NaN : reversed ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        return digest.valueAt((double) (reversed ? digest.weight() - 1 - rank : rank));
    }

    private static void trimmedMean(Call call, ReplyWriter reply) {
        TDigest digest = existing(call);
        double low = call.doubleAt(2, error("error parsing low_cut_percentile"));
        double high = call.doubleAt(3, error("error parsing high_cut_percentile"));
        if (Math.min(low, high) < 0 || Math.max(low, high) > 1) {
            throw error("low_cut_percentile and high_cut_percentile should be in [0,1]");
        } else if (low >= high) {
            throw error("low_cut_percentile should be lower than high_cut_percentile");
        }
        reply.real(digest.trimmedMean(low, high));
    }

    private static void info(Call call, ReplyWriter reply) {
        TDigest digest = existing(call);
        reply.map(9);
        Requests.field(reply, "Compression", digest.compression);
        Requests.field(reply, "Capacity", digest.capacity());
        Requests.field(reply, "Merged nodes", digest.centroids());
        Requests.field(reply, "Unmerged nodes", digest.unsorted());
        Requests.field(reply, "Merged weight", digest.sortedWeight());
        Requests.field(reply, "Unmerged weight", digest.unsorted());
        Requests.field(reply, "Observations", digest.weight());
        Requests.field(reply, "Total compressions", digest.compressions());
        Requests.field(reply, "Memory usage", HEADER_BYTES + (long) TDigest.CENTROID_BYTES * digest.capacity());
    }
}
