package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.HostStack;
import dev.cinnabar.server.internal.engine.CallerThread;
import dev.cinnabar.server.internal.engine.StackProbe;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets a script that runs on an in-process caller's thread go as deep as any other. */
record CallerStack(CallerThread thread) implements HostStack {
    @Override
    public boolean isSmall() {
        return thread.isActive();
    }

    @Override
    public boolean hasRoom() {
        return StackProbe.hasRoom();
    }

    @Override
    public <T extends @Nullable Object> T onLargeStack(Supplier<T> work) {
        return thread.onServerThread(work);
    }
}
