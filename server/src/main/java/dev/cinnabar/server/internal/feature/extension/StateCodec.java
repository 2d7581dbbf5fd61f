package dev.cinnabar.server.internal.feature.extension;

import dev.cinnabar.server.extension.SavedState;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.rdb.ModuleState;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import java.util.List;

/** An extension's data outside keys, stored as Redis stores a module's auxiliary data. */
final class StateCodec implements ModuleState {
    /** Redis's mark for data that stands before the keys. */
    private static final int BEFORE_KEYS = 1;

    private final SavedState state;
    private final long moduleId;

    StateCodec(SavedState state) {
        this.state = state;
        moduleId = ModuleOutput.id(state.name(), state.version());
    }

    @Override
    public String name() {
        return state.name();
    }

    @Override
    public List<List<Bytes>> asCommands() {
        return Guard.get(state::asCommands).stream()
                .map(words -> words.stream().map(Bytes::view).toList())
                .toList();
    }

    @Override
    public void write(RdbOutput out) {
        out.writeLength(moduleId);
        ModuleOutput.write(out, output -> {
            output.writeLong(BEFORE_KEYS);
            state.write(output);
        });
    }

    @Override
    public Runnable read(RdbInput in, int version) {
        return ModuleInput.read(in, state.name(), version, state.version(), input -> {
            input.readLong();
            Runnable install = state.read(input, version);
            return () -> Guard.run(install);
        });
    }

    @Override
    public void clear() {
        Guard.run(state::clear);
    }
}
