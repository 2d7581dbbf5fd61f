package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec.Flag;
import dev.cinnabar.server.extension.ReplyWriter;

/** The commands that change numbers, strings and booleans. */
final class ScalarCommands {
    private final JsonCommands commands;
    private final Arguments arguments;
    private final Replies replies;

    ScalarCommands(JsonCommands commands) {
        this.commands = commands;
        arguments = commands.arguments;
        replies = commands.replies;
    }

    void declare() {
        declare("json.numincrby", "Adds to each number at a path", Arithmetic.Operation.ADD);
        declare("json.nummultby", "Multiplies each number at a path", Arithmetic.Operation.MULTIPLY);
        declare("json.numpowby", "Raises each number at a path to a power", Arithmetic.Operation.POWER);
        commands.writer("json.strappend", -3, "Appends to each string at a path", "<key> [<path>] <value>")
                .flags(Flag.DENYOOM)
                .run(this::append);
        commands.writer("json.toggle", 3, "Flips each boolean at a path", "<key> <path>")
                .run(this::toggle);
    }

    private void declare(String name, String summary, Arithmetic.Operation operation) {
        commands.writer(name, 4, summary, "<key> <path> <value:double>")
                .run((call, reply) -> calculate(call, reply, name, operation));
    }

    private void calculate(Call call, ReplyWriter reply, String event, Arithmetic.Operation operation) {
        JsonPath path = arguments.path(call, 2);
        JsonValue operand = arguments.value(call, 3);
        if (!operand.isNumber()) {
            throw Errors.BAD_NUMBER;
        }
        JsonCommands.change(call, path, event, new Arithmetic(operation, operand), results -> {
            if (reply.resp3()) {
                replies.each(reply, results, Replies.Format.EXPAND, null);
            } else if (path.isLegacy()) {
                replies.text(reply, Replies.last(results, Errors.NO_NUMBER), null);
            } else {
                replies.text(reply, results, null);
            }
        });
    }

    private void append(Call call, ReplyWriter reply) {
        if (call.count() > 4) {
            throw Errors.arity(call);
        }
        JsonPath path = call.count() == 4 ? arguments.path(call, 2) : JsonPath.DEFAULT;
        JsonValue suffix = arguments.value(call, call.count() - 1);
        Edit.Change change = (string, edit) -> {
            if (!string.isString()) {
                return null;
            }
            if (!suffix.isString()) {
                throw Errors.expected("string");
            }
            call.reserve((long) string.length() + suffix.length());
            return Numbers.of((long) edit.replace(string, string.concat(suffix)).utf8Length());
        };
        JsonCommands.change(
                call,
                path,
                "json.strappend",
                change,
                results -> replies.integers(reply, path, results, Errors.NO_STRING));
    }

    private void toggle(Call call, ReplyWriter reply) {
        JsonPath path = arguments.path(call, 2);
        Edit.Change change = (value, edit) -> value.kind() != JsonValue.Kind.BOOLEAN
                ? null
                : edit.replace(value, value.booleanValue() ? JsonValue.FALSE : JsonValue.TRUE);
        JsonCommands.change(call, path, "json.toggle", change, results -> {
            if (path.isLegacy()) {
                replies.text(reply, Replies.last(results, Errors.NO_BOOLEAN), null);
                return;
            }
            reply.array(results.size());
            for (JsonValue result : results) {
                if (result == null) {
                    reply.nil();
                } else {
                    reply.integer(result.booleanValue() ? 1 : 0);
                }
            }
        });
    }
}
