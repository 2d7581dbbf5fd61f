package dev.cinnabar.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.cinnabar.server.CinnabarServer;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Measures the time to an embedded server's first PONG in a cold JVM, and the time and memory of each later server. */
public final class Startup {
    private static final int LATER_SERVERS = 100;

    private Startup() {}

    public static void main(String[] arguments) throws IOException {
        List<CinnabarServer> servers = new ArrayList<>();
        double first = millisToPong(servers);
        long before = retainedBytes();
        double[] later = new double[LATER_SERVERS];
        for (int i = 0; i < later.length; i++) {
            later[i] = millisToPong(servers);
        }
        long kilobytes = (retainedBytes() - before) / LATER_SERVERS / 1000;
        Arrays.sort(later);
        System.out.printf(
                "first PONG %.0f ms; each later server %.1f ms (median) and %d kB%n",
                first, later[later.length / 2], kilobytes);
        servers.forEach(CinnabarServer::close);
    }

    private static double millisToPong(List<CinnabarServer> servers) throws IOException {
        long start = System.nanoTime();
        CinnabarServer server = CinnabarServer.start();
        servers.add(server);
        try (Socket socket = new Socket(server.host(), server.port())) {
            socket.getOutputStream().write("PING\r\n".getBytes(US_ASCII));
            if (socket.getInputStream().read() != '+') {
                throw new IOException("The server did not answer PONG");
            }
        }
        return (double) (System.nanoTime() - start) / 1e6;
    }

    /** The heap and the direct buffers. */
    private static long retainedBytes() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }
}
