package dev.cinnabar.server.internal.feature.acl;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** ACL and its subcommands. */
final class AclCommands implements CommandFamily {
    private static final int DEFAULT_PASSWORD_BITS = 256;
    private static final int MAX_PASSWORD_BITS = 4096;
    private static final int DEFAULT_LOG_ENTRIES = 10;

    private final Acl acl;
    private final DenialLog log;
    private final UserFiles files;

    AclCommands(Acl acl, DenialLog log, UserFiles files) {
        this.acl = acl;
        this.log = log;
        this.files = files;
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        admin(table.add("acl|setuser", -3, "Creates or changes a user").tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED))
                .usage("<user> [<rule> ...]")
                .run(this::setUser);
        admin(table.add("acl|deluser", -3, "Removes users, and closes their connections")
                        .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED))
                .usage("<user> ...")
                .run(this::deleteUsers);
        admin(table.add("acl|getuser", 3, "Describes a user")).usage("<user>").run((client, args, reply) -> {
            User user = acl.find(args.text(2));
            if (user == null) {
                reply.nil();
            } else {
                user.describe(reply);
            }
        });
        admin(table.add("acl|users", 2, "Lists the names of the users"))
                .run((client, args, reply) ->
                        reply.bulks(acl.all().stream().map(User::name).toList()));
        admin(table.add("acl|list", 2, "Lists the users as the lines of an ACL file"))
                .run((client, args, reply) -> {
                    reply.array(acl.all().size());
                    acl.all().forEach(user -> reply.bulk(Rules.bytes(user.line())));
                });
        admin(table.add("acl|dryrun", -4, "Tells whether a user may run a command"))
                .usage("<user> <command> [<arg> ...]")
                .run(this::dryRun);
        admin(table.add("acl|log", -2, "Lists or forgets the recent refusals"))
                .usage("[<count:int> | RESET]")
                .run(this::log);
        admin(table.add("acl|load", 2, "Replaces the users with those of the ACL file"))
                .run(this::load);
        admin(table.add("acl|save", 2, "Writes the users to the ACL file").tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED))
                .run(this::save);
        anyone(table.add("acl|whoami", 2, "Returns this connection's user"))
                .run((client, args, reply) -> reply.bulk(client.details().user));
        anyone(table.add("acl|cat", -2, "Lists the categories, or the commands of one"))
                .usage("[<category>]")
                .run(AclCommands::categories);
        anyone(table.add("acl|genpass", -2, "Makes a random password"))
                .usage("[<bits:int>]")
                .run(AclCommands::generatePassword);
    }

    private static Command anyone(Command command) {
        return command.flags(Flag.NOSCRIPT, Flag.LOADING, Flag.STALE);
    }

    private static Command admin(Command command) {
        return anyone(command).flags(Flag.ADMIN);
    }

    private static boolean hasOptionalArgument(Args args) {
        if (args.count() > 3) {
            throw CommandTable.badSubcommand(args);
        }
        return args.count() == 3;
    }

    private void setUser(Session client, Args args, Reply reply) {
        String name = args.text(2);
        if (Rules.hasSpace(name)) {
            throw Errors.of("Usernames can't contain spaces or null characters");
        }
        if (name.isEmpty() || !Bytes.of(name).equals(args.at(2))) {
            throw Errors.of("Usernames must be UTF-8 and not empty");
        }
        User existing = acl.find(name);
        User user = existing == null ? acl.newUser(name) : existing.copy();
        String place = "";
        try {
            List<String> words = IntStream.range(3, args.count())
                    .mapToObj(i -> Rules.of(args.at(i)))
                    .toList();
            for (String rule : Rules.joinSelectors(words)) {
                place = "Error in ACL SETUSER modifier '" + Rules.readable(rule) + "': ";
                user.apply(rule);
            }
        } catch (Rules.Fault fault) {
            throw Errors.of(place + fault.getMessage());
        }
        acl.put(user);
        reply.ok();
    }

    private void deleteUsers(Session client, Args args, Reply reply) {
        List<String> names =
                IntStream.range(2, args.count()).mapToObj(args::text).toList();
        if (names.contains(Acl.DEFAULT_USER)) {
            throw Errors.of("The 'default' user cannot be removed");
        }
        int removed = 0;
        for (String name : names) {
            removed += acl.remove(name) ? 1 : 0;
        }
        reply.integer(removed);
    }

    private void dryRun(Session client, Args args, Reply reply) {
        User user = acl.find(args.text(2));
        if (user == null) {
            throw Errors.of("User '" + args.text(2) + "' not found");
        }
        Args request =
                Args.of(IntStream.range(3, args.count()).mapToObj(args::at).toList());
        Command command = client.engine().commands().find(request);
        if (command == null) {
            throw Errors.of("Command '" + args.text(3) + "' not found");
        }
        if (!command.accepts(request.count())) {
            throw Errors.wrongArity(command.name());
        }
        Denial denial = user.judge(command, request, client.databaseIndex());
        if (denial == null) {
            reply.ok();
        } else {
            reply.bulk(denial.fullMessage(user.name(), command, request));
        }
    }

    private void log(Session client, Args args, Reply reply) {
        if (hasOptionalArgument(args) && args.is(2, "reset")) {
            log.clear();
            reply.ok();
        } else {
            log.describe(reply, args.count() == 3 ? args.longAt(2) : DEFAULT_LOG_ENTRIES);
        }
    }

    private void load(Session client, Args args, Reply reply) {
        requireFile(client);
        try {
            acl.replaceAll(files.read());
        } catch (ConfigException e) {
            throw Errors.of(requireNonNull(e.getMessage()));
        }
        reply.ok();
    }

    private void save(Session client, Args args, Reply reply) {
        requireFile(client);
        try {
            files.save();
        } catch (IOException e) {
            client.engine().log().warning("Could not write the ACL file: " + e);
            throw Errors.of(
                    "There was an error trying to save the ACLs. Please check the server logs for more information");
        }
        reply.ok();
    }

    private void requireFile(Session client) {
        if (!files.hasFile()) {
            throw Errors.of("This " + client.engine().dialect().pick("Redis ", "")
                    + "instance is not configured to use an ACL file. Set 'aclfile' at the start, or keep"
                    + " users in the configuration file with CONFIG REWRITE.");
        }
    }

    private static void categories(Session client, Args args, Reply reply) {
        if (!hasOptionalArgument(args)) {
            reply.bulks(client.engine().commands().categoryNames());
            return;
        }
        String category = args.keyword(2);
        if (!client.engine().commands().hasCategory(category)) {
            throw Errors.of(String.format("Unknown category '%.128s'", args.text(2)));
        }
        reply.bulks(client.engine().commands().all().stream()
                .flatMap(command -> Stream.concat(Stream.of(command), command.subcommands().stream()))
                .filter(command -> command.categoryNames().contains(category))
                .map(Command::name)
                .toList());
    }

    private static void generatePassword(Session client, Args args, Reply reply) {
        long bits = hasOptionalArgument(args) ? args.longAt(2) : DEFAULT_PASSWORD_BITS;
        if (bits <= 0 || bits > MAX_PASSWORD_BITS) {
            throw Errors.of(
                    "ACL GENPASS argument must be the number of bits for the output password, a positive number up to "
                            + MAX_PASSWORD_BITS);
        }
        byte[] random = new byte[(int) (bits + 7) / 8];
        new SecureRandom().nextBytes(random);
        reply.bulk(HexFormat.of().formatHex(random).substring(0, (int) (bits + 3) / 4));
    }
}
