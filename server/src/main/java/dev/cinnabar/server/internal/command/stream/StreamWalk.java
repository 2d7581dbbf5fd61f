package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.storage.value.Frozen;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Visits all of a stream that does not change, in the order of its saved form, a few parts at a time. */
abstract class StreamWalk implements Frozen {
    final StreamValue stream;

    private final Iterator<Group> groups;
    private int nextNode;
    private @Nullable Group group;
    private @Nullable Iterator<Member> members;
    private IdTable.@Nullable Row row;

    StreamWalk(StreamValue stream) {
        this.stream = stream;
        groups = stream.groups.values().iterator();
    }

    abstract void node(Node node);

    abstract void afterEntries();

    abstract void group(Group group);

    abstract void pending(Group group, IdTable.Row row);

    void afterPending(Group finished) {}

    abstract void member(Group group, Member member);

    /** A pending entry of the latest {@link #member}. */
    void owned(IdTable.Row ownedRow) {}

    @Override
    public final boolean advance(int count) {
        Ring<Node> nodes = stream.entries.nodes;
        for (long done = 0; done < count || count == Integer.MAX_VALUE; done++) {
            if (nextNode < nodes.size()) {
                done += nodes.get(nextNode).live;
                node(nodes.get(nextNode++));
            } else if (nextNode == nodes.size()) {
                nextNode++;
                afterEntries();
            } else if (group != null) {
                stepWithin(group);
            } else if (groups.hasNext()) {
                group = groups.next();
                members = null;
                row = group.pending.ceiling(StreamId.MIN);
                group(group);
            } else {
                return true;
            }
        }
        return false;
    }

    private void stepWithin(Group current) {
        if (row != null && row.exists()) {
            if (members == null) {
                pending(current, row);
            } else {
                owned(row);
            }
            row.next();
        } else if (members == null) {
            members = current.members().iterator();
            afterPending(current);
        } else if (members.hasNext()) {
            Member member = members.next();
            row = member.pending.ceiling(StreamId.MIN);
            member(current, member);
        } else {
            group = null;
        }
    }
}
