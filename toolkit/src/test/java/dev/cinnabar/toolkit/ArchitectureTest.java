package dev.cinnabar.toolkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The toolkit's parts, of which each uses only those before it, so that there is no cycle. A part is a package, except that
 * the top one holds three: applications import the entry point from there, and also the types that every recipe needs.
 * A tool that goes by packages therefore sees a cycle: {@code Cinnabar} returns the recipes, which take a {@code Codec} and
 * throw the exceptions beside it. Moving either side would break every application's imports.
 */
class ArchitectureTest {
    private static final String TOP = Cinnabar.class.getPackageName();
    private static final JavaClasses TOOLKIT = new ClassFileImporter()
            .importUrl(Cinnabar.class.getProtectionDomain().getCodeSource().getLocation());

    private static final Set<String> ENTRY_POINT =
            Set.of("Cinnabar", "CinnabarBuilder", "CinnabarMetrics", "CinnabarObservations", "Addresses");
    private static final Set<String> CODECS = Set.of("Codec", "Codecs", "FormatCodecs", "LazyJson");

    private static final List<String> CORE = List.of(
            "exceptions and values",
            "internal.base",
            "internal.codec",
            "internal.exact",
            "codecs",
            "internal.key",
            "internal.transport",
            "internal.protocol",
            "internal.async",
            "internal.metrics",
            "internal.connection",
            "internal");
    private static final List<String> RECIPES = List.of(
            "bloom",
            "board",
            "cart",
            "counter",
            "limit",
            "lock",
            "queue",
            "session",
            "social",
            "topic",
            "cache",
            "idempotent",
            "job",
            "sale");
    private static final List<String> PARTS = Stream.of(CORE, RECIPES, List.of("entry point"))
            .flatMap(List::stream)
            .toList();

    private static final Map<String, String> BUILT_ON =
            Map.of("cache", "bloom", "idempotent", "lock", "job", "lock", "sale", "queue");

    private record Use(String from, String to, String where) {}

    private static String partOf(JavaClass type) {
        String name = type.getName().substring(TOP.length() + 1).replaceFirst("\\$.*", "");
        if (name.contains(".")) {
            return name.substring(0, name.lastIndexOf('.'));
        }
        return ENTRY_POINT.contains(name) ? "entry point" : CODECS.contains(name) ? "codecs" : "exceptions and values";
    }

    private static Stream<Use> uses() {
        return TOOLKIT.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> use.getTargetClass().getPackageName().startsWith(TOP))
                .map(use -> new Use(
                        partOf(use.getOriginClass()),
                        partOf(use.getTargetClass().getBaseComponentType()),
                        use.getDescription()))
                .filter(use -> !use.from.equals(use.to));
    }

    @Test
    void everyPackageHasItsPlace() {
        assertThat(TOOLKIT.stream().map(ArchitectureTest::partOf).distinct()).hasSameElementsAs(PARTS);
    }

    @Test
    void aPartUsesOnlyThoseBeforeIt() {
        assertThat(uses().filter(use -> PARTS.indexOf(use.to) > PARTS.indexOf(use.from)))
                .isEmpty();
    }

    @Test
    void aRecipeUsesNoOtherButTheOneThatItIsBuiltOn() {
        assertThat(uses().filter(use -> RECIPES.contains(use.from)
                        && RECIPES.contains(use.to)
                        && !use.to.equals(BUILT_ON.get(use.from))))
                .isEmpty();
    }

    @Test
    void aRecipeReachesTheServerOnlyThroughRedis() {
        assertThat(uses().filter(use -> RECIPES.contains(use.from) && use.to.matches("internal.(transport|connection)"))
                        .map(Use::where))
                .allMatch(where ->
                        where.contains("connection.Subscription") || where.contains("connection.PrimaryChange"));
    }
}
