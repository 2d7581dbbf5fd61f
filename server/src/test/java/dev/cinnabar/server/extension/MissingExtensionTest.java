package dev.cinnabar.server.extension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MissingExtensionTest extends ServerFixture {
    @Test
    void anUnknownCommandNamesItsArtifact() {
        assertThat(client.run("JSON.GET k"))
                .startsWith("-ERR unknown command 'JSON.GET'")
                .contains("dev.cinnabar:cinnabar-json");
        assertThat(client.run("ft._list")).contains("dev.cinnabar:cinnabar-search");
    }

    @ParameterizedTest
    @CsvSource({"ReJSON-RL, cinnabar-json", "TSDB-TYPE, time series", "vectorset, vector sets", "some-type, some-type"})
    void aFileIsRefusedByName(String type, String advice, @TempDir Path folder) throws IOException {
        var engine = new Engine(clock, true);
        var out = new Rdb(engine.config(), engine.keyspace()).newOutput();
        out.writeRaw(Bytes.of("REDIS0011"));
        out.writeByte(RdbCode.MODULE);
        out.writeString(Bytes.of("key"));
        out.writeLength(RdbCode.moduleId(type, 0));
        Files.write(folder.resolve("dump.rdb"), out.contents().toArray());
        assertThatThrownBy(() -> CinnabarServer.builder().dir(folder).start()).hasMessageContaining(advice);
    }
}
