package dev.cinnabar.shop;

import static org.springframework.http.HttpStatus.CONFLICT;
import static org.springframework.http.HttpStatus.NOT_FOUND;

import dev.cinnabar.spring.Idempotent;
import dev.cinnabar.spring.Locked;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cart.Carts;
import dev.cinnabar.toolkit.sale.Reservation.State;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/api")
class CartController {
    record Line(@Min(0) @Max(99) int quantity) {}

    private final Products products;
    private final Orders orders;
    private final Carts carts;

    CartController(Products products, Orders orders, Cinnabar cinnabar) {
        this.products = products;
        this.orders = orders;
        carts = cinnabar.carts("customers");
    }

    @GetMapping("/cart")
    Map<String, Integer> cart(Customer customer) {
        return carts.items(customer.name());
    }

    @PutMapping("/cart/{id}")
    void setQuantity(Customer customer, @PathVariable long id, @Valid @RequestBody Line line) {
        if (line.quantity() > 0 && products.find(id).isEmpty()) {
            throw new ResponseStatusException(NOT_FOUND, "No such product.");
        }
        carts.set(customer.name(), Long.toString(id), line.quantity());
    }

    /** The lock keeps two tabs from buying one cart twice. A repeated attempt gets its first answer. */
    @PostMapping("/checkout")
    @Locked(name = "cart", key = "#customer.name()")
    @Idempotent(name = "checkout", key = "{#customer.name(), #attempt.requestId()}")
    List<Order> checkOut(Customer customer, @Valid @RequestBody Attempt attempt) {
        List<Order> placed = new ArrayList<>();
        cart(customer).forEach((item, quantity) -> {
            products.find(Long.parseLong(item)).ifPresent(product -> {
                String id = customer.orderId(attempt.requestId() + ":" + item);
                long cents = (long) product.cents() * quantity;
                Order order = new Order(id, customer.name(), product.id(), quantity, cents, State.CONFIRMED, null);
                orders.save(order);
                placed.add(order);
            });
            carts.set(customer.name(), item, 0); // Line by line, so that one added meanwhile stays in the cart.
        });
        if (placed.isEmpty()) {
            throw new ResponseStatusException(CONFLICT, "Your cart is empty.");
        }
        return placed;
    }
}
