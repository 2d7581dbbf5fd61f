package dev.cinnabar.server.internal.feature.acl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.ConfigRewriter;
import dev.cinnabar.server.internal.base.config.ConfigSource;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.config.SettingText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The two places where users are kept: {@code user} lines in the configuration, or an ACL file. */
final class UserFiles {
    private static final String BYTE_ORDER_MARK = "\u00EF\u00BB\u00BF";

    private final Config config;
    private final Acl acl;
    private final Setting<String> fileName;
    /** Kept as text until the start, since a later line may set {@code acl-pubsub-default}. */
    private final List<List<String>> configured = new ArrayList<>();

    UserFiles(Config config, Acl acl) {
        this.config = config;
        this.acl = acl;
        fileName = config.text("aclfile", "").with(Setting.Trait.IMMUTABLE);
        config.directive("user", configured::add);
        config.onRewrite("user", this::configurationLines);
    }

    boolean hasFile() {
        return !fileName.get().isEmpty();
    }

    Map<String, User> readAtStart() {
        if (hasFile() && !configured.isEmpty()) {
            throw new ConfigException("users are defined both by 'user' lines and by 'aclfile': keep one of the two");
        }
        Map<String, User> users = hasFile() ? read() : new HashMap<>();
        for (List<String> line : configured) {
            // The command line and the builder may give the whole line as one value.
            List<String> words =
                    line.stream().map(word -> Rules.of(SettingText.bytes(word))).toList();
            try {
                define(words.size() == 1 ? Rules.split(words.get(0)) : words, users);
            } catch (Rules.Fault fault) {
                throw new ConfigException("Error in user declaration: " + fault.getMessage(), fault);
            }
        }
        configured.clear();
        return users;
    }

    /** Reads the ACL file. The {@link ConfigException} names every faulty line. */
    Map<String, User> read() {
        List<String> lines;
        try {
            String text = Files.readString(file(), ISO_8859_1);
            if (text.indexOf(0) >= 0) {
                throw new ConfigException(fileName.get() + " holds NUL bytes: if it is UTF-16, save it as UTF-8");
            }
            lines = text.substring(text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0)
                    .lines()
                    .toList();
        } catch (IOException e) {
            throw new ConfigException(
                    "Error loading ACLs, opening file '" + fileName.get() + "': "
                            + e.getClass().getSimpleName(),
                    e);
        }
        Map<String, User> users = new HashMap<>();
        StringBuilder faults = new StringBuilder();
        for (int i = 0; i < lines.size(); i++) {
            List<String> words = Rules.split(lines.get(i));
            try {
                if (!words.isEmpty() && words.get(0).equalsIgnoreCase("user")) {
                    define(words.subList(1, words.size()), users);
                } else if (!words.isEmpty() && !words.get(0).startsWith("#")) {
                    throw new Rules.Fault(
                            Rules.readable(words.get(0)).indexOf('\u00A0') >= 0
                                    ? ConfigSource.NO_BREAK_SPACE
                                    : "should start with user keyword followed by the username");
                }
            } catch (Rules.Fault fault) {
                faults.append(fileName.get() + ":" + (i + 1) + ": " + fault.getMessage() + ". ");
            }
        }
        if (!faults.isEmpty()) {
            throw new ConfigException(faults
                    + "WARNING: ACL errors detected, no change to the previously active ACL rules was performed");
        }
        return users;
    }

    void save() throws IOException {
        String text = acl.all().stream().map(user -> user.line() + "\n").collect(Collectors.joining());
        ConfigRewriter.replace(file(), Rules.bytes(text).array());
    }

    private Path file() {
        return config.resolve(fileName.get());
    }

    private void define(List<String> words, Map<String, User> users) {
        if (words.isEmpty() || words.get(0).isEmpty() || Rules.hasSpace(words.get(0))) {
            throw new Rules.Fault("a user needs a name without spaces");
        }
        User user = acl.newUser(Rules.readable(words.get(0)));
        if (!Bytes.of(user.name()).equals(Rules.bytes(words.get(0)))) {
            throw new Rules.Fault("a user's name must be UTF-8");
        }
        if (users.put(user.name(), user) != null) {
            throw new Rules.Fault("Duplicate user '" + user.name() + "' found");
        }
        for (String rule : Rules.joinSelectors(words.subList(1, words.size()))) {
            try {
                user.apply(rule);
            } catch (Rules.Fault fault) {
                // The error quotes only rules about commands. Any other rule may be a password, perhaps a mistyped one.
                boolean shown = rule.startsWith("+") || rule.startsWith("-");
                throw new Rules.Fault(
                        (shown ? "Error in applying operation '" + Rules.readable(rule) + "'" : "Error in a rule")
                                + " of user '" + user.name() + "': " + fault.getMessage());
            }
        }
    }

    private List<List<String>> configurationLines() {
        List<List<String>> lines = new ArrayList<>();
        String implied = acl.plainDefaultUser().line();
        for (User user : acl.all()) {
            if (!hasFile() && !user.line().equals(implied)) {
                List<String> words = Rules.split(SettingText.of(Rules.bytes(user.line())));
                lines.add(words.subList(1, words.size()));
            }
        }
        return lines;
    }
}
