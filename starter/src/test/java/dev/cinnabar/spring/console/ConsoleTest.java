package dev.cinnabar.spring.console;

import static dev.cinnabar.testing.Polling.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.Fault;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Host;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.sale.Offer;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.ConfigurableApplicationContext;

/** The endpoint over HTTP. The shop's BrowserTest has the page, on Spring Boot 4. */
class ConsoleTest {
    private static final String EXPOSED = "management.endpoints.web.exposure.include=cinnabar";
    private static final String CHANGES = "management.endpoint.cinnabar.allow-changes=true";
    private static final String VALUES = "management.endpoint.cinnabar.show-values=always";
    private static final String ODD = "<b>a/b, c+d {é}%";
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @EnableAutoConfiguration
    static class Application {}

    private static final class App implements AutoCloseable {
        final ConfigurableApplicationContext context;
        final Cinnabar cinnabar;
        final String base;

        App(String type, String path, String... properties) {
            context = new SpringApplicationBuilder(Application.class)
                    .run(Stream.concat(
                                    Stream.of(
                                            "spring.main.web-application-type=" + type,
                                            "server.address=127.0.0.1",
                                            "server.port=0",
                                            "spring.autoconfigure.exclude=org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
                                            "cinnabar.embedded.enabled=true",
                                            "cinnabar.timeout=20s",
                                            "cinnabar.connect-timeout=20s"),
                                    Stream.of(properties))
                            .map(property -> "--" + property)
                            .toArray(String[]::new));
            cinnabar = context.getBean(Cinnabar.class);
            base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.management.port") + path;
        }

        HttpResponse<String> send(String path, HttpRequest.Builder request) throws IOException, InterruptedException {
            return HTTP.send(request.uri(URI.create(base + path)).build(), HttpResponse.BodyHandlers.ofString());
        }

        HttpResponse<String> ask(String path) throws IOException, InterruptedException {
            return send(path, HttpRequest.newBuilder().header("Accept", "text/html,*/*;q=0.8"));
        }

        JsonNode get(String path) throws IOException, InterruptedException {
            HttpResponse<String> response = ask(path);
            assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
            return JSON.readTree(response.body());
        }

        HttpResponse<String> post(String what, Map<String, String> body) throws IOException, InterruptedException {
            return send(
                    what,
                    HttpRequest.newBuilder()
                            .header("Content-Type", "application/json")
                            .POST(BodyPublishers.ofString(JSON.writeValueAsString(body))));
        }

        JsonNode change(String what, String name, String id) throws IOException, InterruptedException {
            String token = get("/token").get("token").asText();
            HttpResponse<String> response = post(what, Map.of("token", token, "name", name, "id", id));
            assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
            return JSON.readTree(response.body());
        }

        /** Stores dead letters as a worker does, with the ids 0, 1 and so on. */
        void bury(String queue, int count) {
            var unused = cinnabar.queue(queue, String.class);
            Redis redis = cinnabar.internal();
            var messages = redis.keys("queue").key(queue);
            List<Object> times = new ArrayList<>();
            List<Object> payloads = new ArrayList<>();
            for (int id = 0; id < count; id++) {
                times.addAll(List.of(id, id));
                payloads.addAll(List.of(id, "\"secret\""));
            }
            redis.call("HSET", messages, payloads);
            redis.call("ZADD", messages.child("dead"), times);
        }

        @Override
        public void close() {
            context.close();
        }
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    @Test
    void itDoesNotExistUntilItIsExposed() throws Exception {
        try (App app = new App("servlet", "/actuator/cinnabar", CHANGES)) {
            assertThat(app.ask("").statusCode()).isEqualTo(404);
            assertThat(app.ask("/console").statusCode()).isEqualTo(404);
            assertThat(app.context.getBeansOfType(ConsoleEndpoint.class)).isEmpty();
        }
    }

