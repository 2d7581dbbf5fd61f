package dev.cinnabar.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/**
 * A blocking loopback client that keeps the type of every reply, so that two servers can be compared exactly.
 * Strings are bytes: each char is one byte (ISO 8859-1).
 */
public final class RespClient implements AutoCloseable {
    private final Socket socket;
    private final InputStream input;

    /** One reply: its RESP type character, its text for a scalar, and its items for an aggregate. Every null has the type {@code _}. */
    public record Reply(char type, String text, List<Reply> items, boolean isResp3Null) {
        public Reply(char type, String text, List<Reply> items) {
            this(type, text, items, false);
        }

        public boolean isError() {
            return type == '-';
        }

        public long number() {
            return Long.parseLong(text);
        }

        /** The text of each item. */
        public List<String> texts() {
            return items.stream().map(Reply::text).toList();
        }

        /** Reads like {@code +OK}, {@code :1}, {@code "bulk"}, {@code nil}, {@code nil-array} or {@code [:1, "a"]}. */
        @Override
        public String toString() {
            return switch (type) {
                case '$' -> '"' + text + '"';
                case '_' -> text;
                case '*' -> items.toString();
                case '%', '~', '>' -> type + items.toString();
                default -> type + text;
            };
        }
    }

    public RespClient(int port) {
        this(connect(port));
    }

    private static Socket connect(int port) {
        try {
            return new Socket(InetAddress.getLoopbackAddress(), port);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public RespClient(Socket connected) {
        socket = connected;
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(60_000);
            input = new BufferedInputStream(socket.getInputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends a command and reads its reply. */
    public Reply call(Object... words) {
        send(words);
        return read();
    }

    /** Runs a command whose words are separated by single spaces, and returns the reply as {@link Reply#toString}. */
    public String run(String line) {
        return call((Object[]) line.split(" ", -1)).toString();
    }

    public void send(Object... words) {
        StringBuilder request = new StringBuilder("*" + words.length + "\r\n");
        for (Object word : words) {
            String text = word.toString();
            request.append('$')
                    .append(text.length())
                    .append("\r\n")
                    .append(text)
                    .append("\r\n");
        }
        sendRaw(request.toString());
    }

    public void sendRaw(String bytes) {
        try {
            socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads one reply; throws {@link UncheckedIOException} if the server has hung up. */
    public Reply read() {
        try {
            String line = line();
            char type = line.charAt(0);
            String rest = line.substring(1);
            if (type == '_' || line.equals("$-1") || line.equals("*-1")) {
                return new Reply('_', type == '*' ? "nil-array" : "nil", List.of(), type == '_');
            }
            if (type == '$' || type == '=') {
                String text = new String(input.readNBytes(Integer.parseInt(rest)), ISO_8859_1);
                input.skipNBytes(2);
                return new Reply(type, text, List.of());
            }
            if ("*%~>".indexOf(type) < 0) {
                return new Reply(type, rest, List.of());
            }
            List<Reply> items = new ArrayList<>();
            for (int left = Integer.parseInt(rest) * (type == '%' ? 2 : 1); left > 0; left--) {
                items.add(read());
            }
            return new Reply(type, "", items);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = input.read(); next != '\n'; next = input.read()) {
            if (next < 0) {
                throw new EOFException("the server closed the connection");
            }
            line.append((char) next);
        }
        return line.substring(0, line.length() - 1);
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
