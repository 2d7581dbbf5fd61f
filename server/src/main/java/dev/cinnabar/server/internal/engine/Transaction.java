package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.resp.Args;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A session's MULTI queue and watched keys. */
public final class Transaction {
    /** A command that waits for EXEC. */
    public record Queued(Command command, Args args) {}

    /** {@code absent} says that the key was missing or expired when it was watched. */
    record Watched(DatabaseKey key, boolean absent) {}

    /** EXEC has one of these flags if any queued command has it. */
    private static final int FLAGS_OF_ANY = Flag.WRITE.bit()
            | Flag.READONLY.bit()
            | Flag.DENYOOM.bit()
            | Flag.MAY_REPLICATE.bit()
            | Flag.ADMIN.bit()
            | Flag.DOES_IO.bit();
    /** EXEC has one of these flags only if all have it. */
    private static final int FLAGS_OF_ALL = Flag.LOADING.bit() | Flag.STALE.bit();

    final Map<DatabaseKey, Watched> watched = new LinkedHashMap<>();
    boolean open;
    boolean refused;
    boolean watchBroken;

    private List<Queued> queue = List.of();
    private long queuedBytes;
    private int flagBits;
    private int commonFlagBits = -1;
    private int selectedDatabase = -1;

    public boolean isOpen() {
        return open;
    }

    public void begin() {
        open = true;
        queue = new ArrayList<>();
    }

    /** Whether a command was refused while queueing. */
    public boolean wasRefused() {
        return refused;
    }

    public boolean isWatchBroken() {
        return watchBroken;
    }

    public List<Queued> queue() {
        return queue;
    }

    public long queuedBytes() {
        return queuedBytes;
    }

    public int watchedKeys() {
        return watched.size();
    }

    /** Whether any queued command has the flag. */
    public boolean has(Flag flag) {
        return (flagBits & flag.bit()) != 0;
    }

    public static boolean isExec(Command command) {
        return command.id() == CommandId.EXEC;
    }

    /** The flags by which a request is judged, given its command's own. They differ for an EXEC. */
    int flagsOf(Command command, int own) {
        return open && isExec(command) ? (own | (flagBits & FLAGS_OF_ANY)) & (commonFlagBits | ~FLAGS_OF_ALL) : own;
    }

    /** The database that the last queued SELECT names; negative if there is none. */
    public int selectedDatabase() {
        return selectedDatabase;
    }

    void add(Command command, Args args) {
        if (command.id() == CommandId.SELECT) {
            Bytes index = args.at(1);
            long number = Numbers.parseOrSmallest(index.array(), index.offset(), index.length());
            selectedDatabase = number >= 0 && number <= Integer.MAX_VALUE ? (int) number : selectedDatabase;
        }
        if (!refused && !watchBroken) {
            queue.add(new Queued(command, args.copy()));
            queuedBytes += args.payloadBytes() + (long) Long.BYTES * args.count();
            flagBits |= command.flagBits(args);
            commonFlagBits &= command.flagBits();
        }
    }

    void clear() {
        open = false;
        refused = false;
        queue = List.of();
        queuedBytes = 0;
        flagBits = 0;
        commonFlagBits = -1;
        selectedDatabase = -1;
    }
}
