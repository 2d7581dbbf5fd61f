package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.List;

/** A module's data that belongs to no key, which a snapshot carries at its head. */
public interface ModuleState {
    String name();

    /** The commands that rebuild it. If there are none, it is left out. */
    List<List<Bytes>> asCommands();

    /** Writes all from the module's id to the closing tag. */
    void write(RdbOutput out);

    /** Reads all after the module's id, and returns what puts it in place. */
    Runnable read(RdbInput in, int version);

    void clear();
}
