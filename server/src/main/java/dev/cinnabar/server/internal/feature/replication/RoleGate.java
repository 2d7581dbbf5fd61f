package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Session;

/** Refuses what a replica may not do, and a primary's writes while it has too few replicas. */
final class RoleGate implements Gate {
    private static final CommandException READ_ONLY =
            new CommandException("READONLY You can't write against a read only replica.");
    private static final CommandException TOO_FEW =
            new CommandException("NOREPLICAS Not enough good replicas to write.");
    private static final CommandException STALE =
            new CommandException("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.");

    private final Replication replication;
    private final Settings settings;

    RoleGate(Replication replication) {
        this.replication = replication;
        settings = replication.settings;
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        if (session.isTrusted()) {
            return;
        }
        boolean writes = Flag.WRITE.isIn(flags);
        PrimaryLink upstream = replication.upstream();
        if (upstream == null) {
            if (writes && replication.replicas.countGood() < settings.minReplicas.get()) {
                throw TOO_FEW;
            }
            return;
        }
        boolean reads = Flag.READONLY.isIn(flags);
        boolean redirected = session.details().followsRedirects
                && (writes || (reads && !session.details().marks.contains(ClientFlag.READ_ONLY)));
        if ((writes || redirected) && replication.failover.isHandingOver() && session.caller() == null) {
            replication.engine.waits().postpone(session); // this server may yet stay the primary
        } else if (redirected) {
            throw new CommandException("REDIRECT " + upstream.address());
        } else if (writes && settings.readOnly.get()) {
            throw READ_ONLY;
        } else if (!upstream.isUp() && (!settings.servesStaleData.get() || replication.withholdsData())) {
            checkStale(session, command, flags);
        }
    }

    private void checkStale(Session session, Command command, int flags) {
        if (Flag.STALE.isIn(flags)) {
            return;
        } else if (session.caller() == null) {
            throw replication.withholdsData()
                    ? new CommandException(
                            "MASTERDOWN Link with MASTER is down and this replica is not a whole copy, as "
                                    + replication.incompleteReason())
                    : STALE;
        } else if (!command.isStandIn()) { // the script as a whole was judged with its request
            throw Errors.of("Can not execute the command on a stale replica");
        }
    }
}
