package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec.Flag;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The commands that change arrays. */
final class ArrayCommands {
    private final JsonCommands commands;
    private final Arguments arguments;
    private final Replies replies;

    ArrayCommands(JsonCommands commands) {
        this.commands = commands;
        arguments = commands.arguments;
        replies = commands.replies;
    }

    void declare() {
        commands.writer("json.arrappend", -4, "Appends values to each array at a path", "<key> <path> <value> ...")
                .flags(Flag.DENYOOM)
                .run((call, reply) -> insert(call, reply, "json.arrappend", null, arguments.values(call, 3)));
        commands.writer(
                        "json.arrinsert",
                        -5,
                        "Inserts values into each array at a path",
                        "<key> <path> <index:int> <value> ...")
                .flags(Flag.DENYOOM)
                .run((call, reply) ->
                        insert(call, reply, "json.arrinsert", Arguments.integer(call, 3), arguments.values(call, 4)));
        commands.writer(
                        "json.arrpop",
                        -2,
                        "Removes and returns an element of each array at a path",
                        "<key> [FORMAT (STRINGS|EXPAND1|EXPAND)] [<path> [<index:int>]]")
                .run(this::pop);
        commands.writer(
                        "json.arrtrim",
                        5,
                        "Keeps only a range of each array at a path",
                        "<key> <path> <start:int> <stop:int>")
                .run(this::trim);
    }

    /** The element that an index names, counted from the end if it is negative, or else the nearest. 0 if there is none. */
    static int nearestIndex(long index, int size) {
        return (int) Math.max(0, index < 0 ? size + index : Math.min(index, size - 1));
    }

    /** Without an index it appends. */
    private void insert(Call call, ReplyWriter reply, String event, @Nullable Long index, List<JsonValue> values) {
        JsonPath path = arguments.path(call, 2);
        Edit.Change change = (array, edit) -> {
            if (!array.isArray()) {
                return null;
            }
            int size = array.size();
            long position = index == null ? size : index < 0 ? size + index : index;
            if (position < 0 || position > size) {
                throw Errors.OUT_OF_BOUNDS;
            }
            for (int i = 0; i < values.size(); i++) {
                edit.admit(values.get(i), array.depth() + 1);
            }
            edit.begin(Replies.arrayLength(values))
                    .insert(array, position == size ? JsonDocument.END : (int) position, values);
            return Numbers.of(size + (long) values.size());
        };
        JsonCommands.change(
                call, path, event, change, results -> replies.integers(reply, path, results, Errors.NO_ARRAY));
    }

    private void pop(Call call, ReplyWriter reply) {
        boolean hasFormat = call.count() > 3 && call.is(2, "format");
        Replies.Format format = hasFormat ? Replies.Format.parse(call.keyword(3), "strings") : Replies.Format.TEXT;
        if (hasFormat && !reply.resp3()) {
            throw Errors.FORMAT_NEEDS_RESP3;
        }
        int pathAt = hasFormat ? 4 : 2;
        if (call.count() > pathAt + 2) {
            throw Errors.arity(call);
        }
        JsonPath path = hasFormat && pathAt == call.count() ? JsonPath.ROOT : arguments.path(call, pathAt);
        if (hasFormat && path.isLegacy()) {
            throw new ErrorReply("ERR FORMAT needs a path that starts with $");
        }
        boolean[] foundArray = {false};
        Edit.Change change = (array, edit) -> {
            if (!array.isArray()) {
                return null;
            }
            foundArray[0] = true;
            long index = pathAt + 1 < call.count() ? Arguments.integer(call, pathAt + 1) : -1;
            JsonValue element = array.child(nearestIndex(index, array.size()));
            if (element == null) {
                return null;
            }
            JsonValue popped = element.detach();
            // In RESP3's types a value can take several times its text, and the reply must fit before anything changes.
            reply.reserve((format == Replies.Format.EXPAND ? 4L : 2L) * popped.length());
            edit.begin(0).remove(element);
            return popped;
        };
        JsonCommands.change(call, path, "json.arrpop", change, results -> {
            if (!path.isLegacy()) {
                replies.each(reply, results, format, null);
            } else if (foundArray[0] && results.stream().allMatch(Objects::isNull)) {
                reply.nil();
            } else {
                replies.text(reply, Replies.last(results, Errors.NO_ARRAY), null);
            }
        });
    }

    private void trim(Call call, ReplyWriter reply) {
        JsonPath path = arguments.path(call, 2);
        long start = Arguments.integer(call, 3);
        long stop = Arguments.integer(call, 4);
        Edit.Change change = (array, edit) -> {
            if (!array.isArray()) {
                return null;
            }
            int size = array.size();
            int first = nearestIndex(start, size);
            int end = nearestIndex(stop, size) + 1;
            if (size == 0 || start >= size || first >= end) {
                edit.replace(array, JsonValue.EMPTY_ARRAY);
                return JsonValue.ZERO;
            }
            JsonDocument document = edit.begin(0);
            document.remove(array, end, size - end);
            document.remove(document.refresh(array), 0, first);
            return Numbers.of((long) end - first);
        };
        JsonCommands.change(
                call, path, "json.arrtrim", change, results -> replies.integers(reply, path, results, Errors.NO_ARRAY));
    }
}
