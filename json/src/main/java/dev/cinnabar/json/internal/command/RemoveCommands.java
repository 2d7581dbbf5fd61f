package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.ReplyWriter;
import java.util.ArrayList;
import java.util.List;

/** JSON.DEL and JSON.CLEAR. */
final class RemoveCommands {
    private final JsonCommands commands;

    RemoveCommands(JsonCommands commands) {
        this.commands = commands;
    }

    void declare() {
        commands.writer("json.del", -2, "Deletes the values at a path", "<key> [<path>]")
                .run(this::delete);
        commands.writer("json.forget", -2, "Does the same as JSON.DEL", "<key> [<path>]")
                .run(this::delete);
        commands.writer(
                        "json.clear",
                        -2,
                        "Empties the objects and arrays at a path, and sets its numbers to 0",
                        "<key> [<path>]")
                .run(this::clear);
    }

    private void delete(Call call, ReplyWriter reply) {
        JsonDocument document = Arguments.document(call, 1);
        JsonPath path = commands.arguments.path(call, 2);
        List<JsonValue> targets = document == null ? List.of() : outermost(Arguments.select(call, path, document));
        reply.integer(targets.size());
        if (document == null || targets.isEmpty()) {
            return;
        }
        // As in RedisJSON, the key goes with the last member of its root.
        JsonValue root = document.root();
        if (path.isRoot()
                || (targets.size() == root.size() && targets.stream().allMatch(target -> target.depth() == 1))) {
            call.delete(call.at(1), "json.del");
            return;
        }
        Edit edit = new Edit(call, 1, document, "json.del");
        edit.applyTo(targets, (target, same) -> {
            same.begin(0).remove(target);
            return null;
        });
        edit.commit();
    }

    private void clear(Call call, ReplyWriter reply) {
        if (call.count() > 3) {
            throw Errors.arity(call);
        }
        JsonDocument document = Arguments.existing(call);
        List<JsonValue> targets = new ArrayList<>(Arguments.select(call, commands.arguments.path(call, 2), document));
        targets.removeIf(value ->
                value.isNumber() ? value.doubleValue() == 0 : !value.isContainer() || value.isEmptyContainer());
        Edit edit = new Edit(call, 1, document, "json.clear");
        reply.integer(edit.applyTo(outermost(targets), (target, same) -> same.replace(target, cleared(target)))
                .size());
        edit.commit();
    }

    private static JsonValue cleared(JsonValue value) {
        return value.isObject() ? JsonValue.EMPTY_OBJECT : value.isArray() ? JsonValue.EMPTY_ARRAY : JsonValue.ZERO;
    }

    /** The values that lie in no other of them, each once. */
    private static List<JsonValue> outermost(List<JsonValue> values) {
        if (values.size() < 2) {
            return values;
        }
        List<JsonValue> sorted = new ArrayList<>(values);
        sorted.sort(JsonValue::compareByPlace);
        List<JsonValue> kept = new ArrayList<>();
        for (JsonValue value : sorted) {
            if (kept.isEmpty() || !kept.get(kept.size() - 1).contains(value)) {
                kept.add(value);
            }
        }
        return kept;
    }
}
