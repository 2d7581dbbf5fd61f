package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.QUICK;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSERTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.TAKES;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.LargeTable;
import dev.cinnabar.server.internal.storage.value.SetValue;
import java.util.ArrayList;
import java.util.List;

/** Single sets. */
public final class SetCommands implements CommandFamily {
    private static final KeyEvent ADD = KeyEvent.Kind.SET.event("sadd");
    private static final KeyEvent REMOVE = KeyEvent.Kind.SET.event("srem");
    private static final KeyEvent POP = KeyEvent.Kind.SET.event("spop");
    private static final int MEMBERS_PER_EFFECT = 1024;

    @Override
    public void define(CommandTable table) {
        table.group("set", Category.SET);
        table.add("sadd", -3, "Adds members")
                .usage("<key> <member> ...")
                .flags(WRITE, DENYOOM, FAST)
                .key(INSERTS)
                .member(2)
                .run(SetCommands::add);
        table.add("srem", -3, "Removes members")
                .usage("<key> <member> ...")
                .flags(WRITE, FAST)
                .key(DELETES)
                .member(2)
                .run(MemberHandlers.remove(ValueType.SET, REMOVE));
        table.add("scard", 2, "Counts the members")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .run(MemberHandlers.size(ValueType.SET));
        table.add("sismember", 3, "Says whether a value is a member")
                .usage("<key> <member>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .member(2)
                .run(MemberHandlers.contains(ValueType.SET));
        table.add("smismember", -3, "Says which values are members")
                .usage("<key> <member> ...")
                .flags(READONLY, FAST)
                .key(READS)
                .member(2)
                .run(SetCommands::areMembers);
        table.add("smembers", 2, "Returns all members")
                .usage("<key>")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .flags(READONLY, QUICK)
                .key(READS)
                .run(SetCommands::members);
        table.add("smove", 4, "Moves a member between sets")
                .usage("<source:key> <destination:key> <member>")
                .flags(WRITE, FAST)
                .key(TAKES)
                .key(2, INSERTS)
                .run(SetCommands::move);
        table.add("spop", -2, "Takes random members")
                .usage("<key> [<count:int>]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(WRITE, FAST)
                .key(TAKES)
                .run(SetCommands::pop);
        table.add("srandmember", -2, "Returns random members")
                .usage("<key> [<count:int>]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(READS)
                .run(new RandomMembers(ValueType.SET));
    }

    private static void add(Session client, Args args, Reply reply) {
        PartialWrites.prevent(client, args, 3);
        SetValue set = SetValue.open(client.db(), args.at(1));
        set.expect(args.count() - 2, args.at(2));
        int added = 0;
        int i = 2;
        try {
            for (; i < args.count(); i++) {
                added += set.add(args.at(i)) ? 1 : 0;
            }
        } finally {
            PartialWrites.reportIfStopped(client, args, 2, i, set.entry(), ADD);
        }
        if (added > 0) {
            set.entry().changed(ADD, added);
        }
        reply.integer(added);
    }

    private static void areMembers(Session client, Args args, Reply reply) {
        SetValue set = SetValue.of(client.db().read(args.at(1), ValueType.SET));
        reply.array(args.count() - 2L);
        for (int i = 2; i < args.count(); i++) {
            reply.integer(set != null && set.contains(args.at(i)));
        }
    }

    private static void members(Session client, Args args, Reply reply) {
        SetValue set = SetValue.of(client.db().read(args.at(1), ValueType.SET));
        reply.set(set == null ? 0 : set.size());
        if (set != null) {
            MemberHandlers.list(set.cursor(), reply);
        }
    }

    private static void move(Session client, Args args, Reply reply) {
        Database db = client.db();
        SetValue source = SetValue.of(db.write(args.at(1), ValueType.SET));
        if (source == null) {
            reply.integer(0);
            return;
        }
        db.write(args.at(2), ValueType.SET);
        Bytes member = args.at(3);
        boolean present = source.contains(member);
        if (present && !args.at(1).equals(args.at(2))) {
            FullMemoryWrites.require(client, args.payloadBytes());
            SetValue target = SetValue.open(db, args.at(2));
            boolean added = target.add(member); // first, since it can run out of memory
            source.remove(member);
            source.entry().changed(REMOVE);
            if (added) {
                target.entry().changed(ADD);
            }
        }
        reply.integer(present);
    }

    private static void pop(Session client, Args args, Reply reply) {
        if (args.count() > 3) {
            throw Errors.SYNTAX;
        }
        boolean counted = args.count() == 3;
        long wanted = counted ? args.longAtLeast(2, 0, Errors.NOT_POSITIVE) : 1;
        SetValue set = SetValue.of(client.db().write(args.at(1), ValueType.SET));
        int count = set == null ? 0 : (int) Math.min(wanted, set.size());
        if (counted) {
            reply.set(count);
        } else if (set == null) {
            reply.nil();
        }
        if (set == null || count == 0) {
            return;
        }
        if (counted && count == set.size()) {
            MemberHandlers.list(set.cursor(), reply);
            client.requireRoom(reply, 0);
            client.db().announce(args.at(1), POP);
            set.entry().delete(KeyEvent.DEL);
            client.journalAsDeletion(args.at(1));
            return;
        }
        if (count == 1) {
            Bytes member = requireNonNull(set.randomMember()).copy();
            client.engine().journal().reserve((long) args.at(1).length() + member.length());
            reply.bulk(member);
            client.requireRoom(reply, 0);
            set.remove(member);
            client.journalAs("SREM", args.at(1), member);
        } else {
            popSeveral(client, args.at(1), set, count, reply);
        }
        set.entry().changed(POP, count);
    }

    /** All are chosen before any is removed, so that the set stays whole if the reply or the journal has no room for them. */
    private static void popSeveral(Session client, Bytes key, SetValue set, int count, Reply reply) {
        LargeTable chosen = new LargeTable();
        while (count < set.size() / 3 && chosen.size() < count) {
            chosen.add(requireNonNull(set.randomMember()));
        }
        set.sample(count - (int) chosen.size(), cursor -> chosen.add(cursor.member()));
        long bytes = (count / MEMBERS_PER_EFFECT + 1L) * (key.length() + 2 * Journal.FRAMING_BYTES);
        for (Cursor cursor = chosen.cursor(); cursor.next(); ) {
            bytes += cursor.member().length() + Journal.FRAMING_BYTES;
            reply.bulk(cursor.member());
        }
        client.requireRoom(reply, 0);
        client.engine().journal().reserve(bytes);
        List<Bytes> words = new ArrayList<>(List.of(key));
        Cursor cursor = chosen.cursor();
        for (int left = count - 1; cursor.next(); left--) {
            Bytes member = cursor.member();
            set.remove(member);
            words.add(member.slice(0, member.length()));
            if (words.size() > MEMBERS_PER_EFFECT || left == 0) {
                client.journalAs("SREM", words);
                words.subList(1, words.size()).clear();
            }
        }
    }
}
