package dev.cinnabar.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Keeps the Java examples of the docs true, by requiring each to be part of a source that the build compiles. */
public final class DocExamples {
    private static final Pattern EXAMPLE = Pattern.compile("(?s)```java\\R(.*?)```");

    private DocExamples() {}

    /** Fails unless the page has examples, and each is in the file or folder {@code sources}, white space aside. */
    public static void assertAllIn(Path page, Path sources) throws IOException {
        StringBuilder code = new StringBuilder();
        try (Stream<Path> files = Files.walk(sources)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                code.append(squeezed(Files.readString(file)));
            }
        }
        List<String> examples = EXAMPLE.matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
        assertFalse(examples.isEmpty(), page + " has no Java example");
        assertEquals(
                List.of(),
                examples.stream()
                        .filter(example -> code.indexOf(squeezed(example)) < 0)
                        .toList(),
                "Examples of " + page + " that are not in " + sources);
    }

    private static String squeezed(String text) {
        return text.replaceAll("\\s+", "");
    }
}
