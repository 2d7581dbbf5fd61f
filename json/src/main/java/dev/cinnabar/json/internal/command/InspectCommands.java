package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec.Access;
import dev.cinnabar.server.extension.CommandSpec.Flag;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The commands that say something of each value at a path. They differ, as RedisJSON's do, in what they answer when the key, the
 * path or the type is not there.
 */
final class InspectCommands {
    /** A question about values of one type. An error that is null stands for the reply nil. */
    private record Question(
            Predicate<JsonValue> applies,
            BiConsumer<ReplyWriter, JsonValue> answer,
            @Nullable ErrorReply noKey,
            @Nullable ErrorReply legacyNoPath,
            @Nullable ErrorReply legacyWrongType) {}

    private static final Question TYPE = new Question(
            value -> true, (reply, value) -> reply.bulk(value.kind().typeName()), null, null, null);
    private static final Question MEMORY =
            new Question(value -> true, (reply, value) -> reply.integer(value.bytes()), null, Errors.NO_PATH, null);
    private static final Question RESP = new Question(value -> true, InspectCommands::resp, null, Errors.NO_PATH, null);
    private static final Question STRING_LENGTH = new Question(
            JsonValue::isString,
            (reply, value) -> reply.integer(value.utf8Length()),
            Errors.NO_KEY,
            Errors.NO_PATH,
            Errors.expected("string"));
    private static final Question ARRAY_LENGTH =
            new Question(JsonValue::isArray, InspectCommands::size, Errors.NO_KEY, Errors.NO_PATH, Errors.NO_ARRAY);
    private static final Question OBJECT_LENGTH =
            new Question(JsonValue::isObject, InspectCommands::size, Errors.NO_OBJECT, null, Errors.expected("object"));
    private static final Question NAMES =
            new Question(JsonValue::isObject, InspectCommands::names, Errors.NO_KEY, null, Errors.NO_OBJECT);

    private final JsonCommands commands;

    InspectCommands(JsonCommands commands) {
        this.commands = commands;
    }

    void declare() {
        declare("json.strlen", "Returns the length in bytes of each string at a path", STRING_LENGTH);
        declare("json.arrlen", "Returns the length of each array at a path", ARRAY_LENGTH);
        declare("json.objlen", "Returns the number of members of each object at a path", OBJECT_LENGTH);
        declare("json.objkeys", "Returns the names in each object at a path", NAMES);
        declare("json.resp", "Returns the values at a path as nested arrays", RESP);
        commands.reader("json.type", -2, "Returns the type of each value at a path", "<key> [<path>]")
                .run(this::type);
        commands.reader(
                        "json.arrindex",
                        -4,
                        "Finds a value in each array at a path",
                        "<key> <path> <value> [<start:int> [<stop:int>]]")
                .run(this::arrayIndex);
        commands.command(
                        "json.debug|memory", -3, "Returns the memory that each value at a path takes", "<key> [<path>]")
                .flags(Flag.READONLY)
                .keys(2, 2, 1, Access.READS)
                .run(this::memory);
    }

    private void declare(String name, String summary, Question question) {
        commands.reader(name, -2, summary, "<key> [<path>]").run((call, reply) -> ask(question, call, 1, reply));
    }

    private void ask(Question question, Call call, int key, ReplyWriter reply) {
        JsonDocument document = Arguments.document(call, key);
        JsonPath path = commands.arguments.path(call, key + 1);
        if (document == null) {
            refuse(reply, path.isLegacy() ? null : question.noKey());
            return;
        }
        List<JsonValue> matches = Arguments.select(call, path, document);
        if (!path.isLegacy()) {
            reply.array(matches.size());
            matches.forEach(value -> answer(question, value, reply, null));
        } else if (matches.isEmpty()) {
            refuse(reply, question.legacyNoPath());
        } else {
            answer(question, matches.get(0), reply, question.legacyWrongType());
        }
    }

    private static void answer(Question question, JsonValue value, ReplyWriter reply, @Nullable ErrorReply wrongType) {
        if (question.applies().test(value)) {
            question.answer().accept(reply, value);
        } else {
            refuse(reply, wrongType);
        }
    }

    private static void refuse(ReplyWriter reply, @Nullable ErrorReply error) {
        if (error != null) {
            throw error;
        }
        reply.nil();
    }

    private static void size(ReplyWriter reply, JsonValue value) {
        reply.integer(value.size());
    }

    private static void resp(ReplyWriter reply, JsonValue value) {
        reply.reserve(value.length());
        Replies.bracketed(reply, value);
    }

    private static void names(ReplyWriter reply, JsonValue object) {
        reply.reserve(object.size());
        reply.array(object.size());
        for (JsonValue member = object.first(); member != null; member = member.next()) {
            reply.bulk(member.name().utf8());
        }
    }

    private void type(Call call, ReplyWriter reply) {
        if (reply.resp3()) {
            reply.array(1);
        }
        ask(TYPE, call, 1, reply);
    }

    private void memory(Call call, ReplyWriter reply) {
        if (call.exists(2)) {
            ask(MEMORY, call, 2, reply);
        } else if (commands.arguments.path(call, 3).isLegacy()) {
            reply.integer(0);
        } else {
            reply.array(0);
        }
    }

    private void arrayIndex(Call call, ReplyWriter reply) {
        if (call.count() > 6) {
            throw Errors.arity(call);
        }
        JsonValue wanted = commands.arguments.value(call, 3);
        long start = call.count() > 4 ? Arguments.integer(call, 4) : 0;
        long stop = call.count() > 5 ? Arguments.integer(call, 5) : 0;
        if (!call.exists(1)) {
            throw Errors.NO_PATH;
        }
        BiConsumer<ReplyWriter, JsonValue> answer = (out, array) -> out.integer(indexOf(wanted, array, start, stop));
        ask(new Question(JsonValue::isArray, answer, null, Errors.NO_PATH, Errors.NOT_ARRAY), call, 1, reply);
    }

    /** The search ends before {@code stop}, for which 0 is the end. */
    private static int indexOf(JsonValue wanted, JsonValue array, long start, long stop) {
        int size = array.size();
        long end = stop > 0 ? stop : size + stop;
        JsonValue element = array.child(ArrayCommands.nearestIndex(start, size));
        for (; element != null && element.position() < end; element = element.next()) {
            if (element.sameAs(wanted)) {
                return element.position();
            }
        }
        return -1;
    }
}
