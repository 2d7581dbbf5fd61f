package dev.cinnabar.server.internal.command.stream;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The options that XADD and XTRIM share, which say how to shorten a stream from its start. */
final class Trim {
    private static final long NO_LIMIT = 0;
    private static final long DEFAULT_LIMIT = -1;
    private static final int NODES_PER_CALL = 100;
    private static final long USUAL_ENTRIES_PER_NODE = 100;
    private static final long MOST_ENTRIES_PER_NODE = 10_000;

    private boolean given;
    private boolean approximate;
    private long maxLength;
    private @Nullable StreamId minId;
    private long limit = DEFAULT_LIMIT;
    private @Nullable DeletionPolicy references;

    /** Whether the trim did something that it would not have done with {@link DeletionPolicy#KEEPREF}. */
    private boolean mindedGroups;

    /** Gathered only for a Valkey replica. */
    private @Nullable TrimSideEffects sideEffects;

    /** Whether it has the form into which Redis turns {@code MINID ~} for its replicas. */
    private boolean looksRewritten;

    /** Takes the option at {@code index}, and returns the index after it; {@code index} itself if it is none of ours. */
    int parseOption(Args args, int index) {
        if (references == null && DeletionPolicy.at(args, index) != null) {
            references = DeletionPolicy.at(args, index);
            return index + 1;
        }
        if (index + 1 == args.count()) {
            return index;
        }
        if (args.is(index, "limit")) {
            limit = notNegative(args, index + 1, "LIMIT");
            return index + 2;
        }
        boolean byLength = args.is(index, "maxlen");
        if (!byLength && !args.is(index, "minid")) {
            return index;
        }
        if (given) {
            throw Errors.unsupported("syntax error, MAXLEN and MINID options at the same time are not compatible");
        }
        given = true;
        boolean signed = index + 2 < args.count() && (args.is(index + 1, "~") || args.is(index + 1, "="));
        approximate = signed && args.is(index + 1, "~");
        int threshold = signed ? index + 2 : index + 1;
        if (byLength) {
            maxLength = notNegative(args, threshold, "MAXLEN");
        } else {
            minId = StreamId.parse(args.at(threshold));
            looksRewritten = signed && !approximate && minId.text().equals(args.at(threshold));
        }
        return threshold + 1;
    }

    /** Checks the options against each other, once all are parsed. */
    void check(Session client, boolean required) {
        if (!given && limit > 0) {
            throw Errors.unsupported("syntax error, LIMIT cannot be used without specifying a trimming strategy");
        }
        if (!given && required) {
            throw Errors.unsupported("syntax error, XTRIM must be called with a trimming strategy");
        }
        // Valkey's log keeps the LIMIT of a trim that it has made exact.
        boolean replayed = client.keyspace().isReplaying();
        if (!approximate && limit != DEFAULT_LIMIT && !replayed) {
            throw Errors.unsupported("syntax error, LIMIT cannot be used without the special ~ option");
        }
    }

    /** Whether the journal must get the trim's {@link #addOutcome outcome}, as not every replica would do the same. */
    boolean needsRewriting() {
        return approximate || references != null;
    }

    /** Returns the number of entries removed. */
    long apply(Session client, StreamValue stream, Entries.NodeLimits nodeLimits) {
        Entries entries = stream.entries;
        if (given && references != null && references != DeletionPolicy.KEEPREF) {
            sideEffects = client.engine().mixedReplication().feedsValkey() ? new TrimSideEffects() : null;
            long removed = applyToEachEntry(stream, budget(nodeLimits));
            report(client, stream);
            return removed;
        }
        long before = entries.size();
        long budget = budget(nodeLimits);
        while (given && entries.size() > 0) {
            Node node = entries.nodes.get(0);
            if (node.live <= budget && takesWhole(node, entries)) {
                budget -= node.live;
                entries.dropNode(0);
            } else if (!approximate && takesFirst(node, entries)) {
                entries.delete(0, node.first);
            } else {
                break;
            }
        }
        return before - entries.size();
    }

