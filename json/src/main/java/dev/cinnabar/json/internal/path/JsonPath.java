package dev.cinnabar.json.internal.path;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Name;
import dev.cinnabar.server.extension.ErrorReply;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A compiled path. It is immutable. */
public final class JsonPath {
    /** The path of a command that names none. */
    public static final JsonPath DEFAULT = compile(".");

    public static final JsonPath ROOT = compile("$");

    Step[] steps;
    private boolean legacy;
    private boolean definite = true;

    JsonPath(Step[] steps, boolean legacy) {
        this.steps = steps;
        this.legacy = legacy;
        for (Step step : steps) {
            definite &= step instanceof Step.Member || step instanceof Step.Index;
        }
    }

    /** Throws {@link ErrorReply} for a path that is malformed or past a limit. */
    public static JsonPath compile(String path) {
        byte[] text = path.getBytes(StandardCharsets.UTF_8);
        return compile(text, 0, text.length);
    }

    public static JsonPath compile(byte[] text, int from, int to) {
        return new PathParser(text, from, to).parse();
    }

    /** Whether text is in the older syntax, for which commands reply with one value and not a list. */
    public static boolean isLegacy(byte[] text, int from, int to) {
        return from == to || text[from] != '$' || (to - from > 1 && text[from + 1] != '.' && text[from + 1] != '[');
    }

    public boolean isLegacy() {
        return legacy;
    }

    public boolean isRoot() {
        return steps.length == 0;
    }

    /** Whether the path names one place, with no wildcard, list, slice, filter or descent. */
    public boolean isDefinite() {
        return definite;
    }

    /** The name that a definite path ends in, or null if it ends otherwise. */
    public @Nullable Name lastName() {
        return !isRoot() && steps[steps.length - 1] instanceof Step.Member member ? member.name() : null;
    }

    /** A path without its last step. */
    public JsonPath parent() {
        return new JsonPath(Arrays.copyOf(steps, steps.length - 1), legacy);
    }

    /** The values that the path finds, in RedisJSON's order. Throws {@link ErrorReply} if that takes too much work. */
    public List<JsonValue> select(JsonValue root) {
        return select(root, bytes -> {});
    }

    /** As {@link #select(JsonValue)}. {@code memory} is told of the heap that a long result is about to take, and may throw. */
    public List<JsonValue> select(JsonValue root, LongConsumer memory) {
        if (!definite) {
            return new Selection(root, memory).select(this, root);
        }
        JsonValue found = find(root);
        return found == null ? List.of() : List.of(found);
    }

    /** Follows a definite path. */
    public @Nullable JsonValue find(JsonValue start) {
        JsonValue value = start;
        for (int i = 0; i < steps.length && value != null; i++) {
            value = steps[i] instanceof Step.Member member
                    ? value.member(member.name())
                    : ((Step.Index) steps[i]).of(value);
        }
        return value;
    }
}
