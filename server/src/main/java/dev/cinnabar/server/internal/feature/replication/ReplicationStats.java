package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.engine.Info;

/** Replication's fields in the Stats section of INFO. */
final class ReplicationStats {
    long fullSyncs;
    long partialSyncs;
    long refusedPartialSyncs;
    long bytesIn;
    long bytesOut;
    long failedCommands;

    void describe(Info.Fields fields) {
        fields.add("sync_full", fullSyncs);
        fields.add("sync_partial_ok", partialSyncs);
        fields.add("sync_partial_err", refusedPartialSyncs);
        fields.add("total_net_repl_input_bytes", bytesIn);
        fields.add("total_net_repl_output_bytes", bytesOut);
        fields.add("unexpected_error_replies", failedCommands);
    }
}
