package dev.cinnabar.search.internal.lucene;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.LongConsumer;
import org.apache.lucene.index.ConcurrentMergeScheduler;
import org.apache.lucene.index.LogByteSizeMergePolicy;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;

/** Keeps merges within the heap. Each needs room for up to two more copies of its segments, which no budget counts. */
final class Merges {
    /** What all the indexes of this JVM may merge at one time. */
    private static final int KILOBYTES = (int) (Runtime.getRuntime().maxMemory() / 20 / 1024);

    private static final Semaphore ROOM = new Semaphore(KILOBYTES, true);

    private Merges() {}

    /** Merges only neighbours, so documents stay in the order of their writes, and ties in results with them. */
    static final class Policy extends LogByteSizeMergePolicy {
        private static final int WORTHWHILE_DELETED_PART = 5;

        Policy() {
            setMinMergeMB(0.1);
            setNoCFSRatio(0);
        }

        /** Rewrites one segment at a time. Lucene's own method takes ten of any size, which can be the whole index. */
        @Override
        public MergeSpecification findForcedDeletesMerges(SegmentInfos segments, MergeContext context)
                throws IOException {
            MergeSpecification merges = new MergeSpecification();
            for (SegmentCommitInfo segment : segments) {
                if (context.numDeletesToMerge(segment) > segment.info.maxDoc() / WORTHWHILE_DELETED_PART
                        && !context.getMergingSegments().contains(segment)) {
                    merges.add(new OneMerge(List.of(segment)));
                }
            }
            return merges;
        }
    }

    static final class Scheduler extends ConcurrentMergeScheduler {
        private final LongConsumer afterMerge;

        /** {@code afterMerge} gets the size of the segments that a merge has replaced. */
        Scheduler(LongConsumer afterMerge) {
            this.afterMerge = afterMerge;
            disableAutoIOThrottle();
        }

        @Override
        protected void doMerge(MergeSource source, MergePolicy.OneMerge merge) throws IOException {
            int kilobytes = (int) Math.min(KILOBYTES, merge.estimatedMergeBytes >> 10);
            ROOM.acquireUninterruptibly(kilobytes);
            try {
                super.doMerge(source, merge);
            } finally {
                ROOM.release(kilobytes);
            }
            afterMerge.accept(merge.totalBytesSize());
        }

        @Override
        protected void handleMergeException(Throwable failure) {
            // The writer keeps the failure and closes, and the next refresh reports it.
            afterMerge.accept(0);
        }
    }
}
