package dev.cinnabar.spring.internal.idempotency;

import java.lang.reflect.Method;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The HTTP request that a thread serves. It names no servlet type, since an application may have none. */
public interface Exchange {
    ThreadLocal<Exchange> CURRENT = new ThreadLocal<>();

    /** If the method is the request's handler, holds the response back from now on and returns true. */
    boolean intercept(Method method);

    /** Gives the listener the response before the client gets it, or null if it is not the method's to repeat. */
    void whenRendered(Consumer<byte @Nullable []> listener);

    /** Sends a response that a listener was given, in place of the one that will be rendered. */
    void replay(byte[] response);
}
