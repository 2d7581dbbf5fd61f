package dev.cinnabar.spring.internal.guard;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** One annotation on a method, and those inside it. It is an interceptor for a method whose work is done when it returns. */
public interface Guard extends MethodInterceptor {
    /** The end of the chain, which only calls the method. */
    Guard NONE = new Guard() {
        @Override
        public @Nullable Object invoke(MethodInvocation call) throws Throwable {
            return call.proceed();
        }

        @Override
        public Flux<Object> around(AsyncCall call) {
            return call.body();
        }
    };

    /**
     * For a method whose work goes on after it returns. This evaluates the expressions at once, while the caller's thread
     * and its request are at hand. The result is subscribed to once at most.
     */
    Flux<Object> around(AsyncCall call);
}
