package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Request;
import dev.cinnabar.toolkit.internal.protocol.RequestWriter;
import dev.cinnabar.toolkit.internal.transport.Transport;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A connection that receives messages. No thread waits for its calls, so only the I/O thread reads it. */
final class Subscriber implements Multiplexer.Handler {
    final Multiplexer socket;
    private final Router router;
    private final BiConsumer<String, byte[]> onMessage;

    Subscriber(Router router, Transport transport, BiConsumer<String, byte[]> onMessage) {
        this.router = router;
        this.onMessage = onMessage;
        socket = new Multiplexer(transport, router.threads.io, this);
    }

    /** The command must get exactly one answer, as SUBSCRIBE does with one channel. */
    Call ask(Object... words) {
        return router.ask(socket, Request.of(words));
    }

    @Override
    public void encode(Call call, RequestWriter out) {
        call.request.encode(out);
    }

    @Override
    public boolean takePush(Reply reply) {
        if (!reply.isArray() || reply.size() != 3 || !reply.get(0).asString().equals("message")) {
            return false;
        }
        onMessage.accept(reply.get(1).asString(), reply.get(2).asBytes());
        return true;
    }

    @Override
    public void answered(Call call, Reply reply) {
        String error = reply.error();
        if (error == null) {
            call.succeed(reply);
        } else {
            call.fail(new ServerErrorException(error));
        }
    }

    @Override
    public void closed(List<Call> unanswered, @Nullable Throwable cause) {
        unanswered.forEach(call -> call.abandon("the connection was lost", cause));
    }
}
