package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.DocExamples;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.lock.Locks;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.HttpHandlerAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.WebFluxAutoConfiguration;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.resources.LoopResources;

/** The annotations on a real Netty server, which has a single event loop. */
class WebFluxTest {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final LoopResources LOOP = LoopResources.create("only-loop", 1, true);
    private static final AtomicInteger ARRIVED = new AtomicInteger();
    private static final CompletableFuture<String> ENDLESS = new CompletableFuture<>();
    private static CinnabarServer server;
    private static FaultProxy proxy;
    private static ConfigurableApplicationContext app;

    record Order(String product) {}

    record Receipt(int number) {}

    @ImportAutoConfiguration({HttpHandlerAutoConfiguration.class, WebFluxAutoConfiguration.class})
    static class Netty {
        @Bean
        NettyReactiveWebServerFactory netty() {
            NettyReactiveWebServerFactory factory = new NettyReactiveWebServerFactory(0);
            factory.addServerCustomizers(http -> http.host("127.0.0.1").runOn(LOOP));
            return factory;
        }

        @Bean
        WebFilter counter() {
            return (exchange, chain) -> chain.filter(exchange).doFirst(ARRIVED::incrementAndGet);
        }
    }

    @RestController
    static class Shop {
        private static final String CALLER = "{request.remoteAddr, request.getHeader('Idempotency-Key')}";
        private final AtomicInteger placed = new AtomicInteger();

        @PostMapping("/orders")
        @RateLimited(key = "request.remoteAddr", limit = 100, window = "1m")
        @Idempotent(key = "{request.remoteAddr, #requestId}", fingerprint = "#order")
        @Locked(name = "product", key = "#order.product", waitFor = "0s")
        public Mono<ResponseEntity<Receipt>> order(
                @RequestHeader("Idempotency-Key") String requestId, @RequestBody Order order) {
            return place(order).map(receipt -> ResponseEntity.status(201).body(receipt));
        }

        private Mono<Receipt> place(Order order) {
            return order.product.equals("endless")
                    ? Mono.fromFuture(ENDLESS).then(Mono.empty())
                    : Mono.fromSupplier(() -> new Receipt(placed.incrementAndGet()));
        }

        @PostMapping("/mono")
        @RateLimited(key = CALLER, limit = 1, window = "1h")
        public Mono<Order> mono(@RequestBody Order order) {
            return Mono.just(order);
        }

        @PostMapping("/flux")
        @RateLimited(key = CALLER, limit = 1, window = "1h")
        public Flux<Order> flux(@RequestBody Order order) {
            return Flux.just(order);
        }

        @PostMapping("/future")
        @RateLimited(key = CALLER, limit = 1, window = "1h")
        public CompletableFuture<Order> future(@RequestBody Order order) {
            return CompletableFuture.completedFuture(order);
        }

        @PostMapping("/plain")
        @RateLimited(key = CALLER, limit = 1, window = "1h")
        public Order plain(@RequestBody Order order) {
            return order;
        }

        @PostMapping("/no-body")
        @RateLimited(key = CALLER, limit = 1, window = "1h")
        public String noBody() {
            return "tea";
        }

        @PostMapping("/by-api-key")
        @RateLimited(key = "request.getHeader('Api-Key')", limit = 1, window = "1h")
        public Mono<String> byApiKey() {
            return Mono.just("tea");
        }

        @PostMapping("/by-api-key-or-shared")
        @RateLimited(key = "request.getHeader('Api-Key') ?: 'anonymous'", limit = 1, window = "1h")
        public Mono<String> byApiKeyOrShared() {
            return Mono.just("tea");
        }

        @PostMapping("/unguarded")
        public String unguarded() {
            return Thread.currentThread().getName();
        }
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        proxy = new FaultProxy();
        app = Apps.start(
                proxy.portFor(server.port()),
                List.of(Netty.class, Shop.class),
                "spring.main.web-application-type=reactive");
    }

    @AfterAll
    static void stop() {
        app.close();
        LOOP.dispose();
        proxy.close();
        server.close();
    }

