package dev.cinnabar.json.internal.path;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Name;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One step of a path, from a value to some of those in it. */
sealed interface Step {
    /** {@code .name} or {@code ['name']} */
    record Member(Name name) implements Step {}

    /** {@code [2]} or {@code [-1]} */
    record Index(long index) implements Step {
        @Nullable
        JsonValue of(JsonValue value) {
            return value.isArray()
                    ? value.child(index < 0 ? clamp(index, value.size()) : (int) Math.min(index, Integer.MAX_VALUE))
                    : null;
        }
    }

    /** {@code ['a','b']} or {@code [0,2]} */
    record Union(List<Step> choices) implements Step {}

    /** {@code [start:end:stride]} */
    record Slice(long start, long end, long stride) implements Step {}

    /** {@code *} */
    record Wildcard() implements Step {}

    /** {@code ..}: the value itself and every object and array below it, for the next step to look into. */
    record Descent() implements Step {}

    /** {@code [?condition]} */
    record Filter(Condition condition) implements Step {}

    /** A negative index counts from the end and, as in RedisJSON, stops at the first element. */
    static int clamp(long index, int size) {
        return (int) (index < 0 ? Math.max(0, size + index) : Math.min(index, size));
    }
}
