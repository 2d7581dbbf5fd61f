package dev.cinnabar.server.internal.feature.script;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.resp.Reply;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Collects one command's answer as Lua values. They are kept in a flat list, with a header before the items of each
 * aggregate, so that deferring and rolling back are trivial; {@link #toLua} builds the tables.
 */
final class LuaReply extends Reply {
    private static final LuaString OK = LuaString.of("OK");

    private static final int VALUE_BYTES = 48;
    private static final long MAX_BYTES = MemoryBudget.JVM.requestBytes();
    private static final @Nullable Object[] NONE = {};

    private record Header(Aggregate type, int size) {}

    private LuaFrame frame;
    private boolean resp3;
    /** Most answers are this one value. */
    private @Nullable Object first;

    private @Nullable Object[] rest = NONE;
    private int count;
    private int read;
    private long bytes;
    private long chargedBytes;
    private boolean error;

    LuaReply(LuaFrame frame, boolean resp3) {
        this.frame = frame;
        this.resp3 = resp3;
    }

    boolean isError() {
        return error;
    }

    /** Charges the answer to the script, and returns it. */
    @Nullable
    Object toLua() {
        if (isAbandoned()) {
            throw frame.raise(LuaString.of("not enough memory"));
        }
        frame.allocate(Math.max(0, bytes - chargedBytes));
        return first instanceof Header header ? assemble(header) : first;
    }

    private LuaTable assemble(Header header) {
        if (header.type == Aggregate.ARRAY) {
            @Nullable Object[] items = new Object[header.size];
            for (int i = 0; i < items.length; i++) {
                items[i] = next();
            }
            return LuaTable.wrap(items);
        }
        boolean isMap = header.type == Aggregate.MAP;
        LuaTable entries = new LuaTable(0, header.size);
        for (int i = 0; i < header.size; i++) {
            entries.put(requireNonNull(next()), isMap ? next() : true);
        }
        return LuaTable.of(isMap ? ReplyTables.MAP : ReplyTables.SET, entries);
    }

    private @Nullable Object next() {
        Object value = rest[read++];
        return value instanceof Header header ? assemble(header) : value;
    }

    private void add(@Nullable Object value) {
        bytes += VALUE_BYTES;
        if (count == 0) {
            first = value;
            count = 1;
        } else if (!isAbandoned()) {
            if (count > rest.length) {
                rest = Arrays.copyOf(rest, Math.max(8, count * 2));
            }
            rest[count++ - 1] = value;
        }
    }

    private void addTagged(LuaString field, Object value) {
        bytes += ReplyTables.TABLE_BYTES;
        add(LuaTable.of(field, value));
    }

    @Override
    public boolean resp3() {
        return resp3;
    }

    @Override
    public void ok() {
        addTagged(ReplyTables.OK, OK);
    }

    @Override
    public void simple(String text) {
        addTagged(ReplyTables.OK, ReplyTables.string(text));
    }

    @Override
    public void error(String text) {
        LuaTable table = ReplyTables.error(text);
        table.put(ReplyTables.COUNTED, true);
        error |= count == 0;
        bytes += ReplyTables.TABLE_BYTES + text.length();
        add(table);
    }

    @Override
    public void integer(long value) {
        add(LuaValues.integer(value));
    }

    @Override
    public void bulk(byte[] array, int offset, int length) {
        bytes += length;
        add(isAbandoned() ? null : LuaString.copyOf(array, offset, length));
    }

    @Override
    public void nil() {
        add(resp3 ? null : Boolean.FALSE);
    }

    @Override
    public void nilArray() {
        nil();
    }

    @Override
    public void real(double value) {
        if (resp3) {
            addTagged(ReplyTables.DOUBLE, value);
        } else {
            bulk(Doubles.toBytes(value));
        }
    }

    @Override
    public void bool(boolean value) {
        if (resp3) {
            add(value);
        } else {
            integer(value);
        }
    }

    @Override
    public void bigNumber(Bytes digits) {
        if (resp3) {
            addTagged(ReplyTables.BIG_NUMBER, ReplyTables.string(digits));
        } else {
            bulk(digits);
        }
    }

    @Override
    public void verbatim(String format, Bytes text) {
        if (resp3) {
            LuaTable parts = LuaTable.of(ReplyTables.STRING, ReplyTables.string(text));
            parts.put(ReplyTables.FORMAT, LuaString.of(format));
            bytes += text.length();
            addTagged(ReplyTables.VERBATIM, parts);
        } else {
            bulk(text);
        }
    }

    @Override
    public void begin(Aggregate type, long size) {
        add(header(type, size));
    }

    @Override
    public int defer() {
        int place = count;
        add(null);
        return place;
    }

    @Override
    public void finish(int deferred, Aggregate type, long size) {
        if (deferred == 0) {
            first = header(type, size);
        } else if (!isAbandoned()) {
            rest[deferred - 1] = header(type, size);
        }
    }

    private Header header(Aggregate type, long size) {
        return resp3 && type != Aggregate.PUSH
                ? new Header(type, (int) size)
                : new Header(Aggregate.ARRAY, (int) (type == Aggregate.MAP ? 2 * size : size));
    }

    @Override
    public int mark() {
        return count;
    }

    @Override
    public void rollBack(int mark) {
        count = Math.min(count, mark);
        bytes = count == 0 ? 0 : bytes;
    }

    /**
     * Counts the memory against the script's limit before the command writes, so that the script cannot fail afterwards
     * and lose what was removed.
     */
    @Override
    public boolean hasRoomFor(long more) {
        long needed = bytes + more;
        if (needed > MAX_BYTES || (needed > chargedBytes && !frame.tryAllocate(needed - chargedBytes))) {
            return false;
        }
        chargedBytes = Math.max(chargedBytes, needed);
        return true;
    }

    @Override
    public boolean isAbandoned() {
        return bytes > MAX_BYTES;
    }
}
