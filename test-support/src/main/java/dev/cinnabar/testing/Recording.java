package dev.cinnabar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lets a test that compares replies with a real server's run where that server is missing.
 *
 * <p>The test adds each request with our reply, having compared that with the peer's if the peer is there. The file
 * {@code src/test/recordings/TEST_CLASS.txt} has a line for each such run: the test method, the peer, a digest of the
 * requests and a digest of the replies. With {@code -Drecord} and the peer, the test's lines are written again. So requests
 * and replies must be the same in every run: seeded, and free of the time of day and of ports.
 */
public final class Recording {
    private static final String HOW = "Run the test with -Drecord, or .ci/record for all, and commit the file.";
    /** The tests whose old lines this JVM has dropped. A test may have several runs. */
    private static final Set<String> RECORDED = ConcurrentHashMap.newKeySet();

    private final Peer peer;
    private final MessageDigest requests = sha256();
    private final MessageDigest replies = sha256();

    public Recording(Peer peer) {
        this.peer = peer;
    }

    public void add(String request, String reply) {
        update(requests, request);
        update(replies, reply);
    }

    /** Checks the replies against the file. The test method must be among the callers. */
    public void finish() {
        StackWalker.StackFrame test = StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getClassName().endsWith("Test"))
                        .reduce((inner, outer) -> outer))
                .orElseThrow();
        String className = test.getClassName().replaceFirst(".*\\.", "");
        Path file = Path.of("src/test/recordings", className + ".txt");
        String run = String.join(" ", test.getMethodName(), peer.name(), digest(requests)) + " ";
        String line = run + digest(replies);
        try {
            SortedSet<String> lines = new TreeSet<>(Files.exists(file) ? Files.readAllLines(file) : List.of());
            if (peer.isAvailable() && System.getProperty("record") != null) {
                if (RECORDED.add(className + "." + test.getMethodName())) {
                    lines.removeIf(old -> old.startsWith(test.getMethodName() + " "));
                }
                lines.add(line);
                Files.createDirectories(file.getParent());
                Files.writeString(file, String.join("\n", lines) + "\n");
            } else if (!lines.contains(line)) {
                mismatch(file, lines.stream().anyMatch(old -> old.startsWith(run)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void mismatch(Path file, boolean sameRequests) {
        if (!peer.isAvailable()) {
            if (!sameRequests) {
                throw Programs.missing(peer.program() + " is not on the PATH, and " + file + " lacks these requests");
            }
            fail("The replies are not those recorded in " + file + ". With " + peer.program()
                    + " on the PATH, this test shows the first that differs.");
        } else if (Programs.areRequired()) {
            fail("The replies agree with the peer's, but " + file + " is out of date. " + HOW);
        }
    }

    private static void update(MessageDigest digest, String text) {
        digest.update((text.length() + ":" + text).getBytes(UTF_8));
    }

    private static String digest(MessageDigest digest) {
        return HexFormat.of().formatHex(digest.digest(), 0, 8);
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
