package dev.cinnabar.toolkit.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What INFO replication says of a server. */
final class Replication {
    private static final Pattern ONLINE_REPLICA = Pattern.compile("ip=([^,]+),port=(\\d+),state=online");

    final boolean isReplica;
    final boolean followsPrimary;
    final List<InetSocketAddress> replicas = new ArrayList<>();

    /** Names the server's history. The replication id changes at every promotion and restart. */
    final String term;

    final byte[] termBytes;

    /** Without INFO the term is only a digest of the address, and a restart does not show in it. */
    final boolean termIsExact;

    Replication(Map<String, String> fields, String address) {
        isReplica = "slave".equals(fields.get("role"));
        followsPrimary = "up".equals(fields.get("master_link_status"));
        String id = fields.get("master_replid");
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

    boolean sameAs(Replication other) {
        return isReplica == other.isReplica && term.equals(other.term);
    }
}
