package dev.cinnabar.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class CommandTableTest extends ServerFixture {
    @Test
    void everyCommandHasValkeysArityFlagsKeysAndCategories() {
        try (var valkey = ServerProcess.valkey();
                var peer = valkey.connect()) {
            var differences = new ArrayList<String>();
            int compared = 0;
            for (String name : client.call("COMMAND", "LIST").texts()) {
                var theirs = peer.call("COMMAND", "INFO", name).items().get(0);
                if (theirs.type() != '_') {
                    compared++;
                    String ours =
                            essence(client.call("COMMAND", "INFO", name).items().get(0));
                    if (!ours.equals(essence(theirs))) {
                        differences.add("\n" + ours + " should be\n" + essence(theirs));
                    }
                }
            }
            assertThat(differences).isEmpty();
            assertThat(compared).isGreaterThan(250);
        }
    }

    @Test
    void keysAreFoundAsValkeyFindsThem() {
        try (var valkey = ServerProcess.valkey();
                var peer = valkey.connect()) {
            for (String request : List.of(
                    "SET k v",
                    "SET k v NX GET",
                    "BITFIELD k GET u8 0",
                    "MSET a 1 b 2",
                    "LMOVE a b LEFT LEFT",
                    "ZUNIONSTORE d 2 a b",
                    "BLMPOP 0 2 a b LEFT",
                    "XREAD COUNT 1 STREAMS a b 0 0",
                    "EVAL x 0",
                    "EVAL x 1 k v",
                    "OBJECT ENCODING k",
                    "PING",
                    "GET",
                    "NONE k",
                    "ZUNION 3 a")) {
                String question = "COMMAND GETKEYSANDFLAGS " + request;
                assertThat(client.run(question)).as(request).isEqualTo(peer.run(question));
            }
        }
    }

    private static String essence(RespClient.Reply info) {
        var fields = info.items();
        var access = fields.get(8).items().stream()
                .flatMap(spec -> spec.items().get(spec.texts().indexOf("flags") + 1).texts().stream())
                .filter(flag -> !flag.equals("variable_flags") && !flag.equals("incomplete"))
                .collect(Collectors.toCollection(TreeSet::new));
        return fields.subList(0, 2) + " " + new TreeSet<>(fields.get(2).texts()) + fields.subList(3, 6)
                + new TreeSet<>(fields.get(6).texts()) + access;
    }
}
