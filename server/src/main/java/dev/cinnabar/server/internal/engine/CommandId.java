package dev.cinnabar.server.internal.engine;

import java.util.HashMap;
import java.util.Map;

/**
 * The commands for which code outside their handler has a rule of its own, such as EXEC in the gates. That code tests
 * {@link Command#id} and never the name, so a misspelling does not compile. A rule for a class of commands is a {@link Flag}.
 */
public enum CommandId {
    ACL_DELUSER("acl|deluser"),
    ACL_GETUSER("acl|getuser"),
    ACL_SETUSER("acl|setuser"),
    ASKING("asking"),
    AUTH("auth"),
    CONFIG_SET("config|set"),
    COPY("copy"),
    EVAL("eval"),
    EVALSHA("evalsha"),
    EVALSHA_RO("evalsha_ro"),
    EVAL_RO("eval_ro"),
    EXEC("exec"),
    FAILOVER("failover"),
    HELLO("hello"),
    HOTKEYS("hotkeys"),
    MIGRATE("migrate"),
    MOVE("move"),
    PSUBSCRIBE("psubscribe"),
    PUBLISH("publish"),
    REPLICAOF("replicaof"),
    SELECT("select"),
    SHUTDOWN("shutdown"),
    SLAVEOF("slaveof"),
    SPUBLISH("spublish"),
    SSUBSCRIBE("ssubscribe"),
    SUBSCRIBE("subscribe"),
    SWAPDB("swapdb"),
    /** Any other command. */
    OTHER("");

    private static final Map<String, CommandId> BY_NAME = new HashMap<>();

    static {
        for (CommandId id : values()) {
            BY_NAME.put(id.commandName, id);
        }
    }

    private final String commandName;

    CommandId(String commandName) {
        this.commandName = commandName;
    }

    static CommandId of(String commandName) {
        return BY_NAME.getOrDefault(commandName, OTHER);
    }

    /** The command's {@link Command#name}. */
    public String commandName() {
        return commandName;
    }
}