    @Test
    void exposingItAllowsNeitherChangesNorValues() throws Exception {
        try (App app = new App("servlet", "/app/actuator/cinnabar", EXPOSED, "server.servlet.context-path=/app")) {
            app.bury("mail", 1);
            var cache = app.cinnabar.cache("people", String.class).build();
            cache.put(1, "secret");

            assertThat(app.ask("/console").body()).contains("<title>Cinnabar console");
            assertThat(app.get("/queue?name=mail").toString())
                    .contains("\"bytes\":8")
                    .doesNotContain("secret");
            assertThat(app.get("/entry?name=people&key=1"))
                    .hasSize(1)
                    .asString()
                    .doesNotContain("secret");
            assertThat(app.get("/cache?name=people").at("/cache/hottestKeys")).isEmpty();
            assertThat(app.ask("/token").statusCode()).isEqualTo(403);
            assertThat(app.ask("/csrf").statusCode()).isEqualTo(403);
            String token = new ChangeToken(app.cinnabar.internal()).get();
            assertThat(app.post("/evict", Map.of("token", token, "name", "people", "id", "1"))
                            .statusCode())
                    .isEqualTo(403);
            assertThat(cache.getIfPresent(1)).isEqualTo("secret");

            app.context.getBean(CinnabarServer.class).inject(Fault.error("evalsha", "ERR out of order"));
            JsonNode state = app.get("");
            assertThat(state.at("/queues/error").asText()).contains("out of order");
            assertThat(state.at("/caches/page/rows/0/name").asText()).isEqualTo("people");
        }
    }

    @Test
    void itWorksOnAManagementPortAndPagesLongLists() throws Exception {
        try (App app = new App(
                "servlet",
                "/ops/actuator/cinnabar",
                EXPOSED,
                CHANGES,
                VALUES,
                "management.server.port=0",
                "management.server.address=127.0.0.1",
                "management.server.base-path=/ops",
                "spring.jackson.property-naming-strategy=UPPER_CAMEL_CASE")) {
            useEverything(app);

            for (int number = 1000; number < 1060; number++) {
                app.cinnabar.cache("many" + number, String.class).build();
            }
            JsonNode caches = app.get("/caches?filter=MANY&offset=25").at("/caches/page");
            assertThat(caches.get("total").asInt()).isEqualTo(60);
            assertThat(caches.get("rows")).hasSize(25);
            assertThat(caches.at("/rows/0/name").asText()).isEqualTo("many1025");

            app.bury("big", 100_000);
            JsonNode last = app.get("/queue?name=big&offset=999999").at("/queue/page/rows");
            assertThat(last).hasSize(25);
            assertThat(last.at("/24/id").asText()).isEqualTo("99999");
            assertThat(app.change("/discard-all", "big", "").get("count").asInt())
                    .isEqualTo(100_000);
        }
    }

    @Test
    void itWorksOnWebFlux() throws Exception {
        try (App app = new App(
                "reactive", "/app/actuator/cinnabar", EXPOSED, CHANGES, VALUES, "spring.webflux.base-path=/app")) {
            useEverything(app);
        }
    }

    private static void useEverything(App app) throws Exception {
        for (var file : Map.of("console", "text/html", "console.js", "text/javascript", "console.css", "text/css")
                .entrySet()) {
            assertThat(app.ask("/" + file.getKey())
                            .headers()
                            .firstValue("Content-Type")
                            .orElseThrow())
                    .startsWith(file.getValue());
        }
        assertThat(app.ask("/nothing").statusCode()).isEqualTo(404);
        assertThat(app.ask("/cache?name=nothing").statusCode()).isEqualTo(404);
        assertThat(app.ask("/cache").body()).contains("'name' is missing");
        lookUpAndEvict(app);
        manageDeadLetters(app);
        releaseALock(app);

        var limiter = app.cinnabar.rateLimiters().slidingWindow(ODD, 1, Duration.ofDays(1));
        assertThat(List.of(limiter.tryAcquire("x"), limiter.tryAcquire("x"))).hasSize(2);
        app.cinnabar.flashSale("tea").offer(ODD, Offer.of(5));
        app.cinnabar.flashSale("tea").reserve(ODD, "mei", 1, "r");
        app.cinnabar.jobs().job(ODD).runAtRate(Duration.ofDays(1), () -> {});
        JsonNode state = app.get("");
        assertThat(state.at("/limiters/page/rows/0/refusals").asInt()).isEqualTo(1);
        assertThat(state.at("/sales/page/rows/0/items/0/taken").asInt()).isEqualTo(1);
        assertThat(state.at("/jobs/page/rows/0/outcome").asText()).isEqualTo("SUCCEEDED");
    }

