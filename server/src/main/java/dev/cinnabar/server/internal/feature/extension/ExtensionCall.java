package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.Scores;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Wait;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One run of an extension's command. Changes are gathered, and stored and reported when the handler has returned: only then is
 * a value's size known, and a new value of a handler that throws is simply dropped.
 */
final class ExtensionCall implements Call {
    /** Less than this is left to the check of memory before each command. */
    private static final int LARGE_BYTES = 64 * 1024;

    private final HandlerAdapter command;
    private final CheckedReply reply = new CheckedReply();
    private final OpenKey firstOpened = new OpenKey();
    private @Nullable Args args;

    /** The key that was looked up last, so that a read and an update find it once. */
    private @Nullable OpenKey recent;

    private @Nullable OpenKey firstChanged;
    private @Nullable Map<Bytes, OpenKey> moreChanged;

    /** Keys that have been stored or deleted. */
    private @Nullable List<Bytes> settled;

    private @Nullable List<List<Bytes>> replacements;
    private @Nullable Runnable waiting;
    private boolean stateChanged;

    ExtensionCall(HandlerAdapter command) {
        this.command = command;
    }

    ReplyWriter begin(Session client, Args request, Reply target) {
        args = request;
        reply.begin(client, target);
        return reply;
    }

    /** Readies it for another run. Until then it keeps nothing alive, and any use of it fails. */
    void end() {
        reply.end();
        firstOpened.close();
        args = null;
        recent = null;
        firstChanged = null;
        moreChanged = null;
        settled = null;
        replacements = null;
        waiting = null;
        stateChanged = false;
    }

    private Session client() {
        return reply.client();
    }

    private Args args() {
        return requireNonNull(args, "the command has ended");
    }

    @Override
    public int count() {
        return args().count();
    }

    @Override
    public Slice at(int index) {
        return args().at(index);
    }

    @Override
    public String text(int index) {
        return args().text(index);
    }

    @Override
    public String keyword(int index) {
        return args().keyword(index);
    }

    @Override
    public boolean is(int index, String word) {
        return args().is(index, word);
    }

    @Override
    public long longAt(int index) {
        return args().longAt(index);
    }

    @Override
    public long longAt(int index, ErrorReply failure) {
        return Numbers.parse(args().at(index), failure);
    }

    @Override
    public double doubleAt(int index, ErrorReply failure) {
        double value = Scores.parseOrNaN(client(), args().at(index), false);
        if (Double.isNaN(value)) {
            throw failure;
        }
        return value;
    }

    @Override
    public int database() {
        return client().databaseIndex();
    }

    @Override
    public boolean isReplayed() {
        return client().kind() == Session.Kind.PRIMARY;
    }

    @Override
    public boolean exists(int key) {
        return open(args().at(key)).exists();
    }

    @Override
    public boolean holds(int key, DataType<?> type) {
        StoredType<?> found = open(args().at(key)).type;
        return found != null && found.definition == type;
    }

    @Override
    public <V> @Nullable V read(int key, DataType<V> type) {
        return open(args().at(key)).value(type);
    }

    @Override
    public <V> V update(int key, DataType<V> type, @Nullable String event) {
        OpenKey open = open(args().at(key));
        V value = open.value(type);
        if (value == null) {
            throw Errors.NO_SUCH_KEY;
        }
        if (!open.changed) {
            beforeChange();
            open.edit();
            addChanged(open);
        }
        open.noteChange(event);
        return value;
    }

    @Override
    public <V> void put(int key, DataType<V> type, V value, @Nullable String event) {
        OpenKey open = open(args().at(key));
        beforeChange();
        open.replace(command.types.of(type), requireNonNull(value));
        if (!open.changed) {
            addChanged(open);
        }
        open.noteChange(event);
    }

    @Override
    public boolean delete(Slice key, @Nullable String event) {
        OpenKey open = open(Bytes.view(key).copy());
        if (!open.exists()) {
            return false;
        }
        beforeChange();
        noteSettled(open.name());
        if (open.changed) {
            open.commit(client().db());
            if (open == firstChanged) {
                firstChanged = null;
            } else {
                requireNonNull(moreChanged).remove(open.name());
            }
        }
        recent = null;
        requireNonNull(open.entry)
                .delete(
                        event == null
                                ? KeyEvent.DEL
                                : open.type == null ? KeyEvent.Kind.MODULE.event(event) : open.type.event(event));
        return true;
    }

    private OpenKey open(Bytes name) {
        OpenKey open = recent;
        if (open != null && open.isFor(name)) {
            return open;
        }
        open = firstChanged != null && firstChanged.name().equals(name)
                ? firstChanged
                : moreChanged == null ? null : moreChanged.get(name);
        if (open == null) {
            Database database = client().db();
            open = firstOpened.isOpen() ? new OpenKey() : firstOpened;
            open.open(name, command.writes ? database.write(name) : database.read(name), command.types);
        }
        recent = open;
        return open;
    }

