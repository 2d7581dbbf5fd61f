package dev.cinnabar.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.spring.CinnabarCacheManager;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Many applications evict with {@code redisTemplate.delete("users::7")}, or delete what {@code keys("users::*")} finds. Our
 * entries have other names, so they would stay and be stale. This hears such commands on Spring's Lettuce client, on the
 * thread that sends them, and evicts what they mean.
 */
final class DirectEvictions implements BeanPostProcessor, CommandListener {
    private static final Logger LOG = LoggerFactory.getLogger(DirectEvictions.class);

    private final ConfigurableListableBeanFactory beans;
    private final Supplier<CacheFactory> factory;
    private final Supplier<CinnabarCacheManager> manager;
    /** An instance may evict from a cache that only others have used so far. */
    private final Supplier<Set<String>> declaredNames;

    DirectEvictions(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        factory = SingletonSupplier.of(() -> beans.getBean(CacheFactory.class));
        manager = () -> factory.get().manager;
        declaredNames = SingletonSupplier.of(() -> DeclaredCaches.namesIn(beans));
    }

    /** A client's listeners hear only the connections that it opens later, so this is done before any bean can use it. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        // A subclass may be a mock, which would count the calls.
        if (bean.getClass() == LettuceConnectionFactory.class) {
            LettuceConnectionFactory lettuce = (LettuceConnectionFactory) bean;
            if (lettuce.isRunning()) {
                lettuce.getRequiredNativeClient().addListener(this);
            }
        }
        return bean;
    }

    @Override
    public void commandStarted(CommandStartedEvent event) {
        if (!(event.getCommand().getType() instanceof CommandType command)) {
            return;
        }
        CommandArgs<?, ?> arguments = event.getCommand().getArgs();
        try {
            switch (command) {
                case DEL, UNLINK, GETDEL -> inCaches(texts(arguments), Cache::evict);
                case KEYS -> inCaches(texts(arguments), DirectEvictions::evictMatches);
                case SCAN -> inCaches(patternOfNewScan(texts(arguments)), DirectEvictions::evictMatches);
                case FLUSHALL, FLUSHDB -> {
                    if (beans.getSingleton("cinnabarCacheFactory") instanceof CacheFactory caches) {
                        caches.dropLocalLevels();
                    }
                }
                default -> {}
            }
        } catch (RuntimeException e) {
            // The application is closing. Its own command must still go out.
            LOG.debug("Could not apply a {} to the caches", command, e);
        }
    }

    /**
     * The application's KEYS or SCAN will not find our entries to delete, so those that the pattern may mean are
     * evicted now.
     */
    private static void evictMatches(Cache cache, String pattern) {
        if (pattern.chars().anyMatch(c -> "*?[\\".indexOf(c) >= 0)) {
            cache.clear();
        } else {
            cache.evict(pattern);
        }
    }

    private static List<String> patternOfNewScan(List<String> arguments) {
        int match = arguments.indexOf("MATCH");
        return match > 0 && arguments.get(0).equals("0") ? arguments.subList(match + 1, match + 2) : List.of();
    }

    /** For each name that starts with a cache's key prefix, gives the action that cache and the rest of the name. */
    private void inCaches(List<String> names, BiConsumer<Cache, String> action) {
        Set<String> caches = new HashSet<>(declaredNames.get());
        caches.addAll(manager.get().getCacheNames());
        for (String cacheName : caches) {
            String prefix;
            try {
                prefix = factory.get().springsKeyPrefix(cacheName);
            } catch (RuntimeException e) {
                continue; // The application's function needs a tenant, and this thread has none.
            }
            for (String name : names) {
                Cache cache = name.startsWith(prefix) ? manager.get().getCache(cacheName) : null;
                if (cache != null) {
                    action.accept(cache, name.substring(prefix.length()));
                }
            }
        }
    }

    /** Lettuce gives a command's arguments only as it sends them: each is "$length", a line end, bytes and a line end. */
    private static List<String> texts(CommandArgs<?, ?> arguments) {
        ByteBuf bytes = Unpooled.buffer();
        try {
            arguments.encode(bytes);
            List<String> texts = new ArrayList<>();
            while (bytes.isReadable()) {
                int digits = bytes.skipBytes(1).bytesBefore((byte) '\r');
                int length =
                        Integer.parseInt(bytes.readCharSequence(digits, UTF_8).toString());
                texts.add(bytes.skipBytes(2).readCharSequence(length, UTF_8).toString());
                bytes.skipBytes(2);
            }
            return texts;
        } finally {
            bytes.release();
        }
    }
}
