package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaFunction;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.Log;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The table that scripts know as {@code server} and as {@code redis}. */
final class ServerApi {
    private static final int REPL_AOF = 1;
    private static final int REPL_REPLICA = 2;
    private static final int REPL_ALL = REPL_AOF | REPL_REPLICA;
    private static final List<Log.Level> LOG_LEVELS =
            List.of(Log.Level.DEBUG, Log.Level.VERBOSE, Log.Level.NOTICE, Log.Level.WARNING);

    private final ScriptRunner runner;

    ServerApi(ScriptRunner runner) {
        this.runner = runner;
    }

    LuaTable forLoading() {
        LuaTable api = new LuaTable(0, 32);
        api.putField("log", LuaFunction.of(this::log));
        for (int i = 0; i < LOG_LEVELS.size(); i++) {
            api.putField("LOG_" + LOG_LEVELS.get(i), LuaValues.integer(i));
        }
        identify(api);
        return api;
    }

    /** Puts the name and the version of the server that is presented into a table, in place of any other's. */
    void identify(LuaTable api) {
        boolean valkey = dialect().namesValkey();
        api.putField("SERVER_NAME", valkey ? LuaString.of("valkey") : null);
        putVersion(api, "REDIS_VERSION", dialect().redisVersion());
        putVersion(api, "VALKEY_VERSION", valkey ? dialect().version() : null);
    }

    Dialect dialect() {
        return runner.engine().dialect();
    }

    LuaTable forRunning() {
        LuaTable api = forLoading();
        CommandBridge bridge = runner.bridge();
        api.putField("call", LuaFunction.of((frame, args) -> bridge.call(run(frame), frame, args, true)));
        api.putField("pcall", LuaFunction.of((frame, args) -> bridge.call(run(frame), frame, args, false)));
        api.putField("acl_check_cmd", LuaFunction.of((frame, args) -> bridge.isPermitted(frame, args)));
        api.putField("setresp", LuaFunction.of(this::setProtocol));
        api.putField("set_repl", LuaFunction.of(this::setReplication));
        api.putField("sha1hex", LuaFunction.of(ServerApi::sha1Hex));
        api.putField("status_reply", LuaFunction.of((frame, args) -> specialReply(frame, args, false)));
        api.putField("error_reply", LuaFunction.of((frame, args) -> specialReply(frame, args, true)));
        // These do nothing: scripts are always replicated as their effects, and there is no debugger.
        api.putField("replicate_commands", LuaFunction.of((frame, args) -> true));
        api.putField("breakpoint", LuaFunction.of((frame, args) -> false));
        api.putField("debug", LuaFunction.of((frame, args) -> LuaValues.noValues()));
        api.putField("REPL_NONE", LuaValues.integer(0));
        api.putField("REPL_AOF", LuaValues.integer(REPL_AOF));
        api.putField("REPL_SLAVE", LuaValues.integer(REPL_REPLICA));
        api.putField("REPL_REPLICA", LuaValues.integer(REPL_REPLICA));
        api.putField("REPL_ALL", LuaValues.integer(REPL_ALL));
        return api;
    }

    private static void putVersion(LuaTable api, String name, @Nullable String version) {
        if (version == null) {
            api.putField(name, null);
            api.putField(name + "_NUM", null);
            return;
        }
        long number = 0;
        for (String part : version.split("\\.", -1)) {
            number = number << 8 | Integer.parseInt(part);
        }
        api.putField(name, LuaString.of(version));
        api.putField(name + "_NUM", LuaValues.integer(number));
    }

    private ScriptRun run(LuaFrame frame) {
        ScriptRun run = runner.running();
        if (run == null) {
            throw ReplyTables.failure(frame, "This can only be called inside a script invocation");
        }
        return run;
    }

    private Object log(LuaFrame frame, @Nullable Object[] args) {
        if (args.length < 2) {
            throw ReplyTables.failure(frame, dialect().luaTable() + ".log() requires two arguments or more.");
        }
        Double level = LuaValues.toNumber(args[0]);
        if (level == null) {
            throw ReplyTables.failure(frame, "First argument must be a number (log level).");
        }
        if (level.intValue() < 0 || level.intValue() >= LOG_LEVELS.size()) {
            throw ReplyTables.failure(frame, "Invalid log level.");
        }
        StringJoiner message = new StringJoiner(" ");
        for (int i = 1; i < args.length; i++) {
            LuaString part = LuaValues.toLuaString(args[i]);
            if (part != null) {
                frame.allocate(message.length() + (long) part.length());
                message.add(ReplyTables.text(part));
            }
        }
        runner.engine().log().log(LOG_LEVELS.get(level.intValue()), message.toString());
        return LuaValues.noValues();
    }

    private Object setProtocol(LuaFrame frame, @Nullable Object[] args) {
        int version = onlyNumber(frame, args, "setresp");
        if (version != 2 && version != 3) {
            throw ReplyTables.failure(frame, "RESP version must be 2 or 3.");
        }
        run(frame).session.setResp3(version == 3);
        return LuaValues.noValues();
    }

    private Object setReplication(LuaFrame frame, @Nullable Object[] args) {
        int targets = onlyNumber(frame, args, "set_repl");
        if ((targets & ~REPL_ALL) != 0) {
            throw ReplyTables.failure(
                    frame, "Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
        }
        run(frame).logged = (targets & REPL_AOF) != 0;
        run(frame).replicated = (targets & REPL_REPLICA) != 0;
        return LuaValues.noValues();
    }

    private int onlyNumber(LuaFrame frame, @Nullable Object[] args, String function) {
        if (args.length != 1) {
            throw ReplyTables.failure(frame, dialect().luaTable() + "." + function + "() requires one argument.");
        }
        Double number = LuaValues.toNumber(args[0]);
        return number == null ? 0 : number.intValue();
    }

    private static Object sha1Hex(LuaFrame frame, @Nullable Object[] args) {
        if (args.length != 1) {
            throw ReplyTables.failure(frame, "wrong number of arguments");
        }
        LuaString text = LuaValues.toLuaString(args[0]);
        byte[] data = text == null ? new byte[0] : text.bytes();
        frame.allocate(ReplyTables.TABLE_BYTES);
        frame.work(data.length / 8);
        return LuaString.of(Digests.sha1Hex(data));
    }

    private static Object specialReply(LuaFrame frame, @Nullable Object[] args, boolean isError) {
        frame.allocate(ReplyTables.TABLE_BYTES);
        if (args.length != 1 || !(args[0] instanceof LuaString text)) {
            return ReplyTables.error("ERR wrong number or type of arguments");
        }
        if (!isError) {
            return LuaTable.of(ReplyTables.OK, text);
        }
        frame.allocate(text.length());
        String error = text.toString();
        int start = error.startsWith("-") ? 1 : 0;
        int end = error.length();
        boolean hasCode = error.contains(" ");
        while (hasCode && (error.charAt(end - 1) == '\n' || error.charAt(end - 1) == '\r')) {
            end--;
        }
        return LuaTable.of(ReplyTables.ERR, LuaString.of((hasCode ? "" : "ERR ") + error.substring(start, end)));
    }
}
