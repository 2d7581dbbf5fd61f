package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.extension.CommandSpec.Access;
import dev.cinnabar.server.extension.CommandSpec.Flag;
import dev.cinnabar.server.extension.Registry;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Declares the commands for one server, and holds what they share. */
public final class JsonCommands {
    final Arguments arguments = new Arguments();
    final Replies replies = new Replies();
    private final Registry registry;

    private JsonCommands(Registry registry) {
        this.registry = registry;
    }

    public static void declare(Registry registry) {
        JsonCommands commands = new JsonCommands(registry);
        new GetCommands(commands).declare();
        new SetCommands(commands).declare();
        new RemoveCommands(commands).declare();
        new InspectCommands(commands).declare();
        new ScalarCommands(commands).declare();
        new ArrayCommands(commands).declare();
    }

    CommandSpec command(String name, int arity, String summary, String usage) {
        return registry.command(name, arity, summary).usage(usage).categories("json");
    }

    /** A command that reads its first key. */
    CommandSpec reader(String name, int arity, String summary, String usage) {
        return command(name, arity, summary, usage).flags(Flag.READONLY).key(Access.READS);
    }

    /** A command that changes its first key, and may say something of what it holds. */
    CommandSpec writer(String name, int arity, String summary, String usage) {
        return command(name, arity, summary, usage).flags(Flag.WRITE).key(Access.READS_AND_UPDATES);
    }

    /** Changes what a path matches in the first key, which must exist. {@code answer} replies with the results. */
    static void change(
            Call call, JsonPath path, String event, Edit.Change change, Consumer<List<@Nullable JsonValue>> answer) {
        JsonDocument document = Arguments.existing(call);
        Edit edit = new Edit(call, 1, document, event);
        // A long reply may not fit, so it is written while the changes are still on a copy.
        answer.accept(edit.applyTo(Arguments.select(call, path, document), change));
        edit.commit();
    }
}
