package dev.cinnabar.server.extension;

import java.util.List;

/**
 * Data of an extension that belongs to no key, such as the definitions of indexes. It is written at the head of each snapshot in
 * one go, so it should be small. A command that changes it calls {@link Call#stateChanged}. FLUSHALL leaves it alone.
 */
public interface SavedState {
    /** Returns the name under which it is stored, as {@link DataType#name} does. */
    String name();

    /** Returns the version, up to 1023, of the encoding that {@link #write} uses. Data of a later version is refused. */
    default int version() {
        return 0;
    }

    /** Returns commands, each with its name, that rebuild the state. If there are none, nothing is saved. */
    List<List<Slice>> asCommands();

    /** Writes the state. */
    void write(ValueOutput out);

    /**
     * Reads what {@link #write} wrote, and changes nothing yet, since the rest of the snapshot may be damaged. The result replaces
     * the state, and is run after the snapshot's keys have been installed.
     */
    Runnable read(ValueInput in, int version);

    /** Empties the state, because all data has been replaced by a snapshot that has none. */
    void clear();
}
