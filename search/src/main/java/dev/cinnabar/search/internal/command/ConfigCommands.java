package dev.cinnabar.search.internal.command;

import static dev.cinnabar.server.extension.CommandSpec.Flag.ADMIN;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.Host;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** FT.CONFIG, the older way to the settings that CONFIG also has. */
final class ConfigCommands {
    private record Option(String setting, Supplier<Long> value) {}

    private final Host host;
    private final Map<String, Option> options = new LinkedHashMap<>();

    ConfigCommands(Host host, Settings settings) {
        this.host = host;
        options.put("TIMEOUT", new Option(Settings.TIMEOUT, settings.timeoutMillis()));
        options.put("DEFAULT_DIALECT", new Option(Settings.DEFAULT_DIALECT, settings.defaultDialect()));
        options.put("MAXSEARCHRESULTS", new Option(Settings.MAX_SEARCH_RESULTS, settings.maxSearchResults()));
    }

    void declare(Registry registry) {
        Commands.add(registry, "ft.config|get", 3, "Returns a setting of search, or all for *", "<option>", ADMIN)
                .run(this::get);
        Commands.add(registry, "ft.config|set", 4, "Changes a setting of search", "<option> <value>", ADMIN)
                .run((call, reply) -> {
                    host.configure(option(call).setting(), call.text(3));
                    reply.ok();
                });
    }

    private Option option(Call call) {
        Option option = options.get(call.text(2).toUpperCase(Locale.ROOT));
        if (option == null) {
            throw Errors.unsupported("The option " + Errors.quote(call.text(2)));
        }
        return option;
    }

    private void get(Call call, ReplyWriter reply) {
        Map<String, String> values = new LinkedHashMap<>();
        options.forEach((name, option) -> {
            if (call.is(2, "*") || option.equals(option(call))) {
                values.put(name, option.value().get().toString());
            }
        });
        Replies.write(
                reply,
                reply.resp3()
                        ? values
                        : values.entrySet().stream()
                                .map(pair -> List.of(pair.getKey(), pair.getValue()))
                                .toList());
    }
}
