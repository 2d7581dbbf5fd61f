package dev.cinnabar.server.simulation;

import dev.cinnabar.server.persistence.RandomRequests;
import dev.cinnabar.testing.RespClient.Reply;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** A command as COMMAND describes it, with a source of requests for it. */
record TableCommand(String name, int arity, int firstKey, List<String> flags, RandomRequests requests) {
    /** Every command that reads or writes data. MIGRATE is left out, as it would connect to a random address. */
    static List<TableCommand> of(Reply table, Reply docs, Random random) {
        var documentation = RandomRequests.documentation(docs);
        return table.items().stream()
                .flatMap(command -> Stream.concat(Stream.of(command), command.items().get(9).items().stream()))
                .map(command -> new TableCommand(
                        command.items().get(0).text(),
                        (int) command.items().get(1).number(),
                        (int) command.items().get(3).number(),
                        command.items().get(2).texts(),
                        new RandomRequests(random, command, documentation, "")))
                .filter(command -> command.is("write") || command.is("readonly") || command.name.equals("eval"))
                .filter(command -> !command.is("admin") && !command.name.equals("migrate"))
                .sorted(Comparator.comparing(TableCommand::name))
                .toList();
    }

    boolean is(String flag) {
        return flags.contains(flag);
    }

    /** Such as FLUSHALL. */
    boolean writesWithoutKeys() {
        return is("write") && firstKey == 0 && !is("movablekeys");
    }

    /** A random request whose first key is the given one. */
    List<String> on(String key) {
        List<String> words = requests.next();
        if (firstKey > 0 && firstKey < words.size()) {
            words.set(firstKey, key);
        }
        return words;
    }
}
