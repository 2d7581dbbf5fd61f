package dev.cinnabar.toolkit.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import dev.cinnabar.toolkit.internal.key.Key;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The level in this process. It is trusted only while the channel of notices is live.
 *
 * <p>A notice can overtake the reply that it voids. So a reader takes a {@link Ticket} before it asks Redis, and its value
 * is kept only if nothing that concerns it was invalidated since. Keys and tags share counters by hash, which can only
 * cost a hit. Longs and Integers are held as they are, so that a hit need not make their text.
 *
 * <p>A put's notice can bring the new value. It may be late, so it replaces only the very version that the put replaced in
 * Redis, and takes over that entry's ticket: whatever would have voided the old value voids the new one.
 */
final class LocalLevel implements Subscription.Listener {
    private static final int TAG_STRIPES = 4096;
    private static final int ENTRY_OVERHEAD_BYTES = 128;

    private final com.github.benmanes.caffeine.cache.Cache<Object, Entry> entries;
    private final CacheSettings settings;
    private final CoarseClock clock;
    private final ServerWatch watch;
    private final HeardWrites heard = new HeardWrites();
    private final long sender;
    private final long lifetimeNanos;
    private final boolean enabled;
    private final AtomicLongArray keyVersions;
    private final int[] expectedMisses;

    /** Keeps equal keys of different caches apart in the {@link Stripes}. */
    private final int salt;

    private final AtomicLong tagClock = new AtomicLong();
    private final AtomicLong epoch = new AtomicLong();

    /** Made when a tag is first invalidated. */
    private volatile @Nullable AtomicLongArray tagTimes;

    private @Nullable Subscription subscription;

    record Ticket(long epoch, long keyVersion, long tagTime, long nanos) {
        boolean sawTheSameAs(Ticket other) {
            return epoch == other.epoch && keyVersion == other.keyVersion && tagTime == other.tagTime;
        }
    }

    static final class Entry {
        /** Without a codec, this is still a {@link Stored}. */
        private final @Nullable Object value;

        private final @Nullable Codec<Object> copier;
        private final @Nullable Codec<?> codec;
        private final Ticket ticket;
        private final long epoch;
        private final long endNanos;
        private final int @Nullable [] tagStripes;
        private final long version;
        private final int size;

        private Entry(
                SharedValue kept, @Nullable Codec<?> codec, Ticket ticket, long endNanos, Stored stored, int size) {
            value = kept.value();
            copier = kept.copier();
            this.codec = codec;
            this.ticket = ticket;
            this.endNanos = endNanos;
            this.size = size;
            epoch = ticket.epoch;
            version = stored.version();
            List<String> tags = stored.tags();
            tagStripes = tags.isEmpty()
                    ? null
                    : tags.stream().mapToInt(LocalLevel::tagStripe).toArray();
        }

        /** As {@link SharedValue#take}. The fields are repeated here to save a hit one step through memory. */
        @Nullable
        Object take() {
            return copier == null || value == null ? value : copier.copy(value);
        }
    }

    LocalLevel(CacheSettings settings, CoarseClock clock, ServerWatch watch, Stripes stripes, long sender) {
        keyVersions = stripes.keyVersions;
        expectedMisses = stripes.expectedMisses;
        salt = settings.storedName().hashCode() * 0x85EBCA6B;
        this.settings = settings;
        this.watch = watch;
        this.clock = clock;
        this.sender = sender;
        enabled = settings.localEntries() > 0;
        lifetimeNanos = settings.localLifetime().toNanos();
        // No entry weighs less than its share of the bytes, so one bound keeps both limits.
        long leastWeight = Math.max(1, settings.localBytes() / Math.max(1, settings.localEntries()));
        entries = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(settings.localBytes())
                .<Object, Entry>weigher((key, entry) -> (int)
                        Math.min(Integer.MAX_VALUE, Math.max(leastWeight, (long) entry.size + ENTRY_OVERHEAD_BYTES)))
                .build();
    }

    /** Called once, before the cache is handed out. Without a local level, the notices still tell of writes. */
    void listen(Redis redis, Key channel) {
        subscription = redis.subscribeOnEveryShard(channel, this);
    }

