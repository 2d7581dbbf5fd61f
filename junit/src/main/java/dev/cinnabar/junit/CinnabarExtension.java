package dev.cinnabar.junit;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Fills parameters of type {@link CinnabarServer}, {@link InetSocketAddress} (its address) and {@link ManualClock} (its
 * clock, which stands still until the test advances it). {@link CinnabarCluster} and {@link CinnabarSentinel} parameters get
 * the default topologies, with the same settings, clock and lifetime.
 *
 * <pre>
 * &#64;ExtendWith(CinnabarExtension.class)
 * class LoginCodeTest {
 *     &#64;Test
 *     void expires(CinnabarServer server, ManualClock clock) { ... }
 * }
 * </pre>
 *
 * <p>A test has a server of its own, which it shares with its {@code BeforeEach} and {@code AfterEach} methods. If a
 * {@code BeforeAll} method or the constructor asks first, one server lasts for the whole class: its data carries over
 * from test to test, and its faults do not.
 */
public final class CinnabarExtension implements ParameterResolver, AfterEachCallback, AfterAllCallback {
    private static final ExtensionContext.Namespace NAMESPACE =
            ExtensionContext.Namespace.create(CinnabarExtension.class);
    private static final Set<Class<?>> TYPES = Set.of(
            CinnabarServer.class,
            CinnabarCluster.class,
            CinnabarSentinel.class,
            InetSocketAddress.class,
            ManualClock.class);

    private final Consumer<CinnabarServer.Builder> settings;

    /** Starts servers with the default settings. */
    public CinnabarExtension() {
        this(builder -> {});
    }

    /** For a {@code RegisterExtension} field: {@code settings} can set any option, or put in a clock that runs. */
    public CinnabarExtension(Consumer<CinnabarServer.Builder> settings) {
        this.settings = requireNonNull(settings);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return TYPES.contains(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        TestServers running = findOrCreate(context.getStore(NAMESPACE));
        Class<?> type = parameter.getParameter().getType();
        if (type == InetSocketAddress.class) {
            return new InetSocketAddress(
                    running.server().host(), running.server().port());
        } else if (type == CinnabarCluster.class) {
            return running.cluster();
        } else if (type == CinnabarSentinel.class) {
            return running.sentinel();
        }
        return type == ManualClock.class ? running.clock() : running.server();
    }

    /** Finds this test's resources or those of an enclosing class, since JUnit's store searches both. */
    private synchronized TestServers findOrCreate(ExtensionContext.Store store) {
        TestServers running = store.get(this, TestServers.class);
        if (running == null) {
            ManualClock clock = new ManualClock();
            CinnabarServer.Builder builder = CinnabarServer.builder().clock(clock);
            settings.accept(builder);
            running = new TestServers(builder, clock);
            store.put(this, running);
        }
        return running;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        closeOwn(context);
        TestServers shared = context.getStore(NAMESPACE).get(this, TestServers.class);
        if (shared != null) {
            shared.clearFaults();
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        closeOwn(context);
    }

    /** JUnit could close it for us, but through an interface that differs between its versions. */
    private void closeOwn(ExtensionContext context) {
        TestServers own = context.getStore(NAMESPACE).remove(this, TestServers.class);
        if (own != null) {
            own.close();
        }
    }
}
