package dev.cinnabar.server.internal.base.config;

import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** Declares settings that nothing reads. A name that a feature has already declared is left to that feature. */
final class InertDeclarations {
    private final Config config;

    InertDeclarations(Config config) {
        this.config = config;
    }

    void flag(String names, boolean initial, Setting.Trait... traits) {
        declare(names, initial ? "yes" : "no", text -> Config.parseFlag(text) ? "yes" : "no", traits);
    }

    void flag(String names, Predicate<Dialect> initial) {
        config.flag(names, initial).with(Setting.Trait.INERT);
    }

    void number(String names, long initial, long min, long max, Setting.Trait... traits) {
        declare(
                names,
                Long.toString(initial),
                text -> Long.toString(Config.within(Config.parseNumber(text), min, max)),
                traits);
    }

    void memory(String names, long initial, long min) {
        declare(
                names,
                Long.toString(initial),
                text -> Long.toString(Config.within(Config.parseMemory(text), min, Long.MAX_VALUE)));
    }

    void text(String names, String initial, Setting.Trait... traits) {
        declare(names, initial, Function.identity(), traits);
    }

    /** {@code choices} are separated by spaces, and the first is the default. */
    void choice(String names, String choices, Setting.Trait... traits) {
        oneOf(names, choices, "argument(s) must be one of the following: " + choices.replace(" ", ", "), traits);
    }

    /** As {@link #choice}, and refuses other values, which would promise something that this server does not do. */
    void only(String names, String choices, String reason, Setting.Trait... traits) {
        oneOf(names, choices, "must be '" + choices.replace(" ", "' or '") + "': " + reason, traits);
    }

    /** {@code check} returns a value in its usual spelling, or throws {@link ConfigException}. */
    void declare(String names, String initial, Function<String, String> check, Setting.Trait... traits) {
        if (config.find(names.split(" ", 2)[0]) == null) {
            config.declare(names, initial, check, Function.identity())
                    .with(Setting.Trait.INERT)
                    .with(traits);
        }
    }

    private void oneOf(String names, String choices, String refusal, Setting.Trait... traits) {
        List<String> allowed = List.of(choices.split(" ", -1));
        declare(
                names,
                allowed.get(0),
                text -> allowed.stream()
                        .filter(text::equalsIgnoreCase)
                        .findFirst()
                        .orElseThrow(() -> new ConfigException(refusal)),
                traits);
    }
}
