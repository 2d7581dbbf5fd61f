package dev.cinnabar.toolkit.social;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.toolkit.internal.BackgroundTask;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Links from sources to targets that can be read from either end. The source's set is the truth, and the target's mirrors it.
 *
 * <p>On one server one script writes both. With shards they lie in different slots, so a change first notes its
 * intent, then writes the truth, then copies it to the mirror until a second look finds it unchanged, which settles races.
 * Every client repeats the copying for intents that were left behind.
 */
final class Links {
    private static final Script LINK = Script.beside(Links.class, "stamp.lua", "link.lua");
    private static final Script INTEND = Script.beside(Links.class, Script.NOW, "intend.lua");
    private static final Script UNFINISHED = Script.beside(Links.class, Script.NOW, "unfinished.lua");
    private static final long REPAIR_PERIOD_MILLIS = 2000;

    /** A write whose outcome was unknown can land late, so its intent is kept and repaired for this long. */
    private static final long INTENT_MILLIS = 60_000;

    private final Redis redis;
    private final Redis reader;
    private final KeySpace space;
    private final String name;
    private final Key intents;

    private static final class OfClient {
        final Map<Key, BackgroundTask> repairs = new ConcurrentHashMap<>();
    }

    Links(Redis client, String kind, String name) {
        redis = client.refusingEviction(kind, false);
        this.name = name;
        reader = redis.lagTolerant();
        space = redis.keys(kind);
        intents = space.key(name).child("intents");
        if (redis.isSharded()) {
            keepRepairing();
        }
    }

    private void keepRepairing() {
        redis.shared(OfClient.class, OfClient::new)
                .repairs
                .computeIfAbsent(
                        intents,
                        unused -> new BackgroundTask(redis, "repair " + intents, this::repair)
                                .every(REPAIR_PERIOD_MILLIS));
    }

    Key from(String source) {
        return space.key(name, source).child("out");
    }

    Key to(String target) {
        return space.key(name, target).child("in");
    }

    /** Returns how many links changed. */
    int set(String source, List<String> targets, boolean linked) {
        int changed = 0;
        if (redis.isSharded()) {
            keepRepairing(); // The service may have been given more shards since this was made.
            for (String target : targets) {
                changed += setAcrossSlots(source, target, linked);
            }
            return changed;
        }
        for (List<String> batch : Arguments.batches(targets)) {
            List<Key> keys = new ArrayList<>(batch.size() + 1);
            keys.add(from(source));
            batch.forEach(target -> keys.add(to(target)));
            changed +=
                    redis.eval(LINK, keys, linked ? 1 : 0, source, batch).get(0).asInt();
        }
        return changed;
    }

    private int setAcrossSlots(String source, String target, boolean linked) {
        String intent = redis.newRequestId() + ' ' + source.getBytes(UTF_8).length + ' ' + source + target;
        redis.eval(INTEND, intents, intent);
        Reply result = redis.eval(LINK, from(source), linked ? 1 : 0, source, target);
        mirror(source, target, result.get(1));
        var unused = redis.callAsync("ZREM", intents, intent); // If this is lost, a repair removes it.
        return result.get(0).asInt();
    }

    private void mirror(String source, String target, Reply firstScore) {
        Reply score = firstScore;
        while (true) {
            if (score.isNil()) {
                redis.call("ZREM", to(target), source);
            } else {
                redis.call("ZADD", to(target), score.asBytes(), source);
            }
            Reply latest = redis.call("ZSCORE", from(source), target);
            if (latest.isNil() == score.isNil()) {
                return;
            }
            score = latest;
        }
    }

    private void repair() {
        List<Reply> page;
        int kept = 0;
        do {
            page = redis.eval(UNFINISHED, intents, kept, Arguments.MAX_BATCH).asList();
            for (int at = 0; at < page.size(); at += 2) {
                String[] parts = page.get(at).asString().split(" ", 3);
                byte[] ends = parts[2].getBytes(UTF_8);
                int split = Integer.parseInt(parts[1]);
                String source = new String(ends, 0, split, UTF_8);
                String target = new String(ends, split, ends.length - split, UTF_8);
                mirror(source, target, redis.call("ZSCORE", from(source), target));
                if (page.get(at + 1).asLong() > INTENT_MILLIS) {
                    redis.call("ZREM", intents, page.get(at).asBytes());
                } else {
                    kept++;
                }
            }
        } while (page.size() == 2 * Arguments.MAX_BATCH);
    }

    boolean exists(String source, String target) {
        return !redis.call("ZSCORE", from(source), target).isNil();
    }

    long count(Key set) {
        return reader.call("ZCARD", set).asLong();
    }

    List<String> latest(Key set, long offset, int count) {
        return reader.call("ZREVRANGE", set, offset, Arguments.lastOfPage(offset, count))
                .asStrings();
    }

    /** Walks the smallest set and looks its members up in the others, so a celebrity's followers are never loaded whole. */
    Set<String> intersection(List<Key> sets) {
        Map<Key, Long> sizes = new HashMap<>();
        sets.forEach(set -> sizes.put(set, count(set)));
        List<Key> bySize = sizes.entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
        Set<String> common = new LinkedHashSet<>();
        String cursor = "0";
        do {
            // A cursor only means something to the server that gave it, so this stays on the primary.
            Reply page = redis.call("ZSCAN", bySize.get(0), cursor, "COUNT", Arguments.MAX_BATCH);
            cursor = page.get(0).asString();
            List<Reply> scored = page.get(1).asList();
            List<String> members = IntStream.range(0, scored.size() / 2)
                    .mapToObj(at -> scored.get(2 * at).asString())
                    .toList();
            for (Key other : bySize.subList(1, bySize.size())) {
                members = within(other, members);
            }
            common.addAll(members);
        } while (!cursor.equals("0"));
        return common;
    }

    private List<String> within(Key set, List<String> members) {
        if (members.isEmpty()) {
            return members;
        }
        Reply scores = reader.call("ZMSCORE", set, members);
        return IntStream.range(0, members.size())
                .filter(at -> !scores.get(at).isNil())
                .mapToObj(members::get)
                .toList();
    }
}
