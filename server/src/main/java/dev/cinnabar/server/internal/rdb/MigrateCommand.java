package dev.cinnabar.server.internal.rdb;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** MIGRATE. It is atomic, so the server waits for the target, each time for at most the given time-out. */
public final class MigrateCommand implements CommandFamily {
    private static final int FIRST_OPTION = 6;
    private static final int DEFAULT_TIMEOUT_MILLIS = 1000;

    private final Rdb rdb;

    public MigrateCommand(Rdb rdb, Info info) {
        this.rdb = rdb;
        info.add(Info.Section.STATS, fields -> fields.add("migrate_cached_sockets", 0));
    }

    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.KEYSPACE);
        table.add("migrate", -6, "Moves keys to another server")
                .usage("<host> <port:int> (<key> | \"\") <db:int> <timeout:int> [COPY] [REPLACE]"
                        + " [AUTH <password> | AUTH2 <username> <password>] [KEYS <key> ...]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(Flag.WRITE, Flag.DOES_IO)
                .categories(Category.DANGEROUS)
                .key(3, KeyAccess.TAKES)
                .keys(new KeySpec.Keyword("keys", -2, KeySpec.Extent.ALL, KeyAccess.TAKES))
                .keysFoundBy(MigrateCommand::findKeys)
                .run(this::migrate);
    }

    private static void findKeys(Args args, KeySpec.Visitor visitor) {
        int at = FIRST_OPTION;
        while (at < args.count() && !args.is(at, "keys")) {
            at += args.is(at, "auth") ? 2 : args.is(at, "auth2") ? 3 : 1;
        }
        if (at >= args.count()) {
            visitor.key(3, KeyAccess.TAKES);
        } else if (args.at(3).length() == 0) {
            for (int i = at + 1; i < args.count(); i++) {
                visitor.key(i, KeyAccess.TAKES);
            }
        }
    }

    private void migrate(Session client, Args args, Reply reply) {
        Options options = new Options(args);
        long timeout = args.longAt(5);
        Args select = Args.of("SELECT", Long.toString(args.longAt(4)));
        Set<Bytes> keys = new LinkedHashSet<>();
        findKeys(args, (index, access) -> keys.add(args.at(index)));
        keys.removeIf(key -> client.db().read(key) == null);
        if (keys.isEmpty()) {
            reply.simple("NOKEY");
            return;
        }
        List<Bytes> moved = new ArrayList<>();
        try (MigrationTarget target = new MigrationTarget(timeout <= 0 ? DEFAULT_TIMEOUT_MILLIS : timeout)) {
            target.connect(args.text(1), args.intAt(2));
            if (!options.authentication.isEmpty()) {
                target.send(Args.of(options.authentication));
                require(target.readLine());
            }
            // The keys are sent only after SELECT has succeeded, so that they cannot land in another database.
            target.send(select);
            require(target.readLine());
            List<Bytes> unreadable = new ArrayList<>();
            Dialect own = rdb.dialect();
            String firstError = restore(client, target, keys, options, own, moved, unreadable);
            if (!unreadable.isEmpty()) {
                Dialect other = own.pick(Dialect.VALKEY, Dialect.REDIS);
                String error = restore(client, target, unreadable, options, other, moved, null);
                firstError = firstError.isEmpty() ? error : firstError;
            }
            require(firstError.isEmpty() ? "+OK" : firstError);
        } catch (IOException e) {
            throw new CommandException("IOERR error or timeout talking to target instance: " + e.getMessage());
        } finally {
            if (!options.copy && !moved.isEmpty()) {
                moved.forEach(client.db()::delete);
                client.journalAs("DEL", moved);
            }
        }
        reply.ok();
    }

    /**
     * Sends the keys, adds those that arrived to {@code moved}, and returns the first error, if any. A hash whose expiring fields
     * the target cannot read in this spelling goes to {@code unreadable} instead, to be tried in the other.
     */
    private String restore(
            Session client,
            MigrationTarget target,
            Collection<Bytes> keys,
            Options options,
            Dialect spelling,
            List<Bytes> moved,
            @Nullable List<Bytes> unreadable)
            throws IOException {
        for (Bytes key : keys) {
            target.send(restoration(requireNonNull(client.db().inspect(key)), client.now(), options.replace, spelling));
        }
        String firstError = "";
        for (Bytes key : keys) {
            String answer = target.readLine();
            if (answer.equals("+OK")) {
                moved.add(key);
            } else if (unreadable != null
                    && answer.contains("payload version")
                    && requireNonNull(client.db().inspect(key)).fieldsDueAt() != Table.NEVER) {
                unreadable.add(key);
            } else if (firstError.isEmpty()) {
                firstError = answer;
            }
        }
        return firstError;
    }

    private Args restoration(Entry entry, long now, boolean replace, Dialect spelling) {
        long ttl = entry.expires() ? Math.max(1, entry.expiresAt() - now) : 0;
        Args request = Args.of(List.of(Bytes.of("RESTORE"), entry.key(), Bytes.of(ttl), rdb.dump(entry, spelling)));
        if (replace) {
            request.add(Bytes.of("REPLACE"));
        }
        return request;
    }

    private static void require(String answer) {
        if (!answer.equals("+OK")) {
            throw Errors.of("Target instance replied with error: " + answer.replaceFirst("^-", ""));
        }
    }

    private static final class Options {
        final List<Bytes> authentication = new ArrayList<>();
        boolean copy;
        boolean replace;

        Options(Args args) {
            int at = FIRST_OPTION;
            while (at < args.count() && !args.is(at, "keys")) {
                String option = args.keyword(at++);
                switch (option) {
                    case "copy" -> copy = true;
                    case "replace" -> replace = true;
                    case "auth", "auth2" -> {
                        authentication.clear();
                        authentication.add(Bytes.of("AUTH"));
                        for (int left = option.equals("auth") ? 1 : 2; left > 0; left--) {
                            authentication.add(args.at(at++));
                        }
                    }
                    default -> throw Errors.SYNTAX;
                }
            }
            if (at < args.count() && args.at(3).length() > 0) {
                throw Errors.of("When using MIGRATE KEYS option, the key argument must be set to the empty string");
            }
        }
    }
}
