package dev.cinnabar.server.internal.feature.acl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.ChannelKind;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Subscriptions;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A user: how it logs in, and its selectors, of which one must permit each request as a whole. */
final class User {
    private static final int HASH_DIGITS = 64;

    private final String name;
    private final Engine engine;
    private final BooleanSupplier startsWithAllChannels;
    private final Set<String> passwordHashes = new LinkedHashSet<>();
    /** The first holds the rules that stand outside parentheses. */
    private final List<Selector> selectors = new ArrayList<>();

    private boolean enabled;
    private boolean anyPassword;
    /** Shown in ACL LIST, and has no other effect: payloads are always checked. */
    private String payloadFlag = "sanitize-payload";

    User(String name, Engine engine, BooleanSupplier startsWithAllChannels) {
        this.name = name;
        this.engine = engine;
        this.startsWithAllChannels = startsWithAllChannels;
        selectors.add(newSelector());
    }

    /** A copy to apply new rules to, so that a faulty rule leaves this user unchanged. */
    User copy() {
        User copy = new User(name, engine, startsWithAllChannels);
        copy.enabled = enabled;
        copy.payloadFlag = payloadFlag;
        copy.anyPassword = anyPassword;
        copy.passwordHashes.addAll(passwordHashes);
        copy.selectors.clear();
        selectors.forEach(selector -> copy.selectors.add(selector.copy()));
        return copy;
    }

    String name() {
        return name;
    }

    boolean isEnabled() {
        return enabled;
    }

    boolean takesAnyPassword() {
        return anyPassword;
    }

    void enableAll() {
        enabled = true;
        selectors.get(0).permitAll();
    }

    /** An empty password means that none is needed. */
    void setOnlyPassword(Bytes password) {
        passwordHashes.clear();
        anyPassword = password.length() == 0;
        if (!anyPassword) {
            passwordHashes.add(hash(password));
        }
    }

    /** Applies one of {@link Rules}, or throws {@link Rules.Fault}. */
    void apply(String rule) {
        switch (rule.toLowerCase(Locale.ROOT)) {
            case "" -> {}
            case "sanitize-payload", "skip-sanitize-payload" -> payloadFlag = rule.toLowerCase(Locale.ROOT);
            case "on" -> enabled = true;
            case "off" -> enabled = false;
            case "nopass", "resetpass" -> {
                passwordHashes.clear();
                anyPassword = rule.equalsIgnoreCase("nopass");
            }
            case "clearselectors" -> selectors.subList(1, selectors.size()).clear();
            case "reset" -> {
                List.of("off", "resetpass", "clearselectors", "sanitize-payload")
                        .forEach(this::apply);
                selectors.set(0, newSelector());
            }
            default -> applyWithValue(rule);
        }
    }

    private void applyWithValue(String rule) {
        switch (rule.charAt(0)) {
            case '>', '#' -> {
                passwordHashes.add(hashIn(rule));
                anyPassword = false;
            }
            case '<', '!' -> {
                if (!passwordHashes.remove(hashIn(rule))) {
                    throw new Rules.Fault("The password you are trying to remove from the user does not exist");
                }
            }
            case '(' -> {
                Selector selector = newSelector();
                Rules.split(rule.substring(1, rule.length() - 1)).forEach(selector::apply);
                selectors.add(selector);
            }
            default -> selectors.get(0).apply(rule);
        }
    }

    private Selector newSelector() {
        return new Selector(engine, startsWithAllChannels.getAsBoolean());
    }

    private static String hashIn(String rule) {
        String value = rule.substring(1);
        if (rule.charAt(0) == '>' || rule.charAt(0) == '<') {
            return hash(Rules.bytes(value));
        }
        if (value.length() != HASH_DIGITS || !value.matches("[0-9a-f]*")) {
            throw new Rules.Fault(
                    "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters");
        }
        return value;
    }

    private static String hash(Bytes password) {
        return Digests.sha256Hex(password.toArray());
    }

    boolean accepts(Bytes attempt) {
        boolean matches = anyPassword;
        if (!matches) {
            byte[] hashed = hash(attempt).getBytes(ISO_8859_1);
            for (String known : passwordHashes) {
                matches |= MessageDigest.isEqual(hashed, known.getBytes(ISO_8859_1));
            }
        }
        return matches && enabled;
    }

    /** Null if the request is permitted. */
    @Nullable
    Denial judge(Command command, Args args, int database) {
        Denial closest = Denial.DATABASE;
        for (int i = 0; i < selectors.size(); i++) {
            Denial denial = selectors.get(i).judge(command, args, database);
            if (denial == null) {
                return null;
            }
            closest = denial.compareTo(closest) > 0 ? denial : closest;
        }
        return closest;
    }

    boolean mayDoAnything() {
        return selectors.get(0).permitsAll();
    }

    boolean mayReadAnyKey(Command command, Args args, int database) {
        return selectors.stream()
                .anyMatch(selector -> selector.readsAnyKey() && selector.judge(command, args, database) == null);
    }

    boolean mayUse(Bytes key, KeyAccess access, Command command, Args args, int database) {
        return selectors.stream()
                .anyMatch(selector -> selector.allows(key, access) && selector.judge(command, args, database) == null);
    }

    boolean mayKeep(Subscriptions subscriptions) {
        if (!subscriptions.isSubscribed()) {
            return true;
        }
        for (ChannelKind kind : ChannelKind.values()) {
            for (Bytes channel : subscriptions.of(kind)) {
                if (selectors.stream()
                        .noneMatch(selector -> selector.permitsChannel(channel, kind == ChannelKind.PATTERN))) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The words that make this user from a new one. */
    List<String> rules() {
        List<String> rules = new ArrayList<>(flags());
        passwordHashes.forEach(hash -> rules.add("#" + hash));
        rules.addAll(selectors.get(0).rules());
        for (Selector selector : selectors.subList(1, selectors.size())) {
            rules.add("(" + String.join(" ", selector.rules()) + ")");
        }
        return rules;
    }

    /** Its line in ACL LIST and in the ACL file. */
    String line() {
        return "user " + Rules.of(Bytes.of(name)) + " " + String.join(" ", rules());
    }

    /** Writes the answer to ACL GETUSER. */
    void describe(Reply reply) {
        reply.map(3L + selectors.get(0).describedFields());
        reply.bulk("flags");
        reply.set(flags().size());
        flags().forEach(reply::bulk);
        reply.bulk("passwords");
        reply.bulks(passwordHashes);
        selectors.get(0).describe(reply);
        reply.bulk("selectors");
        reply.array(selectors.size() - 1);
        for (Selector selector : selectors.subList(1, selectors.size())) {
            reply.map(selector.describedFields());
            selector.describe(reply);
        }
    }

    private List<String> flags() {
        List<String> flags = new ArrayList<>(List.of(enabled ? "on" : "off"));
        if (anyPassword) {
            flags.add("nopass");
        }
        if (engine.dialect().showsPayloadFlag()) {
            flags.add(payloadFlag);
        }
        return flags;
    }
}
