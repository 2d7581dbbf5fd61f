package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.FloatType;
import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Name;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.json.internal.storage.JsonType;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec.Access;
import dev.cinnabar.server.extension.CommandSpec.Flag;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.UnsupportedRequest;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON.SET, JSON.MSET and JSON.MERGE: the commands that can create a key or a member. */
final class SetCommands {
    /** Whether the path must already exist, or must not. */
    private enum Condition {
        NONE,
        ABSENT,
        PRESENT
    }

    private final JsonCommands commands;
    private final Arguments arguments;

    SetCommands(JsonCommands commands) {
        this.commands = commands;
        arguments = commands.arguments;
    }

    void declare() {
        commands.command(
                        "json.set",
                        -4,
                        "Sets the JSON at a path",
                        "<key> <path> <value> [NX|XX] [FPHA (FP16|BF16|FP32|FP64)]")
                .flags(Flag.WRITE, Flag.DENYOOM)
                .key(Access.UPDATES)
                .run(this::set);
        commands.command("json.mset", -4, "Sets the JSON at several paths, in any keys", "(<key> <path> <value>) ...")
                .flags(Flag.WRITE, Flag.DENYOOM)
                .keys(1, -1, 3, Access.UPDATES)
                .run(this::mset);
        commands.command("json.merge", -4, "Applies a merge patch at a path", "<key> <path> <value>")
                .flags(Flag.WRITE, Flag.DENYOOM)
                .key(Access.UPDATES)
                .run(this::merge);
    }

    private void set(Call call, ReplyWriter reply) {
        Condition condition = Condition.NONE;
        FloatType floats = null;
        for (int i = 4; i < call.count(); i++) {
            if (condition == Condition.NONE && (call.is(i, "nx") || call.is(i, "xx"))) {
                condition = call.is(i, "nx") ? Condition.ABSENT : Condition.PRESENT;
            } else if (call.is(i, "fpha")) {
                floats = floatType(call, ++i);
            } else {
                requireJsonFormat(call, i++);
            }
        }
        JsonPath path = arguments.path(call, 2);
        JsonValue value = arguments.valueFor(path, call, 3, floats);
        answer(reply, call, path, condition, value, "json.set", (target, edit) -> edit.replace(target, value));
    }

    private void merge(Call call, ReplyWriter reply) {
        for (int i = 4; i < call.count(); i += 2) {
            requireJsonFormat(call, i);
        }
        JsonValue patch = arguments.value(call, 3);
        answer(reply, call, arguments.path(call, 2), Condition.NONE, patch, "json.merge", (target, edit) -> {
            edit.admit(patch, target.depth());
            edit.begin(patch.length()).merge(target, patch);
            return patch;
        });
    }

    private static FloatType floatType(Call call, int index) {
        if (index == call.count()) {
            throw Errors.arity(call);
        }
        for (FloatType type : FloatType.values()) {
            if (type.name().equalsIgnoreCase(call.text(index))) {
                return type;
            }
        }
        throw Errors.BAD_FLOAT_TYPE;
    }

    private static void requireJsonFormat(Call call, int index) {
        if (!call.is(index, "format")) {
            throw Errors.SYNTAX;
        }
        if (!call.is(index + 1, "json") && !call.is(index + 1, "string")) {
            throw call.is(index + 1, "bson")
                    ? new UnsupportedRequest("ERR FORMAT BSON is not supported")
                    : Errors.BAD_FORMAT;
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static void answer(
            ReplyWriter reply,
            Call call,
            JsonPath path,
            Condition condition,
            JsonValue value,
            String event,
            Edit.Change change) {
        boolean done;
        try {
            done = store(call, path, condition, value, event, change);
        } catch (ErrorReply e) {
            if (e != Errors.TOO_DEEP) {
                throw e;
            }
            done = false; // as RedisJSON answers
        }
        if (done) {
            reply.ok();
        } else {
            reply.nil();
        }
    }

    /** Changes what the path matches, or else creates it with {@code value}. */
    private static boolean store(
            Call call, JsonPath path, Condition condition, JsonValue value, String event, Edit.Change change) {
        JsonDocument document = Arguments.document(call, 1);
        if (document == null) {
            if (condition != Condition.PRESENT) {
                requireRoot(path);
                call.put(1, JsonType.INSTANCE, new JsonDocument(value), event);
            }
            return condition != Condition.PRESENT;
        }
        List<JsonValue> matches = Arguments.select(call, path, document);
        Edit edit = new Edit(call, 1, document, event);
        if (condition != Condition.ABSENT && !matches.isEmpty()) {
            edit.applyTo(matches, change);
        } else if (condition != Condition.PRESENT) {
            requireAddable(path, matches);
            addMember(path, value, edit);
        }
        return edit.commit();
    }

    private static void requireRoot(JsonPath path) {
        if (!path.isRoot()) {
            throw Errors.NOT_AT_ROOT;
        }
    }

    private static void requireAddable(JsonPath path, List<JsonValue> matches) {
        if (!path.isDefinite()) {
            throw Errors.NOT_DEFINITE;
        }
        if (matches.isEmpty() && path.lastName() == null) {
            throw Errors.NO_ELEMENT;
        }
    }

    /** Adds the member that a definite path names, if its object is there and lacks it. */
    private static void addMember(JsonPath path, JsonValue value, Edit edit) {
        Name name = path.lastName();
        JsonValue object = objectOf(path, edit.document());
        if (name != null && object != null && object.member(name) == null) {
            edit.admit(value, object.depth() + 1);
            edit.begin(1L + name.length() + value.length()).add(object, name, value);
        }
    }

    private static @Nullable JsonValue objectOf(JsonPath path, JsonDocument document) {
        JsonValue parent = path.lastName() == null ? null : path.parent().find(document.root());
        return parent != null && parent.isObject() ? parent : null;
    }

    /**
     * As in RedisJSON, each path must suit its key as it was before the command, and one that leads nowhere, then or after the
     * earlier ones, is passed over.
     */
    private void mset(Call call, ReplyWriter reply) {
        if (call.count() % 3 != 1) {
            throw Errors.arity(call);
        }
        Map<ByteBuffer, Edit> edits = new LinkedHashMap<>();
        for (int key = 1; key < call.count(); key += 3) {
            JsonDocument before = Arguments.document(call, key);
            JsonPath path = arguments.path(call, key + 1);
            JsonValue value = arguments.valueFor(path, call, key + 2, null);
            if (before == null) {
                requireRoot(path);
            } else if (Arguments.select(call, path, before).isEmpty()) {
                requireAddable(path, List.of());
                if (objectOf(path, before) == null) {
                    continue;
                }
            }
            ByteBuffer name = ByteBuffer.wrap(call.at(key).toArray());
            Edit edit = edits.get(name);
            if (edit == null) {
                edit = new Edit(call, key, before == null ? new JsonDocument(JsonValue.NULL) : before, "json.mset")
                        .onCopy();
                edits.put(name, edit);
            }
            List<JsonValue> matches = Arguments.select(call, path, edit.document());
            edit.applyTo(matches, (target, same) -> same.replace(target, value));
            if (matches.isEmpty() && path.isDefinite()) {
                addMember(path, value, edit);
            }
        }
        // Each key's change is small, but together they may not be.
        call.reserve(edits.values().stream().mapToLong(Edit::addedBytes).sum());
        edits.values().forEach(Edit::commit);
        reply.ok();
    }
}
