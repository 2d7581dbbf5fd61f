package dev.cinnabar.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.cinnabar.binlog.BinlogInvalidator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
    private static final String TOP = Locked.class.getPackageName();
    private static final JavaClasses STARTER = classesBeside(Locked.class);

    /** Each uses only those before it. The annotations come first, and the cache manager beside them is a part of the cache. */
    private static final List<String> PACKAGES = List.of(
            "",
            ".internal",
            ".internal.transaction",
            ".internal.cache",
            ".internal.outbox",
            ".internal.guard",
            ".internal.idempotency",
            ".internal.advice",
            ".internal.background",
            ".autoconfigure",
            ".console");

    private static JavaClasses classesBeside(Class<?> type) {
        return new ClassFileImporter()
                .importUrl(type.getProtectionDomain().getCodeSource().getLocation());
    }

    private static Stream<Dependency> uses(JavaClasses classes, String packages) {
        return classes.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> use.getTargetClass().getPackageName().startsWith(packages));
    }

    private static int placeOf(JavaClass type) {
        return PACKAGES.indexOf(
                type.getName().startsWith(CinnabarCacheManager.class.getName())
                        ? ".internal.cache"
                        : type.getPackageName().substring(TOP.length()));
    }

    @Test
    void everyPackageHasItsPlace() {
        assertThat(STARTER.stream().filter(type -> placeOf(type) < 0)).isEmpty();
    }

    @Test
    void aPackageUsesOnlyThoseBeforeIt() {
        // Spring finds the runtime hints of an annotation through a class that the annotation names.
        assertThat(uses(STARTER, TOP)
                        .filter(use -> !use.getTargetClass().getSimpleName().equals("SignatureHints"))
                        .filter(use -> placeOf(use.getTargetClass()) > placeOf(use.getOriginClass())))
                .isEmpty();
    }

    /** Both are automatic modules, so the compiler does not check this. */
    @ParameterizedTest
    @ValueSource(classes = {Locked.class, BinlogInvalidator.class})
    void aModuleUsesOnlyThePackagesThatAreExportedToIt(Class<?> member) throws IOException {
        String module = member.getPackageName();
        List<String> visible = new ArrayList<>(List.of("dev.cinnabar.binlog"));
        for (String other : List.of("toolkit", "server")) {
            Pattern.compile("exports ([\\w.]+)(?: to([^;]*))?;")
                    .matcher(Files.readString(Path.of("..", other, "src/main/java/module-info.java")))
                    .results()
                    .filter(export -> export.group(2) == null || export.group(2).contains(module))
                    .forEach(export -> visible.add(export.group(1)));
        }
        assertThat(uses(classesBeside(member), "dev.cinnabar.")
                        .map(use -> use.getTargetClass().getPackageName())
                        .filter(used -> !used.startsWith(module))
                        .distinct())
                .isNotEmpty()
                .isSubsetOf(visible);
    }
}
