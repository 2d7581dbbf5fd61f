package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaString;
import java.util.HashMap;
import java.util.Map;

/**
 * Finds the nodes of a table whose keys collide. The hash functions are public, so data can be made to collide; a
 * {@link HashMap} then keeps the keys in a tree. It can only order keys of one class, hence a map for each.
 */
final class KeyIndex {
    static final long BYTES_PER_KEY = 80;

    private final Map<Object, Integer> strings = new HashMap<>();
    private final Map<Object, Integer> numbers = new HashMap<>();
    private final Map<Object, Integer> others = new HashMap<>();

    /** The node of a key, or -1. */
    int find(Object key) {
        return mapFor(key).getOrDefault(canonical(key), -1);
    }

    void add(Object key, int node) {
        mapFor(key).put(canonical(key), node);
    }

    private Map<Object, Integer> mapFor(Object key) {
        return key instanceof LuaString ? strings : key instanceof Double ? numbers : others;
    }

    /** To Lua, -0 and 0 are one key. */
    private static Object canonical(Object key) {
        return key instanceof Double number && number == 0 ? Values.integer(0) : key;
    }
}
