package dev.cinnabar.toolkit.internal.connection;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.cinnabar.toolkit.Health;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What INFO says of a server's role and history. */
final class Replication {
    private static final Pattern ONLINE_REPLICA = Pattern.compile("ip=([^,]+),port=(\\d+),state=online");

    final boolean isReplica;
    final boolean followsPrimary;
    final List<InetSocketAddress> replicas = new ArrayList<>();

    private static final byte[] ONLY_SERVER = "000000000000".getBytes(US_ASCII);

    /** Names the server's history. It changes at every promotion and restart. */
    final String term;

    private final byte[] termBytes;

    /** Without INFO the term is only a digest of the address, and a restart does not show in it. */
    final boolean termIsExact;

    Replication(Map<String, String> fields, String address) {
        isReplica = "slave".equals(fields.get("role"));
        followsPrimary = "up".equals(fields.get("master_link_status"));
        String id = historyId(fields);
        termIsExact = id != null;
        term = id != null
                ? id.substring(0, Math.min(12, id.length()))
                : HexFormat.of().toHexDigits(address.hashCode(), 12);
        termBytes = term.getBytes(US_ASCII);
        for (int index = 0; fields.containsKey("slave" + index); index++) {
            Matcher replica = ONLINE_REPLICA.matcher(fields.get("slave" + index));
            if (replica.lookingAt()) {
                replicas.add(InetSocketAddress.createUnresolved(replica.group(1), Integer.parseInt(replica.group(2))));
            }
        }
    }

    /**
     * The replication id changes at a promotion and a restart, but also when a lone server gets its first replica, as it
     * does for a backup, and again an hour later. So a primary is named by its process and by how much that has received as a
     * replica, which every turn as one raises. A turn in which it never reached its primary shows only in the former
     * replication id. While there is one, the replication id is used: the server has a backlog then, so a backup keeps it.
     */
    private @Nullable String historyId(Map<String, String> fields) {
        String process = fields.get("run_id");
        String received = fields.get("total_net_repl_input_bytes");
        if (isReplica
                || process == null
                || received == null
                || !fields.getOrDefault("master_replid2", "").matches("0+")) {
            return fields.get("master_replid");
        }
        long digest = (process + received).chars().asLongStream().reduce(0, (sum, next) -> sum * 1_000_003 + next);
        return HexFormat.of().toHexDigits(digest, 12);
    }

    /** Clients agree on an address that a Sentinel or a Cluster announced, but may spell a lone server's differently. */
    byte[] termBytes(Health.Mode mode) {
        return termIsExact || mode != Health.Mode.STANDALONE ? termBytes : ONLY_SERVER;
    }

    boolean sameAs(Replication other) {
        return isReplica == other.isReplica && term.equals(other.term);
    }
}
