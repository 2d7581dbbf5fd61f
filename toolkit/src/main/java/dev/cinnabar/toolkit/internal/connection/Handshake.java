package dev.cinnabar.toolkit.internal.connection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.base.Libraries;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.ReplyReader;
import dev.cinnabar.toolkit.internal.protocol.Request;
import dev.cinnabar.toolkit.internal.protocol.RequestWriter;
import dev.cinnabar.toolkit.internal.transport.Deadline;
import dev.cinnabar.toolkit.internal.transport.Transport;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a new connection in, and again whenever a streaming provider has new credentials. */
@SuppressWarnings("deprecation") // Lettuce 6 has only this form of credentials provider.
final class Handshake {
    private static final Logger LOG = LoggerFactory.getLogger(Handshake.class);

    private final RedisURI uri;
    private final @Nullable RedisCredentialsProvider provider;
    private final boolean renews;
    private final boolean subscriber;

    Handshake(RedisURI uri, ClientOptions options, boolean subscriber) {
        this.uri = uri;
        this.subscriber = subscriber;
        provider = Libraries.HAS_CREDENTIALS_PROVIDERS ? uri.getCredentialsProvider() : null;
        renews = Libraries.HAS_STREAMING_CREDENTIALS
                && provider != null
                && provider.supportsStreaming()
                && options.getReauthenticateBehaviour() == ClientOptions.ReauthenticateBehavior.ON_NEW_CREDENTIALS;
    }

    /** Blocks, and throws a {@link ServerErrorException} if the server refuses. */
    void run(Transport transport, Deadline deadline) throws IOException, InterruptedException, ExecutionException {
        Request login = Libraries.HAS_CREDENTIALS_PROVIDERS ? login(credentials(deadline)) : loginOfLettuce61();
        List<Request> required = new ArrayList<>();
        required.add(login == null ? Request.of("PING") : login);
        if (renews && subscriber) {
            required.add(Request.of("HELLO", 3)); // In RESP2 a subscriber may not send AUTH.
        }
        if (uri.getDatabase() != 0) {
            required.add(Request.of("SELECT", uri.getDatabase()));
        }
        RequestWriter output = new RequestWriter();
        required.forEach(request -> request.encode(output));
        String name = uri.getClientName();
        if (name != null) {
            Request.of("CLIENT", "SETNAME", name).encode(output);
        }
        ReplyReader input = new ReplyReader();
        for (int answered = 0; answered < required.size() + (name == null ? 0 : 1); ) {
            Reply reply = input.next();
            if (reply == null) {
                long remaining = deadline.remainingNanos();
                transport.awaitReadable(output.flush(transport) ? remaining : 0);
                input.fill(transport);
            } else if (answered++ < required.size() && reply.error() != null) {
                throw new ServerErrorException(reply.toString());
            }
        }
    }

    private @Nullable RedisCredentials credentials(Deadline deadline)
            throws IOException, InterruptedException, ExecutionException {
        try {
            return provider == null
                    ? null
                    : provider.resolveCredentials().toFuture().get(deadline.remainingNanos(), NANOSECONDS);
        } catch (TimeoutException e) {
            throw new SocketTimeoutException("The credentials provider gave no answer in time");
        }
    }

    private static @Nullable Request login(@Nullable RedisCredentials credentials) {
        return credentials == null ? null : login(credentials.getUsername(), credentials.getPassword());
    }

    /** That version has no providers, and Lettuce 7, which this is compiled with, has dropped these getters. */
    private @Nullable Request loginOfLettuce61() {
        try {
            return login((String) RedisURI.class.getMethod("getUsername").invoke(uri), (char[])
                    RedisURI.class.getMethod("getPassword").invoke(uri));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This Lettuce has neither credentials providers nor passwords", e);
        }
    }

    private static @Nullable Request login(@Nullable String user, char @Nullable [] password) {
        if (password == null) {
            return null;
        } else if (user != null && !user.isEmpty()) {
            // Even with an empty password, which suits a nopass user. Without AUTH this would be the default user.
            return Request.of("AUTH", user, new String(password));
        }
        return password.length == 0 ? null : Request.of("AUTH", new String(password));
    }

    /** Returns what ends the renewals. */
    Runnable renewCredentials(Router router, Multiplexer socket) {
        if (!renews || provider == null) {
            return () -> {};
        }
        return provider.credentials().subscribe(next -> renew(router, socket, next), this::renewalFailed)::dispose;
    }

    private void renew(Router router, Multiplexer socket, RedisCredentials credentials) {
        Request login = login(credentials);
        if (login != null) {
            var unused = router.ask(socket, login).whenComplete((reply, failure) -> {
                if (failure instanceof ServerErrorException) {
                    renewalFailed(failure);
                }
            });
        }
    }

    private void renewalFailed(Throwable failure) {
        LOG.warn("Cannot renew the login to Redis at {}: {}", Connection.address(uri), failure.toString());
    }
}
