package dev.cinnabar.server.internal.feature.memory;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.ArrayList;
import java.util.List;

/**
 * Chooses keys to evict. Each choice samples a few keys of every database, and a small pool carries the best candidates
 * over to the next choices, which comes close to a true ordering without keeping one.
 */
final class Evictor {
    private static final int POOL_SIZE = 24;

    /** The keys for several choices are sampled together, so that their cache misses overlap. */
    private static final int CHOICES_PER_SAMPLE = 4;

    /** This many good candidates stay in the pool, in case a later sample has none. */
    private static final int RESERVE = 8;

    private record Candidate(int database, Bytes key, long urgency) {}

    private final Keyspace keyspace;
    /** The least urgent first. */
    private final List<Candidate> pool = new ArrayList<>();

    private int nextDatabase;
    private int choicesUntilSample;
    private long sampledUrgency;

    Evictor(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    /** Empties the pool, because urgencies under different policies cannot be compared. */
    void forget() {
        pool.clear();
    }

    /** Returns false if the policy allows no key to go. */
    boolean evictOne(EvictionPolicy policy, int samples) {
        // Urgencies are coarse. While the pool has enough candidates as urgent as the last sample's best, sampling
        // again would gain little.
        if ((choicesUntilSample-- > 0 || urgencyAfter(RESERVE) >= sampledUrgency) && evictFromPool(policy)) {
            return true;
        }
        choicesUntilSample = CHOICES_PER_SAMPLE - 1;
        while (true) {
            boolean anyCandidates = false;
            for (int i = 0; i < keyspace.databaseCount(); i++) {
                nextDatabase = (nextDatabase + 1) % keyspace.databaseCount();
                Database database = keyspace.database(nextDatabase);
                if (policy.candidates(database) > 0) {
                    anyCandidates = true;
                    sample(
                            database,
                            policy,
                            policy.order == EvictionPolicy.Order.RANDOM ? 1 : samples * CHOICES_PER_SAMPLE);
                }
                if (policy.order == EvictionPolicy.Order.RANDOM && !pool.isEmpty()) {
                    break;
                }
            }
            sampledUrgency = urgencyAfter(0);
            if (!anyCandidates || evictFromPool(policy)) {
                return anyCandidates;
            }
        }
    }

    private long urgencyAfter(int choices) {
        return pool.size() <= choices ? Long.MIN_VALUE : pool.get(pool.size() - 1 - choices).urgency;
    }

    private void sample(Database database, EvictionPolicy policy, int count) {
        database.sample(policy.onlyExpiring, count, entry -> {
            long urgency = policy.urgency(entry);
            int place = 0;
            while (place < pool.size() && pool.get(place).urgency < urgency) {
                place++;
            }
            if (place > 0 || pool.size() < POOL_SIZE) {
                pool.add(place, new Candidate(database.index(), entry.key().copy(), urgency));
            }
            if (pool.size() > POOL_SIZE) {
                pool.remove(0);
            }
        });
    }

    private boolean evictFromPool(EvictionPolicy policy) {
        while (!pool.isEmpty()) {
            Candidate candidate = pool.remove(pool.size() - 1);
            Entry entry = keyspace.database(candidate.database).inspect(candidate.key);
            // A key that has been used since it was sampled is less urgent now, and is kept.
            if (entry != null
                    && (entry.expires() || !policy.onlyExpiring)
                    && policy.urgency(entry) >= candidate.urgency) {
                entry.discard(KeyEvent.EVICTED);
                return true;
            }
        }
        return false;
    }
}
