package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cinnabar.junit.CinnabarExtension;
import dev.cinnabar.server.CinnabarServer;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CinnabarExtension.class)
class ServerTest {
    @Test
    void answers(CinnabarServer server) throws Exception {
        assertEquals(Boolean.getBoolean("surefire.useModulePath"), CinnabarExtension.class.getModule().isNamed());
        try (var socket = new Socket(server.host(), server.port())) {
            socket.getOutputStream().write("PING\n".getBytes());
            assertEquals("+PONG", new String(socket.getInputStream().readNBytes(5)));
        }
    }
}
