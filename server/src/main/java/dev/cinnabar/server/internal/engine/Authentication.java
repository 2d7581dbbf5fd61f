package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import org.jspecify.annotations.Nullable;

/** Decides who may run commands at all. The users themselves, and their rights, belong to a {@link Policy}. */
public final class Authentication {
    /** Knows the users. */
    public interface Policy {
        boolean hasUser(String name);

        boolean defaultUserHasPassword();

        /** Whether the user may log in with this password. */
        boolean accepts(Session session, Bytes user, Bytes password);

        /** Whether the session's user may run a request. Unlike the gate, it leaves no trace. */
        boolean permits(Session session, Command command, Args args);

        boolean permitsAnyKey(Session session, Args args);

        boolean permitsKey(Session session, Args args, Bytes key, KeyAccess access);
    }

    private @Nullable Policy policy;
    private boolean required;

    public void use(Policy users) {
        policy = users;
    }

    public Policy policy() {
        return requireNonNull(policy);
    }

    /** Whether a new connection must authenticate. */
    public boolean isRequired() {
        return required;
    }

    public void setRequired(boolean value) {
        required = value;
    }

    /** Gives a new or reset session its starting rights. */
    public void admit(Session session) {
        session.details().user = "default";
        session.setAuthenticated(!required);
    }

    public boolean blocks(Session session) {
        return !session.isAuthenticated() && required;
    }

    /** Whether the session's user may read every key through a request, as the patterns of SORT do. */
    public boolean permitsAnyKey(Session session, Args args) {
        return policy().permitsAnyKey(session, args);
    }

    /** Whether the session's user may, through a request, use a key that it does not name. */
    public boolean permitsKey(Session session, Args args, Bytes key, KeyAccess access) {
        return policy().permitsKey(session, args, key, access);
    }

    public void authenticate(Session session, Bytes user, Bytes attempt) {
        if (!policy().accepts(session, user, attempt)) {
            throw new CommandException("WRONGPASS invalid username-password pair or user is disabled.");
        }
        session.details().user = user.toString();
        session.setAuthenticated(true);
    }
}
