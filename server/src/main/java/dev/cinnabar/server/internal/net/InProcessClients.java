package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.StackProbe;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The clients in the server's own JVM. A caller takes the engine and runs its requests itself. If it cannot have the engine soon, or
 * is short of stack, it hands them over to the loop, and is then free to give up waiting as a client with a socket is.
 */
final class InProcessClients {
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    final Turns turns;

    private final Set<InProcessWire> wires = ConcurrentHashMap.newKeySet();
    private final Queue<InProcessWire> handedOver = new ConcurrentLinkedQueue<>();
    /**
     * The loop loads {@link StackProbe}, because a class that fails to load on a caller's nearly full stack stays
     * unusable.
     */
    private volatile boolean probeLoaded;

    private volatile boolean closed;

    InProcessClients(Turns turns) {
        this.turns = turns;
    }

    /** Any thread may call it. */
    void add(InProcessWire wire) {
        wires.add(wire);
        if (closed) {
            wire.close();
        }
    }

    void remove(InProcessWire wire) {
        wires.remove(wire);
    }

    /** Gives a wire a turn on the calling thread, if that can be done. Returns false if it, or the requests, must be handed over. */
    boolean tryTurn(InProcessWire wire, @Nullable ByteBuffer requests) {
        if (!probeLoaded || !StackProbe.hasRoom() || !turns.tryEnterAsCaller(PATIENCE_NANOS)) {
            return false;
        }
        boolean taken = false;
        try {
            if (turns.takesRequests()) {
                Turn turn = turns.begin(1);
                taken = wire.isReadyFor(requests);
                if (taken) {
                    wire.serve(turn, requests);
                    turns.commitAndFlush(turn);
                }
            }
        } catch (RuntimeException | Error e) {
            turns.failed(e);
        } finally {
            turns.leave();
        }
        return taken; // even after a failure, or the requests would run twice
    }

    /** Any thread may call it. */
    void handOver(InProcessWire wire) {
        if (!wire.isHandedOver.getAndSet(true)) {
            handedOver.add(wire);
            turns.loopQueue.owner.wakeUp();
        }
    }

    /** Called by the loop. A wire that is handed over meanwhile waits for the next turn. */
    void serveHandedOver(Turn turn) {
        for (int left = handedOver.size(); left > 0 && !handedOver.isEmpty(); left--) {
            InProcessWire wire = handedOver.remove();
            wire.isHandedOver.set(false);
            if (!probeLoaded) {
                probeLoaded = StackProbe.hasRoom();
            }
            wire.serve(turn, null);
        }
    }

    void close() {
        closed = true;
        wires.forEach(InProcessWire::close);
    }
}
