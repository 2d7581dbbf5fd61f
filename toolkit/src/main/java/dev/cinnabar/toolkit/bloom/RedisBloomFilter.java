package dev.cinnabar.toolkit.bloom;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.BackgroundTask;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A check or an add is one BITFIELD, which also reads the header. The stored shape is the truth, since instances may have
 * other settings: a call that guessed it wrong learns it, and goes again or through a script.
 */
final class RedisBloomFilter implements BloomFilter {
    private static final Logger LOG = LoggerFactory.getLogger(RedisBloomFilter.class);
    private static final Script ADD = script("add.lua");
    private static final Script SUSPEND = script("suspend.lua");
    private static final int BATCH = 128;
    private static final int READY = 1;
    private static final int REBUILDING = 2;
    private static final long MAX_PAUSE_NANOS = SECONDS.toNanos(60);
    private static final byte[] GET = ascii("GET");
    private static final byte[] SET = ascii("SET");
    private static final byte[] ONE_BIT = ascii("u1");
    private static final byte[] ONE = ascii("1");

    /** The term's first eight bytes, then the state, hashes and size. */
    private static final List<byte[]> READ_HEADER =
            List.of(GET, ascii("i64"), ascii("0"), GET, ascii("i64"), ascii("96"));

    private final Redis redis;
    private final String name;
    private final Key bits;
    private final List<Key> keys;
    private final Shape wanted;
    private final @Nullable Supplier<? extends Stream<?>> source;
    private final List<Registration> registrations = new CopyOnWriteArrayList<>();
    private final BackgroundTask maintenance;
    private final AtomicLong suspensionsOwed = new AtomicLong();
    private volatile Shape shape;
    private volatile boolean ready;
    private volatile boolean hasAdded;

    // These belong to the thread that is maintaining.
    private long pauseNanos;
    private long nextRebuildNanos = System.nanoTime();

    RedisBloomFilter(Redis redis, String name, Shape wanted, @Nullable Supplier<? extends Stream<?>> source) {
        this.redis = redis;
        this.name = name;
        this.wanted = wanted;
        this.source = source;
        shape = wanted;
        bits = redis.keys("bloom").key(name);
        keys = List.of(bits, bits.child("added"), bits.child("upload"));
        maintenance = new BackgroundTask(redis, "maintain the filter " + name, this::maintain);
    }

    static Script script(String file) {
        return Script.beside(RedisBloomFilter.class, "filter.lua", file);
    }

    private static byte[] ascii(String text) {
        return text.getBytes(UTF_8);
    }

    RedisBloomFilter start() {
        redis.metrics().gauge("bloom.ready", () -> ready ? 1 : 0, "filter", name);
        maintenance.every(redis.heartbeat().toMillis()).runSoon();
        registrations.add(maintenance::close);
        registrations.add(redis.onPrimaryChange(change -> {
            // This client may have gone on adding at the old primary while another rebuilt at the new one.
            if (hasAdded && change.affects(bits)) {
                suspensionsOwed.incrementAndGet();
                maintenance.runSoon();
            }
        }));
        return this;
    }

    @Override
    public boolean mightContain(Object id) {
        return !mightContainAll(List.of(id)).isEmpty();
    }

    @Override
    public <T> List<T> mightContainAll(Collection<T> ids) {
        List<T> all = List.copyOf(ids);
        List<T> passed = new ArrayList<>(all.size());
        for (int from = 0; from < all.size(); from += BATCH) {
            List<T> batch = all.subList(from, Math.min(all.size(), from + BATCH));
            try {
                Shape guess = shape;
                if (!check(batch, guess, passed) && (shape.equals(guess) || !check(batch, shape, passed))) {
                    passed.addAll(batch);
                }
            } catch (UnavailableException | ServerErrorException e) {
                LOG.debug("The filter {} lets ids through unchecked", name, e);
                passed.addAll(all.subList(from, all.size()));
                break;
            }
        }
        return passed;
    }

    /** Returns false, and passes nothing, unless the filter is ready and has the guessed shape. */
    private <T> boolean check(List<T> ids, Shape guess, List<T> passed) {
        List<Object> words = new ArrayList<>(3 * guess.hashes() * ids.size());
        for (T id : ids) {
            Shape.Hash hash = Shape.Hash.of(id);
            for (int round = 0; round < guess.hashes(); round++) {
                Collections.addAll(words, GET, ONE_BIT, guess.offset(hash, round));
            }
        }
        Redis.InTerm answer = redis.callInTerm("BITFIELD_RO", bits, READ_HEADER, words);
        if (!learn(answer, guess)) {
            return false;
        }
        List<Reply> found = answer.reply().asList();
        for (int index = 0; index < ids.size(); index++) {
            boolean all = true;
            for (int round = 0; round < guess.hashes(); round++) {
                all &= found.get(2 + index * guess.hashes() + round).asBoolean();
            }
            if (all) {
                passed.add(ids.get(index));
            }
        }
        return true;
    }