    /** Goes entry by entry even with {@code ~}, which then only limits the work. */
    private long applyToEachEntry(StreamValue stream, long budget) {
        long removed = 0;
        boolean hasSkipped = false;
        StreamId readByAll = StreamId.MAX;
        for (Group group : references == DeletionPolicy.ACKED ? stream.groups.values() : List.<Group>of()) {
            readByAll = readByAll.isAfter(group.lastDelivered) ? group.lastDelivered : readByAll;
        }
        EntryCursor cursor = stream.cursor();
        Node node = null;
        for (boolean more = cursor.ceiling(StreamId.MIN); more; ) {
            StreamId id = cursor.id();
            if (id.isAfter(readByAll) || (minId == null ? stream.size() <= maxLength : !minId.isAfter(id))) {
                break;
            }
            if (!cursor.node().equals(node) && cursor.node().live > budget - removed) {
                break;
            }
            node = cursor.node();
            if (references == DeletionPolicy.ACKED && stream.isReferenced(id)) {
                hasSkipped = true;
                more = cursor.next();
                continue;
            }
            for (Group group : references == DeletionPolicy.DELREF ? stream.groups.values() : List.<Group>of()) {
                boolean wasPending = group.release(id);
                mindedGroups |= wasPending;
                if (wasPending && sideEffects != null) {
                    sideEffects.release(group, id);
                }
            }
            if (hasSkipped && sideEffects != null) {
                sideEffects.delete(id);
            }
            mindedGroups |= hasSkipped;
            cursor.delete();
            removed++;
            more = cursor.ceiling(id);
        }
        return removed;
    }

    private void report(Session client, StreamValue stream) {
        if (sideEffects != null && !sideEffects.isWhole()) {
            sideEffects = null;
        }
        if (mindedGroups && sideEffects == null) {
            client.engine().mixedReplication().unknownToValkey("a trim with DELREF or ACKED");
        }
        // Redis 8.8 names the first ID of its oldest node, even if it has trimmed that entry and later ones.
        if (looksRewritten && client.kind() == Session.Kind.PRIMARY && stream.size() > 0) {
            client.engine()
                    .mixedReplication()
                    .mayDifferFromPrimary(
                            "The primary has sent a trim with MINID and DELREF or ACKED. If its client wrote"
                                    + " MINID ~, Redis misstates the trim, and the stream keeps more entries here.");
        }
    }

    /** Journals a trim that has removed entries, as commands of its own. */
    void journal(Session client, Bytes key, StreamValue stream, long removed) {
        if (sideEffects == null || removed > sideEffects.deletions()) {
            List<Bytes> words = new ArrayList<>(List.of(key));
            addOutcome(words, stream.entries);
            client.journalAs("XTRIM", words);
        }
        journalSideEffects(client, key, stream);
    }

    /** Follows a command that was journalled with {@link #addOutcome}. */
    void journalSideEffects(Session client, Bytes key, StreamValue stream) {
        if (sideEffects != null) {
            sideEffects.journal(client, key, stream);
        }
    }

    /** Adds the options of an exact trim with the outcome that this one had. It names the groups only if they mattered. */
    void addOutcome(List<Bytes> words, Entries entries) {
        long length = entries.size() + (sideEffects == null ? 0 : sideEffects.deletions());
        Collections.addAll(words, Bytes.of("MAXLEN"), Bytes.of("="), Bytes.of(length));
        if (mindedGroups && sideEffects == null) {
            words.add(Bytes.of(requireNonNull(references).name()));
        }
    }

    private boolean takesWhole(Node node, Entries entries) {
        return minId == null ? entries.size() - node.live >= maxLength : node.compare(node.slots - 1, minId) < 0;
    }

    private boolean takesFirst(Node node, Entries entries) {
        return minId == null ? entries.size() > maxLength : node.compare(node.first, minId) < 0;
    }

    private long budget(Entries.NodeLimits nodeLimits) {
        if (!approximate || limit == NO_LIMIT) {
            return Long.MAX_VALUE;
        }
        long perNode = nodeLimits.entries().get();
        return limit != DEFAULT_LIMIT
                ? limit
                : NODES_PER_CALL * (perNode == 0 ? USUAL_ENTRIES_PER_NODE : Math.min(perNode, MOST_ENTRIES_PER_NODE));
    }

    private static long notNegative(Args args, int index, String option) {
        long value = args.longAt(index);
        if (value < 0) {
            throw Errors.of("The " + option + " argument must be >= 0.");
        }
        return value;
    }
}
