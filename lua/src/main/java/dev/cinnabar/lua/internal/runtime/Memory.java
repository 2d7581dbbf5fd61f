package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.HostHeap;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Enforces the memory limit. Allocations only count down; when the allowance is used up, a census adds up what the
 * script can still reach, so that garbage does not count. The census cannot see the operands of half-evaluated
 * expressions, so the allowance is also kept below what the JVM's heap has free.
 */
public final class Memory {
    static final String EXHAUSTED = "not enough memory";
    public static final long STRING = 40;
    public static final long TABLE = 80;
    /** A reference, and the boxed number that it may lead to. */
    public static final long SLOT = 20;

    static final int MAX_STRING_LENGTH = 1 << 30;
    private static final long MODEST_BYTES = 1 << 20;
    private static final long MAX_MARGIN_BYTES = 4 << 20;
    private static final int SHARED_STRING_LENGTH = 128;

    private final State state;
    private HostHeap heap = new WholeHeap();
    private long limit;
    private int censusCount;
    private long allowance;
    private long reachable;
    private boolean measuredInThisRun;

    public Memory(State state) {
        this.state = state;
    }

    public void setLimit(long bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("the memory limit must be positive");
        }
        limit = bytes;
        reachable = 0;
        grant(Math.min(bytes, Math.max(MODEST_BYTES, heap.freeBytes() / 16)));
    }

    public void setHeap(HostHeap hostHeap) {
        heap = hostHeap;
    }

    private void grant(long bytes) {
        allowance = bytes;
        state.bytesUntilCensus = bytes;
    }

    /** What was reachable at the last census, and everything allocated since. */
    public long estimate() {
        return reachable + allowance - state.bytesUntilCensus;
    }

    public void startRun() {
        measuredInThisRun = false;
    }

    public void makeRoom(Frame frame, long request) {
        if (!tryToMakeRoom(frame, request)) {
            throw frame.raise(LuaString.of(EXHAUSTED));
        }
        frame.work((int) Math.min((reachable - request) >> 6, State.POLL_INTERVAL));
    }

    boolean tryToMakeRoom(Frame frame, long request) {
        // The allowance runs on from one script to the next. A small script that happens to use it up is not to blame
        // for a full heap, and must cause neither an error nor a collection.
        boolean heavy = measuredInThisRun || request > MODEST_BYTES;
        measuredInThisRun = true;
        reachable = request > limit ? 0 : new Census(++censusCount).measure(frame);
        long room = limit - reachable - request;
        if (room < 0 || (heavy && !heap.hasRoomFor(request + Math.min(limit / 16, MAX_MARGIN_BYTES)))) {
            // Enough to handle the error; a script that ignores it soon meets the next census.
            grant(Math.min(limit / 64, 1 << 16));
            return false;
        }
        reachable += request;
        // The floor keeps a script that lives just under the limit from spending all its time here.
        grant(Math.min(Math.max(room, limit / 8), Math.max(MODEST_BYTES, (heap.freeBytes() - request) / 4)));
        return true;
    }

    /** For a host that has no budget of its own: scripts may fill seven eighths of the heap. */
    private static final class WholeHeap implements HostHeap {
        @Override
        public long freeBytes() {
            Runtime runtime = Runtime.getRuntime();
            return runtime.maxMemory() / 8 * 7 - runtime.totalMemory() + runtime.freeMemory();
        }

        @Override
        public boolean hasRoomFor(long bytes) {
            if (freeBytes() < bytes) {
                System.gc();
            }
            return freeBytes() >= bytes;
        }
    }

    /** Charges a structure that is being built, and that no census can see yet, as a whole each time it has doubled. */
    public static final class Tally {
        private final Frame frame;
        private long total;
        private long charged;

        public Tally(Frame frame) {
            this.frame = frame;
        }

        public void add(long bytes) {
            total += bytes;
            if (total > charged) {
                charged = 2 * total;
                frame.allocate(charged);
            }
        }
    }

    private static final class Census {
        private final ArrayDeque<Object> pending = new ArrayDeque<>();
        private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        private final int mark;
        private long bytes;

        Census(int mark) {
            this.mark = mark;
        }

        long measure(Frame innermost) {
            visit(innermost);
            while (!pending.isEmpty()) {
                expand(pending.pop());
            }
            return bytes;
        }

        private void visit(@Nullable Object value) {
            if (value instanceof LuaTable table) {
                if (table.censusMark != mark) {
                    table.censusMark = mark;
                    pending.push(table);
                }
            } else if (value instanceof LuaString string) {
                if (string.length() < SHARED_STRING_LENGTH || seen.add(string)) {
                    bytes += STRING + string.length();
                }
            } else if (value instanceof Double) {
                bytes += SLOT - Integer.BYTES;
            } else if (value != null && !(value instanceof Boolean) && seen.add(value)) {
                pending.push(value);
            }
        }

        private void visitAll(@Nullable Object[] values) {
            bytes += (long) Integer.BYTES * values.length;
            for (Object value : values) {
                visit(value);
            }
        }

        private void expand(Object value) {
            bytes += TABLE;
            if (value instanceof LuaTable table) {
                visitAll(table.array);
                visitAll(table.nodes);
                visit(table.metatable);
                bytes += table.keyIndex == null ? 0 : KeyIndex.BYTES_PER_KEY * table.links.length;
            } else if (value instanceof Frame frame) {
                visitAll(frame.slots);
                visitAll(frame.varargs);
                visit(frame.closure);
                visit(frame.caller);
                visit(frame.coroutine);
                frame.dropSpares();
            } else if (value instanceof Closure closure) {
                visitAll(closure.upvalues);
                visit(closure.environment);
                visit(closure.code.chunk);
            } else if (value instanceof Chunk chunk) {
                bytes += chunk.estimatedBytes;
            } else if (value instanceof Box box) {
                visit(box.value);
            } else if (value instanceof Userdata userdata) {
                visit(userdata.metatable);
            } else if (value instanceof Object[] several) {
                visitAll(several);
            } else if (value instanceof Holder holder) {
                visitAll(holder.held());
            }
        }
    }

    /** An object that keeps Lua values alive. */
    public interface Holder {
        @Nullable
        Object[] held();
    }
}
