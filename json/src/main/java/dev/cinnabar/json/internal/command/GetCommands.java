package dev.cinnabar.json.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.json.internal.document.Buffer;
import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Layout;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.json.internal.storage.JsonType;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandSpec.Access;
import dev.cinnabar.server.extension.CommandSpec.Flag;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON.GET and JSON.MGET. */
final class GetCommands {
    private final JsonCommands commands;
    private final Arguments arguments;
    private final Replies replies;

    GetCommands(JsonCommands commands) {
        this.commands = commands;
        arguments = commands.arguments;
        replies = commands.replies;
    }

    void declare() {
        commands.reader(
                        "json.get",
                        -2,
                        "Returns the JSON at some paths",
                        "<key> [INDENT <indent>] [NEWLINE <newline>] [SPACE <space>] [FORMAT (STRING|EXPAND1|EXPAND)] [<path> ...]")
                .run(this::get);
        commands.command("json.mget", -3, "Returns the JSON at one path in several keys", "<key> ... <path>")
                .flags(Flag.READONLY)
                .keys(1, -2, 1, Access.READS)
                .run(this::mget);
    }

    private void get(Call call, ReplyWriter reply) {
        if (call.count() > 3 || (call.count() == 3 && !isPlainlyPath(call.at(2)))) {
            getWithOptions(call, reply);
            return;
        }
        JsonDocument document = Arguments.document(call, 1);
        if (document == null) {
            reply.nil();
        } else {
            one(call, reply, document, arguments.path(call, 2), null);
        }
    }

    private static boolean isPlainlyPath(Slice word) {
        return word.length() > 0 && word.array()[word.offset()] < 'A';
    }

    private void one(Call call, ReplyWriter reply, JsonDocument document, JsonPath path, @Nullable Layout layout) {
        List<JsonValue> matches = Arguments.select(call, path, document);
        if (path.isLegacy()) {
            replies.text(reply, Replies.first(matches), layout);
        } else {
            replies.text(reply, matches, layout);
        }
    }

    private void getWithOptions(Call call, ReplyWriter reply) {
        List<Integer> paths = new ArrayList<>();
        Layout layout = Layout.COMPACT;
        Replies.Format format = Replies.Format.TEXT;
        for (int i = 2; i < call.count(); i++) {
            switch (isPlainlyPath(call.at(i)) ? "" : call.keyword(i)) {
                case "indent" -> layout = new Layout(optionValue(call, ++i), layout.newline(), layout.space());
                case "newline" -> layout = new Layout(layout.indent(), optionValue(call, ++i), layout.space());
                case "space" -> layout = new Layout(layout.indent(), layout.newline(), optionValue(call, ++i));
                case "noescape" -> {} // RedisJSON 1's way to ask for what is now always so
                case "format" -> {
                    optionValue(call, ++i);
                    // RedisJSON passes over a format that follows a path.
                    format = paths.isEmpty() ? Replies.Format.parse(call.keyword(i), "string") : format;
                }
                default -> paths.add(i);
            }
        }
        if (format != Replies.Format.TEXT && !reply.resp3()) {
            throw Errors.FORMAT_NEEDS_RESP3;
        }
        if (paths.isEmpty()) {
            paths.add(call.count());
        }
        JsonDocument document = Arguments.document(call, 1);
        Layout wanted = layout.isCompact() ? null : layout;
        if (document == null) {
            reply.nil();
        } else if (format != Replies.Format.TEXT) {
            reply.array(paths.size());
            for (int index : paths) {
                replies.each(reply, Arguments.select(call, arguments.path(call, index), document), format, wanted);
            }
        } else if (paths.size() == 1) {
            one(call, reply, document, arguments.path(call, paths.get(0)), wanted);
        } else {
            replies.send(reply, byPath(call, reply, document, paths), wanted);
        }
    }

    private static Slice optionValue(Call call, int index) {
        if (index == call.count()) {
            throw Errors.arity(call);
        }
        return Slice.of(call.at(index).toArray());
    }

    /** An object with a member for each path. Unless all are legacy paths, each has the list of its matches. */
    private Buffer byPath(Call call, ReplyWriter reply, JsonDocument document, List<Integer> indexes) {
        Map<String, JsonPath> paths = new LinkedHashMap<>();
        indexes.forEach(index -> paths.put(call.text(index), arguments.path(call, index)));
        boolean legacy = paths.values().stream().allMatch(JsonPath::isLegacy);
        Buffer out = replies.buffer(reply, 0);
        paths.forEach((text, path) -> {
            List<JsonValue> matches = Arguments.select(call, path, document);
            out.add(out.length() == 0 ? '{' : ',')
                    .add(JsonValue.ofString(text.getBytes(UTF_8)))
                    .add(':');
            Replies.reserve(
                    reply, out.length() + (legacy ? Replies.first(matches).length() : Replies.arrayLength(matches)));
            if (legacy) {
                out.add(matches.get(0));
            } else {
                Replies.addArray(matches, out);
            }
        });
        return out.add('}');
    }

    private void mget(Call call, ReplyWriter reply) {
        JsonPath path = arguments.path(call, call.count() - 1);
        reply.array(call.count() - 2);
        for (int key = 1; key < call.count() - 1; key++) {
            JsonDocument document = call.holds(key, JsonType.INSTANCE) ? call.read(key, JsonType.INSTANCE) : null;
            List<JsonValue> matches = document == null ? List.of() : Arguments.select(call, path, document);
            if (document != null && !path.isLegacy()) {
                replies.text(reply, matches, null);
            } else if (matches.isEmpty()) {
                reply.nil();
            } else {
                replies.text(reply, matches.get(0), null);
            }
        }
    }
}
