package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNullElse;

import java.util.function.Supplier;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Carries the Reactor context to where Reactor does not: into expressions, and into calls that return no publisher. */
public final class ReactorContext {
    private static final ThreadLocal<ContextView> CONTEXT = new ThreadLocal<>();

    private ReactorContext() {}

    public static ContextView current() {
        return requireNonNullElse(CONTEXT.get(), Context.empty());
    }

    public static <T> T within(ContextView context, Supplier<T> work) {
        ContextView outer = CONTEXT.get();
        CONTEXT.set(context);
        try {
            return work.get();
        } finally {
            if (outer == null) {
                CONTEXT.remove();
            } else {
                CONTEXT.set(outer);
            }
        }
    }
}
