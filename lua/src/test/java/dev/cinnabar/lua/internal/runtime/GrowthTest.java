package dev.cinnabar.lua.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.lua.LuaState;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Data that takes quadratic time in the reference implementation. The tests count steps. */
class GrowthTest {
    private static final int KEYS = 4000;
    private static final int SHORT_CHAIN = 33;

    private final LuaState lua = new LuaState();

    private Object run(String source, Object... args) {
        return lua.call(lua.compile(LuaString.of(source).bytes(), "=t"), args);
    }

    /** Strings with one and the same hash: the second word undoes what the first did to MurmurHash3's state. */
    private static List<Object> collidingStrings() {
        List<Object> keys = new ArrayList<>();
        for (int first = 0; first < KEYS; first++) {
            int scrambled = Integer.rotateLeft(first * 0xcc9e2d51, 15) * 0x1b873593;
            int state = Integer.rotateLeft(8 ^ scrambled, 13) * 5 + 0xe6546b64;
            int second = Integer.rotateRight(state * 0x56ed309b, 15) * 0xdee13bb1;
            keys.add(LuaString.wrap(ByteBuffer.allocate(8)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putInt(first)
                    .putInt(second)
                    .array()));
        }
        assertThat(keys.stream().map(Object::hashCode).distinct()).hasSize(1);
        return keys;
    }

    /** Numbers whose two halves have the same sum. */
    private static List<Object> collidingNumbers() {
        return IntStream.range(0, KEYS)
                .<Object>mapToObj(i -> Double.longBitsToDouble((0x40000000L + i) << 32 | (KEYS - i)))
                .toList();
    }

    static Stream<List<Object>> collidingKeys() {
        return Stream.of(collidingStrings(), collidingNumbers());
    }

    private static int longestChain(LuaTable table) {
        int longest = 0;
        for (int start = 1; start <= table.links.length; start++) {
            int length = 0;
            for (int link = start; link > 0; link = table.links[link - 1]) {
                length++;
            }
            longest = Math.max(longest, length);
        }
        return longest;
    }

    private static void assertShortChains(Object result, List<Object> keys) {
        LuaTable table = (LuaTable) result;
        assertThat(longestChain(table)).isLessThanOrEqualTo(SHORT_CHAIN);
        for (int i = 0; i < keys.size(); i++) {
            assertThat(table.get(keys.get(i))).isEqualTo(i + 1.0);
        }
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("collidingKeys")
    void collidingKeysMakeNoLongChain(List<Object> keys) {
        String fill = "local t={} for i,k in ipairs(...) do t[k]=i end return ";
        LuaTable list = LuaTable.wrap(keys.toArray());
        assertShortChains(run(fill + "t", list), keys);
        assertShortChains(run(fill + "cmsgpack.unpack(cmsgpack.pack(t))", list), keys);
        if (keys.get(0) instanceof LuaString) {
            assertShortChains(run(fill + "cjson.decode(cjson.encode(t))", list), keys);
        }
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("collidingKeys")
    void nextVisitsEachCollidingKeyOnceWhileTheyAreRemoved(List<Object> keys) {
        assertThat(run(
                        "local t,sum={},0 for i,k in ipairs(...) do t[k]=i end "
                                + "local k,v=next(t) while k do sum=sum+v t[k]=nil k,v=next(t,k) end return next(t) or sum",
                        LuaTable.wrap(keys.toArray())))
                .isEqualTo(KEYS * (KEYS + 1) / 2.0);
    }

    @Test
    void tableOfCollidingKeysAgreesWithAMap() {
        List<Object> keys = new ArrayList<>(List.of(true, false, new LuaTable(), 0.0, 1.0, 2.0, 3.0));
        keys.addAll(collidingStrings().subList(0, 80));
        keys.addAll(collidingNumbers().subList(0, 80));
        Random random = new Random(1);
        for (int round = 0; round < 50; round++) {
            LuaTable table = new LuaTable();
            Map<Object, Object> model = new HashMap<>();
            for (int step = 0; step < 1000; step++) {
                Object key = keys.get(random.nextInt(keys.size()));
                assertThat(table.get(key.equals(0.0) ? (Object) (-0.0) : key)).isEqualTo(model.get(key));
                Object value = random.nextInt(50) < round ? null : (Object) (double) step;
                table.put(key, value);
                model.compute(key, (same, old) -> value);
            }
            assertThat(IntStream.iterate(table.nextPosition(0), at -> at > 0, table::nextPosition)
                            .boxed()
                            .collect(Collectors.toMap(table::keyAtPosition, table::valueAtPosition)))
                    .isEqualTo(model);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void keysThatComeAndGoSeldomRebuildAFullTable(boolean list) {
        LuaTable table = new LuaTable();
        for (int i = 1; i <= (list ? 4096 : 4094); i++) {
            table.put(list ? (Object) (double) i : LuaString.of("old" + i), true);
        }
        int rebuilds = 0;
        for (int i = 0; i < 20_000; i++) {
            Object nodes = table.nodes;
            table.putField("new" + i, true);
            table.putField("new" + (i - 1), null);
            rebuilds += table.nodes == nodes ? 0 : 1;
        }
        assertThat(rebuilds).isLessThan(200);
    }

    /** McIlroy's adversary settles each value as late as it can, so that every pivot turns out to be among the smallest. */
    @Test
    void noOrderOfItemsMakesSortQuadratic() {
        Object comparisons = run("""
                local n, items, value, settled, candidate, comparisons = ..., {}, {}, 0, 0, 0
                for i = 1, n do items[i], value[i] = i, n end
                table.sort(items, function(a, b)
                  if value[a] == n and value[b] == n then
                    value[a == candidate and a or b], settled = settled, settled + 1
                  end
                  candidate = value[a] == n and a or value[b] == n and b or candidate
                  return value[a] < value[b]
                end)
                table.sort(value, function(a, b) comparisons = comparisons + 1 return a < b end)
                for i = 1, n do assert(value[i] == i - 1 or i == n and value[i] == n) end
                return comparisons
                """, (double) KEYS);
        assertThat((Double) comparisons).isLessThan(120.0 * KEYS);
    }
}
