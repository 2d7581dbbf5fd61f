package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.ServerErrorException;
import java.io.IOException;

/** A failed attempt to connect. Its message is the address and the reason, as a user should read them. */
final class ConnectFailure extends IOException {
    private static final long serialVersionUID = 1;

    ConnectFailure(Connection connection, Throwable cause) {
        super(connection + ": " + reason(cause), cause);
    }

    /** A server's error stands by itself. Other exceptions often say little without their class. */
    static String reason(Throwable failure) {
        Throwable root = Connector.rootCause(failure);
        return root instanceof ServerErrorException ? String.valueOf(root.getMessage()) : root.toString();
    }
}
