package dev.cinnabar.shop;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.awaitility.core.ConditionFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A client of the shop's API with a session cookie of its own. */
final class Visitor {
    record Answer(int status, JsonNode body, HttpResponse<String> response) {}

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final int port;
    private String cookie = "none=";

    Visitor(int port) {
        this.port = port;
    }

    Visitor(int port, String token) {
        this.port = port;
        cookie = Logins.COOKIE + "=" + token;
    }

    static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(2)).pollInSameThread();
    }

    static Map<String, Object> newAttempt() {
        return Map.of("requestId", UUID.randomUUID());
    }

    Answer logIn(String name, String password) {
        Answer answer = send("POST", "session", Map.of("name", name, "password", password));
        answer.response().headers().firstValue("Set-Cookie").ifPresent(set -> cookie = set.split(";", 2)[0]);
        return answer;
    }

    void addToCart(long product, int amount) {
        ok("POST", "cart/" + product, Map.of("amount", amount));
    }

    /** An attempt to buy the cart as it is now. */
    Map<String, Object> newCheckout() {
        return Map.of("requestId", UUID.randomUUID(), "lines", get("cart"));
    }

    JsonNode get(String path) {
        return ok("GET", path, Map.of());
    }

    JsonNode ok(String method, String path, Map<String, ?> body) {
        Answer answer = send(method, path, body);
        assertThat(answer.status()).as("%s %s: %s", method, path, answer.body()).isBetween(200, 204);
        return answer.body();
    }

    Answer send(String method, String path, Map<String, ?> body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/api/" + path))
                .header("Content-Type", "application/json")
                .header("Cookie", cookie)
                .timeout(Duration.ofMinutes(2))
                .method(
                        method,
                        HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body)))
                .build();
        try {
            HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
            return new Answer(response.statusCode(), JsonMapper.shared().readTree(response.body()), response);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
