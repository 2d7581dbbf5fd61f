package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.ClientCommands;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Keyspace;

/** While a tool copies another server's data in, keys do not expire, and the tool also sees those whose time has passed. */
public final class ImportMode implements CommandFamily, Gate {
    private final Engine engine;
    private final Setting<Boolean> enabled;

    public ImportMode(Engine engine) {
        this.engine = engine;
        enabled = engine.config().flag("import-mode", false).onChange(this::apply);
        engine.lifecycle().onStart(this::apply);
    }

    @Override
    public void define(CommandTable table) {
        table.group("connection", Category.CONNECTION);
        table.add("client|import-source", 3, "Marks the connection as the source of an import")
                .usage("ON|OFF")
                .flags(NOSCRIPT, LOADING, STALE)
                .run((client, args, reply) -> {
                    if (!enabled.get() && !args.is(2, "off")) {
                        throw Errors.of("Server is not in import mode");
                    }
                    client.details().mark(ClientFlag.IMPORT_SOURCE, ClientCommands.isOn(args, 2));
                    reply.ok();
                });
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        boolean isSource = session.details().marks.contains(ClientFlag.IMPORT_SOURCE);
        engine.keyspace().restrainExpiry(this, isSource ? Keyspace.Expiry.IGNORE : Keyspace.Expiry.HIDE);
    }

    private void apply() {
        engine.admission().setGate(Gate.Stage.IMPORT, enabled.get() ? this : null);
        engine.keyspace().restrainExpiry(this, enabled.get() ? Keyspace.Expiry.HIDE : Keyspace.Expiry.DELETE);
    }
}
