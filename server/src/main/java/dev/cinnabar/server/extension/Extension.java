package dev.cinnabar.server.extension;

/**
 * Commands and data types that a server offers beside its own, as a module does in Redis. A server installs those that
 * {@link java.util.ServiceLoader} finds, and those given to its builder.
 *
 * <pre>{@code
 * CinnabarServer.builder().extension(new Extension() {
 *     public String name() {
 *         return "greeter";
 *     }
 *
 *     public void install(Registry registry) {
 *         registry.command("greet", 2, "Greets someone")
 *                 .usage("<name>")
 *                 .run((call, reply) -> reply.bulk("Hello, " + call.text(1)));
 *     }
 * }).start();
 * }</pre>
 */
public interface Extension {
    /** Returns the name that MODULE LIST shows: letters, digits, {@code -} and {@code _}. */
    String name();

    /** Returns the version that MODULE LIST shows, in the form in which 1.2.3 is 10203. */
    default int version() {
        return 1;
    }

    /**
     * Declares what the extension offers. It is called for each server and each restart, before the settings are read, so
     * whatever belongs to one server is created here, and not kept in the extension's fields.
     */
    void install(Registry registry);
}
