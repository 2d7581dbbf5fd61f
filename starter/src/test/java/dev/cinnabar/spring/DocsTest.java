package dev.cinnabar.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.spring.autoconfigure.CacheProperties;
import dev.cinnabar.spring.autoconfigure.CinnabarProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The docs' examples are taken from the example application, which CI builds and runs on each Spring Boot generation. */
class DocsTest {
    private static String squeezed(String text) {
        return text.replaceAll("\\s+", "");
    }

    @ParameterizedTest
    @ValueSource(strings = {"spring.md", "migrating.md"})
    void everyJavaExampleIsInTheExampleApplication(String page) throws IOException {
        StringBuilder sources = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of("src/it/src"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                sources.append(squeezed(Files.readString(file)));
            }
        }
        List<String> examples = Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs", page)))
                .results()
                .map(match -> match.group(1))
                .toList();
        assertThat(examples).isNotEmpty().allMatch(example -> sources.indexOf(squeezed(example)) >= 0);
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                CinnabarProperties.class,
                CinnabarProperties.Embedded.class,
                CinnabarProperties.Binlog.class,
                CinnabarProperties.Mapping.class,
                CacheProperties.class,
                CacheProperties.Bloom.class,
                CacheProperties.WarmUp.class
            })
    void everyPropertyIsListed(Class<?> group) throws IOException {
        String page = Files.readString(Path.of("../docs/spring.md"));
        assertThat(group.getRecordComponents())
                .filteredOn(property -> !property.getType().isRecord())
                .extracting(property ->
                        property.getName().replaceAll("([A-Z])", "-$1").toLowerCase(Locale.ROOT))
                .allMatch(name -> page.contains(name + "`"));
    }
}
