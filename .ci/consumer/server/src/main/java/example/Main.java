package example;

import dev.cinnabar.server.CinnabarServer;
import java.net.Socket;

public class Main {
    public static void main(String[] arguments) throws Exception {
        try (var server = CinnabarServer.start();
                var socket = new Socket(server.host(), server.port())) {
            String requests = "ZADD board 1.5 ann\nEVAL \"return 'from ' .. 'Lua'\" 0\nINFO everything\nQUIT\n";
            socket.getOutputStream().write(requests.getBytes());
            String replies = new String(socket.getInputStream().readAllBytes());
            assert replies.matches("(?s):1\r\n.*from Lua.*cinnabar_version:\\d.*") : replies;
        }
    }
}
