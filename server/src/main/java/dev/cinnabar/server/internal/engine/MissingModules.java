package dev.cinnabar.server.internal.engine;

import java.util.List;
import java.util.Locale;

/** Redis's modules that a server may lack, so that an error can say what to do about one of their commands or types. */
public final class MissingModules {
    private record Module(String name, List<String> commands, List<String> types, String advice) {}

    private static final List<Module> MODULES = List.of(
            new Module(
                    "ReJSON",
                    List.of("json."),
                    List.of("ReJSON-RL"),
                    "JSON needs dev.cinnabar:cinnabar-json on the class path"),
            new Module(
                    "search",
                    List.of("ft."),
                    List.of("trietype0", "cinn-ftdf"),
                    "search needs dev.cinnabar:cinnabar-search on the class path"),
            new Module("timeseries", List.of(), List.of("TSDB-TYPE"), "Cinnabar has no time series"),
            new Module("vectorset", List.of(), List.of("vectorset"), "Cinnabar has no vector sets"));

    private MissingModules() {}

    /** What to add to the error for an unknown command; mostly nothing. */
    static String adviceOnCommand(String command, List<ModuleInfo> installed) {
        for (Module module : MODULES) {
            if (module.commands.stream().anyMatch(command.toLowerCase(Locale.ROOT)::startsWith)
                    && installed.stream().noneMatch(present -> present.name().equals(module.name))) {
                return "(" + module.advice + ")";
            }
        }
        return "";
    }

    /** What to add to the error for data of an unknown module type. */
    public static String adviceOnType(String type) {
        return MODULES.stream()
                .filter(module -> module.types.contains(type))
                .map(Module::advice)
                .findFirst()
                .orElse("no extension of this server declares it");
    }
}
