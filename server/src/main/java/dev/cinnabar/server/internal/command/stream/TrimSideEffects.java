package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Session;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What DELREF or ACKED did beyond a plain trim, kept so that Valkey can be told it as XACK and XDEL. */
final class TrimSideEffects {
    /** With more than this, a full sync is no dearer. */
    private static final int MAX_IDS = 100_000;

    private final Map<Group, List<StreamId>> released = new LinkedHashMap<>();
    private final List<StreamId> deleted = new ArrayList<>();
    private long ids;

    void release(Group group, StreamId id) {
        if (++ids <= MAX_IDS) {
            released.computeIfAbsent(group, unused -> new ArrayList<>()).add(id);
        }
    }

    /** Notes an entry that went although an older one stayed. */
    void delete(StreamId id) {
        if (++ids <= MAX_IDS) {
            deleted.add(id);
        }
    }

    boolean isWhole() {
        return ids <= MAX_IDS;
    }

    int deletions() {
        return deleted.size();
    }

    void journal(Session client, Bytes key, StreamValue stream) {
        released.forEach((group, pending) -> client.journalAs("XACK", words(pending, key, group.name)));
        if (!deleted.isEmpty()) {
            client.journalAs("XDEL", words(deleted, key));
            StreamId last = deleted.get(deleted.size() - 1);
            if (last.isAfter(stream.lastDeletedId)) {
                stream.lastDeletedId = last; // as XDEL does wherever it is replayed
            }
        }
    }

    private static List<Bytes> words(List<StreamId> ids, Bytes... first) {
        List<Bytes> words = new ArrayList<>(List.of(first));
        ids.forEach(id -> words.add(id.text()));
        return words;
    }
}