    void awaitLive(Duration limit) {
        if (subscription != null) {
            subscription.awaitLive(limit);
        }
    }

    private static Object slotOf(Object key) {
        return key instanceof Long || key instanceof Integer ? key : CacheKeyText.of(key);
    }

    private int stripe(String id) {
        return Stripes.placeOf(id.hashCode() + salt);
    }

    /** A tag that is read back from Redis has been through UTF-8. */
    private static int tagStripe(String tag) {
        return (new String(tag.getBytes(UTF_8), UTF_8).hashCode() * 0x9E3779B9) >>> 20;
    }

    @Nullable
    Entry find(Object key, Codec<Object> codec) {
        Subscription notices = subscription;
        if (!enabled || notices == null || !notices.isLive()) {
            return null;
        }
        Entry entry = entries.getIfPresent(slotOf(key));
        if (entry == null
                || entry.epoch != epoch.get()
                || entry.endNanos - clock.recentNanos() <= 0
                || (entry.tagStripes != null && !tagsHold(entry.tagStripes, entry.ticket.tagTime))) {
            return null;
        }
        return entry.codec == codec ? entry : decode(key, entry, codec);
    }

    /** A value from a notice is decoded by its first reader, because a codec must not run on an I/O thread. */
    private @Nullable Entry decode(Object key, Entry entry, Codec<Object> codec) {
        if (entry.codec != null || !(entry.value instanceof Stored stored)) {
            return null;
        }
        Entry decoded;
        try {
            decoded = new Entry(
                    SharedValue.of(stored.decode(codec), codec, settings),
                    codec,
                    entry.ticket,
                    entry.endNanos,
                    stored,
                    entry.size);
        } catch (RuntimeException unreadable) {
            return null; // The read from Redis counts and replaces it.
        }
        entries.asMap().replace(slotOf(key), entry, decoded);
        return decoded;
    }

    private boolean tagsHold(int[] stripes, long since) {
        AtomicLongArray times = tagTimes;
        for (int stripe : stripes) {
            if (times != null && times.get(stripe) > since) {
                return false;
            }
        }
        return true;
    }

    /** For an operator. Some of their entries may be void. */
    List<String> hottestKeys(int count) {
        return entries.policy().eviction().orElseThrow().hottest(count).keySet().stream()
                .map(Object::toString)
                .distinct()
                .toList();
    }

    boolean isLive() {
        return enabled && isListening();
    }

    private boolean isListening() {
        return subscription != null && subscription.isLive();
    }

    /** See {@link HeardWrites#noneSince}. */
    boolean heardNoWriteSince(String id, Moment since, @Nullable Caller except) {
        return isListening() && heard.noneSince(id, since, except);
    }

    void noteOwnWrite(Target target, Caller caller) {
        heard.note(target, caller.id());
    }

    Ticket ticket(String id) {
        return ticket(id, clock.exactNanos());
    }

    Ticket ticket(String id, long nanos) {
        return new Ticket(epoch.get(), keyVersions.get(stripe(id)), tagClock.get(), nanos);
    }

    /** Keeps a value that was right in Redis at some time after the ticket was taken. */
    void keep(
            Object key, String id, Ticket ticket, Codec<?> codec, SharedValue value, Stored stored, long freshMicros) {
        if (!isLive()) {
            return;
        }
        Entry entry =
                new Entry(value, codec, ticket, endNanos(ticket, freshMicros), stored, stored.size() + id.length());
        watch.needUntil(ticket.nanos + lifetimeNanos);
        entries.asMap()
                .compute(slotOf(key), (slot, old) -> keyVersions.get(stripe(id)) == ticket.keyVersion ? entry : old);
    }

    private long endNanos(Ticket ticket, long freshMicros) {
        return ticket.nanos + Math.min(lifetimeNanos, freshMicros * 1000) - CoarseClock.TICK_NANOS;
    }

    /** Removes a key that this instance has written, and returns a ticket that this removal does not void. */
    Ticket overwrite(String id, Ticket ticket) {
        removeKey(id);
        return new Ticket(ticket.epoch, ticket.keyVersion + 1, ticket.tagTime, ticket.nanos);
    }

