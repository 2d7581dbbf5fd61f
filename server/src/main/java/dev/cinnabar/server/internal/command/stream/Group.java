package dev.cinnabar.server.internal.command.stream;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.LongList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A consumer group: how far it has read, its consumers, and the entries that they have not acknowledged. */
final class Group {
    /** The columns of {@link #pending}. */
    static final int DELIVERED_AT = IdTable.FIRST_COLUMN;

    static final int DELIVERIES = DELIVERED_AT + 1;
    static final int PENDING_BYTES = 64;

    private static final int OWNER = DELIVERIES + 1;

    private static final int GROUP_BYTES = 320;
    private static final int MEMBER_BYTES = 240;

    final Bytes name;
    final IdTable pending;
    StreamId lastDelivered;
    /** How many of all the entries ever added lie up to {@link #lastDelivered}, or {@link StreamValue#UNKNOWN}. */
    long entriesRead;

    private final StreamValue stream;
    private final Map<Bytes, Member> members = new TreeMap<>();
    private final List<@Nullable Member> byNumber = new ArrayList<>();
    private final LongList freeNumbers = new LongList();
    private long bytes;

    Group(StreamValue stream, Bytes name, StreamId lastDelivered, long entriesRead) {
        this(stream, name.copy(), lastDelivered, entriesRead, new IdTable(3));
        account(GROUP_BYTES + name.length());
    }

    private Group(StreamValue stream, Bytes name, StreamId lastDelivered, long entriesRead, IdTable pending) {
        this.stream = stream;
        this.name = name;
        this.lastDelivered = lastDelivered;
        this.entriesRead = entriesRead;
        this.pending = pending;
    }

    Group copyFor(StreamValue target) {
        Group copy = new Group(target, name, lastDelivered, entriesRead, pending.copy());
        for (Member member : byNumber) {
            Member twin = member == null ? null : member.copy();
            if (twin == null) {
                copy.freeNumbers.add(copy.byNumber.size());
            } else {
                copy.members.put(twin.name, twin);
            }
            copy.byNumber.add(twin);
        }
        copy.account(bytes);
        return copy;
    }

    long bytes() {
        return bytes;
    }

    /** In order of name. */
    Collection<Member> members() {
        return members.values();
    }

    @Nullable
    Member member(Bytes memberName) {
        return members.get(memberName);
    }

    Member addMember(Bytes memberName, long now) {
        if (freeNumbers.size() == 0) {
            freeNumbers.add(byNumber.size());
            byNumber.add(null);
        }
        Member member = new Member(memberName.copy(), (int) freeNumbers.removeLast(), new IdTable(0), now);
        byNumber.set(member.number, member);
        members.put(member.name, member);
        account(MEMBER_BYTES + memberName.length());
        return member;
    }

    /** Removes a consumer together with its pending entries. */
    void removeMember(Member member) {
        while (member.pending.size() > 0) {
            release(pending.ceiling(member.pending.ceiling(StreamId.MIN).id()));
        }
        members.remove(member.name);
        byNumber.set(member.number, null);
        freeNumbers.add(member.number);
        account(-MEMBER_BYTES - member.name.length());
    }

    Member owner(IdTable.Row row) {
        return requireNonNull(byNumber.get((int) row.get(OWNER)));
    }

    /** Makes {@code id} pending for {@code member}. {@code row} is its {@link IdTable#ceiling}, and then its row. */
    void assign(IdTable.Row row, StreamId id, Member member, long deliveredAt, long deliveries) {
        if (!row.is(id)) {
            row.insert(id);
            member.pending.ceiling(id).insert(id);
            account(PENDING_BYTES);
        } else if (row.get(OWNER) != member.number) {
            owner(row).pending.ceiling(id).remove();
            member.pending.ceiling(id).insert(id);
        }
        row.set(OWNER, member.number);
        row.set(DELIVERED_AT, deliveredAt);
        row.set(DELIVERIES, deliveries);
    }

    /** Ends an entry's being pending. The row moves on to the next. */
    void release(IdTable.Row row) {
        owner(row).pending.ceiling(row.id()).remove();
        row.remove();
        account(-PENDING_BYTES);
    }

    private void account(long change) {
        bytes += change;
        stream.groupBytes += change;
    }
}
