package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Health;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Two instances of one application on a server of their own. The first reaches it through a faulty network. Load leases
 * are long, so a forgotten one times out the test. A test that loses notices starts its own pair, since the caches are
 * wary of writes for a while afterwards.
 */
final class TwoApplications implements AutoCloseable {
    final CinnabarServer server = CinnabarServer.start();
    final FaultProxy proxy = new FaultProxy();
    final ConfigurableApplicationContext first;
    final ConfigurableApplicationContext second;

    TwoApplications(List<Class<?>> beans, String... properties) {
        String[] all = Stream.concat(Stream.of("cinnabar.cache.defaults.load-lease=5m"), Stream.of(properties))
                .toArray(String[]::new);
        first = Apps.start(proxy.portFor(server.port()), beans, all);
        second = Apps.start(server.port(), beans, all);
    }

    /** Runs the work while the first instance cannot reach the server, and knows it. */
    void whileFirstIsCutOff(Runnable work) {
        proxy.refuse();
        try {
            await().atMost(Apps.PATIENCE)
                    .until(() -> first.getBean(Cinnabar.class).health().status() == Health.Status.DOWN);
            work.run();
        } finally {
            proxy.restore();
        }
    }

    @Override
    public void close() {
        first.close();
        second.close();
        proxy.close();
        server.close();
    }
}
