package dev.cinnabar.server.extension;

import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One run of a command: its arguments and its way to the data. It is good until the handler returns, and so are the values and
 * views that it gives. Arguments are numbered from the command's name at 0, and a key is named by the number of its argument.
 *
 * <p>A handler {@linkplain #read reads} its keys, checks everything, and only then calls {@link #update} or {@link #put}. The server
 * does the rest when the handler returns: it counts the memory, tells WATCH, client-side caches and subscribers, and records the
 * command as it came for the append-only log and the replicas.
 */
public interface Call {
    /** Returns the number of words in the request, with the command's name. */
    int count();

    /** Returns a view of an argument, or throws a syntax error if there is none at that index. */
    Slice at(int index);

    /** Returns an argument, read as UTF-8. */
    String text(int index);

    /** Returns an argument in lower case, for a switch over options. */
    String keyword(int index);

    /** Returns whether there is an argument at {@code index} and it is {@code word}, given in lower case, in any letter case. */
    boolean is(int index, String word);

    /** Returns an argument as an integer, or throws the usual error. */
    long longAt(int index);

    /** Returns an argument as an integer, or throws {@code failure}. */
    long longAt(int index, ErrorReply failure);

    /** Returns an argument as a number, which may be infinite but is never NaN, or throws {@code failure}. */
    double doubleAt(int index, ErrorReply failure);

    /** Returns the number of the client's database. */
    int database();

    /** Returns whether the command comes from a primary or the log. It was accepted once, so no local limit may refuse it. */
    boolean isReplayed();

    /** Returns whether a key exists, whatever its type. */
    boolean exists(int key);

    /** Returns whether a key exists and has this type. */
    boolean holds(int key, DataType<?> type);

    /** Returns a key's value, which must not be changed, or null if there is none. Another type is a WRONGTYPE error. */
    <V> @Nullable V read(int key, DataType<V> type);

    /**
     * Returns the value of a key that exists, for the handler to change in place. It is the object that {@link #read} has just
     * given for that key. Call this before the first change, and only once a change is certain; calling it again costs little.
     *
     * @param event the name of the keyspace notification, or null for none
     * @throws ErrorReply if the key is absent or has another type, or if there is no memory for the reply
     */
    <V> V update(int key, DataType<V> type, @Nullable String event);

    /**
     * Gives a key a value that no other key has, and which the handler may go on changing. An expiry time stays. If the handler
     * throws, the key is left as it was.
     *
     * @param event the name of the keyspace notification, or null for none
     * @throws ErrorReply if the key has another type, or if there is no memory for the reply
     */
    <V> void put(int key, DataType<V> type, V value, @Nullable String event);

    /**
     * Deletes a key of any type, which need not be an argument, and returns whether it existed.
     *
     * @param event the name of the keyspace notification, or null for the usual {@code del}
     */
    boolean delete(Slice key, @Nullable String event);

    /** Throws the OOM error unless there is room for this much more data. Call it before a large allocation or a change. */
    void reserve(long bytes);

    /** As {@link #reserve}, for a command that may do less than it was asked. */
    boolean hasRoomFor(long bytes);

    /** Reports a change to a {@link SavedState}, so that the command reaches the log and the replicas. */
    void stateChanged();

    /** Returns whether there is a log or a replica, so that a {@link #replicateAs} is worth preparing. */
    boolean isReplicated();

    /**
     * Records a command, given with its name, in place of this one: for an effect that depends on the time, chance or a setting.
     * It can be called several times. An empty list records nothing, for an update that came to nothing.
     */
    void replicateAs(List<? extends Slice> command);

    /** Returns whether the client's user may run this command and read a key that is not among its arguments. */
    boolean mayRead(Slice key);

    /** Returns whether the client's user may run this command and change or delete a key that is not among its arguments. */
    boolean mayWrite(Slice key);

    /** Returns whether the client may be kept waiting. It may not in a transaction or a script, or when replayed. */
    boolean mayWait();

    /**
     * Keeps the client waiting, in place of a reply, while other clients go on. Once {@code work} has completed, on any thread
     * and normally or not, {@code then} runs as the command, with the same arguments. It may wait again. It does not run if the
     * client has left.
     *
     * @throws IllegalStateException unless the client {@link #mayWait}
     */
    void await(CompletionStage<?> work, CommandHandler then);
}
