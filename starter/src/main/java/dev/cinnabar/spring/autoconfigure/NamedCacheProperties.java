package dev.cinnabar.spring.autoconfigure;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Binds each cache's settings under its name as it was written. Spring Boot's own binding of a map drops the colon of
 * {@code user:info}, and takes {@code user_info} and {@code userInfo} for one name.
 */
final class NamedCacheProperties {
    private static final String PREFIX = "cinnabar.cache.caches";
    private static final Pattern PROPERTY =
            Pattern.compile(Pattern.quote(PREFIX) + "(?:\\.?\\[([^\\]]+)]|\\.([^.\\[]+))\\.(.+)");

    private NamedCacheProperties() {}

    /** @param bound what Spring Boot made of them, which also has the names that only environment variables give */
    static Map<String, CacheProperties> bind(ConfigurableEnvironment environment, Map<String, CacheProperties> bound) {
        Set<String> names = new LinkedHashSet<>();
        environment
                .getPropertySources()
                .forEach(source -> names.addAll(written(source).keySet()));
        List<ConfigurationPropertyName> known =
                names.stream().map(NamedCacheProperties::relaxed).toList();
        Map<String, CacheProperties> caches = new LinkedHashMap<>(bound);
        caches.keySet().removeIf(name -> known.contains(relaxed(name)));
        names.forEach(name -> caches.put(name, bind(environment, name)));
        return caches;
    }

    private static String lettersOf(String name) {
        return "c" + name.replaceAll("[^\\p{Alnum}]", "");
    }

    private static ConfigurationPropertyName relaxed(String name) {
        return ConfigurationPropertyName.adapt(lettersOf(name), '.');
    }

    private static CacheProperties bind(ConfigurableEnvironment environment, String name) {
        String letters = lettersOf(name).substring(1);
        String root = ConfigurationPropertyName.adapt(PREFIX + "." + (letters.isEmpty() ? "unnamed" : letters), '.')
                .toString();
        List<ConfigurationPropertySource> sources = new ArrayList<>();
        for (PropertySource<?> source : environment.getPropertySources()) {
            Map<String, Object> own = new LinkedHashMap<>();
            written(source)
                    .getOrDefault(name, Map.of())
                    .forEach((setting, value) -> own.put(root + "." + setting, value));
            // An environment variable's name loses punctuation and case, so it applies to every cache whose name has
            // the same letters.
            PropertySource<?> relevant = source instanceof SystemEnvironmentPropertySource && own.isEmpty()
                    ? source
                    : new MapPropertySource(source.getName(), own);
            ConfigurationPropertySources.from(relevant).forEach(sources::add);
        }
        return new Binder(sources, new PropertySourcesPlaceholdersResolver(environment))
                .bindOrCreate(root, CacheProperties.class);
    }

    /** The source's settings, by cache. */
    private static Map<String, Map<String, Object>> written(PropertySource<?> source) {
        Map<String, Map<String, Object>> caches = new LinkedHashMap<>();
        if (source instanceof EnumerablePropertySource<?> listed) {
            for (String property : listed.getPropertyNames()) {
                Matcher parts = PROPERTY.matcher(property);
                Object value = parts.matches() ? source.getProperty(property) : null;
                if (value != null) {
                    caches.computeIfAbsent(
                                    parts.group(1) != null ? parts.group(1) : parts.group(2),
                                    unused -> new LinkedHashMap<>())
                            .put(parts.group(3), value);
                }
            }
        }
        return caches;
    }
}
