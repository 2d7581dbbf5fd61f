package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.engine.Session;

/**
 * Reads scores, weights and coordinates, which Redis also takes in hexadecimal and Valkey does not. Each method is told whether
 * the number belongs to a write, which a Valkey replica would then refuse.
 */
public final class Scores {
    private Scores() {}

    public static double parse(Session client, Bytes text, boolean writes, CommandException failure) {
        double value = parseOrNaN(client, text, writes);
        if (Double.isNaN(value)) {
            throw failure;
        }
        return value;
    }

    public static double parseOrNaN(Session client, Bytes text, boolean writes) {
        double value = Doubles.parse(text);
        return Double.isNaN(value) ? hexadecimal(client, text, writes) : value;
    }

    /** Gives NaN for any other text, and if the server presented refuses it. */
    static double hexadecimal(Session client, Bytes text, boolean writes) {
        if (!client.engine().dialect().readsHexadecimalScores()
                && !client.keyspace().isReplaying()) {
            return Double.NaN;
        }
        double value = Doubles.parseHexadecimal(text);
        if (writes && !Double.isNaN(value)) {
            client.engine().mixedReplication().unknownToValkey("a hexadecimal number");
        }
        return value;
    }
}
