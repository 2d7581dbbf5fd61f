package dev.cinnabar.testing;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cinnabar.testing.RespClient.Reply;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The right replies: those of a real server or, where that is missing, its {@link Recording}.
 *
 * <pre>{@code
 * Reference.compare(Peer.VALKEY, valkey -> valkey.assertSame(ours, "OBJECT", "HELP"));
 * }</pre>
 */
public final class Reference {
    private final Recording recording;
    private final @Nullable RespClient theirs;
    private final ArrayDeque<String> unanswered = new ArrayDeque<>();

    private Reference(Recording recording, @Nullable RespClient theirs) {
        this.recording = recording;
        this.theirs = theirs;
    }

    /** Runs the comparison on a new server with these command-line options, and then checks the recording. */
    public static void compare(Peer peer, Consumer<Reference> comparison, String... options) {
        Recording recording = new Recording(peer);
        if (peer.isAvailable()) {
            try (ServerProcess server = peer.start(options);
                    RespClient theirs = server.connect()) {
                comparison.accept(new Reference(recording, theirs));
            }
        } else {
            comparison.accept(new Reference(recording, null));
        }
        recording.finish();
    }

    /**
     * For a comparison that is not reply by reply: runs it if the real server is there, and then checks {@code ours},
     * which must be all that it looks at on our side, against the recording.
     */
    public static void approve(Peer peer, Object ours, Consumer<RespClient> comparison) {
        compare(peer, reference -> {
            if (reference.theirs != null) {
                comparison.accept(reference.theirs);
            }
            reference.recording.add("", ours.toString());
        });
    }

    /** Sends a command to both servers, and asserts that they give the same reply. */
    public void assertSame(RespClient ours, Object... words) {
        assertSame(ours, Reply::toString, words);
    }

    /** The same, for the part or the form of a reply that {@code view} gives. */
    public void assertSame(RespClient ours, Function<Reply, String> view, Object... words) {
        send(words);
        assertNext(view.apply(ours.call(words)), view);
    }

    /** Sends a command to the real server alone. Each needs a call of {@link #assertNext}, in the same order. */
    public void send(Object... words) {
        unanswered.add(Arrays.stream(words).map(Object::toString).collect(joining(" ")));
        if (theirs != null) {
            theirs.send(words);
        }
    }

    /** Asserts that the real server's next reply, as {@code view} gives it, is {@code ours}. */
    public void assertNext(String ours, Function<Reply, String> view) {
        String request = unanswered.remove();
        if (theirs != null) {
            assertEquals(view.apply(theirs.read()), ours, () -> "%.4000s".formatted(request));
        }
        recording.add(request, ours);
    }

    /** Asserts that the real server sends {@code ours} unasked, before its next reply. */
    public void assertPush(String ours) {
        unanswered.addFirst("a push before " + unanswered.peek());
        assertNext(ours, Reply::toString);
    }
}
