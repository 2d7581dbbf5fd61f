package dev.cinnabar.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.internal.Server;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Generates the lists of commands and settings, and fails when docs/ is behind. {@code -Ddocs.update} rewrites them. */
class ReferenceDocsTest {
    private Engine engine;

    /** Refusing the configuration leaves a standalone server that is put together but never listens. */
    @BeforeEach
    void assembleServer() {
        assertThatThrownBy(() -> new Server(InstantSource.system(), false, assembled -> engine = assembled, config -> {
                    throw new ConfigException("not to be started");
                }))
                .hasMessage("not to be started");
    }

    private static void check(String page, CharSequence expected) throws IOException {
        Path file = Path.of("../docs/server", page);
        if (Boolean.getBoolean("docs.update")) {
            Files.writeString(file, expected);
        }
        assertThat(file).as("run with -Ddocs.update").content(UTF_8).isEqualToNormalizingNewlines(expected);
    }

    @Test
    void theCommandListIsCurrent() throws IOException {
        var groups = engine.commands().all().stream()
                .flatMap(command -> Stream.concat(Stream.of(command), command.subcommands().stream()))
                .filter(command -> !command.name().endsWith("|help")
                        && (command.subcommands().isEmpty() || command.arity() != -2))
                .sorted(Comparator.comparing(Command::name))
                .collect(Collectors.groupingBy(Command::group, TreeMap::new, Collectors.toList()));
        var page = new StringBuilder("""
                # Commands

                Generated from the command table. Arguments and replies are those of Redis 8.8 or Valkey 9.1, apart from the listed
                [differences](../differences.md). A command with subcommands also has HELP. The groups `json` and `search`
                are [extensions](extensions.md#installing-one), which an embedded server has if they are on its class path.
                """);
        groups.forEach((group, commands) -> {
            page.append("\n## ").append(group).append("\n\n| Command | Summary |\n|---|---|\n");
            for (Command command : commands) {
                page.append("| `%s` | %s |\n"
                        .formatted(command.name().replace('|', ' ').toUpperCase(Locale.ROOT), command.summary()));
            }
        });
        check("commands.md", page);
    }

    @Test
    void theListOfSettingsIsCurrent() throws IOException {
        var page = new StringBuilder("""
                # Settings

                Generated from the server's settings, with the defaults of a standalone server. They mean what they
                mean in `valkey.conf`, and their older names work too.

                | Setting | Default | CONFIG SET |
                |---|---|---|
                """);
        var inert = new StringJoiner(", ");
        new TreeMap<>(engine.config().all()).forEach((name, setting) -> {
            if (setting.has(Setting.Trait.INERT) && name.equals(setting.name())) {
                inert.add("`" + name + "`");
            } else if (name.equals(setting.name())) {
                String text = name.equals("dir") ? "." : setting.text();
                String change = setting.has(Setting.Trait.IMMUTABLE)
                        ? "no"
                        : setting.has(Setting.Trait.PROTECTED) ? "with `enable-protected-configs`" : "yes";
                page.append("| `%s` | %s | %s |\n".formatted(name, text.isEmpty() ? "" : "`" + text + "`", change));
            }
        });
        page.append(
                "\n## Settings that mean nothing here\n\nThese are checked and remembered, so that existing files and tools work, and have no effect. Some, such as `daemonize`, accept only the value that turns the feature off: see [the values that are refused](configuration.md#values-that-are-refused). Only a [test cluster](test-topologies.md) reads `cluster-databases`.\n\n");
        check("settings.md", page.append(inert).append(".\n"));
    }
}
