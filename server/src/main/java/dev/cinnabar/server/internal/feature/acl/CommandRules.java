package dev.cinnabar.server.internal.feature.acl;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A selector's rules about commands. The last one that covers a command decides. */
final class CommandRules {
    /** About a category, or a command with its subcommands, or a command with one first argument. */
    private record Rule(
            boolean permits,
            String subject,
            @Nullable String category,
            @Nullable Command command,
            @Nullable String firstArgument) {
        boolean covers(Command candidate) {
            return category != null
                    ? candidate.categoryNames().contains(category)
                    : firstArgument == null && (candidate == command || candidate.parent() == command);
        }
    }

    private final CommandTable table;
    private final List<Rule> rules = new ArrayList<>();
    private boolean startsWithAll;

    CommandRules(CommandTable table) {
        this.table = table;
    }

    CommandRules copy() {
        CommandRules copy = new CommandRules(table);
        copy.rules.addAll(rules);
        copy.startsWithAll = startsWithAll;
        return copy;
    }

    void reset(boolean all) {
        rules.clear();
        startsWithAll = all;
    }

    /** Takes a rule such as {@code +get}, {@code -config|set} or {@code +@read}, and drops those that it overrides. */
    void add(String text) {
        String subject = lowerCase(Rules.bytes(text.substring(1)));
        Rule rule = parse(text.charAt(0) == '+', subject);
        rules.removeIf(old -> old.subject.equals(subject) || old.subject.startsWith(subject + "|"));
        rules.add(rule);
    }

    private Rule parse(boolean permits, String subject) {
        String category =
                subject.startsWith("@") && table.hasCategory(subject.substring(1)) ? subject.substring(1) : null;
        Command command = category == null ? table.byName(subject) : null;
        if (category != null || command != null) {
            return new Rule(permits, subject, category, command, null);
        }
        int bar = subject.lastIndexOf('|');
        Command owner = permits && bar >= 0 ? table.byName(subject.substring(0, bar)) : null;
        if (owner != null && owner.parent() != null) {
            throw new Rules.Fault("Allowing first-arg of a subcommand is not supported");
        }
        if (owner != null && subject.endsWith("|")) {
            throw Rules.Fault.syntax();
        }
        if (owner == null || !owner.subcommands().isEmpty()) {
            throw new Rules.Fault("Unknown command or category name in ACL");
        }
        return new Rule(true, subject, null, owner, subject.substring(bar + 1));
    }

    /** As rule text, with only its ASCII letters changed. */
    static String lowerCase(Bytes word) {
        char[] letters = new char[word.length()];
        for (int i = 0; i < letters.length; i++) {
            letters[i] = (char) Bytes.lowerCase(word.at(i) & 0xFF);
        }
        return new String(letters);
    }

    boolean permitsAll() {
        return startsWithAll && rules.isEmpty();
    }

    boolean permits(Command command) {
        int last = lastCovering(command);
        return last < 0 ? startsWithAll : rules.get(last).permits;
    }

    Set<String> firstArguments(Command command) {
        Set<String> arguments = new HashSet<>();
        for (Rule rule : rules.subList(lastCovering(command) + 1, rules.size())) {
            if (rule.command == command && rule.firstArgument != null) {
                arguments.add(rule.firstArgument);
            }
        }
        return arguments;
    }

    private int lastCovering(Command command) {
        int at = rules.size() - 1;
        while (at >= 0 && !rules.get(at).covers(command)) {
            at--;
        }
        return at;
    }

    List<String> rules() {
        List<String> texts = new ArrayList<>(List.of(startsWithAll ? "+@all" : "-@all"));
        rules.forEach(rule -> texts.add((rule.permits ? "+" : "-") + rule.subject));
        return texts;
    }
}
