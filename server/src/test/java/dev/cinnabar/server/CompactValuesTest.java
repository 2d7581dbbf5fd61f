package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompactValuesTest extends ServerFixture {
    /** Our figure includes the key's share of the index, and Valkey's does not. */
    private static final int INDEX_BYTES = 10;

    private static final String LONG_VALUE = "v".repeat(300);

    @Test
    void commonCollectionsTakeNoMoreMemoryThanInValkey() {
        var shapes = List.of(
                "redis.call('hset', 'k', 'created', 1790000000000, 'idle', 1800, 'user', string.rep('v', 300))",
                "for i = 1, 50 do redis.call('sadd', 'k', 1000000 + i * 7919) end",
                "for i = 1, 50 do redis.call('zadd', 'k', i * 7, 'player' .. i) end",
                "for i = 1, 100 do redis.call('lpush', 'k', 1000000 + i * 7919) end");
        try (var valkey = ServerProcess.valkey();
                var theirs = valkey.connect()) {
            for (String shape : shapes) {
                assertThat(usage(client, shape)).as(shape).isLessThanOrEqualTo(usage(theirs, shape) + INDEX_BYTES);
            }
        }
    }

    private static long usage(RespClient on, String script) {
        on.call("DEL", "k");
        assertThat(on.call("EVAL", script, 0).isError()).isFalse();
        return on.call("MEMORY", "USAGE", "k", "SAMPLES", 0).number();
    }

    @Test
    void aListOfSomeKilobytesHasLittleSpareRoom() {
        for (int length = 100; length < 3000; length += 150) {
            String script = "for i = 1, " + length + " do redis.call('rpush', 'k', string.rep('v', 38)) end";
            assertThat(usage(client, script)).isBetween(length * 40L, length * 48L + 1500);
        }
    }

    @Test
    void aCappedListAndItsCopyKeepTheirElementsAsTheyCreepThroughTheirChunks() {
        String script = """
                        local function element(i) return i % 3 == 0 and tostring(i) or i .. string.rep('-', i % 50) end
                        local function check(key, last)
                          for at, found in ipairs(redis.call('lrange', key, 0, -1)) do
                            assert(found == element(last + 1 - at))
                          end
                        end
                        for i = 1, 3000 do
                          redis.call('lpush', 'k', element(i))
                          redis.call('ltrim', 'k', 0, 199)
                          check('k', i)
                          if i % 700 == 0 then redis.call('copy', 'k', 'copy', 'replace') end
                          check('copy', i - i % 700)
                        end
                        return redis.call('llen', 'copy')
                        """;
        assertThat(client.call("EVAL", script, 0)).hasToString(":200");
    }

    @Test
    void aHashWithLongValuesGrowsIntoATableAndTakesDeadlinesOnTheWay() {
        for (int i = 0; i < 40; i++) {
            expect("HSET plain f" + i + " " + LONG_VALUE + i + " -> :1\nHSET timed f" + i + " " + LONG_VALUE);
            expect("OBJECT ENCODING plain -> \"hashtable\"\nHLEN plain -> :" + (i + 1));
            expect("HGET plain f" + i / 2 + " -> \"" + LONG_VALUE + i / 2 + '"');
            expect("HEXPIRE timed 100 NX FIELDS 1 f2");
        }
        expect("HTTL timed FIELDS 2 f1 f2 -> [:-1, :100]\nHTTL plain FIELDS 1 f2 -> [:-1]");
    }
}