    void remove(Target target) {
        switch (target.kind()) {
            case KEY -> {
                removeKey(target.text());
                expectMiss(target.text());
            }
            case TAG -> tagTimes().accumulateAndGet(tagStripe(target.text()), tagClock.incrementAndGet(), Math::max);
            case EVERYTHING -> removeEverything();
        }
    }

    private synchronized AtomicLongArray tagTimes() {
        if (tagTimes == null) {
            tagTimes = new AtomicLongArray(TAG_STRIPES);
        }
        return tagTimes;
    }

    void expectMiss(String id) {
        expectedMisses[stripe(id)] = id.hashCode() | 1;
    }

    boolean takeExpectedMiss(String id) {
        boolean expected = expectedMisses[stripe(id)] == (id.hashCode() | 1);
        if (expected) {
            expectedMisses[stripe(id)] = 0;
        }
        return expected;
    }

    private void removeKey(String id) {
        change(id, entries::invalidate);
    }

    private void replace(Notice.Replaced put) {
        // Unlike computeIfPresent, compute waits for a keep that is under way.
        change(put.id(), slot -> entries.asMap().compute(slot, (unused, old) -> successor(old, put)));
    }

    private @Nullable Entry successor(@Nullable Entry old, Notice.Replaced put) {
        Stored stored = put.entry();
        if (old == null || stored == null) {
            return null;
        }
        if (old.version == put.oldVersion()) {
            long endNanos = endNanos(old.ticket, put.freshMicros());
            return new Entry(
                    new SharedValue(stored, null),
                    null,
                    old.ticket,
                    endNanos,
                    stored,
                    stored.size() + put.id().length());
        }
        // The new value is here already if a read fetched it first, or if another shard sent the same notice.
        return old.version == stored.version() ? old : null;
    }

    /** Voids the key's tickets, and acts on each form in which it may be held. */
    private void change(String id, Consumer<Object> action) {
        if (!enabled) {
            return;
        }
        keyVersions.incrementAndGet(stripe(id));
        action.accept(id);
        if (mayBeInteger(id)) {
            long number = id.length() < 19 ? Long.parseLong(id) : new BigInteger(id).longValue();
            action.accept(number);
            action.accept((int) number);
        }
    }

    private static boolean mayBeInteger(String id) {
        int start = id.startsWith("-") ? 1 : 0;
        boolean digits = id.length() > start && id.length() <= 20;
        for (int at = start; digits && at < id.length(); at++) {
            digits = id.charAt(at) >= '0' && id.charAt(at) <= '9';
        }
        return digits;
    }

    /** This is quick enough for an I/O thread. The entries keep their memory until they are replaced. */
    void voidEverything() {
        epoch.incrementAndGet();
    }

    private void removeEverything() {
        voidEverything();
        entries.invalidateAll();
    }

    /** Only emptying the level is slow enough to need a thread. */
    @Override
    public boolean handleAtOnce(byte[] message) {
        Notice notice = Notice.read(message, sender);
        if (notice.equals(Notice.EVERYTHING)) {
            heard.note(Target.EVERYTHING, HeardWrites.OTHER_INSTANCE);
            return false;
        }
        if (notice instanceof Notice.Replaced put) {
            heard.note(Target.key(put.id()), HeardWrites.OTHER_INSTANCE);
            replace(put);
        } else if (notice instanceof Notice.Invalidated invalidated) {
            for (Target target : invalidated.targets()) {
                heard.note(target, HeardWrites.OTHER_INSTANCE);
                remove(target);
            }
        }
        return true;
    }

    @Override
    public void onMessage(byte[] notice) {
        removeEverything();
    }

    @Override
    public void onLive() {
        if (subscription != null && subscription.epoch() > 0) {
            heard.note(Target.EVERYTHING, HeardWrites.OTHER_INSTANCE); // Any write may have been missed.
        }
        removeEverything();
    }

    @Override
    public void onGap() {
        removeEverything();
    }

    long size() {
        return entries.estimatedSize();
    }

    void close() {
        if (subscription != null) {
            subscription.close();
        }
        removeEverything();
    }
}
