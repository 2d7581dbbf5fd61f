package dev.cinnabar.server.internal.base.config;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** One setting: its names, its syntax and its value. Once the server runs, only the engine thread uses it. */
public final class Setting<T> {
    /** The ways in which a setting can differ from the usual kind: a single word that CONFIG SET can change. */
    public enum Trait {
        /** Can be set only at the start. */
        IMMUTABLE,
        /** CONFIG SET needs {@code enable-protected-configs}. */
        PROTECTED,
        /** Kept out of logs. */
        SECRET,
        /** CONFIG GET shows it only when asked by name. */
        HIDDEN,
        /** Takes several words. */
        WORDS,
        /** Lines of a file add to each other, and an empty value starts again. */
        ACCUMULATES,
        /** Names a file, so CONFIG SET applies it even if the value is the same. */
        REAPPLIED,
        /** Accepted so that existing files work, but means nothing here. */
        INERT
    }

    private final List<String> names;
    private final Function<String, T> parser;
    private final Function<T, String> printer;
    private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    private final List<Runnable> appliers = new ArrayList<>(0);
    private T initial;
    private T value;

    Setting(String names, T initial, Function<String, T> parser, Function<T, String> printer) {
        this.names = List.of(names.split(" ", -1));
        this.initial = initial;
        this.value = initial;
        this.parser = parser;
        this.printer = printer;
    }

    public Setting<T> with(Trait... added) {
        Collections.addAll(traits, added);
        return this;
    }

    /**
     * Runs {@code applier} after CONFIG SET has changed this setting; it may throw {@link ConfigException} to undo the
     * change. An applier that several changed settings share runs once. It does not run at the start.
     */
    public Setting<T> onChange(Runnable applier) {
        appliers.add(applier);
        return this;
    }

    public T get() {
        return value;
    }

    /** Changes the value without running the appliers. */
    public void set(T newValue) {
        value = newValue;
    }

    public String name() {
        return names.get(0);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public String text() {
        return printer.apply(value);
    }

    public boolean isDefault() {
        return text().equals(printer.apply(initial));
    }

    List<String> names() {
        return names;
    }

    List<Runnable> appliers() {
        return appliers;
    }

    /** Sets the value from text, and returns what undoes that. */
    Runnable parse(String text) {
        T previous = value;
        value = parser.apply(text);
        return () -> value = previous;
    }

    /** Takes one line of a file. */
    void load(List<String> words, boolean isFirstLine) {
        String text = String.join(" ", words);
        boolean adds = !isFirstLine && has(Trait.ACCUMULATES) && !text.isEmpty();
        parse(adds ? (text() + " " + text).strip() : text);
    }

    /** The value that a server would start with, given these lines. */
    String textAfter(Collection<List<String>> lines) {
        T current = value;
        try {
            value = initial;
            boolean isFirstLine = true;
            for (List<String> words : lines) {
                load(words, isFirstLine);
                isFirstLine = false;
            }
            return text();
        } finally {
            value = current;
        }
    }

    /** Replaces the default, and the value with it. CONFIG REWRITE does not write a default. */
    public void setDefault(T newDefault) {
        initial = newDefault;
        value = initial;
    }
}