    private void requireWriteFlag() {
        if (!command.writes) {
            throw new IllegalStateException("a command that changes data needs the flag WRITE");
        }
    }

    private void beforeChange() {
        requireWriteFlag();
        reply.reserve(Reply.SHORT_BYTES + (long) Reply.FRAMING_BYTES * args().count());
    }

    private void addChanged(OpenKey open) {
        if (firstChanged == null && moreChanged == null) {
            firstChanged = open;
        } else {
            moreChanged = moreChanged == null ? new LinkedHashMap<>() : moreChanged;
            moreChanged.put(open.name(), open);
        }
    }

    private void noteSettled(Bytes key) {
        settled = settled == null ? new ArrayList<>() : settled;
        settled.add(key);
    }

    @Override
    public void reserve(long bytes) {
        if (!hasRoomFor(bytes)) {
            throw Errors.OUT_OF_MEMORY;
        }
    }

    @Override
    public boolean hasRoomFor(long bytes) {
        if (bytes < LARGE_BYTES) {
            return true;
        }
        long free =
                client().engine().memory().dataCeiling() - client().keyspace().usedBytes();
        return (isReplayed() || bytes <= free) && Heap.hasRoomFor(bytes);
    }

    @Override
    public void stateChanged() {
        requireWriteFlag();
        stateChanged = true;
        client().keyspace().countChange();
    }

    @Override
    public boolean isReplicated() {
        return client().isJournalled();
    }

    @Override
    public void replicateAs(List<? extends Slice> words) {
        requireWriteFlag();
        if (isReplicated()) {
            List<Bytes> copies = new ArrayList<>(words.size());
            words.forEach(word -> copies.add(new Bytes(word.toArray())));
            replacements = replacements == null ? new ArrayList<>() : replacements;
            replacements.add(copies);
        }
    }

    @Override
    public boolean mayRead(Slice key) {
        return client().engine().authentication().permitsKey(client(), args(), Bytes.view(key), KeyAccess.READS);
    }

    @Override
    public boolean mayWrite(Slice key) {
        return client().engine().authentication().permitsKey(client(), args(), Bytes.view(key), KeyAccess.DELETES);
    }

    @Override
    public boolean mayWait() {
        return client().mayBlock()
                && !isReplayed()
                && !client().engine().dispatcher().isNested();
    }

    @Override
    public void await(CompletionStage<?> work, CommandHandler then) {
        if (!mayWait()) {
            throw new IllegalStateException("the client may not be kept waiting");
        }
        reply.skip();
        waiting = () -> {
            Engine engine = client().engine();
            Wait wait = engine.waits().park(client(), args());
            Handler next = (session, request, answer) -> command.run(then, session, request, answer);
            var unused = work.whenComplete((result, failure) ->
                    engine.scheduler().post(() -> engine.waits().resume(wait, next)));
        };
    }

    /** Stores and reports the changes of a handler that has returned. */
    void finish() {
        if (!reply.isComplete()) {
            throw new IllegalStateException("the reply is incomplete");
        }
        if (firstChanged != null) {
            firstChanged.commit(client().db());
            if (client().engine().mixedReplication().feedsValkey()) {
                client().engine().mixedReplication().extensionHasWritten();
            }
        }
        if (moreChanged != null || replacements != null || waiting != null) {
            finishRest();
        }
    }

    private void finishRest() {
        if (firstChanged != null) {
            noteSettled(firstChanged.name());
        }
        for (OpenKey open : moreChanged == null ? List.<OpenKey>of() : moreChanged.values()) {
            open.commit(client().db());
            noteSettled(open.name());
        }
        if (replacements != null) {
            Journal journal = client().engine().journal();
            replacements.stream()
                    .filter(words -> !words.isEmpty())
                    .forEach(words -> journal.rewrite(client().databaseIndex(), words));
            journal.setRewritten(true);
        }
        if (waiting != null) {
            waiting.run();
        }
    }

    /**
     * Settles a command that has failed. What it changed in place cannot be undone, and running it again might end otherwise, so
     * the journal gets the values themselves. If that cannot be done, the log and the replicas start again from a snapshot.
     */
    void abort() {
        List<OpenKey> changed = new ArrayList<>(moreChanged == null ? List.of() : moreChanged.values());
        if (firstChanged != null) {
            changed.add(0, firstChanged);
        }
        try {
            for (OpenKey open : changed) {
                if (open.edited) {
                    open.keepEditedValue();
                    open.commit(client().db());
                    noteSettled(open.name());
                }
            }
            if (settled != null && !stateChanged && client().isJournalled()) {
                settled.forEach(key -> command.types.journalValue(client(), key));
            }
        } catch (RuntimeException | Error e) {
            client().keyspace().countChange();
            client().engine().journal().loseUnit();
            client().engine().log().failure("Cannot record what a failed command has changed", e);
        }
    }
}