    private static void lookUpAndEvict(App app) throws Exception {
        var cache = app.context.getBean(CacheManager.class).getCache(ODD);
        cache.put(new SimpleKey("eu", 42), Map.of("tea", ODD));
        String key = "[eu,42]";
        assertThat(cache.get(new SimpleKey("eu", 42))).isNotNull();
        assertThat(app.get("/cache?name=" + encoded(ODD))
                        .at("/cache/hottestKeys/0")
                        .asText())
                .isEqualTo(key);
        String entry = "/entry?name=" + encoded(ODD) + "&key=" + encoded(key);
        assertThat(JSON.readTree(app.get(entry).at("/0/value").asText())
                        .get("tea")
                        .asText())
                .isEqualTo(ODD);

        // What a form or a script on another site can send.
        app.get("/token");
        assertThat(app.get("/csrf")).isEmpty();
        String query = "/evict?name=" + encoded(ODD) + "&id=" + encoded(key);
        assertThat(app.send(query, HttpRequest.newBuilder().POST(BodyPublishers.noBody()))
                        .statusCode())
                .isIn(403, 415);
        assertThat(app.post(query, Map.of("token", "")).statusCode()).isEqualTo(403);
        assertThat(app.ask(query).statusCode()).isEqualTo(404);
        assertThat(app.get(entry)).hasSize(1);

        app.change("/evict", ODD, key);
        assertThat(cache.get(new SimpleKey("eu", 42))).isNull();
        assertThat(app.get(entry)).isEmpty();

        assertThat(cache.get(7L, () -> "seven")).isEqualTo("seven");
        app.change("/evict", ODD, "7");
        assertThat(cache.get(7L)).isNull();
    }

    private static void manageDeadLetters(App app) throws Exception {
        app.bury(ODD, 4);
        assertThat(app.get("/queue?name=" + encoded(ODD))
                        .at("/queue/page/rows/0/payload")
                        .asText())
                .isEqualTo("\"secret\"");
        assertThat(app.change("/discard", ODD, "0").get("count").asInt()).isEqualTo(1);
        assertThat(app.change("/replay", ODD, "0").get("count").asInt()).isZero();
        assertThat(app.change("/replay", ODD, "1").get("count").asInt()).isEqualTo(1);
        assertThat(app.change("/replay-all", ODD, "").get("count").asInt()).isEqualTo(2);
        assertThat(app.get("/queues").at("/queues/ready").asInt()).isEqualTo(3);
    }

    private static void releaseALock(App app) throws Exception {
        Hold hold = app.cinnabar
                .locks()
                .withFixedLease(Duration.ofDays(1))
                .lock(ODD)
                .acquire();
        JsonNode row = app.get("/locks").at("/locks/page/rows/0");
        assertThat(row.get("name").asText()).isEqualTo(ODD);
        assertThat(row.get("host").asText()).isEqualTo(Host.name());
        assertThat(app.change("/release", ODD, row.get("handle").asText())
                        .get("count")
                        .asInt())
                .isEqualTo(1);
        await().atMost(Duration.ofMinutes(1)).until(() -> !hold.isHeld());
    }

    @Test
    void aPayloadShowsEveryByteAndIsCutBetweenCharacters() {
        assertThat(Values.text(new byte[] {0, -1, 'a', '\n', (byte) 0xc3})).isEqualTo("\\x00\\xffa\n\\xc3");
        assertThat(Values.text("Größe 🛒".getBytes(UTF_8))).isEqualTo("Größe 🛒");
        assertThat(Values.text("茶".repeat(6000).getBytes(UTF_8))).isEqualTo("茶".repeat(5461) + "…");
    }

    @Test
    void historyKeepsTheRisesOfTheLastPeriods() {
        History history = new History();
        for (long total = 1; total <= 2 * History.PERIODS; total++) {
            history.record(Map.of("a", new long[] {3 * total}, "b", new long[] {total}));
        }
        history.record(Map.of("a", new long[] {2}));
        assertThat(history.of("a")).hasSize(History.PERIODS).endsWith(new long[] {3}, new long[] {2});
        assertThat(history.of("b")).isEmpty();
        assertThat(history.ofAll()).endsWith(new long[] {4}, new long[] {2});
    }
}
