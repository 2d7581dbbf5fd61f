package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.CallerThread;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.OversizeReply;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Stats;
import org.jspecify.annotations.Nullable;

/** Writes what a script returned as a reply. */
final class ResultWriter {
    private static final int MAX_DEPTH = 1000;
    /** Deeper tables may not fit an in-process caller's stack. */
    private static final int SHALLOW_DEPTH = 32;
    /** Tables that share their parts can stand for a reply of any size. */
    private static final long MAX_BYTES = 1 << 30;

    private static final CommandException TOO_LARGE =
            Errors.of("The script's reply is too large. The script has run, and keeps any writes that it made");

    private final Stats stats;
    private final CallerThread thread;
    private final boolean scriptUsesResp3;
    private final Reply reply;
    private final int start;
    private final @Nullable OversizeReply oversize;

    private ResultWriter(Engine engine, boolean scriptUsesResp3, Reply reply, @Nullable OversizeReply oversize) {
        this.oversize = oversize;
        this.stats = engine.stats();
        this.thread = engine.callerThread();
        this.scriptUsesResp3 = scriptUsesResp3;
        this.reply = reply;
        this.start = reply.mark();
    }

    /** A script that has written may hold the only copy of its result, which is then sent even if it is more than a client may hold. */
    static void write(Session caller, ScriptRun run, @Nullable Object value, Reply reply) {
        int mark = reply.mark();
        try {
            write(caller.engine(), value, run.session.resp3(), reply);
        } catch (CommandException e) {
            if (!run.hasWritten || !reply.hasOverflowed()) {
                throw e;
            }
            reply.rollBack(mark);
            OversizeReply oversize = OversizeReply.begin(caller, reply);
            if (oversize == null) {
                throw e;
            }
            new ResultWriter(caller.engine(), run.session.resp3(), reply, oversize).item(value, 0);
            if (reply.isAbandoned()) {
                throw e;
            }
            oversize.send();
        }
    }

    private static void write(Engine engine, @Nullable Object value, boolean scriptUsesResp3, Reply reply) {
        if (value instanceof LuaTable table) {
            new ResultWriter(engine, scriptUsesResp3, reply, null).table(table, 1);
        } else {
            scalar(value, scriptUsesResp3, reply);
        }
        if (reply.hasOverflowed()) {
            throw TOO_LARGE;
        }
    }

    /** Writes the error {@code text}, and counts it unless {@code error} came from a command. */
    static void writeError(Stats stats, @Nullable Object error, LuaString text, Reply reply) {
        Bytes line = new Bytes(text.bytes());
        line = line.slice(line.length() > 0 && line.at(0) == '-' ? 1 : 0, line.length());
        if (!(error instanceof LuaTable table && Boolean.TRUE.equals(table.get(ReplyTables.COUNTED)))) {
            stats.countError(line.toString().replace('\r', ' ').replace('\n', ' '), true);
        }
        line('-', line, reply);
    }

    /** A script's text may be in any encoding, so it goes out as bytes. No script calls another, so the reply is RESP. */
    private static void line(char type, Bytes text, Reply reply) {
        ((RespWriter) reply).line(type, text);
    }

    private static void scalar(@Nullable Object value, boolean scriptUsesResp3, Reply reply) {
        if (value instanceof Double number) {
            reply.integer(number.longValue());
        } else if (value instanceof LuaString string) {
            reply.bulk(string.bytes(), 0, string.length());
        } else if (value instanceof Boolean flag && scriptUsesResp3) {
            reply.bool(flag);
        } else if (Boolean.TRUE.equals(value)) {
            reply.integer(1);
        } else {
            reply.nil();
        }
    }

    private void item(@Nullable Object value, int depth) {
        if (reply.mark() - start + (oversize == null ? 0 : oversize.sharedBytes()) > MAX_BYTES || reply.isAbandoned()) {
            throw TOO_LARGE;
        }
        if (value instanceof LuaTable table && depth == SHALLOW_DEPTH) {
            thread.onServerThread(() -> {
                table(table, depth + 1);
                return table;
            });
        } else if (value instanceof LuaTable table) {
            table(table, depth + 1);
        } else if (oversize != null && value instanceof LuaString string) {
            oversize.bulk(string.bytes());
        } else {
            scalar(value, scriptUsesResp3, reply);
        }
    }

    private void table(LuaTable table, int depth) {
        if (depth > MAX_DEPTH) {
            throw Errors.of("reached lua stack limit");
        }
        if (table.hasHashPart() && tagged(table, depth)) {
            return;
        }
        int length = 0;
        while (table.get(length + 1) != null) {
            length++;
        }
        reply.array(length);
        for (int i = 1; i <= length; i++) {
            item(table.get(i), depth);
        }
    }

    /** Writes a table that stands for something other than an array, if it is one. */
    private boolean tagged(LuaTable table, int depth) {
        if (table.get(ReplyTables.ERR) instanceof LuaString text) {
            writeError(stats, table, text, reply);
        } else if (table.get(ReplyTables.OK) instanceof LuaString text) {
            line('+', new Bytes(text.bytes()), reply);
        } else if (table.get(ReplyTables.DOUBLE) instanceof Double number) {
            reply.real(number);
        } else if (table.get(ReplyTables.BIG_NUMBER) instanceof LuaString digits) {
            reply.bigNumber(Bytes.of(ReplyTables.text(digits).replace('\r', ' ').replace('\n', ' ')));
        } else if (table.get(ReplyTables.VERBATIM) instanceof LuaTable parts
                && parts.get(ReplyTables.FORMAT) instanceof LuaString format
                && parts.get(ReplyTables.STRING) instanceof LuaString text) {
            // The protocol has room for exactly three bytes.
            String letters = (format + "   ").substring(0, 3).replaceAll("[^ -~]", " ");
            reply.verbatim(letters, new Bytes(text.bytes()));
        } else if (table.get(ReplyTables.MAP) instanceof LuaTable entries) {
            entries(entries, Reply.Aggregate.MAP, depth);
        } else if (table.get(ReplyTables.SET) instanceof LuaTable members) {
            entries(members, Reply.Aggregate.SET, depth);
        } else {
            return false;
        }
        return true;
    }

    private void entries(LuaTable table, Reply.Aggregate type, int depth) {
        int size = 0;
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
            size++;
        }
        reply.begin(type, size);
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
            item(table.keyAtPosition(at), depth);
            if (type == Reply.Aggregate.MAP) {
                item(table.valueAtPosition(at), depth);
            }
        }
    }
}
