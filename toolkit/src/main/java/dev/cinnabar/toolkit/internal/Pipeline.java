package dev.cinnabar.toolkit.internal;

import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.connection.CallTracker;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Runs one call for each of many keys, which may lie in any slots, a batch at a time. */
public final class Pipeline {
    private Pipeline() {}

    /** The result for each distinct id, in the order given. */
    public static <V> Map<String, V> each(
            Collection<String> ids, Function<String, CompletableFuture<Reply>> call, Function<Reply, V> reader) {
        Map<String, V> results = new LinkedHashMap<>();
        for (List<String> batch : Arguments.batches(ids.stream().distinct().toList())) {
            List<CompletableFuture<Reply>> replies =
                    Redis.awaitEach(() -> batch.stream().map(call).toList());
            for (int at = 0; at < batch.size(); at++) {
                results.put(batch.get(at), reader.apply(CallTracker.join(replies.get(at))));
            }
        }
        return results;
    }
}
