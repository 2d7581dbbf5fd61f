package dev.cinnabar.server.internal.feature.acl;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.config.SettingText;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Authentication;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandId;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The users of a server, and the gate that enforces their permissions. The gate is off while no user is restricted. */
public final class Acl implements Authentication.Policy, Gate {
    static final String DEFAULT_USER = "default";

    private enum ChannelDefault {
        ALLCHANNELS,
        RESETCHANNELS
    }

    private final Engine engine;
    private final Setting<String> password;
    private final Setting<ChannelDefault> channelDefault;
    private final DenialLog log;
    private final UserFiles files;
    private Map<String, User> users = new HashMap<>();

    public Acl(Engine engine) {
        this.engine = engine;
        Config config = engine.config();
        password = config.shared().password.onChange(this::applyPassword);
        channelDefault = config.choice("acl-pubsub-default", ChannelDefault.RESETCHANNELS);
        log = new DenialLog(engine);
        files = new UserFiles(config, this);
        engine.authentication().use(this);
        engine.lifecycle().onStart(() -> replaceAll(files.readAtStart()));
    }

    public CommandFamily commands() {
        return new AclCommands(this, log, files);
    }

    @Override
    public boolean permitsAnyKey(Session session, Args args) {
        if (engine.admission().gate(Gate.Stage.ACL) == null || session.isTrusted()) {
            return true;
        }
        Command command = requireNonNull(engine.commands().find(args));
        return userOf(session).mayReadAnyKey(command, args, session.databaseIndex());
    }

    @Override
    public boolean permitsKey(Session session, Args args, Bytes key, KeyAccess access) {
        if (engine.admission().gate(Gate.Stage.ACL) == null || session.isTrusted()) {
            return true;
        }
        Command command = requireNonNull(engine.commands().find(args));
        return userOf(session).mayUse(key, access, command, args, session.databaseIndex());
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        Denial denial = session.isTrusted() ? null : judge(userOf(session), session, command, args);
        if (denial != null) {
            Session client = session.client();
            log.add(session, denial.reason(), denial.object(command, args), client.details().user);
            boolean inExec = session.transaction().isOpen() && session.isExecuting();
            throw new CommandException(
                    "NOPERM " + (inExec ? denial.messageAtExec() : denial.message(client.details().user, command)));
        }
    }

    @Override
    public boolean permits(Session session, Command command, Args args) {
        return session.isTrusted() || judge(userOf(session), session, command, args) == null;
    }

    @Override
    public boolean hasUser(String name) {
        return users.containsKey(name);
    }

    @Override
    public boolean defaultUserHasPassword() {
        return !requireNonNull(users.get(DEFAULT_USER)).takesAnyPassword();
    }

    @Override
    public boolean accepts(Session session, Bytes name, Bytes attempt) {
        User user = users.get(name.toString());
        if (user != null && user.accepts(attempt)) {
            return true;
        }
        Command command = session.lastCommand();
        boolean isHello = command != null && command.id() == CommandId.HELLO;
        log.add(session, Denial.Reason.AUTH, Bytes.of(isHello ? "HELLO" : "AUTH"), name.toString());
        return false;
    }

    /** Checks a request against the database that it would run in, which a queued SELECT may have changed. */
    private static @Nullable Denial judge(User user, Session session, Command command, Args args) {
        int selected = session.isExecuting() ? -1 : session.transaction().selectedDatabase();
        return user.judge(command, args, selected < 0 ? session.databaseIndex() : selected);
    }

    private User userOf(Session session) {
        String name = session.client().details().user;
        User user = users.get(name);
        return user == null ? newUser(name) : user; // deleted in the middle of its own transaction
    }

    @Nullable
    User find(String name) {
        return users.get(name);
    }

    /** In order of name. */
    Collection<User> all() {
        return new TreeMap<>(users).values();
    }

    /** A user who may do nothing yet, and is not registered. */
    User newUser(String name) {
        return new User(name, engine, () -> channelDefault.get() == ChannelDefault.ALLCHANNELS);
    }

    /** The default user when no rule describes it: it may do everything, and its password is {@code requirepass}. */
    User plainDefaultUser() {
        User user = newUser(DEFAULT_USER);
        user.enableAll();
        user.setOnlyPassword(SettingText.bytes(password.get()));
        return user;
    }

    void put(User user) {
        users.put(user.name(), user);
        enforce();
    }

    boolean remove(String name) {
        boolean existed = users.remove(name) != null;
        if (existed) {
            enforce();
        }
        return existed;
    }

    void replaceAll(Map<String, User> loaded) {
        users = new HashMap<>(loaded);
        if (!hasUser(DEFAULT_USER)) {
            users.put(DEFAULT_USER, plainDefaultUser());
        }
        enforce();
    }

    private void applyPassword() {
        requireNonNull(users.get(DEFAULT_USER)).setOnlyPassword(SettingText.bytes(password.get()));
        enforce();
    }

    private void enforce() {
        User defaultUser = requireNonNull(users.get(DEFAULT_USER));
        engine.authentication().setRequired(!defaultUser.isEnabled() || !defaultUser.takesAnyPassword());
        boolean restricted = false;
        for (Iterator<User> rest = users.values().iterator(); !restricted && rest.hasNext(); ) {
            restricted = !rest.next().mayDoAnything();
        }
        engine.admission().setGate(Gate.Stage.ACL, restricted ? this : null);
        for (Session session : engine.sessions().all()) {
            User user = users.get(session.details().user);
            if (user != null && user.mayKeep(session.subscriptions())) {
                continue;
            }
            if (session.isExecuting()) {
                session.closeAfterReply();
            } else {
                engine.sessions().close(session);
            }
        }
    }
}
