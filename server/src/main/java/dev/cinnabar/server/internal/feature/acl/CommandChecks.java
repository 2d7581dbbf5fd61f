package dev.cinnabar.server.internal.feature.acl;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandId;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * What a selector has to check of each request for one command. It is worked out once.
 *
 * @param firstArguments those with which an otherwise forbidden command is permitted, in lower case
 * @param lastChannel the arguments from 1 up to this one are channels
 */
record CommandChecks(
        boolean permitted,
        Set<String> firstArguments,
        boolean hasKeys,
        boolean usesDatabase,
        int lastChannel,
        boolean channelsArePatterns) {

    static CommandChecks of(Command command, CommandRules rules) {
        boolean hasKeys = command.keySpecs().stream()
                .anyMatch(spec -> !(spec instanceof KeySpec.Range range && range.access() == KeyAccess.CHANNEL));
        boolean touchesData = !Collections.disjoint(
                command.allCategories(), EnumSet.of(Category.KEYSPACE, Category.READ, Category.WRITE));
        int lastChannel = switch (command.id()) {
            case PUBLISH, SPUBLISH -> 1;
            case SUBSCRIBE, SSUBSCRIBE, PSUBSCRIBE -> Integer.MAX_VALUE;
            default -> 0;
        };
        return new CommandChecks(
                command.has(Flag.NO_AUTH) || rules.permits(command),
                rules.firstArguments(command),
                hasKeys,
                hasKeys || (touchesData && command.id() != CommandId.SWAPDB),
                lastChannel,
                command.id() == CommandId.PSUBSCRIBE);
    }

    boolean permitsCommand(Args args) {
        return permitted
                || (!firstArguments.isEmpty()
                        && args.count() > 1
                        && firstArguments.contains(CommandRules.lowerCase(args.at(1))));
    }

    /** The places of the arguments that name a database. */
    static List<Integer> databaseArguments(Command command, Args args) {
        return switch (command.id()) {
            case SELECT -> List.of(1);
            case SWAPDB -> List.of(1, 2);
            case MOVE -> List.of(2);
            case COPY ->
                IntStream.range(4, args.count())
                        .filter(i -> args.is(i - 1, "db"))
                        .boxed()
                        .toList();
            default -> List.of();
        };
    }
}
