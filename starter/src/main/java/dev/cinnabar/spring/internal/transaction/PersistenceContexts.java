package dev.cinnabar.spring.internal.transaction;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.cinnabar.toolkit.cache.Moment;
import jakarta.persistence.EntityManager;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.EntityManagerProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * The JPA persistence contexts that are open on the thread. One that outlives its transactions, as under open-in-view,
 * answers queries with the entities that it read earlier. So what a loader returns may be as old as the context.
 */
public final class PersistenceContexts {
    private static final ClassLoader LOADER = PersistenceContexts.class.getClassLoader();
    private static final boolean JPA = ClassUtils.isPresent("jakarta.persistence.EntityManager", LOADER)
            && ClassUtils.isPresent("org.springframework.orm.jpa.EntityManagerHolder", LOADER);

    private PersistenceContexts() {}

    /** If the bean makes entity managers, notes when each is opened. */
    public static void watch(Object bean) {
        if (JPA) {
            Jpa.watch(bean);
        }
    }

    /** When the oldest was opened, or null if there is none. */
    public static @Nullable Moment opened() {
        return earliest(null);
    }

    /** The moment, or the opening of a context if that came first. */
    public static @Nullable Moment earliest(@Nullable Moment moment) {
        return JPA ? Jpa.earliest(moment) : moment;
    }

    /** Whether one of them has a database connection, as far as its provider tells. */
    public static boolean holdConnection() {
        return JPA && Jpa.holdConnection();
    }

    /** It is loaded only if JPA is present. */
    private static final class Jpa {
        private static final String HIBERNATE_IS_CONNECTED = "jdbcCoordinator.logicalConnection.physicallyConnected";
        private static final Cache<Object, Moment> OPENED =
                Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

        @SuppressWarnings("unchecked") // It is the setter's type.
        static void watch(Object bean) {
            if (bean instanceof AbstractEntityManagerFactoryBean factory) {
                // The application's own initializer must be kept, and Spring has no getter for it.
                var own = (Consumer<EntityManager>)
                        new DirectFieldAccessor(factory).getPropertyValue("entityManagerInitializer");
                Consumer<EntityManager> note = context -> OPENED.put(context, Moment.now());
                factory.setEntityManagerInitializer(own == null ? note : note.andThen(own));
            }
        }

        private static List<EntityManager> open() {
            List<EntityManager> open = new ArrayList<>(0);
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof EntityManagerHolder holder) {
                    EntityManager context = holder.getEntityManager();
                    open.add(context instanceof EntityManagerProxy proxy ? proxy.getTargetEntityManager() : context);
                }
            }
            return open;
        }

        static @Nullable Moment earliest(@Nullable Moment moment) {
            Moment earliest = moment;
            for (EntityManager context : open()) {
                // A context from a factory that Spring did not make is taken to have opened when it is first seen.
                Moment opened = OPENED.get(context, unused -> Moment.now());
                earliest = earliest == null || opened.isBefore(earliest) ? opened : earliest;
            }
            return earliest;
        }

        static boolean holdConnection() {
            for (EntityManager context : open()) {
                BeanWrapper session = new BeanWrapperImpl(context);
                if (session.isReadableProperty(HIBERNATE_IS_CONNECTED)
                        && session.getPropertyValue(HIBERNATE_IS_CONNECTED) instanceof Boolean connected
                        && connected) {
                    return true;
                }
            }
            return false;
        }
    }
}
