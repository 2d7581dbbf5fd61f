package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.engine.ChannelKind;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.SessionDetails;
import dev.cinnabar.server.internal.engine.Transaction;

/** A session as CLIENT LIST, CLIENT INFO and ACL LOG describe it. */
public final class ClientLine {

    private ClientLine() {}

    public static String of(Session session) {
        SessionDetails details = session.details();
        Transaction transaction = session.transaction();
        long unsent = session.unsentBytes();
        int capacity = session.output().array().length;
        StringBuilder line = new StringBuilder(512);
        Info.Fields fields = (name, value) ->
                Info.append(line.append(name).append('='), value).append(' ');
        fields.add("id", session.id());
        fields.add("addr", session.link().remoteAddress());
        fields.add("laddr", session.link().localAddress());
        fields.add("fd", -1); // Java does not tell, and parsers expect the field
        fields.add("name", details.name);
        fields.add("age", ageSeconds(session));
        fields.add("idle", idleSeconds(session));
        fields.add("flags", flags(session));
        if (session.engine().dialect().namesValkey()) {
            fields.add("capa", capabilities(session));
        }
        fields.add("db", session.databaseIndex());
        fields.add("sub", session.subscriptions().of(ChannelKind.CHANNEL).size());
        fields.add("psub", session.subscriptions().of(ChannelKind.PATTERN).size());
        fields.add("ssub", session.subscriptions().of(ChannelKind.SHARD).size());
        fields.add("multi", transaction.isOpen() ? transaction.queue().size() : -1);
        fields.add("watch", transaction.watchedKeys());
        fields.add("qbuf", session.link().pendingInputBytes());
        fields.add("qbuf-free", 0);
        fields.add("argv-mem", 0); // arguments are views of the query buffer
        fields.add("multi-mem", transaction.queuedBytes());
        fields.add("rbs", capacity);
        fields.add("rbp", capacity);
        fields.add("obl", unsent);
        fields.add("oll", 0);
        fields.add("omem", unsent);
        if (!session.engine().dialect().namesValkey()) {
            fields.add("omem-shared", 0);
            fields.add("omem-unshared", unsent);
        }
        fields.add("tot-mem", session.listedBytes());
        fields.add("events", unsent > 0 ? "rw" : "r");
        Command last = session.lastCommand();
        fields.add("cmd", last == null ? "NULL" : last.name());
        fields.add("user", details.user);
        fields.add("redir", details.trackingRedirect);
        fields.add("resp", session.resp3() ? 3 : 2);
        fields.add("lib-name", details.libraryName);
        fields.add("lib-ver", details.libraryVersion);
        fields.add("tot-net-in", details.bytesIn);
        fields.add("tot-net-out", details.bytesOut);
        fields.add("tot-cmds", details.commands);
        return line.substring(0, line.length() - 1);
    }

    static long ageSeconds(Session session) {
        return (session.now() - session.createdAt()) / 1000;
    }

    static long idleSeconds(Session session) {
        return session.isExecuting() ? 0 : (session.now() - session.details().lastActiveAt) / 1000;
    }

    static String capabilities(Session session) {
        return session.details().followsRedirects ? "r" : "";
    }

    static String flags(Session session) {
        StringBuilder flags = new StringBuilder()
                .append(
                        switch (session.kind()) {
                            case NORMAL -> "";
                            case PUBSUB -> "P";
                            case REPLICA -> "S";
                            case PRIMARY -> "M";
                        })
                .append(session.transaction().isOpen() ? "x" : "")
                .append(session.currentWait() != null || session.isPostponed() ? "b" : "");
        session.details().marks.forEach(mark -> flags.append(mark.letter()));
        flags.append(session.transaction().isWatchBroken() ? "d" : "")
                .append(session.isClosing() ? "c" : "")
                .append(session.link().isUnixSocket() ? "U" : "")
                .append(session.touchesKeys() ? "" : "T");
        return flags.isEmpty() ? "N" : flags.toString();
    }
}
