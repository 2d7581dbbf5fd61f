package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.RespClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AclTest extends ServerFixture {
    private static final String NO_KEY = "-NOPERM No permissions to access a key";

    private RespClient loggedIn(String rules) {
        expect("ACL SETUSER app on >secret " + rules);
        var app = connect();
        expect(app, "AUTH app secret");
        return app;
    }

    @Test
    void aRequestMustFitOneSelector() {
        var app = loggedIn("+get +copy ~a:* (+set +copy ~b:*)");
        expect(app, "GET a:1 -> nil\nSET b:1 v -> +OK\nGET b:1 -> " + NO_KEY + "\nCOPY a:1 b:2 -> " + NO_KEY);
    }

    @Test
    void scriptsAndSortPatternsReachOnlyTheUsersKeysAndDatabases() {
        var app = loggedIn("+@all ~a:* db=0");
        expect(app, "SORT a:1 GET b:* -> -ERR GET option of SORT denied due to insufficient ACL permissions.");
        for (String call : List.of("'GET', 'b:1'", "'SELECT', 1", "'FLUSHALL'", "'PUBLISH', 'news', 1")) {
            assertThat(app.call("EVAL", "return redis.call(" + call + ")", 0).text())
                    .startsWith("ERR ACL failure in script");
            assertThat(app.call("EVAL", "return redis.acl_check_cmd(" + call + ")", 0))
                    .hasToString("nil");
        }
        assertThat(client.run("ACL LOG 1")).contains("\"context\", \"lua\", \"object\", \"news\"", "user=app");
    }

    @Test
    void execChecksQueuedCommandsAgain() {
        var app = loggedIn("+@all ~*");
        expect(app, "MULTI\nSET k v\nGET k");
        expect("ACL SETUSER app -set");
        assertThat(app.run("EXEC")).startsWith("[-NOPERM ACLs rules changed").endsWith(", nil]");
    }

    @Test
    void aClientIsDroppedWithItsChannelOrItsUser() {
        var subscriber = loggedIn("+@all &news");
        var plain = loggedIn("+ping");
        expect(subscriber, "SUBSCRIBE news");
        expect("ACL SETUSER app resetchannels");
        assertThatThrownBy(subscriber::read).isInstanceOf(UncheckedIOException.class);
        expect(plain, "PING -> +PONG");
        expect("ACL DELUSER app -> :1");
        assertThatThrownBy(plain::read).isInstanceOf(UncheckedIOException.class);
    }

    @Test
    void aFaultyRuleChangesNothing() {
        var app = loggedIn("+get ~*");
        assertThat(client.run("ACL SETUSER app -get +nothing"))
                .startsWith("-ERR Error in ACL SETUSER modifier '+nothing'");
        expect(app, "GET k -> nil");
    }

    @Test
    void resetReturnsToTheDefaultUserAndItsPassword() {
        var app = loggedIn("+acl");
        expect("CONFIG SET requirepass main\nPING -> +PONG");
        expect(
                app,
                "ACL WHOAMI -> \"app\"\nRESET\nPING -> -NOAUTH Authentication required.\nAUTH main\nACL WHOAMI -> \"default\"");
    }

    @Test
    void theFileKeepsUsersAndAFaultyOneChangesNothing(@TempDir Path dir) throws IOException {
        Path file = Files.writeString(
                dir.resolve("users.acl"), "\uFEFF# staff\r\nUSER\tapp  on >secret ~a:* +get (+set ~b:*)\r\n");
        try (var other = CinnabarServer.builder()
                        .password("main")
                        .option("aclfile", file.toString())
                        .start();
                var admin = new RespClient(other.port())) {
            expect(admin, "PING -> -NOAUTH Authentication required.\nAUTH main\nACL SETUSER app ~\u00ac\u00ed* db=1,2");
            String users = admin.run("ACL LIST");
            expect(admin, "ACL SAVE\nACL DELUSER app\nACL LOAD\nACL DRYRUN app PING");
            assertThat(admin.run("ACL LIST"))
                    .isEqualTo(users)
                    .contains("user app on")
                    .doesNotContain("secret");
            Files.writeString(file, "user a on\nuser b hunter2\n");
            assertThat(admin.run("ACL LOAD")).contains("users.acl:2").doesNotContain("hunter2");
            assertThat(admin.run("ACL LIST")).isEqualTo(users);
        }
    }

    @Test
    void usersInTheConfigurationSurviveARewrite(@TempDir Path dir) throws IOException {
        Path file = Files.writeString(dir.resolve("server.conf"), "user app on >secret ~* +get (+set ~b:*)\n");
        String users;
        try (var first = CinnabarServer.builder().configFile(file).start();
                var admin = new RespClient(first.port())) {
            expect(admin, "ACL SETUSER added on nopass %R~\"x +get\nCONFIG REWRITE");
            users = admin.run("ACL LIST");
        }
        try (var second = CinnabarServer.builder().configFile(file).start();
                var admin = new RespClient(second.port())) {
            assertThat(admin.run("ACL LIST")).isEqualTo(users).contains("user added", "(~b:*");
        }
    }

    @Test
    void agreesWithValkey() {
        new Differential()
                .pool("user", "u", "v")
                .pool("rule", """
                        on off nopass resetpass >p <p #1 reset allkeys resetkeys resetkeys ~a* ~b %R~b* %W~c %RW~[ab] %X~a %
                        allchannels resetchannels &a* &b db=0 db=1,2 db= db=-1 alldbs alldbs resetdbs +@all +@all -@all +@read
                        -@write +@string -@dangerous +@pubsub +get -get +config -config|set +config|get +select|1 -select
                        +get| +config|get|x +nothing clearselectors (+get ~c) (+@all) (allkeys +@write) ()
                        """.strip().split("\\s+"))
                .pool("key", "a", "b", "bb", "c", "a*")
                .pool("db", "0", "1", "2")
                .garbledPercent(0)
                .templates("""
                        ACL SETUSER $user $rule ?$rule ?$rule
                        ACL SETUSER $user $rule ?$rule
                        ACL GETUSER $user
                        ACL LIST
                        ACL DRYRUN $user get|strlen|del|incr|lpop|subscribe|psubscribe|ssubscribe|watch $key
                        ACL DRYRUN $user mget|rename|publish|spublish|append|sunionstore|rpoplpush $key $key
                        ACL DRYRUN $user copy $key $key ?db,$db
                        ACL DRYRUN $user select,$db|select,99|swapdb,$db,$db|move,$key,$db|flushall|flushdb|dbsize|ping
                        ACL DRYRUN $user config get,x|set,x,y
                        ACL DRYRUN $user eval|eval_ro x 1 $key
                        """)
                .run(1, 2000);
    }
}
