package dev.cinnabar.server.internal.feature.acl;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.feature.admin.ClientLine;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The recent refusals, newest first, for ACL LOG; and their counts, for INFO. */
final class DenialLog {
    private static final long GROUPING_MILLIS = 60_000;
    private static final int GROUPED_AMONG = 10;
    private static final int MAX_TEXT_LENGTH = 4096;

    private record Event(Denial.Reason reason, String context, Bytes object, String user) {}

    private record Entry(Event event, long id, long count, long createdAt, long updatedAt, String client) {}

    private final Engine engine;
    private final Setting<Long> maxLength;
    private final ArrayDeque<Entry> entries = new ArrayDeque<>();
    private final Map<Denial.Reason, Long> counts = new HashMap<>();
    private long nextId;

    DenialLog(Engine engine) {
        this.engine = engine;
        maxLength = engine.config().number("acllog-max-len", 128, 0, Long.MAX_VALUE);
        engine.info().add(Info.Section.STATS, this::describeCounts);
        engine.stats().onReset(counts::clear);
    }

    void add(Session session, Denial.Reason reason, Bytes object, String user) {
        counts.merge(reason, 1L, Long::sum);
        String context =
                session.caller() != null ? "lua" : session.transaction().isOpen() ? "multi" : "toplevel";
        Event event = new Event(
                reason,
                context,
                object.slice(0, Math.min(object.length(), MAX_TEXT_LENGTH)).copy(),
                clip(user));
        String client = clip(ClientLine.of(session.client()));
        long now = session.now();
        Entry same = entries.stream()
                .limit(GROUPED_AMONG)
                .filter(entry -> entry.event.equals(event) && Math.abs(now - entry.updatedAt) <= GROUPING_MILLIS)
                .findFirst()
                .orElse(null);
        if (same == null) {
            entries.addFirst(new Entry(event, nextId++, 1, now, now, client));
        } else {
            entries.remove(same);
            entries.addFirst(new Entry(event, same.id, same.count + 1, same.createdAt, now, client));
        }
        while (entries.size() > maxLength.get()) {
            entries.removeLast();
        }
    }

    /** Shortens a text that the client chose, since the log keeps it after the client has gone. */
    private static String clip(String text) {
        return text.substring(0, Math.min(text.length(), MAX_TEXT_LENGTH));
    }

    void clear() {
        entries.clear();
    }

    void describe(Reply reply, long count) {
        long shown = Math.min(Math.max(count, 0), entries.size());
        reply.array(shown);
        entries.stream().limit(shown).forEach(entry -> describe(reply, entry));
    }

    private void describe(Reply reply, Entry entry) {
        reply.map(10);
        number(reply, "count", entry.count);
        List.of("reason", Config.spell(entry.event.reason), "context", entry.event.context, "object")
                .forEach(reply::bulk);
        reply.bulk(entry.event.object);
        List.of("username", entry.event.user, "age-seconds").forEach(reply::bulk);
        reply.real((engine.keyspace().now() - entry.updatedAt) / 1000.0);
        List.of("client-info", entry.client).forEach(reply::bulk);
        number(reply, "entry-id", entry.id);
        number(reply, "timestamp-created", entry.createdAt);
        number(reply, "timestamp-last-updated", entry.updatedAt);
    }

    private static void number(Reply reply, String name, long value) {
        reply.bulk(name);
        reply.integer(value);
    }

    private void describeCounts(Info.Fields fields) {
        for (Denial.Reason reason : Denial.Reason.values()) {
            String name = reason == Denial.Reason.COMMAND
                    ? "cmd"
                    : reason == Denial.Reason.DATABASE ? "db" : Config.spell(reason);
            fields.add("acl_access_denied_" + name, counts.getOrDefault(reason, 0L));
        }
    }
}
