package dev.cinnabar.binlog;

import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import org.jspecify.annotations.Nullable;

/** What a transaction is known by: a position inside it, and on MySQL with {@code gtid_mode} its GTID. */
record Commit(Position position, @Nullable MySqlGtid gtid) {
    /** Writes a GTID as the server does. The connector's own toString puts the tag in another place. */
    static String textOf(MySqlGtid gtid) {
        String tag = gtid.getTag();
        return gtid.getServerId() + (tag == null || tag.isEmpty() ? ":" : ":" + tag + ":") + gtid.getTransactionId();
    }
}