    /** Takes in the header, and returns whether the filter is ready and has the guessed shape. */
    private boolean learn(Redis.InTerm answer, Shape guess) {
        long settings = answer.reply().get(1).asLong();
        boolean usable = isUsable(answer);
        if (ready != usable) {
            ready = usable;
        }
        Shape stored = new Shape(settings & 0xFFFF_FFFFL, (int) (settings >>> 48) & 0xFF);
        if (usable && !stored.equals(guess)) {
            shape = stored;
            return false;
        }
        return usable;
    }

    private boolean isUsable(Redis.InTerm answer) {
        int state = stateOf(answer);
        return (state == READY || state == REBUILDING)
                && answer.reply().get(0).asLong()
                        == ByteBuffer.wrap(answer.term()).getLong()
                && suspensionsOwed.get() == 0;
    }

    private static int stateOf(Redis.InTerm answer) {
        return (int) (answer.reply().get(1).asLong() >>> 56);
    }

    @Override
    public void add(Object id) {
        addAll(List.of(id));
    }

    @Override
    public void addAll(Collection<?> ids) {
        if (!hasAdded) {
            hasAdded = true;
        }
        List<Shape.Hash> hashes = new ArrayList<>(ids.size());
        ids.forEach(id -> hashes.add(Shape.Hash.of(id)));
        for (List<Shape.Hash> batch : Arguments.batches(hashes, BATCH)) {
            if (!ready || !addPlainly(batch)) {
                redis.eval(
                        ADD,
                        keys,
                        batch.stream()
                                .map(hash -> List.of(hash.first(), hash.step()))
                                .toList());
            }
        }
    }

    /** Returns whether that was enough. Bits that were set in the wrong shape only let a few more ids pass. */
    private boolean addPlainly(List<Shape.Hash> hashes) {
        Shape guess = shape;
        List<Object> words = new ArrayList<>(4 * guess.hashes() * hashes.size());
        for (Shape.Hash hash : hashes) {
            for (int round = 0; round < guess.hashes(); round++) {
                Collections.addAll(words, SET, ONE_BIT, guess.offset(hash, round), ONE);
            }
        }
        Redis.InTerm answer = redis.callInTerm("BITFIELD", bits, READ_HEADER, words);
        return learn(answer, guess) && stateOf(answer) == READY;
    }

    @Override
    public boolean rebuild(Supplier<? extends Stream<?>> ids) {
        paySuspensions();
        return new Rebuild(redis, keys, wanted).run(ids) && isReady();
    }

    @Override
    public void suspend() {
        suspensionsOwed.incrementAndGet();
        paySuspensions();
    }

    private void paySuspensions() {
        for (long owed = suspensionsOwed.get(); owed != 0; owed = suspensionsOwed.get()) {
            ready = false;
            redis.eval(SUSPEND, keys);
            suspensionsOwed.compareAndSet(owed, 0);
        }
    }

    @Override
    public boolean isReady() {
        try {
            Redis.InTerm answer = redis.callInTerm("BITFIELD_RO", bits, READ_HEADER);
            learn(answer, shape);
            return isUsable(answer);
        } catch (UnavailableException | ServerErrorException e) {
            ready = false;
            return false;
        }
    }

    private void maintain() {
        try {
            paySuspensions();
            if (!isReady() && source != null && System.nanoTime() - nextRebuildNanos >= 0 && rebuild(source)) {
                pauseNanos = 0;
                LOG.info("The filter {} was rebuilt", name);
            }
        } catch (UnavailableException e) {
            LOG.debug("The filter {} waits for Redis", name, e);
        } catch (RuntimeException e) {
            pauseNanos =
                    Math.min(MAX_PAUSE_NANOS, 2 * pauseNanos + redis.heartbeat().toNanos());
            nextRebuildNanos = System.nanoTime() + pauseNanos;
            LOG.warn("The filter {} could not be rebuilt, and lets every id through", name, e);
        }
    }

    @Override
    public void close() {
        registrations.forEach(Registration::cancel);
    }
}
