package example;

import dev.cinnabar.lua.LuaState;

public class Main {
    public static void main(String[] arguments) {
        LuaState lua = new LuaState();
        Object answer = lua.call(lua.compile("return cjson.decode('[42]')[1]".getBytes(), "@example"));
        assert answer.equals(42.0) : answer;
    }
}
