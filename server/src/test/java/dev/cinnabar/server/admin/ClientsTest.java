package dev.cinnabar.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClientsTest extends ServerFixture {
    @Test
    void filtersChooseConnectionsAndKillClosesThem() {
        var worker = connect();
        expect(worker, "CLIENT SETNAME worker\nCLIENT SETINFO lib-name jedis\nSELECT 3\nCLIENT NO-TOUCH ON");
        clock.advance(Duration.ofSeconds(30));
        expect("CLIENT SETNAME admin");
        expect(connect(), "CLIENT SETNAME listener\nSUBSCRIBE news");

        assertThat(names("")).containsExactly("admin", "worker", "listener");
        assertThat(names("TYPE pubsub")).containsExactly("listener");
        assertThat(names("NOT-TYPE pubsub SKIPME yes")).containsExactly("worker");
        assertThat(names("IDLE 30")).containsExactly("worker");
        assertThat(names("MAXAGE 30 NOT-DB 3")).containsExactly("admin");
        assertThat(names("LIB-NAME jedis FLAGS T USER default IP 127.0.0.1")).containsExactly("worker");
        assertThat(names("ID 1 3 NOT-ID 3")).containsExactly("admin");
        expect("""
                CLIENT LIST USER nobody -> -ERR No such user 'nobody'
                CLIENT KILL NOT-IDLE 5 -> -ERR syntax error
                CLIENT KILL 127.0.0.1:1 -> -ERR No such client
                CLIENT KILL TYPE normal -> :1""");
        assertThat(names("")).containsExactly("admin", "listener");
    }

    @Test
    void aNameBelongsToOneConnectionAndIsOneWord() {
        expect("CLIENT SETNAME shop-1\nCLIENT SETINFO LIB-VER 2.0");
        assertThat(client.call("CLIENT", "SETNAME", "shop 2").text()).contains("cannot contain spaces");
        assertThat(client.run("CLIENT INFO")).contains(" name=shop-1 ", " lib-ver=2.0 ");
        assertThat(connect().call("CLIENT", "GETNAME").type()).isEqualTo('_');
    }

    @Test
    void unblockEndsAWaitAsATimeOutOrAnError() {
        var first = blockedOn("BLPOP jobs 0");
        var second = blockedOn("BLPOP jobs 0");
        expect(
                "CLIENT UNBLOCK 2 -> :1\nCLIENT UNBLOCK 3 ERROR -> :1\nCLIENT UNBLOCK 3 -> :0\nRPUSH jobs a\nLLEN jobs -> :1");
        assertThat(first.read().type()).isEqualTo('_');
        assertThat(second.read().text()).startsWith("UNBLOCKED");
    }

    @Test
    void aWritePauseLetsReadsThroughAndDeletesNothing() {
        expect("SET kept 1\nSET brief 1 PX 10\nCLIENT PAUSE 60000 WRITE");
        var writer = blockedOn("INCR kept");
        var script = blockedOn("EVAL \"return 7\" 0");
        clock.advance(Duration.ofSeconds(1));
        expect("GET kept -> \"1\"\nEXISTS brief -> :0\nDBSIZE -> :2\nEVAL_RO return(1) 0 -> :1");
        assertThat(client.run("INFO clients")).contains("paused_actions:write", "paused_timeout_milliseconds:59000");

        expect("CLIENT UNPAUSE");
        assertThat(writer.read().number()).isEqualTo(2);
        assertThat(script.read().number()).isEqualTo(7);
        expect("EXISTS brief -> :0\nDBSIZE -> :1");
    }

    @Test
    void aPauseEndsByTheServersClock() {
        expect("CLIENT PAUSE 5000");
        client.send("TIME");
        clock.advance(Duration.ofSeconds(5));
        assertThat(client.read().texts().get(0)).isEqualTo("1800000005");
    }

    @Test
    void onlyTheSourceOfAnImportSeesExpiredKeys() {
        var source = connect();
        expect("CONFIG SET import-mode yes\nSET k v PX 10");
        clock.advance(Duration.ofSeconds(1));
        expect("EXISTS k -> :0");
        expect(source, "CLIENT IMPORT-SOURCE ON\nGET k -> \"v\"");
        expect("CONFIG SET maxmemory 1");
        assertThat(source.run("SET more v")).startsWith("-OOM");
        expect("CONFIG SET import-mode no\nEXISTS k -> :0\nDBSIZE -> :0");
    }

    private List<String> names(String filters) {
        return client.call((Object[]) ("CLIENT LIST " + filters).split(" ", 0))
                .text()
                .lines()
                .map(line -> line.replaceFirst(".* name=(\\S*) .*", "$1"))
                .toList();
    }
}
