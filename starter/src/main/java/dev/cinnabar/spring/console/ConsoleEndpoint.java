package dev.cinnabar.spring.console;

import static dev.cinnabar.spring.console.Refusal.required;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.base.Host;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;

/**
 * The console's requests. The page and its files are served from the same folder as the JSON, and use relative addresses,
 * so any port, base path or proxy works. Answers are bytes, so the application's JSON settings cannot change them.
 *
 * <p>Optional parameters have Spring's {@code Nullable}, which is the one that both Actuator 3.5 and 4 know.
 */
@WebEndpoint(id = ConsoleEndpoint.ID)
final class ConsoleEndpoint {
    static final String ID = "cinnabar";
    private static final Logger LOG = LoggerFactory.getLogger(ConsoleEndpoint.class);

    private final Panels panels;
    private final Cinnabar cinnabar;
    private final String application;
    private final ConsoleProperties properties;
    private final boolean allowsChanges;
    private final ChangeToken token;

    ConsoleEndpoint(Cinnabar cinnabar, String application, ConsoleProperties properties, boolean allowsChanges) {
        this.cinnabar = cinnabar;
        this.application = application;
        this.properties = properties;
        this.allowsChanges = allowsChanges;
        panels = new Panels(cinnabar);
        token = new ChangeToken(cinnabar.internal());
    }

    @ReadOperation
    WebEndpointResponse<byte[]> overview(SecurityContext security) {
        return json(() -> overviewFor(security));
    }

    @ReadOperation
    WebEndpointResponse<byte[]> read(
            SecurityContext security,
            @Selector String what,
            @Nullable String name,
            @Nullable String key,
            @Nullable String filter,
            @Nullable String order,
            @Nullable Integer offset) {
        Query query = new Query(
                requireNonNullElse(filter, ""),
                !"busiest".equals(order),
                Math.max(0, requireNonNullElse(offset, 0)),
                Query.PAGE_SIZE);
        boolean values = showsValues(security);
        return switch (what) {
            case "console" -> file("console.html", "text/html");
            case "console.css" -> file(what, "text/css");
            case "console.js", "draw.js", "views.js" -> file(what, "text/javascript");
            case "icon.svg" -> file(what, "image/svg+xml");
            case "overview" -> overview(security);
            case "cache" -> json(() -> state(security, what, () -> panels.caches.one(required("name", name), values)));
            case "queue" ->
                json(() -> state(security, what, () -> panels.queues.one(required("name", name), query, values)));
            case "entry" -> json(() -> panels.caches.lookUp(required("name", name), required("key", key), values));
            case "token" ->
                json(() -> {
                    requireChangesAllowed();
                    return Map.of("token", token.get());
                });
            case "csrf" ->
                json(() -> {
                    requireChangesAllowed();
                    return SecurityCsrf.headers();
                });
            default ->
                json(() -> {
                    Function<Query, Object> section = panels.sections.get(what);
                    if (section == null) {
                        throw new Refusal(404, "There is no such section. These exist: " + panels.sections.keySet());
                    }
                    return state(security, what, () -> section.apply(query));
                });
        };
    }

    /** The {@code id} is a cache's key, a dead letter's id or a hold's handle. */
    @WriteOperation
    WebEndpointResponse<byte[]> change(
            SecurityContext security,
            @Selector String what,
            @Nullable String token,
            @Nullable String name,
            @Nullable String id) {
        return json(() -> {
            requireChangesAllowed();
            this.token.require(token);
            Object result = switch (what) {
                case "evict" -> panels.caches.evict(required("name", name), required("id", id));
                case "replay" ->
                    count(panels.queues.named(required("name", name)).replay(required("id", id)));
                case "discard" ->
                    count(panels.queues.named(required("name", name)).discard(required("id", id)));
                case "replay-all" ->
                    Map.of("count", panels.queues.named(required("name", name)).replayAll());
                case "discard-all" ->
                    Map.of("count", panels.queues.named(required("name", name)).discardAll());
                case "release" -> count(panels.locks.release(required("id", id)));
                default -> throw new Refusal(404, "There is no such change");
            };
            var user = security.getPrincipal();
            LOG.info(
                    "{} by {} on {}{}: {}",
                    what,
                    quoted(user == null ? "anonymous" : user.getName()),
                    quoted(String.valueOf(name)),
                    // A cache's key can tell as much as its value, so it stays out of the log.
                    id == null || what.equals("evict") ? "" : ", id " + quoted(id),
                    result);
            return result;
        });
    }

    /** A name must not be able to start a line of its own in the log. */
    private static String quoted(String text) {
        return Values.describe(text);
    }

    private static Map<String, Integer> count(boolean found) {
        return Map.of("count", found ? 1 : 0);
    }

    private void requireChangesAllowed() {
        if (!allowsChanges) {
            throw new Refusal(
                    403, "Changes need management.endpoint.cinnabar.allow-changes=true, and unrestricted access");
        }
    }

    private boolean showsValues(SecurityContext security) {
        return properties.showValues().isShown(security, properties.roles());
    }

    private Map<String, Object> overviewFor(SecurityContext security) {
        Map<String, Object> state = header(security);
        panels.sections.forEach((name, section) -> state.put(name, orError(() -> section.apply(Query.OVERVIEW))));
        return state;
    }

    private Map<String, Object> state(SecurityContext security, String name, Supplier<Object> section) {
        Map<String, Object> state = header(security);
        state.put(name, orError(section));
        return state;
    }

    private Map<String, Object> header(SecurityContext security) {
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("application", application);
        state.put("instance", Host.name());
        state.put("time", cinnabar.internal().clock().instant());
        state.put("health", cinnabar.health());
        state.put("allowsChanges", allowsChanges);
        state.put("showsValues", showsValues(security));
        state.put("periodSeconds", History.PERIOD_SECONDS);
        return state;
    }

    /** An outage is when the console is needed most, so what this instance knows by itself is still given. */
    private static Object orError(Supplier<Object> section) {
        try {
            return section.get();
        } catch (CinnabarException e) {
            return error(e);
        }
    }

    private static Map<String, String> error(RuntimeException cause) {
        return Map.of("error", String.valueOf(cause.getMessage()));
    }

    private static WebEndpointResponse<byte[]> json(Supplier<Object> answer) {
        try {
            return json(200, answer.get());
        } catch (Refusal e) {
            return json(e.status, error(e));
        } catch (IllegalArgumentException e) {
            return json(400, error(e));
        } catch (CinnabarException e) {
            return json(503, error(e));
        }
    }

    private static WebEndpointResponse<byte[]> json(int status, Object body) {
        return new WebEndpointResponse<>(Values.JSON.encode(body), status, MimeTypeUtils.APPLICATION_JSON);
    }

    private static WebEndpointResponse<byte[]> file(String name, String type) {
        try (InputStream input = requireNonNull(ConsoleEndpoint.class.getResourceAsStream(name), name)) {
            return new WebEndpointResponse<>(input.readAllBytes(), 200, MimeType.valueOf(type + ";charset=UTF-8"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
