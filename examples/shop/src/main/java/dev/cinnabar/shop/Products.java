package dev.cinnabar.shop;

import java.util.List;
import java.util.Optional;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.annotation.Transactional;

/** Spring's own cache annotations, which the starter backs with both levels and all the protections. */
@Repository
class Products {
    private final JdbcClient database;

    Products(JdbcClient database) {
        this.database = database;
    }

    @Cacheable("catalog")
    public List<Long> ids() {
        return database.sql("SELECT id FROM products ORDER BY id")
                .query((row, number) -> row.getLong("id"))
                .list();
    }

    /** Absence is cached too, so asking again for an id that does not exist costs the database nothing. */
    @Cacheable("products")
    public Optional<Product> find(long id) {
        return database.sql("SELECT * FROM products WHERE id = ?")
                .param(id)
                .query(Product.class)
                .optional();
    }

    /** The eviction waits for the commit, and reaches every instance. */
    @Transactional
    @CacheEvict(cacheNames = "products", key = "#id")
    public void changePrice(long id, int cents) {
        database.sql("UPDATE products SET cents = ? WHERE id = ?")
                .params(cents, id)
                .update();
    }
}
