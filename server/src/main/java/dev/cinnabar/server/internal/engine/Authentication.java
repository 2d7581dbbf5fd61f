package dev.cinnabar.server.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.config.Config;
import dev.cinnabar.server.internal.config.Setting;
import dev.cinnabar.server.internal.error.CommandException;
import dev.cinnabar.server.internal.resp.Args;
import java.security.MessageDigest;

/** Decides who may run commands: with {@code requirepass} set, only those who know it. */
public final class Authentication {
    private final Setting<String> password;

    Authentication(Config config) {
        password = config.text("requirepass", "").with(Setting.Trait.SECRET);
    }

    /** Whether a new connection must authenticate. */
    public boolean isRequired() {
        return !password.get().isEmpty();
    }

    /** Gives a new or reset session its starting rights. */
    public void admit(Session session) {
        session.setAuthenticated(!isRequired());
    }

    public boolean hasUser(String name) {
        return name.equals("default");
    }

    public boolean blocks(Session session) {
        return !session.isAuthenticated() && isRequired();
    }

    /** Whether the session's user may run a request. */
    public boolean permits(Session session, Command command, Args args) {
        return !blocks(session);
    }

    /** Whether the session's user may read every key through a request, as the patterns of SORT do. */
    public boolean permitsAnyKey(Session session, Args args) {
        return !blocks(session);
    }

    public void authenticate(Session session, Bytes user, Bytes attempt) {
        boolean matches = !isRequired()
                || MessageDigest.isEqual(attempt.toArray(), password.get().getBytes(UTF_8));
        if (!matches || !user.toString().equals("default")) {
            throw new CommandException("WRONGPASS invalid username-password pair or user is disabled.");
        }
        session.setAuthenticated(true);
    }
}
