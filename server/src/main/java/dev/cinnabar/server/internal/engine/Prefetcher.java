package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.Table;
import org.jspecify.annotations.Nullable;

/**
 * Loads what a batch of requests will read into the CPU's cache: their keys, then their members in large collections,
 * then their places in sorted sets. The cache misses, which are most of a simple command's cost, thus overlap.
 */
final class Prefetcher {
    private static final int MAX_KEYS = 320;

    private final CommandTable commands;
    private final long[] hashes = new long[MAX_KEYS];
    private final double[] scores;
    private int keys;
    private int requestsWithMember;
    private int members;
    private int newScores;
    private boolean usesOrder;

    Prefetcher(CommandTable commands, int batchSize) {
        this.commands = commands;
        scores = new double[batchSize];
    }

    void clear() {
        keys = 0;
        requestsWithMember = 0;
    }

    void note(Command command, Args args) {
        KeySpec.Range range = command.prefetchedKeys;
        if (range != null) {
            int count = keys;
            for (int i = range.first(), last = range.lastIn(args); i <= last && count < MAX_KEYS; i += range.step()) {
                hashes[count++] = args.at(i).hash64();
            }
            keys = count;
            requestsWithMember += command.prefetchedMember > 0 ? 1 : 0;
        }
    }

    /** Takes the batch of which each request has been noted. */
    void prefetch(Database database, int[] commandNumbers, Args[] requests, int count) {
        if (keys > 1) {
            database.keys().prefetch(hashes, keys);
        }
        if (requestsWithMember > 1 && database.hasLargeValues()) {
            prefetchMembers(database, commandNumbers, requests, count);
        }
    }

    private void prefetchMembers(Database database, int[] commandNumbers, Args[] requests, int count) {
        Bytes key = null;
        LargeValue value = null;
        for (int i = 0; i < count; i++) {
            Command command = commands.numbered(commandNumbers[i]);
            Args args = requests[i];
            if (command == null || command.prefetchedMember == 0 || command.prefetchedMember >= args.count()) {
                continue;
            }
            if (!args.at(1).equals(key)) {
                finish(value);
                key = args.at(1);
                value = database.largeValueAt(key);
            }
            if (value != null) {
                hashes[members++] = args.at(command.prefetchedMember).hash64();
                usesOrder |= command.usesOrder;
                if (command.prefetchedScore > 0) {
                    scores[newScores++] = Doubles.parseClamped(args.at(command.prefetchedScore));
                }
            }
        }
        finish(value);
    }

    private void finish(@Nullable LargeValue value) {
        Table table = value == null || members < 2 ? null : value.members();
        if (value != null && table != null && table.outgrowsCache()) {
            int found = table.prefetch(hashes, members);
            if (usesOrder) {
                value.prefetchOrder(hashes, found, scores, newScores);
            }
        }
        members = 0;
        newScores = 0;
        usesOrder = false;
    }
}
