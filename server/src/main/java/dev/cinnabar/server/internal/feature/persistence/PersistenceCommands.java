package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.feature.admin.DebugCommand;
import java.io.IOException;

/** SAVE, BGSAVE, LASTSAVE and BGREWRITEAOF, and DEBUG's ways to reload. */
public final class PersistenceCommands implements CommandFamily {
    private static final CommandException ALREADY_SAVING = Errors.of("Background save already in progress");

    private final Persistence persistence;
    private final RdbSaver saves;
    private final AppendLog log;

    public PersistenceCommands(Persistence persistence, DebugCommand debug) {
        this.persistence = persistence;
        this.saves = persistence.saves;
        this.log = persistence.log;
        debug.add("reload", -2, "[NOSAVE]", "Saves the RDB file and loads it again", this::reload);
        debug.add("loadaof", 2, "", "Replaces the data with what the append-only log holds", this::loadLog);
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("save", 1, "Writes the RDB file while all clients wait")
                .flags(Flag.ADMIN, Flag.NOSCRIPT, Flag.NO_ASYNC_LOADING, Flag.NO_MULTI)
                .run((client, args, reply) -> {
                    if (saves.isRunning()) {
                        throw ALREADY_SAVING;
                    }
                    attempt(saves::saveNow);
                    reply.ok();
                });
        table.add("bgsave", -1, "Writes the RDB file in the background")
                .usage("[SCHEDULE|CANCEL]")
                .flags(Flag.ADMIN, Flag.NOSCRIPT, Flag.NO_ASYNC_LOADING)
                .run(this::saveInBackground);
        table.add("lastsave", 1, "Returns the time of the last successful save")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(Flag.LOADING, Flag.STALE, Flag.FAST)
                .categories(Category.ADMIN, Category.DANGEROUS)
                .run((client, args, reply) -> reply.integer(saves.lastSaveSeconds()));
        table.add("bgrewriteaof", 1, "Compacts the append-only log in the background")
                .flags(Flag.ADMIN, Flag.NOSCRIPT, Flag.NO_ASYNC_LOADING)
                .run(this::rewrite);
    }

    private void saveInBackground(Session client, Args args, Reply reply) {
        if (args.count() == 2 && args.is(1, "cancel")) {
            if (!saves.isRequested()) {
                throw Errors.of("Background saving is currently not in progress or scheduled");
            }
            reply.simple(saves.isRunning() ? "Background saving cancelled" : "Scheduled background saving cancelled");
            saves.cancel();
            return;
        } else if (args.count() > 2 || (args.count() == 2 && !args.is(1, "schedule"))) {
            throw Errors.SYNTAX;
        } else if (saves.isRunning()) {
            throw ALREADY_SAVING;
        }
        if (!saves.isRequested()) {
            attempt(saves::saveInBackground);
        }
        if (!saves.isRequested()) {
            throw Errors.of("Can't start saving. Check logs.");
        }
        reply.simple(saves.isRunning() ? "Background saving started" : "Background saving scheduled");
    }

    private void rewrite(Session client, Args args, Reply reply) {
        if (log.isRewriting()) {
            throw Errors.of("Background append only file rewriting already in progress");
        }
        attempt(log::rewriteInBackground);
        if (!log.isRewriting()) {
            throw Errors.of(
                    "Can't execute an AOF background rewriting. Please check the server logs for more information.");
        }
        reply.simple("Background append only file rewriting " + (log.hasBegunRewrite() ? "started" : "scheduled"));
    }

    private void reload(Session client, Args args, Reply reply) {
        boolean savesFirst = args.count() == 2;
        if (!savesFirst && (args.count() > 3 || !args.is(2, "nosave"))) {
            throw Errors.of("DEBUG RELOAD only supports the NOSAVE option");
        }
        requireIdle(client);
        if (savesFirst) {
            attempt(saves::saveNow);
        }
        attempt(() -> {
            persistence.folder.lock();
            persistence.recovery.loadRdb(saves.file(), true);
        });
        if (!savesFirst) {
            persistence.dataReplaced();
        }
        client.engine().journal().setRewritten(true);
        reply.ok();
    }

    private void loadLog(Session client, Args args, Reply reply) {
        requireIdle(client);
        attempt(() -> {
            persistence.folder.lock();
            log.settle();
            Manifest manifest = persistence.logFiles.read();
            persistence.recovery.loadLog(manifest, false, true);
        });
        saves.markClean();
        client.engine().journal().setRewritten(true);
        reply.ok();
    }

    private void requireIdle(Session client) {
        if (persistence.loading().isActive() || client.engine().dispatcher().isNested()) {
            throw Errors.of("Can't reload during a load or inside a transaction");
        }
    }

    private static void attempt(IoAction work) {
        try {
            work.run();
        } catch (IOException e) {
            throw Errors.of(DataFolder.describe(e));
        }
    }
}
