package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Why a session is blocked, and until when. */
public final class Wait {
    final Session session;
    final long deadline;
    final Consumer<Reply> onTimeout;
    final List<DatabaseKey> keys = new ArrayList<>(1);

    @Nullable
    ValueType type;

    @Nullable
    Args retry;

    @Nullable
    Command command;

    /** What a parked command does next. */
    @Nullable
    Handler next;

    boolean wakesOnDeletion;
    boolean retrying;
    long retryAt = Table.NEVER;

    Wait(Session session, long deadline, Consumer<Reply> onTimeout) {
        this.session = session;
        this.deadline = deadline;
        this.onTimeout = onTimeout;
    }

    /** Runs the command again also when a key is deleted or changes its type, so that it can fail. */
    public void alsoWakeOnDeletion() {
        wakesOnDeletion = true;
    }

    public boolean wakesOnDeletion() {
        return wakesOnDeletion;
    }

    public @Nullable Handler next() {
        return next;
    }

    public List<DatabaseKey> keys() {
        return keys;
    }

    /** In Unix milliseconds, or {@link Table#NEVER}. */
    public long deadline() {
        return deadline;
    }
}
