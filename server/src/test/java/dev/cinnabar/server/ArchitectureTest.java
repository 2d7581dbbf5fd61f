package dev.cinnabar.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaFieldAccess.AccessType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.CommandId;
import dev.cinnabar.server.internal.engine.Info;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ArchitectureTest {
    private static final String INTERNAL = "dev.cinnabar.server.internal.";
    private static final JavaClasses SERVER = new ClassFileImporter()
            .importUrl(
                    CinnabarServer.class.getProtectionDomain().getCodeSource().getLocation());

    /** Each layer, with the layers that it may use. */
    private static final Map<String, List<String>> LAYERS = Map.of(
            "base",
            List.of(),
            "storage",
            List.of("base"),
            "probabilistic",
            List.of("base"),
            "engine",
            List.of("base", "storage"),
            "net",
            List.of("base", "engine"),
            "rdb",
            List.of("base", "storage", "engine"),
            "command",
            List.of("base", "storage", "engine", "rdb"),
            "feature",
            List.of("base", "storage", "engine", "net", "rdb", "command"),
            "topology",
            List.of("base", "storage", "engine"));

    static Set<String> layers() {
        return LAYERS.keySet();
    }

    @ParameterizedTest
    @MethodSource("layers")
    void aLayerUsesOnlyTheLayersBelowIt(String layer) {
        Stream<String> ours =
                Stream.concat(Stream.of(layer), LAYERS.get(layer).stream()).map(name -> INTERNAL + name + "..");
        String[] allowed = Stream.concat(
                        ours,
                        Stream.of(
                                "dev.cinnabar.server.extension",
                                "dev.cinnabar.lua..",
                                "java..",
                                "javax..",
                                "jdk..",
                                "org..",
                                "com..",
                                "ch.."))
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAPackage(INTERNAL + layer + "..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(allowed)
                .check(SERVER);
    }

    @Test
    void everyInternalPackageBelongsToALayer() {
        classes()
                .that()
                .resideInAPackage(INTERNAL + "*..")
                .should()
                .resideInAnyPackage(
                        layers().stream().map(name -> INTERNAL + name + "..").toArray(String[]::new))
                .check(SERVER);
    }

    @Test
    void noPackagesDependOnEachOtherInACircle() {
        slices().matching(INTERNAL + "(**)").should().beFreeOfCycles().check(SERVER);
    }

    @Test
    void theEngineAndTheCommandsSeeNoSocket() {
        noClasses()
                .that()
                .resideInAnyPackage(INTERNAL + "engine..", INTERNAL + "command..", INTERNAL + "storage..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.net..", "java.nio.channels..")
                .check(SERVER);
    }

    /** These classes look up names that a client or an extension gives. So nothing can read an inert setting either. */
    @Test
    void settingsAreReachedThroughTypedFields() {
        noClasses()
                .that()
                .resideOutsideOfPackage(Config.class.getPackageName())
                .and()
                .haveNameNotMatching(".*\\.(ConfigCommands|RedactedArgs|EngineHost)")
                .should()
                .callMethod(Config.class, "find", String.class)
                .orShould()
                .callMethod(Config.class, "all")
                .orShould()
                .callMethod(Config.class, "load", String.class, List.class)
                .check(SERVER);
    }

    @Test
    void everySettingThatAFeatureKeepsIsUsed() {
        assertThat(SERVER.stream()
                        .flatMap(type -> type.getFields().stream())
                        .filter(field -> field.getRawType().isEquivalentTo(Setting.class)))
                .isNotEmpty()
                .allSatisfy(field -> assertThat(field.getAccessesToSelf())
                        .as(field.getFullName())
                        .anyMatch(access -> access.getAccessType() == AccessType.GET));
    }

    @Test
    void onlyTheHandlersOfInfoSeeItsText() {
        assertThat(SERVER.get(Info.class).getMethodCallsToSelf())
                .filteredOn(call -> call.getName().equals("print"))
                .extracting(call -> call.getOriginOwner().getSimpleName())
                .containsOnly("InfoCommand", "SentinelCommands");
    }

    @Test
    void noCodeComparesACommandsNameWithALiteral() throws IOException {
        var comparison = Pattern.compile(
                "ommand(\\(\\))?\\.name\\(\\)\\s*\\.(equals|startsWith|endsWith)\\(\"|switch \\(.*ommand(\\(\\))?\\.name\\(\\)");
        try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(comparison.matcher(Files.readString(file)).find())
                        .as("%s should use CommandId", file)
                        .isFalse();
            }
        }
    }

    @Test
    void everyCommandIdNamesACommand() {
        try (var server = CinnabarServer.start()) {
            server.runOnEngine(engine -> {
                for (CommandId id : EnumSet.complementOf(EnumSet.of(CommandId.OTHER))) {
                    assertThat(engine.commands().byName(id.commandName()).id()).isEqualTo(id);
                }
            });
        }
    }

    @Test
    void staticFieldsAreFinalAndOnlyTheCommandLineExits() {
        fields().that().areStatic().should().beFinal().check(SERVER);
        noClasses()
                .that()
                .doNotHaveSimpleName("Main")
                .should()
                .callMethod(System.class, "exit", int.class)
                .check(SERVER);
    }
}
