package dev.cinnabar.server.internal.feature.replication;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Address;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.SettingText;
import dev.cinnabar.server.internal.base.config.SharedSettings;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.ReplyReader;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.net.OutboundConnection;
import dev.cinnabar.server.internal.rdb.LoadLimit;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One attempt to connect to a primary: AUTH and REPLCONF, then PSYNC and, for a full sync, a {@link SnapshotDownload}. */
final class Handshake implements OutboundConnection.Listener {
    private static final int MAX_LINE_LENGTH = 1024;

    private final Replication replication;
    private final Settings settings;
    private final History history;
    private final PrimaryLink upstream;
    private final ArrayDeque<String> unanswered = new ArrayDeque<>();
    private final ReplyReader replies = new ReplyReader(MAX_LINE_LENGTH, "it does not answer as a Redis server does");
    private @Nullable OutboundConnection socket;
    private @Nullable SnapshotDownload download;
    private long progress;
    private boolean connected;

    Handshake(Replication replication, PrimaryLink upstream) {
        this.replication = replication;
        this.upstream = upstream;
        settings = replication.settings;
        history = replication.history;
    }

    void begin() {
        Address primary = upstream.address();
        socket = replication.dialer.dial(
                primary.host(), primary.port(), settings.sourceAddress.get(), settings.usesTls.get(), this);
    }

    void close() {
        requireNonNull(socket).close();
        if (download != null) {
            download.close();
        }
    }

    String phase() {
        return download != null ? "sync" : connected ? "handshake" : "connecting";
    }

    @Nullable
    SnapshotDownload download() {
        return download;
    }

    /** A number that keeps changing while the attempt makes progress. */
    long progress() {
        return progress;
    }

    /** An empty line tells the primary that a replica is still there while it loads. */
    void everySecond() {
        if (download != null && download.isComplete()) {
            progress++;
            requireNonNull(socket).send(Bytes.of("\n"));
        }
    }

    @Override
    public void connected() {
        connected = true;
        String password = settings.password.get();
        if (!password.isEmpty() && settings.user.get().isEmpty()) {
            ask("AUTH", password);
        } else if (!password.isEmpty()) {
            ask("AUTH", settings.user.get(), password);
        }
        SharedSettings shared = replication.engine.config().shared();
        int ownPort = (settings.usesTls.get() ? shared.tlsPort : shared.port).get();
        int port = settings.announcedPort.get() == 0 ? ownPort : settings.announcedPort.get();
        ask("REPLCONF", "listening-port", Integer.toString(port));
        if (!settings.announcedHost.get().isEmpty()) {
            ask("REPLCONF", "ip-address", settings.announcedHost.get());
        }
        ask("REPLCONF", "capa", "eof", "capa", "psync2", "capa", Replica.REDIS_8_CAPABILITY);
        ask("REPLCONF", "version", Dialect.VALKEY.version()); // without it Valkey can't send fields that expire
    }

    @Override
    public void received(Bytes bytes) throws IOException {
        progress += bytes.length();
        int at = 0;
        while (download == null || !download.hasBegun()) {
            if (at == bytes.length()) {
                return;
            }
            String line = replies.next(bytes.at(at++));
            if (line != null && !line.isEmpty() && resumes(line)) {
                join(bytes.slice(at, bytes.length()));
                return;
            }
        }
        replication.counts.bytesIn += bytes.length() - at;
        Bytes following;
        try {
            following = download.take(bytes.slice(at, bytes.length()));
        } catch (OutOfMemoryError e) {
            download.close();
            upstream.failedToApply("its snapshot " + LoadLimit.shortage(0) + ", or repl-diskless-load disabled");
            return;
        }
        if (download.isComplete()) {
            requireNonNull(socket).stopReading();
            Bytes kept = following.copy();
            download.load(() -> join(kept), this::failed, upstream::failedToApply);
        }
    }

    @Override
    public void failed(String reason) {
        upstream.failed(reason);
    }

    private void ask(String... words) {
        unanswered.add(words[0]);
        RespWriter request = new RespWriter();
        request.request(Args.of(Stream.of(words).map(SettingText::bytes).toList()));
        requireNonNull(socket).send(request.contents());
    }

    /** Takes a line from the primary, and returns whether the stream goes on right after it. */
    private boolean resumes(String answer) throws IOException {
        String question = unanswered.poll();
        if (download != null) {
            download.begin(answer);
        } else if ("PSYNC".equals(question)) {
            return isContinued(answer);
        } else if (!answer.startsWith("+") && ("AUTH".equals(question) || !answer.startsWith("-"))) {
            throw new IOException("it answered " + question + " with " + answer);
        } else if (unanswered.isEmpty() && replication.failover.isHandingOver()) {
            ask("PSYNC", history.id(), Long.toString(history.offset() + 1), "FAILOVER");
        } else if (unanswered.isEmpty()) { // older primaries refuse options that they can do without
            ask(
                    "PSYNC",
                    history.isRecording() ? history.id() : "?",
                    Long.toString(history.isRecording() ? history.offset() + 1 : -1));
        }
        return false;
    }

    private boolean isContinued(String answer) throws IOException {
        List<String> words = Config.words(answer);
        if (answer.matches("\\+FULLRESYNC \\w{40} \\d{1,18}")) {
            download = new SnapshotDownload(replication, words.get(1), Long.parseLong(words.get(2)));
        } else if (!answer.matches("\\+CONTINUE( \\w{40})?") || !history.isRecording()) {
            throw new IOException("it answered PSYNC with " + answer);
        } else if (words.size() == 2 && !words.get(1).equals(history.id())) {
            history.continueAs(words.get(1));
            replication.replicas.disconnectAll();
        }
        replication.failover.end();
        return download == null;
    }

    private void join(Bytes following) {
        try {
            upstream.established(requireNonNull(socket).becomeSession(following));
        } catch (IOException e) {
            failed(e.toString());
        }
    }
}
