package dev.cinnabar.testing;

import java.util.List;

/** Running servers in some arrangement, all on loopback. */
public interface Topology extends AutoCloseable {
    /** The address that a client starts from, in Lettuce's syntax. */
    String uri();

    /** The ports of the current primaries. */
    List<Integer> primaryPorts();

    /** Runs a command on every primary, past any proxy, and returns the replies. */
    default List<RespClient.Reply> onEveryPrimary(Object... words) {
        return primaryPorts().stream().map(port -> Polling.call(port, words)).toList();
    }

    /** The keys that match a pattern, on all primaries. */
    default List<String> keys(String pattern) {
        return onEveryPrimary("KEYS", pattern).stream()
                .flatMap(reply -> reply.texts().stream())
                .toList();
    }

    @Override
    void close();
}