    private static int port() {
        return app.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    private static CompletableFuture<HttpResponse<String>> post(String path, String key, String product) {
        return HTTP.sendAsync(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + path))
                        .timeout(PATIENCE)
                        .header("Content-Type", "application/json")
                        .header("Idempotency-Key", key)
                        .POST(HttpRequest.BodyPublishers.ofString("{\"product\":\"" + product + "\"}"))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"/mono", "/flux", "/future", "/plain", "/no-body"})
    void aLimitReadsTheRequestAndAnswers429(String path) {
        HttpResponse<String> allowed = post(path, "ann", "tea").join();
        assertThat(allowed.body()).contains("tea");
        assertThat(allowed.headers().firstValue("X-RateLimit-Remaining")).hasValue("0");
        HttpResponse<String> refused = post(path, "ann", "tea").join();
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().map()).containsKeys("retry-after", "x-ratelimit-reset");
        assertThat(post(path, "bob", "tea").join().statusCode()).isEqualTo(200);
    }

    @Test
    void aRequestWithoutItsKeyIsTheClientsMistakeUnlessTheKeyHasADefault() {
        HttpResponse<String> refused = post("/by-api-key", "ann", "tea").join();
        assertThat(refused.statusCode()).isEqualTo(400);
        assertThat(refused.body()).contains("rate limit");
        assertThat(post("/by-api-key-or-shared", "ann", "tea").join().statusCode())
                .isEqualTo(200);
        assertThat(post("/by-api-key-or-shared", "bob", "tea").join().statusCode())
                .isEqualTo(429);
    }

    @Test
    void repeatsAndRefusalsHaveTheStatusesOfMvc() throws InterruptedException {
        HttpResponse<String> placed = post("/orders", "k", "tea").join();
        HttpResponse<String> repeat = post("/orders", "k", "tea").join();
        assertThat(List.of(placed.statusCode(), repeat.statusCode())).containsOnly(201);
        assertThat(repeat.body()).isEqualTo(placed.body());
        assertThat(post("/orders", "k", "milk").join().statusCode()).isEqualTo(422);
        assertThat(post("/orders", "", "milk").join().statusCode()).isEqualTo(400);
        try (Hold unused = app.getBean(Locks.class).lock("product:milk").acquire()) {
            assertThat(post("/orders", "other", "milk").join().statusCode()).isEqualTo(409);
        }
    }

    @Test
    void aClientThatHangsUpLeavesNothingTaken() throws IOException {
        String body = "{\"product\":\"endless\"}";
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), port())) {
            client.getOutputStream()
                    .write(
                            ("POST /orders HTTP/1.1\r\nHost: shop\r\nContent-Type: application/json\r\nIdempotency-Key: gone\r\n"
                                            + "Content-Length: " + body.length() + "\r\n\r\n" + body)
                                    .getBytes(StandardCharsets.UTF_8));
            await().atMost(PATIENCE).until(() -> ENDLESS.getNumberOfDependents() > 0);
            assertThat(post("/orders", "gone", "endless").join().statusCode()).isEqualTo(409);
        }
        await().atMost(PATIENCE)
                .until(() -> post("/orders", "gone", "tea").join().statusCode() == 201);
        await().atMost(PATIENCE)
                .until(() -> app.getBean(Locks.class)
                        .lock("product:endless")
                        .tryAcquire()
                        .isPresent());
    }

    @Test
    void theEventLoopServesOthersWhileRedisIsSilent() {
        int before = ARRIVED.get();
        proxy.holdReplies(Traffic.ALL);
        List<CompletableFuture<HttpResponse<String>>> waiting;
        try {
            waiting = List.of("/orders", "/mono", "/flux", "/future", "/plain", "/no-body").stream()
                    .map(path -> post(path, "patient", "jam"))
                    .toList();
            await().atMost(PATIENCE).until(() -> ARRIVED.get() == before + 6 && proxy.heldReplies() > 0);
            for (int other = 0; other < 20; other++) {
                assertThat(post("/unguarded", "", "").join().body()).startsWith("only-loop");
            }
            assertThat(waiting).noneMatch(CompletableFuture::isDone);
        } finally {
            proxy.restore();
        }
        assertThat(waiting).allMatch(response -> response.join().statusCode() / 100 == 2);
    }

    @Test
    void theDocsExamplesAreCompiled() throws IOException {
        DocExamples.assertAllIn(Path.of("../docs/non-blocking.md"), Path.of("src/test/java"));
    }
}
