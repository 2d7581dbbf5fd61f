package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.binlog.BinlogInvalidator;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.PostgresProcess;
import dev.cinnabar.testing.RespClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.jdbc.JdbcConnectionDetails;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The mappings as properties, on a real PostgreSQL. */
class BinlogPropertiesTest {
    private static CinnabarServer server;
    private static PostgresProcess database;
    private static JdbcTemplate sql;

    enum Tier {
        FREE,
        GOLD
    }

    /** Each method answers differently whenever it runs. */
    static class People {
        @Cacheable("byId")
        public String byId(UUID id) {
            return UUID.randomUUID().toString();
        }

        @Cacheable(cacheNames = "pages", key = "'person:' + #id")
        public String page(UUID id) {
            return UUID.randomUUID().toString();
        }

        @Cacheable("byTier")
        public String byTier(Tier tier, boolean active) {
            return UUID.randomUUID().toString();
        }
    }

    /** As Testcontainers and Docker Compose give it. */
    static class Details implements JdbcConnectionDetails {
        @Override
        public String getUsername() {
            return "postgres";
        }

        @Override
        public String getPassword() {
            return null;
        }

        @Override
        public String getJdbcUrl() {
            return database.jdbcUrl();
        }
    }

    @BeforeAll
    static void startServers() {
        database = new PostgresProcess();
        server = CinnabarServer.builder().start();
        sql = new JdbcTemplate(new DriverManagerDataSource(database.jdbcUrl(), "postgres", ""));
        sql.execute(
                "CREATE TABLE people (id uuid, tier smallint, active boolean); ALTER TABLE people REPLICA IDENTITY FULL;"
                        + " CREATE PUBLICATION caches FOR TABLE people");
    }

    @AfterAll
    static void stopServers() {
        if (database != null) {
            database.close();
            server.close();
        }
    }

    /** Each mapping is a cache, its key columns, and perhaps a key. */
    private static ConfigurableApplicationContext start(String... mappings) {
        List<String> properties = new ArrayList<>(List.of(
                "spring.datasource.url=jdbc:h2:mem:other",
                "spring.datasource.username=other",
                "cinnabar.binlog.publication=caches",
                "cinnabar.binlog.repeat-after=10ms"));
        for (int index = 0; index < mappings.length; index++) {
            String prefix = "cinnabar.binlog.mappings[" + index + "].";
            properties.add(prefix + "table=people");
            String[] values = mappings[index].split(" ", 3);
            for (int field = 0; field < values.length; field++) {
                properties.add(prefix + List.of("cache", "key-columns", "key").get(field) + "=" + values[field]);
            }
        }
        return Apps.start(server.port(), List.of(People.class, Details.class), properties.toArray(String[]::new));
    }

    @Test
    void theDatabaseOfTheConnectionDetailsInvalidatesKeysAsMethodsSpellThem() {
        try (var app = start("byId id", "pages id 'person:' + #id", "byTier tier,active");
                RespClient redis = new RespClient(server.port())) {
            await().atMost(Apps.PATIENCE).until(app.getBean(BinlogInvalidator.class)::isReading);
            // A position is saved once the start's second clear is done.
            await().atMost(Apps.PATIENCE)
                    .until(() -> redis.run("KEYS *binlog*position").toString().contains("position"));
            People people = app.getBean(People.class);
            UUID id = UUID.randomUUID();
            List<Supplier<String>> calls = List.of(
                    () -> people.byId(id),
                    () -> people.page(id),
                    () -> people.byTier(Tier.GOLD, true),
                    () -> people.byTier(Tier.FREE, true));
            List<String> before = calls.stream()
                    .map(call -> await().atMost(Apps.PATIENCE).until(call::get, answer -> answer.equals(call.get())))
                    .toList();

            sql.update("INSERT INTO people VALUES (?, 1, true)", id);
            await().atMost(Apps.PATIENCE)
                    .until(() -> IntStream.range(0, 3)
                            .noneMatch(index -> calls.get(index).get().equals(before.get(index))));
            assertThat(calls.get(3).get()).isEqualTo(before.get(3));
        }
    }

    @Test
    void aMethodWhoseKeysNoMappingMakesFailsTheStart() {
        Map.of(
                        "pages id",
                        "People.page caches in pages",
                        "byTier tier",
                        "People.byTier caches in byTier",
                        "pages id #idd",
                        "cinnabar.binlog.mappings[0].key")
                .forEach((mapping, message) ->
                        assertThatThrownBy(() -> start(mapping).close()).hasStackTraceContaining(message));
    }
}
