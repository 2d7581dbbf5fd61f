package dev.cinnabar.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Reference;
import dev.cinnabar.testing.RespClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class CommandTableTest extends ServerFixture {
    @Test
    void everyCommandHasValkeysArityFlagsCategoriesTipsAndKeySpecs() {
        presentValkey();
        Map<String, String> ours = new TreeMap<>();
        for (String name : client.call("COMMAND", "LIST").texts()) {
            ours.put(name, essence(client.call("COMMAND", "INFO", name).items().get(0)));
        }
        Reference.approve(Peer.VALKEY, ours, peer -> {
            var differences = new ArrayList<String>();
            int compared = 0;
            for (String name : ours.keySet()) {
                var theirs = peer.call("COMMAND", "INFO", name).items().get(0);
                if (theirs.type() != '_') {
                    compared++;
                    if (!ours.get(name).equals(essence(theirs))) {
                        differences.add("\n" + ours.get(name) + " should be\n" + essence(theirs));
                    }
                }
            }
            assertThat(differences).isEmpty();
            assertThat(compared).isGreaterThan(250);
        });
    }

    @Test
    void keysAreFoundAsValkeyFindsThem() {
        Reference.compare(Peer.VALKEY, valkey -> {
            for (String request : List.of(
                    "SET k v",
                    "SET k v NX GET",
                    "BITFIELD k GET u8 0",
                    "MSET a 1 b 2",
                    "LMOVE a b LEFT LEFT",
                    "ZUNIONSTORE d 2 a b",
                    "BLMPOP 0 2 a b LEFT",
                    "XREAD COUNT 1 STREAMS a b 0 0",
                    "XREAD STREAMS streams 0",
                    "XREAD STREAMS a b 0",
                    "XREADGROUP GROUP streams c STREAMS a >",
                    "GEORADIUS k 0 0 1 m STORE a STOREDIST b",
                    "SORT k BY store STORE d",
                    "MIGRATE h 1 k 0 1",
                    "EVAL x 0",
                    "EVAL x 1 k v",
                    "OBJECT ENCODING k",
                    "PING",
                    "GET",
                    "NONE k",
                    "ZUNION 3 a")) {
                valkey.assertSame(client, (Object[]) ("COMMAND GETKEYSANDFLAGS " + request).split(" ", -1));
            }
        });
    }

    /** Valkey takes the group's name for the keyword here, and names the wrong keys. */
    @Test
    void aGroupMayBeCalledStreamsWhereverItStands() {
        expect("COMMAND GETKEYS XREADGROUP COUNT 1 GROUP streams c STREAMS a > -> [\"a\"]");
    }

    private static String essence(RespClient.Reply info) {
        var fields = info.items();
        var keySpecs = fields.get(8).items().stream()
                .map(CommandDocsTest::fields)
                .map(spec -> keyFlags(fields.get(0).text(), spec.get("flags")) + " " + spec.get("begin_search")
                        + spec.get("find_keys"))
                .toList();
        return fields.subList(0, 2) + " " + typed(fields.get(2)) + fields.subList(3, 6)
                + typed(fields.get(6))
                + typed(fields.get(7)) + keySpecs;
    }

    /** The words with their reply types, in any order. */
    private static Set<String> typed(RespClient.Reply words) {
        return words.items().stream().map(Object::toString).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Valkey says that the flags of GEORADIUS's target vary, though it is always overwritten. */
    private static Set<String> keyFlags(String command, RespClient.Reply flags) {
        var words = typed(flags);
        words.removeIf(flag -> flag.equals("+variable_flags") && command.startsWith("georadius"));
        return words;
    }
}
