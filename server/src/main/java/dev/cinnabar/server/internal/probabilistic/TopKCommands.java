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
import java.util.List;

/** The TOPK commands. */
final class TopKCommands {
    private static final ErrorReply ABSENT = error("key does not exist");
    private static final long MAX_SIZE = 0xFFFFFFFFL;
    private static final int MAX_INCREMENT = 100_000;
    private static final ErrorReply BAD_INCREMENT =
            error("increment must be an integer greater or equal to 0 and smaller or equal to 100,000");

    private TopKCommands() {}

    static void declare(Registry registry) {
        writing(registry.command("topk.reserve", -3, "Creates a sketch of the k most frequent items"))
                .flags(FAST)
                .usage("<key> <k:int> [<width:int> <depth:int> <decay:double>]")
                .run(TopKCommands::reserve);
        writing(registry.command("topk.add", -3, "Counts items, and returns those that they push out of the top k"))
                .flags(QUICK)
                .usage("<key> <item> ...")
                .run((call, reply) -> add(call, 1, reply));
        writing(registry.command(
                        "topk.incrby",
                        -4,
                        "Adds to the counts of items, and returns those that they push out of the top k"))
                .usage("<key> (<item> <increment:int>) ...")
                .run((call, reply) -> add(call, 2, reply));
        reading(registry.command("topk.query", -3, "Says which items are among the top k"))
                .flags(QUICK)
                .usage("<key> <item> ...")
                .run((call, reply) -> {
                    TopK top = existing(call);
                    reply.array(call.count() - 2L);
                    for (int i = 2; i < call.count(); i++) {
                        reply.bool(top.isLeader(call.at(i)));
                    }
                });
        reading(registry.command("topk.count", -3, "Estimates the counts of items in a top-k sketch"))
                .flags(QUICK)
                .usage("<key> <item> ...")
                .run((call, reply) -> {
                    TopK top = existing(call);
                    reply.array(call.count() - 2L);
                    for (int i = 2; i < call.count(); i++) {
                        reply.integer(top.estimate(call.at(i)));
                    }
                });
        reading(registry.command("topk.list", -2, "Returns the top k items, the most frequent first"))
                .usage("<key> [WITHCOUNT]")
                .run(TopKCommands::list);
        reading(registry.command("topk.info", 2, "Describes a top-k sketch"))
                .flags(FAST)
                .usage("<key>")
                .run((call, reply) -> {
                    TopK top = existing(call);
                    reply.map(4);
                    Requests.field(reply, "k", top.k());
                    Requests.field(reply, "width", top.width);
                    Requests.field(reply, "depth", top.depth);
                    reply.simple("decay");
                    reply.real(top.decay);
                });
    }

    private static CommandSpec writing(CommandSpec command) {
        return command.categories("topk").flags(WRITE, DENYOOM).key(READS_AND_UPDATES);
    }

    private static CommandSpec reading(CommandSpec command) {
        return command.categories("topk").flags(READONLY).key(READS);
    }

    private static ErrorReply error(String text) {
        return new ErrorReply("TopK: " + text);
    }

    private static TopK existing(Call call) {
        return Requests.existing(call, TopK.TYPE, ABSENT);
    }

    private static void reserve(Call call, ReplyWriter reply) {
        if (call.count() != 3 && call.count() != 6) {
            throw Requests.wrongArity(call);
        } else if (call.exists(1)) {
            throw error("key already exists");
        }
        boolean sized = call.count() == 6;
        int k = (int) Requests.between(call, 2, 1, TopK.MAX_K, error("invalid k"));
        long width = sized ? Requests.between(call, 3, 1, MAX_SIZE, error("invalid width")) : 8;
        long depth = sized ? Requests.between(call, 4, 1, MAX_SIZE, error("invalid depth")) : 7;
        ErrorReply badDecay = error("invalid decay value. must be '<= 1' & '> 0'");
        double decay = sized ? call.doubleAt(5, badDecay) : 0.9;
        if (decay <= 0 || decay > 1) {
            throw badDecay;
        }
        call.reserve(TopK.emptyBytes(k, width, depth));
        call.put(1, TopK.TYPE, new TopK(k, width, depth, decay), null);
        reply.ok();
    }

    private static void add(Call call, int wordsEach, ReplyWriter reply) {
        if (call.count() % wordsEach != 0) {
            throw Requests.wrongArity(call);
        }
        existing(call);
        for (int i = 3; wordsEach == 2 && i < call.count(); i += 2) {
            Requests.between(call, i, 0, MAX_INCREMENT, BAD_INCREMENT);
        }
        TopK top = call.update(1, TopK.TYPE, null);
        reply.array((call.count() - 2) / wordsEach);
        for (int i = 2; i < call.count(); i += wordsEach) {
            byte[] expelled = top.add(call.at(i), wordsEach == 1 ? 1 : call.longAt(i + 1));
            if (expelled == null) {
                reply.nil();
            } else {
                reply.bulk(expelled);
            }
        }
    }

    private static void list(Call call, ReplyWriter reply) {
        boolean withCounts = call.count() == 3;
        if (call.count() > 3) {
            throw Requests.wrongArity(call);
        } else if (withCounts && !call.is(2, "withcount")) {
            throw new ErrorReply("WITHCOUNT keyword expected");
        }
        List<TopK.Leader> leaders = existing(call).leaders();
        reply.array((withCounts ? 2L : 1L) * leaders.size());
        for (TopK.Leader leader : leaders) {
            reply.bulk(leader.item());
            if (withCounts) {
                reply.integer(leader.count());
            }
        }
    }
}
