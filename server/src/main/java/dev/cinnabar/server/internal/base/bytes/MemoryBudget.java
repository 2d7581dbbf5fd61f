package dev.cinnabar.server.internal.base.bytes;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How a heap is shared out. What lasts from one request to the next has a {@link Share}, and the shares add up to 94%. All
 * servers in the JVM draw on the same shares, each through its own {@link Account}. What a request needs only while it
 * runs is borrowed from whatever {@link Heap} has free.
 *
 * <p>The details of the limits:
 *
 * <ul>
 *   <li>The writes that a full server allows are {@code XREADGROUP}, {@code XCLAIM}, {@code XAUTOCLAIM},
 *       {@code RENAME}, {@code SMOVE} and field deadlines. Near their limit {@code XREADGROUP} first returns fewer
 *       entries, and a consumer can still read, claim and acknowledge pending ones.
 *   <li>The clients' share covers unread requests, unsent replies, transactions, waits, watched keys, subscriptions and
 *       tracking prefixes. A client holds its {@code tot-mem}, plus about 400 bytes for each prefix. A published
 *       message of 1 kB or more counts once.
 *   <li>A script's values include what its library keeps between calls. One command's answer to a script has the same
 *       limit.
 *   <li>If the host application takes a running command's room, the log gets the part of the command that happened.
 *   <li>A {@code KEYS} that deletes more expired keys than the journal may hold is not stopped. The log is rewritten,
 *       writes wait until it is, and replicas sync in full.
 * </ul>
 */
public final class MemoryBudget {
    /** The budget of this JVM. */
    public static final MemoryBudget JVM = new MemoryBudget(Runtime.getRuntime().maxMemory());

    /** The JVM's own objects, which count in a tiny heap. They come out of the data's share. */
    private static final long FIXED_BYTES = 8 << 20;

    private static final int REQUEST_PERCENT = 25;
    private static final int MIN_DATA_PERCENT = 25;

    /** What the heap is shared between. */
    public enum Share {
        /** Keys and values. */
        DATA(60),
        /** Clients' unread requests, unsent replies, transactions, subscriptions and the like. */
        CLIENTS(20),
        /** The replication backlog. */
        BACKLOG(6),
        /** The keys that tracking clients have read. */
        TRACKING(4),
        /** Compiled scripts. */
        SCRIPTS(4);

        private final int percent;

        Share(int percent) {
            this.percent = percent;
        }
    }

    private final long heapBytes;
    private final Map<Share, AtomicLong> claimedByAll = new EnumMap<>(Share.class);

    public MemoryBudget(long heapBytes) {
        this.heapBytes = heapBytes;
        for (Share share : Share.values()) {
            claimedByAll.put(share, new AtomicLong());
        }
    }

    /** The JVM option, such as {@code -Xmx300m}, under which that much data fits its share with a tenth to spare. */
    public static String heapOptionFor(long dataBytes) {
        double heap = ((double) dataBytes * 1.1 + FIXED_BYTES) * 100 / Share.DATA.percent;
        return "-Xmx" + (long) Math.ceil(heap / (1 << 20)) + "m";
    }

    public long heapBytes() {
        return heapBytes;
    }

    /** The whole of a share, for all servers together. */
    public long size(Share share) {
        return share == Share.DATA
                ? Math.max(percent(MIN_DATA_PERCENT), percent(share.percent) - FIXED_BYTES)
                : percent(share.percent);
    }

    /** The most that a request may borrow for one purpose: a script's values, say, or its effects in the journal. */
    public long requestBytes() {
        return percent(REQUEST_PERCENT);
    }

    /** What all servers have claimed, of all shares. */
    long claimedBytes() {
        long total = 0;
        for (AtomicLong claimed : claimedByAll.values()) {
            total += claimed.get();
        }
        return total;
    }

    /** Opens an account for a server, which must close it. */
    public Account open() {
        return new Account();
    }

    private long percent(int part) {
        return heapBytes / 100 * part;
    }

    /** One server's part of the budget. Only its engine thread uses it. */
    public final class Account {
        private final Map<Share, Claim> claims = new EnumMap<>(Share.class);

        private Account() {
            claimedByAll.forEach((share, all) -> claims.put(share, new Claim(size(share), all)));
        }

        public MemoryBudget budget() {
            return MemoryBudget.this;
        }

        /**
         * What this server may hold of a share: what the other servers have not claimed, but at least a small minimum.
         */
        public long limit(Share share) {
            return claimOf(share).limit();
        }

        /** Reports what this server holds of a share, and returns its {@link #limit}. */
        public long claim(Share share, long heldBytes) {
            Claim claim = claimOf(share);
            claim.update(heldBytes);
            return claim.limit();
        }

        /** The size that the data may reach through writes that go on when it is full, such as a script's later ones. */
        public long dataCeiling() {
            return limit(Share.DATA) + requestBytes() / 2;
        }

        /** See {@link MemoryBudget#requestBytes}. */
        public long requestBytes() {
            return MemoryBudget.this.requestBytes();
        }

        /** Gives everything back to the other servers. */
        public void close() {
            claims.values().forEach(claim -> claim.update(0));
        }

        private Claim claimOf(Share share) {
            return requireNonNull(claims.get(share));
        }
    }

    private static final class Claim {
        /** A server publishes its claim only when that changes by this fraction of the share, to avoid contention. */
        private static final int STEP_PARTS = 256;

        private static final int MIN_PARTS = 32;

        private final long size;
        private final AtomicLong claimedByAll;
        private long claimed;

        Claim(long size, AtomicLong claimedByAll) {
            this.size = size;
            this.claimedByAll = claimedByAll;
        }

        void update(long held) {
            if (Math.abs(held - claimed) > size / STEP_PARTS || (held == 0 && claimed != 0)) {
                claimedByAll.addAndGet(held - claimed);
                claimed = held;
            }
        }

        long limit() {
            return Math.max(size / MIN_PARTS, size - (claimedByAll.get() - claimed));
        }
    }
}
