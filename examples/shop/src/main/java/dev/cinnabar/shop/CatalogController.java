package dev.cinnabar.shop;

import static org.springframework.http.HttpStatus.NOT_FOUND;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.social.Follows;
import dev.cinnabar.toolkit.social.Likes;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Browsing, prices, likes and follows. */
@RestController
@RequestMapping("/api")
class CatalogController {
    record Listing(Product product, long likes, boolean liked, boolean following) {}

    record Price(@Min(1) @Max(1_000_000) int cents) {}

    private final Products products;
    private final Likes likes;
    private final Follows follows;

    CatalogController(Products products, Cinnabar cinnabar) {
        this.products = products;
        likes = cinnabar.likes("products");
        follows = cinnabar.follows("sellers");
    }

    @GetMapping("/products")
    List<Listing> list(@Nullable Customer customer) {
        List<Product> all = all();
        List<String> ids =
                all.stream().map(product -> Long.toString(product.id())).toList();
        Map<String, Long> counts = likes.counts(ids);
        Set<String> liked = customer == null ? Set.of() : likes.likedAmong(ids, customer.name());
        List<String> followed = customer == null ? List.of() : follows.following(customer.name(), 0, 1000);
        return all.stream()
                .map(product -> {
                    String id = Long.toString(product.id());
                    return new Listing(
                            product,
                            counts.getOrDefault(id, 0L),
                            liked.contains(id),
                            followed.contains(product.seller()));
                })
                .toList();
    }

    @GetMapping("/products/{id}")
    Product product(@PathVariable long id) {
        return products.find(id).orElseThrow(() -> new ResponseStatusException(NOT_FOUND, "No such product."));
    }

    /** Any customer may do this here, so that you can try it. A real shop checks a role. */
    @PutMapping("/products/{id}/price")
    void changePrice(Customer customer, @PathVariable long id, @Valid @RequestBody Price price) {
        products.changePrice(product(id).id(), price.cents());
    }

    @PutMapping("/products/{id}/like")
    void like(Customer customer, @PathVariable long id) {
        likes.like(Long.toString(product(id).id()), customer.name());
    }

    @DeleteMapping("/products/{id}/like")
    void unlike(Customer customer, @PathVariable long id) {
        likes.unlike(Long.toString(id), customer.name());
    }

    @PutMapping("/sellers/{seller}/follow")
    void follow(Customer customer, @PathVariable String seller) {
        if (all().stream().noneMatch(product -> product.seller().equals(seller))) {
            throw new ResponseStatusException(NOT_FOUND, "No such seller.");
        }
        follows.follow(customer.name(), seller);
    }

    @DeleteMapping("/sellers/{seller}/follow")
    void unfollow(Customer customer, @PathVariable String seller) {
        follows.unfollow(customer.name(), seller);
    }

    private List<Product> all() {
        return products.ids().stream()
                .map(products::find)
                .flatMap(Optional::stream)
                .toList();
    }
}
