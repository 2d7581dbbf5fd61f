package dev.cinnabar.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;

/** Who is logged in. A controller method that takes one needs a login, unless the parameter is nullable. */
public record Customer(String name) {
    /** The same request gives the same order id again, and nobody can produce another customer's. */
    String orderId(String request) {
        return UUID.nameUUIDFromBytes((request + "/" + name).getBytes(UTF_8)).toString();
    }
}
