package dev.cinnabar.server.internal.storage.store;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HandleAuditTest {
    private static final Bytes KEY = Bytes.of("key");

    private final Keyspace keyspace = new Keyspace(new Config(), (database, key) -> {});
    private Entry entry;

    @BeforeEach
    void findAKey() {
        keyspace.open();
        keyspace.database(0).putString(null, KEY, Bytes.of("value"), Table.NEVER);
        keyspace.beginCommand(true);
        entry = keyspace.database(0).write(KEY);
    }

    @Test
    void aChangeBeforeEditIsNoticed() {
        entry.array()[entry.offset()] = 'x';
        assertThatThrownBy(() -> entry.changed(null, 1)).hasMessageContaining("before edit()");
        assertThatThrownBy(entry::edit).hasMessageContaining("before edit()");
    }

    @Test
    void aHandleEndsWithItsCommand() {
        keyspace.beginCommand(true);
        keyspace.database(0).read(KEY).edit();
        assertThatThrownBy(entry::value).hasMessageContaining("after its command");
    }
}
