package dev.cinnabar.toolkit;

import dev.cinnabar.testing.DocExamples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DocsTest {
    /** The binlog module checks its own page. */
    @SuppressWarnings("StreamResourceLeak") // JUnit closes it.
    static Stream<Path> pages() throws IOException {
        return Files.list(Path.of("../docs/toolkit")).filter(page -> !page.endsWith("binlog.md"));
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyJavaExampleCompiles(Path page) throws IOException {
        DocExamples.assertAllIn(page, Path.of("src/test/java/dev/cinnabar/toolkit/Examples.java"));
    }
}
