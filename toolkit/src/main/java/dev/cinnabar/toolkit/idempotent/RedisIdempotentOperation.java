package dev.cinnabar.toolkit.idempotent;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import dev.cinnabar.toolkit.lock.LockLostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class RedisIdempotentOperation<T> implements IdempotentOperation<T> {
    private static final Script FORGET = Script.beside(RedisIdempotentOperation.class, Script.NOW, "forget.lua");

    private final Redis redis;
    private final KeySpace keys;
    private final PendingOutcomes pendingOutcomes;
    private final String name;
    private final List<String> formerNames;
    private final Codec<T> codec;
    private final OperationSettings terms;

    RedisIdempotentOperation(
            Redis redis, String name, List<String> formerNames, Codec<T> codec, OperationSettings terms) {
        this.redis = redis;
        this.name = name;
        this.formerNames = formerNames;
        this.codec = codec;
        this.terms = terms;
        keys = redis.keys("idempotent");
        pendingOutcomes = PendingOutcomes.of(redis);
    }

    @Override
    public IdempotentOperation<T> formerly(String formerName) {
        List<String> names =
                Stream.concat(formerNames.stream(), Stream.of(formerName)).toList();
        return new RedisIdempotentOperation<>(redis, name, names, codec, terms);
    }

    @Override
    public <E extends Throwable> @Nullable T run(String key, String fingerprint, Work<T, E> work) throws E {
        Lazy<T> onThisThread = Lazy.defer(() -> {
            try {
                return Lazy.of(work.run());
            } catch (Throwable e) {
                return Lazy.failed(e);
            }
        });
        return running(key, fingerprint, onThisThread).await();
    }

    @Override
    public CompletionStage<T> runAsync(String key, String fingerprint, Supplier<? extends CompletionStage<T>> work) {
        Lazy<T> started = Redis.lazily(() -> work.get().toCompletableFuture());
        return redis.start(Lazy.defer(() -> running(key, fingerprint, Lazy.unlessCancelled(started))));
    }

    private Lazy<T> running(String key, String fingerprint, Lazy<T> work) {
        return beginning(key, fingerprint, 0).then(attempt -> {
            if (!(attempt instanceof Claim<T> claim)) {
                return Lazy.of(attempt.result());
            }
            return work.andFinally((result, failure) -> {
                if (failure == null) {
                    return claim.completing(result);
                }
                // A lock reports its loss at the release, when the work under it is done.
                return failure instanceof LockLostException ? claim.abandoning() : claim.releasing();
            });
        });
    }

    @Override
    public Attempt<T> begin(String key, String fingerprint) {
        return beginning(key, fingerprint, 0).await();
    }

    @Override
    public CompletionStage<Attempt<T>> beginAsync(String key, String fingerprint) {
        return redis.start(Lazy.defer(() -> beginning(key, fingerprint, 0)), unwanted -> {
            if (!unwanted.isRepeat()) {
                var unused = unwanted.releaseAsync();
            }
        });
    }

    /** Looks under the former names from this index on, and then takes the key. */
    private Lazy<Attempt<T>> beginning(String key, String fingerprint, int former) {
        if (former < formerNames.size()) {
            return redis.evalLazily(Claim.BEGIN, List.of(keys.key(formerNames.get(former), key)), "", fingerprint)
                    .then(known -> known.isNil() ? beginning(key, fingerprint, former + 1) : Lazy.of(repeat(known)));
        }
        Key record = keys.key(name, key);
        Claim<T> claim = new Claim<>(redis, terms, name, codec, record, fingerprint);
        return pendingOutcomes
                .flush(record)
                .then(flushed -> claim.begin())
                .map(known -> known.isNil() ? claim : repeat(known));
    }

    @Override
    public void forget(String key) {
        formerNames.forEach(formerName -> redis.eval(FORGET, keys.key(formerName, key)));
        Key record = keys.key(name, key);
        pendingOutcomes.flush(record).await();
        redis.eval(FORGET, record);
    }

    private Attempt<T> repeat(Reply known) {
        return switch (known.get(0).asString()) {
            case "value" -> new Repeat<>(codec.decode(known.get(1).asBytes()));
            case "null" -> new Repeat<>(null);
            case "running" -> throw new InProgressException(name);
            case "reused" -> throw new KeyReusedException(name);
            case "unknown" -> throw new InDoubtException(name);
            default ->
                throw new CodecException("'" + name + "' has run with this key, but its result was not stored", null);
        };
    }

    private record Repeat<T>(@Nullable T result) implements Attempt<T> {
        @Override
        public boolean isRepeat() {
            return true;
        }

        @Override
        public void beforeCommit() {
            throw holdsNoKey();
        }

        @Override
        public void complete(@Nullable T other) {
            throw holdsNoKey();
        }

        @Override
        public void release() {
            throw holdsNoKey();
        }

        @Override
        public void abandon() {
            throw holdsNoKey();
        }

        @Override
        public CompletionStage<Void> completeAsync(@Nullable T other) {
            return CompletableFuture.failedFuture(holdsNoKey());
        }

        @Override
        public CompletionStage<Void> releaseAsync() {
            return CompletableFuture.failedFuture(holdsNoKey());
        }

        @Override
        public CompletionStage<Void> abandonAsync() {
            return CompletableFuture.failedFuture(holdsNoKey());
        }

        private static IllegalStateException holdsNoKey() {
            return new IllegalStateException("This attempt is a repeat: use its result, and do not run the work");
        }
    }
}
