package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Gate.Stage;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The one place that asks the {@link Gate}s. It works out a request's flags once, for all of them. */
public final class Admission {
    /** The points at which a command is checked, each with the gates that are asked there. */
    public enum Checkpoint {
        /** A request has arrived. */
        REQUEST(Stage.values()),
        /** A blocked command runs again. Its user may have lost a permission meanwhile, and the node a key. */
        UNBLOCKED(Stage.ACL, Stage.CLUSTER),
        /** EXEC runs a command. Its user may have lost a permission since it was queued. */
        QUEUED(Stage.ACL),
        /** A script that declares flags is about to start. */
        SCRIPT(Stage.MEMORY, Stage.DISK, Stage.REPLICATION),
        /** A script calls a command. */
        SCRIPT_CALL(Stage.ACL, Stage.CLUSTER),
        /** A script that has not yet written calls a command that adds data. */
        SCRIPT_GROWTH(Stage.MEMORY),
        /** A script that has not yet written calls a command. Once it has, it must be able to finish. */
        SCRIPT_BEFORE_WRITE(Stage.DISK, Stage.REPLICATION);

        @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
        private final List<Stage> stages;

        Checkpoint(Stage... stages) {
            this.stages = List.of(stages);
        }
    }

    private final Map<Stage, Gate> gatesByStage = new EnumMap<>(Stage.class);
    private final Map<Checkpoint, Gate[]> gatesByCheckpoint = new EnumMap<>(Checkpoint.class);
    private boolean hasGates;

    /** Turns the gate of a stage on, or with null off. */
    public void setGate(Stage stage, @Nullable Gate gate) {
        gatesByStage.compute(stage, (unused, previous) -> gate);
        for (Checkpoint checkpoint : Checkpoint.values()) {
            Map<Stage, Gate> asked = new EnumMap<>(gatesByStage);
            asked.keySet().retainAll(checkpoint.stages);
            gatesByCheckpoint.put(
                    checkpoint, asked.isEmpty() ? null : asked.values().toArray(new Gate[0]));
        }
        hasGates = !gatesByStage.isEmpty();
    }

    /** The gate of a stage, if it is on. */
    public @Nullable Gate gate(Stage stage) {
        return gatesByStage.get(stage);
    }

    public boolean hasGates() {
        return hasGates;
    }

    /** Throws {@link CommandException} if a gate refuses the command. At a REQUEST a gate may also postpone the session. */
    public void check(Checkpoint checkpoint, Session session, Command command, Args args) {
        Gate[] gates = hasGates ? gatesByCheckpoint.get(checkpoint) : null;
        if (gates != null) {
            int flags = session.transaction.flagsOf(command, command.flagBits(args));
            for (int i = 0; i < gates.length && !session.postponed; i++) {
                gates[i].check(session, command, args, flags);
            }
        }
    }
}
