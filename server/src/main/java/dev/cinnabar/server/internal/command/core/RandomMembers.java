package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.KeyedCursor;
import dev.cinnabar.server.internal.storage.value.KeyedValue;

/** SRANDMEMBER, HRANDFIELD and ZRANDMEMBER: a positive count gives different members, a negative one may repeat. */
final class RandomMembers implements Handler {
    private final ValueType type;

    RandomMembers(ValueType type) {
        this.type = type;
    }

    @Override
    public void run(Session client, Args args, Reply reply) {
        if (args.count() == 2) {
            Entry entry = client.db().readWhole(args.at(1), type);
            reply.bulkOrNil(entry == null ? null : KeyedValue.at(entry).randomMember());
            return;
        }
        boolean withValues = args.count() > 3;
        if (withValues && type == ValueType.SET) {
            throw Errors.SYNTAX;
        }
        long count = args.longBetween(2, -Long.MAX_VALUE, Long.MAX_VALUE);
        if (withValues && (args.count() > 4 || !args.is(3, type == ValueType.HASH ? "withvalues" : "withscores"))) {
            throw Errors.SYNTAX;
        }
        if (withValues && Math.abs(count) > Long.MAX_VALUE / 2) {
            throw Errors.OUT_OF_RANGE;
        }
        Entry entry = client.db().readWhole(args.at(1), type);
        if (entry == null) {
            reply.array(0);
        } else {
            sample(KeyedValue.at(entry), count, withValues, reply);
        }
    }

    private void sample(KeyedValue members, long count, boolean withValues, Reply reply) {
        long size = count < 0 && members.size() > 0 ? -count : Math.max(0, Math.min(count, members.size()));
        if (withValues) {
            reply.pairs(size);
        } else {
            reply.array(size);
        }
        if (count >= 0) {
            members.sample((int) size, cursor -> write(cursor, withValues, reply));
            return;
        }
        KeyedCursor cursor = members.cursor();
        for (long i = 0; i < size && !reply.isAbandoned(); i++) {
            cursor.jumpToRandom();
            write(cursor, withValues, reply);
        }
    }

    private void write(Cursor cursor, boolean withValues, Reply reply) {
        if (withValues) {
            reply.pair();
        }
        reply.bulk(cursor.member());
        if (withValues && type == ValueType.HASH) {
            reply.bulk(cursor.value());
        } else if (withValues) {
            reply.real(cursor.score());
        }
    }
}
