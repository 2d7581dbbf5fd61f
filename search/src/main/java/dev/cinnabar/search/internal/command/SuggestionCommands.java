package dev.cinnabar.search.internal.command;

import static dev.cinnabar.server.extension.CommandSpec.Flag.DENYOOM;
import static dev.cinnabar.server.extension.CommandSpec.Flag.FAST;
import static dev.cinnabar.server.extension.CommandSpec.Flag.READONLY;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.suggest.SuggestionType;
import dev.cinnabar.search.internal.suggest.Suggestions;
import dev.cinnabar.search.internal.suggest.Suggestions.Suggestion;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The commands for completing what a user types. Their data is an ordinary key, and needs no index. */
final class SuggestionCommands {
    private static final DataType<Suggestions> TYPE = SuggestionType.INSTANCE;

    private SuggestionCommands() {}

    static void declare(Registry registry) {
        Commands.add(
                        registry,
                        "ft.sugadd",
                        -4,
                        "Adds a suggestion",
                        "<key> <string> <score:double> [INCR] [PAYLOAD <payload>]",
                        WRITE,
                        DENYOOM)
                .key(CommandSpec.Access.UPDATES)
                .run(SuggestionCommands::add);
        Commands.add(
                        registry,
                        "ft.sugget",
                        -3,
                        "Returns the best suggestions for a prefix",
                        "<key> <prefix> [FUZZY] [WITHSCORES] [WITHPAYLOADS] [MAX <max:int>]",
                        READONLY)
                .key(CommandSpec.Access.READS)
                .run(SuggestionCommands::get);
        Commands.add(registry, "ft.sugdel", 3, "Deletes a suggestion", "<key> <string>", WRITE)
                .key(CommandSpec.Access.UPDATES)
                .run(SuggestionCommands::delete);
        Commands.add(registry, "ft.suglen", 2, "Returns the number of suggestions", "<key>", READONLY, FAST)
                .key(CommandSpec.Access.READS)
                .run((call, reply) -> {
                    Suggestions all = call.read(1, TYPE);
                    reply.integer(all == null ? 0 : all.size());
                });
    }

    private static void add(Call call, ReplyWriter reply) {
        Arguments arguments = Arguments.of(call, 2);
        String text = arguments.text("the string");
        double score = arguments.number("the score", -Float.MAX_VALUE, Float.MAX_VALUE);
        boolean increase = false;
        Slice payload = null;
        while (arguments.hasNext()) {
            if (arguments.accept("INCR")) {
                increase = true;
            } else if (arguments.accept("PAYLOAD")) {
                payload = Slice.of(arguments.bytes("PAYLOAD"));
            } else {
                throw arguments.unknown();
            }
        }
        Suggestions all = call.read(1, TYPE);
        Suggestion old = all == null ? null : all.get(text);
        if (all == null) {
            all = new Suggestions();
            call.put(1, TYPE, all, null);
        } else {
            all = call.update(1, TYPE, null);
        }
        all.put(new Suggestion(
                text,
                increase && old != null ? old.score() + score : score,
                payload == null && old != null ? old.payload() : payload));
        reply.integer(all.size());
    }

    private static void get(Call call, ReplyWriter reply) {
        Arguments arguments = Arguments.of(call, 3);
        Set<String> flags = new HashSet<>();
        int max = 5;
        while (arguments.hasNext()) {
            if (arguments.accept("MAX")) {
                max = arguments.size("MAX");
            } else if (Set.of("FUZZY", "WITHSCORES", "WITHPAYLOADS").contains(arguments.peek())) {
                flags.add(arguments.keyword("FT.SUGGET"));
            } else {
                throw arguments.unknown();
            }
        }
        Suggestions all = call.read(1, TYPE);
        List<@Nullable Object> flat = new ArrayList<>();
        for (Suggestion found :
                all == null ? List.<Suggestion>of() : all.best(call.text(2), flags.contains("FUZZY"), max)) {
            flat.add(found.text());
            if (flags.contains("WITHSCORES")) {
                flat.add(found.score());
            }
            if (flags.contains("WITHPAYLOADS")) {
                flat.add(found.payload() == null ? null : found.payload().toArray());
            }
        }
        Replies.write(reply, flat);
    }

    private static void delete(Call call, ReplyWriter reply) {
        Suggestions all = call.read(1, TYPE);
        if (all == null || all.get(call.text(2)) == null) {
            reply.integer(0);
            return;
        }
        if (all.size() == 1) {
            call.delete(call.at(1), null);
        } else {
            call.update(1, TYPE, null).remove(call.text(2));
        }
        reply.integer(1);
    }
}
