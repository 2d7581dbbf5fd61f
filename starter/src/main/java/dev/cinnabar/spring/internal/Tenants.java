package dev.cinnabar.spring.internal;

import dev.cinnabar.spring.TenantResolver;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Asks the application's {@link TenantResolver}, if it has one. */
public final class Tenants {
    public static final Tenants NONE = new Tenants(() -> null);

    private final Supplier<Optional<TenantResolver>> resolver;

    private Tenants(Supplier<@Nullable TenantResolver> source) {
        resolver = SingletonSupplier.of(() -> Optional.ofNullable(source.get()));
    }

    /** The bean is looked for at the first call. */
    public static Tenants of(BeanFactory beans) {
        return new Tenants(() -> beans.getBeanProvider(TenantResolver.class).getIfAvailable());
    }

    public boolean areUsed() {
        return resolver.get().isPresent();
    }

    @Nullable
    public String current() {
        return resolver.get().map(TenantResolver::currentTenant).orElse(null);
    }

    /** As {@link #current}, for a thread that need not have a tenant, where a resolver may throw. */
    @Nullable
    String ifAny() {
        try {
            return current();
        } catch (RuntimeException e) {
            return null;
        }
    }

    /** As {@link #ifAny}, or else the tenant that an asynchronous call had before its guards moved it to this thread. */
    @Nullable
    public String ofCaller() {
        String own = ifAny();
        return own != null || !areUsed() ? own : ReactorContext.current().getOrDefault(Tenants.class, null);
    }

    /** Notes a tenant for {@link #ofCaller}. */
    public static ContextView note(@Nullable String tenant, ContextView context) {
        return tenant == null ? context : Context.of(context).put(Tenants.class, tenant);
    }

    public boolean isCurrent(String tenant) {
        return tenant.equals(ifAny());
    }

    /** The name of the caller's own lock, limit or result. */
    public String qualify(String name) {
        String tenant = current();
        return tenant == null ? name : CacheKeyText.tenantTag(tenant) + name;
    }
}
