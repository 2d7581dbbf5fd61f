package dev.cinnabar.server.extension;

import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Takes an extension's declarations for one server, during {@link Extension#install}. */
public interface Registry {
    /**
     * Declares a command, or as {@code json.debug|memory} a subcommand, whose HELP then comes by itself. If the name is taken, the
     * command that had it stays. The server then refuses to start if the extension came from its builder, and otherwise logs it.
     *
     * @param arity the number of words in a request, with the command's name, or minus the least number
     * @param summary one line for COMMAND DOCS, without a full stop
     */
    CommandSpec command(String name, int arity, String summary);

    /** Runs code that declares commands or types only once a client or a file needs them, which keeps the server's start quick. */
    void lazily(Runnable declarations);

    /** Declares a type of value. */
    void type(DataType<?> type);

    /** Declares data that belongs to no key, but is saved in snapshots and reaches replicas. */
    void state(SavedState state);

    /**
     * Declares a setting for the configuration file and CONFIG, and returns its current value. CONFIG GET shows the value's
     * {@code toString()}.
     *
     * @param name the setting's name, and after it any aliases, separated by spaces
     * @param parser throws {@link IllegalArgumentException} with the reason for a bad value
     */
    <T> Supplier<T> setting(String name, T initial, Function<String, T> parser);

    /** Declares a setting that is {@code yes} or {@code no}. */
    Supplier<Boolean> flagSetting(String name, boolean initial);

    /** Declares a setting that is a whole number. */
    Supplier<Long> numberSetting(String name, long initial, long min, long max);

    /** Declares a setting that is a number of bytes, with an optional unit such as {@code mb}. */
    Supplier<Long> memorySetting(String name, long initial, long min, long max);

    /** Adds a section to INFO, shown when asked for by name, or by {@code modules} or {@code everything}. */
    void info(String section, Consumer<BiConsumer<String, Object>> fields);

    /** Counts memory outside keys in {@code used_memory} and against the limits. It is asked before most writes. */
    void memory(LongSupplier bytes);

    /** Runs a task once the settings are read, before any data is loaded. If it throws, the server does not start. */
    void onStart(Runnable task);

    /** Runs a task ten times a second, between commands. */
    void everyTick(Runnable task);

    /** Runs a task when the server has ended, also after a failed start. */
    void onClose(Runnable task);

    /** Returns the server, which may be kept, and used from its start on. */
    Host host();
}
