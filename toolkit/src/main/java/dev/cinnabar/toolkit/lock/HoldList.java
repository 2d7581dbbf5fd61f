package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.base.Host;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Who holds what, across instances. Acquiring a lock records nothing for this: a console has its instance {@link #report}
 * every second or so, which copies the holds of that moment to one sorted set, {@code holds:{all}}. Its members are each
 * an {@link Entry} as JSON, and their scores the grant numbers, which are the server's time in microseconds.
 *
 * <p>The set is only a hint. Each entry is checked against its lock before it is shown, so the holds of an instance that
 * crashed are shown for just as long as they block others.
 */
final class HoldList implements Inventory.Holds {
    private static final Script LEASE_LEFT = Script.beside(HoldList.class, Script.NOW, "lease-left.lua");

    private final Redis redis;
    private final Watchdog watchdog;
    private final Key list;

    /** Guarded by this. */
    private final Map<Lease, byte[]> reported = new HashMap<>();

    /** @param kind "lock", or a mode of {@link SharedClaim} */
    record Entry(String name, String kind, int permits, String id, String host, String thread) {
        static final Codec<Entry> JSON = Codec.json(Entry.class);
    }

    HoldList(Redis redis, Watchdog watchdog) {
        this.redis = redis;
        this.watchdog = watchdog;
        list = redis.keys("holds").key("all");
    }

    @Override
    public synchronized void report() {
        Set<Lease> held = new HashSet<>();
        watchdog.forEachLease(held::add);
        if (watchdog.isClosed()) {
            return; // Its holds stay on the server until they expire.
        }
        List<Lease> ended = reported.keySet().stream()
                .filter(lease -> !held.contains(lease))
                .toList();
        for (List<Lease> batch : Arguments.batches(ended)) {
            redis.call("ZREM", list, batch.stream().map(reported::get).toList());
            batch.forEach(reported::remove);
        }
        Arguments.batches(List.copyOf(held)).forEach(this::report);
    }

    private void report(List<Lease> leases) {
        Map<Lease, CompletableFuture<Reply>> added = new HashMap<>();
        Set<Lease> known = new HashSet<>(leases);
        known.retainAll(reported.keySet());
        for (Lease lease : leases) {
            byte[] entry = reported.computeIfAbsent(lease, HoldList::describe);
            if (entry != null) {
                added.put(lease, redis.callAsync("ZADD", list, lease.grant(), entry));
            }
        }
        added.forEach((lease, reply) -> {
            if (Redis.await(reply).asBoolean() && known.contains(lease)) {
                // Its entry was removed, so an operator may have released it. The holder should hear of that soon.
                var unused = lease.renew(0);
            }
        });
    }

    /** Null for a lease that is between two holders, and for a quorum lock, whose servers another instance cannot ask. */
    private static byte @Nullable [] describe(Lease lease) {
        Holder holder = lease.holder();
        if (holder == null || lease.claim instanceof QuorumClaim) {
            return null;
        }
        String thread = holder.thread == null ? "" : holder.thread.getName();
        return Entry.JSON.encode(
                lease.claim instanceof SharedClaim shared
                        ? new Entry(holder.name, shared.mode(), shared.count(), lease.id, Host.name(), thread)
                        : new Entry(holder.name, "lock", 1, lease.id, Host.name(), thread));
    }

    @Override
    public List<Inventory.Hold> oldest(int count) {
        List<Inventory.Hold> holds = new ArrayList<>();
        boolean more = true;
        while (more && holds.size() < count) {
            List<Reply> page = redis.call("ZRANGE", list, holds.size(), count - 1, "WITHSCORES")
                    .asList();
            more = page.size() / 2 == count - holds.size();
            keepLive(page, holds);
        }
        return holds;
    }

    /** Adds the page's live entries to {@code holds}, and deletes the others. */
    private void keepLive(List<Reply> page, List<Inventory.Hold> holds) {
        List<Entry> entries = new ArrayList<>();
        for (int at = 0; at < page.size(); at += 2) {
            entries.add(Entry.JSON.decode(page.get(at).asBytes()));
        }
        List<CompletableFuture<Reply>> leases =
                entries.stream().map(this::leaseLeft).toList();
        List<byte[]> gone = new ArrayList<>();
        for (int at = 0; at < entries.size(); at++) {
            Entry entry = entries.get(at);
            byte[] member = page.get(2 * at).asBytes();
            Reply lease = Redis.await(leases.get(at));
            long grantedMillis = (long) (page.get(2 * at + 1).asDouble() / 1000);
            if (lease.get(0).asLong() == 0) {
                gone.add(member);
            } else {
                holds.add(new Inventory.Hold(
                        Base64.getUrlEncoder().encodeToString(member),
                        entry.name,
                        entry.kind,
                        entry.permits,
                        entry.host,
                        entry.thread,
                        Math.max(0, lease.get(1).asLong() - grantedMillis),
                        lease.get(0).asLong()));
            }
        }
        if (!gone.isEmpty()) {
            redis.call("ZREM", list, gone);
        }
    }

    private CompletableFuture<Reply> leaseLeft(Entry entry) {
        Claim claim = claimOf(entry);
        return claim instanceof SharedClaim shared
                ? guarded().evalAsync(LEASE_LEFT, shared.holdersKey(), entry.id, 0)
                : guarded().evalAsync(LEASE_LEFT, ((ExclusiveClaim) claim).key(), entry.id, 1);
    }

    @Override
    public boolean release(String handle) {
        byte[] member = Base64.getUrlDecoder().decode(handle);
        if (redis.call("ZSCORE", list, (Object) member).isNil()) {
            return false;
        }
        Entry entry = Entry.JSON.decode(member);
        boolean wasHeld = Redis.await(claimOf(entry).release(entry.id)) != Claim.NOT_HELD;
        redis.call("ZREM", list, (Object) member);
        return wasHeld;
    }

    private Claim claimOf(Entry entry) {
        return switch (entry.kind) {
            case "lock" -> ExclusiveClaim.of(guarded(), redis.keys("lock"), entry.name, LeaseSettings.DEFAULT);
            case "permits" ->
                SharedClaim.permits(guarded(), entry.name, LeaseSettings.DEFAULT, entry.permits, entry.permits);
            default ->
                SharedClaim.read(guarded(), entry.name, LeaseSettings.DEFAULT, ""); // Writers are released alike.
        };
    }

    private Redis guarded() {
        return redis.refusingEviction("locks", true);
    }
}
