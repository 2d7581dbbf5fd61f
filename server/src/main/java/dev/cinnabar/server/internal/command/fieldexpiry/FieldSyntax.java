package dev.cinnabar.server.internal.command.fieldexpiry;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.engine.Session;

/** Reads the requests that have the word FIELDS. Redis and Valkey each invented these, with their own rules and errors. */
interface FieldSyntax {
    FieldSyntax REDIS = new RedisFieldSyntax();
    FieldSyntax VALKEY = new ValkeyFieldSyntax();

    /** Where the fields start in a request without options. */
    int FIRST_FIELD = 4;

    static FieldSyntax of(Session client) {
        return client.engine().dialect().fieldOptionsStandAnywhere() ? REDIS : VALKEY;
    }

    /** Checks a request that has only a key and fields, such as HTTL's. */
    void checkFields(Session client, Args args, String command);

    /** Reads HEXPIRE, HPEXPIRE, HEXPIREAT or HPEXPIREAT. */
    FieldOptions expiry(Session client, Args args, Deadlines.Form form, String command);

    /** Reads HSETEX, or if not {@code setting} HGETEX. */
    FieldOptions access(Session client, Args args, boolean setting);
}
