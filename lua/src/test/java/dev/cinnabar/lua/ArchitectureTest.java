package dev.cinnabar.lua;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.members;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.cinnabar.lua.internal.runtime.Table;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ArchitectureTest {
    private static final String API = "dev.cinnabar.lua";
    private static final String INTERNAL = API + ".internal.";
    private static final JavaClasses LUA = new ClassFileImporter()
            .importUrl(LuaState.class.getProtectionDomain().getCodeSource().getLocation());

    /** Each internal package, with the others that it may use. All of them use the API's values. */
    private static final Map<String, List<String>> PACKAGES = Map.of(
            "text", List.of(),
            "runtime", List.of("text"),
            "syntax", List.of("text", "runtime"),
            "tree", List.of("text", "runtime"),
            "jit", List.of("runtime", "tree"),
            "compiler", List.of("runtime", "syntax", "tree", "jit"),
            "library", List.of("text", "runtime", "compiler"));

    static Set<String> packages() {
        return PACKAGES.keySet();
    }

    @ParameterizedTest
    @MethodSource("packages")
    void aPackageUsesOnlyThoseBelowIt(String name) {
        Stream<String> ours =
                Stream.concat(Stream.of(name), PACKAGES.get(name).stream()).map(INTERNAL::concat);
        String[] allowed =
                Stream.concat(ours, Stream.of(API, "java..", "org..")).toArray(String[]::new);
        classes()
                .that()
                .resideInAPackage(INTERNAL + name)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(allowed)
                .check(LUA);
    }

    @Test
    void everyPackageIsListed() {
        classes()
                .that()
                .resideOutsideOfPackage(API)
                .should()
                .resideInAnyPackage(packages().stream().map(INTERNAL::concat).toArray(String[]::new))
                .check(LUA);
    }

    @Test
    void onlyTheJitWritesByteCode() {
        noClasses()
                .that()
                .resideOutsideOfPackage(INTERNAL + "jit")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.objectweb..")
                .check(LUA);
    }

    @Test
    void theApiShowsNoInternals() {
        assertThat(LUA.that(resideInAPackage(API)).stream()
                        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(type -> type.getMembers().stream())
                        .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(member -> member.getAllInvolvedRawTypes().stream()))
                .noneMatch(type -> type.getName().startsWith(INTERNAL));
        members().that().areDeclaredIn(Table.class).should().notBePublic().check(LUA);
    }
}
