package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.spring.CinnabarCustomizer;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Starts the embedded server and points Spring's Redis properties at it. It runs when all beans are defined and none
 * exists, so it sees every source of an address, and it is destroyed after all that use the server.
 */
final class EmbeddedServer implements BeanFactoryPostProcessor, DisposableBean {
    static final String TEST_MARKER = "dev.cinnabar.spring.testContext";
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedServer.class);
    private static final Section SECTION = new Section("cinnabar.embedded");
    private static final List<String> ADDRESSES =
            List.of("url", "host", "port", "sentinel.", "cluster.", "masterreplica.");

    private final ConfigurableEnvironment environment;
    private Runnable stop = () -> {};

    EmbeddedServer(ConfigurableEnvironment environment) {
        this.environment = environment;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        CinnabarProperties.Embedded settings =
                Binder.get(environment).bindOrCreate("cinnabar.embedded", CinnabarProperties.Embedded.class);
        boolean available = ClassUtils.isPresent("dev.cinnabar.server.CinnabarServer", beans.getBeanClassLoader());
        Boolean enabled = settings.enabled();
        if (enabled == null
                ? !(available && beans.containsSingleton(TEST_MARKER) && !hasAddress() && !hasOwnDetails(beans))
                : !enabled) {
            return;
        } else if (!available) {
            throw SECTION.invalid("enabled", true, "Add the dependency dev.cinnabar:cinnabar-server");
        } else if (hasOwnDetails(beans)) {
            throw SECTION.invalid(
                    "enabled", true, "A connection-details bean names another Redis; remove one of the two");
        }
        Map<String, Object> address = new Starter().start(settings, beans);
        MapPropertySource source = new MapPropertySource("cinnabarEmbedded", address);
        if (enabled == null) {
            // A test may still supply an address from a DynamicPropertyRegistrar bean.
            environment.getPropertySources().addLast(source);
        } else {
            environment.getPropertySources().addFirst(source);
        }
        beans.addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (BootVersions.REDIS_PROPERTIES.contains(bean.getClass().getName())) {
                    redirect(new BeanWrapperImpl(bean), enabled != null, address, settings);
                }
                return bean;
            }
        });
    }

    /** A property source cannot unset what was configured for the real servers. */
    private static void redirect(
            BeanWrapper properties, boolean forced, Map<String, Object> address, CinnabarProperties.Embedded settings) {
        if (!forced
                && (properties.getPropertyValue("url") != null
                        || !Objects.equals(
                                properties.getPropertyValue("port"), address.get("spring.data.redis.port")))) {
            return;
        }
        Stream.of("url", "username", "sentinel", "cluster", "masterreplica", "ssl.bundle")
                .filter(properties::isWritableProperty)
                .forEach(name -> properties.setPropertyValue(name, null));
        properties.setPropertyValue("ssl.enabled", false);
        properties.setPropertyValue("password", settings.options().get("requirepass"));
    }

    private boolean hasAddress() {
        return environment.containsProperty("spring.data.redis.host")
                || RedisPropertiesInitializer.under("spring.data.redis", environment).keySet().stream()
                        .anyMatch(name -> ADDRESSES.stream().anyMatch(name::startsWith));
    }

    private static boolean hasOwnDetails(ConfigurableListableBeanFactory beans) {
        return BootVersions.connectionDetails(beans).stream().anyMatch(name -> {
            String maker = beans.containsBeanDefinition(name)
                    ? beans.getBeanDefinition(name).getFactoryBeanName()
                    : null;
            return !BootVersions.REDIS_3.equals(maker) && !BootVersions.REDIS_4.equals(maker);
        });
    }

    @Override
    public void destroy() {
        stop.run();
    }

    /** It is loaded only if the server is present. */
    private final class Starter {
        Map<String, Object> start(CinnabarProperties.Embedded settings, ConfigurableListableBeanFactory beans) {
            CinnabarServer server;
            if (beans.getBeanNamesForType(CinnabarServer.class, true, false).length > 0) {
                server = beans.getBean(CinnabarServer.class);
            } else {
                server = start(settings);
                stop = server::close;
                beans.registerSingleton("cinnabarServer", server);
            }
            InstantSource clock = server.clock();
            if (!clock.equals(InstantSource.system())) {
                beans.registerSingleton("cinnabarEmbeddedClock", (CinnabarCustomizer) builder -> builder.clock(clock));
            }
            beans.registerSingleton("cinnabarEmbeddedChannels", (CinnabarCustomizer) builder -> {
                // The application may still have pointed its connection factory at another server.
                RedisConnectionFactory factory =
                        beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
                if (factory != null && Connections.leadsTo(factory, server.host(), server.port(), beans)) {
                    builder.inProcess(server::openChannel);
                }
            });
            LOG.info("Redis is the embedded server at {}, which other instances do not share", server.uri());
            return Map.of("spring.data.redis.host", server.host(), "spring.data.redis.port", server.port());
        }

        private CinnabarServer start(CinnabarProperties.Embedded settings) {
            CinnabarServer.Builder builder = CinnabarServer.builder().port(settings.port());
            SECTION.apply("dir", settings.dir(), dir -> builder.dir(Path.of(dir)));
            settings.options().forEach(builder::option);
            try {
                return builder.start();
            } catch (IllegalArgumentException e) {
                throw new IllegalStateException("Check cinnabar.embedded.port, dir and options: " + e.getMessage(), e);
            }
        }
    }
}
