package dev.cinnabar.search.clients.om;

import static org.assertj.core.api.Assertions.assertThat;

import com.redis.om.spring.annotations.EnableRedisDocumentRepositories;
import com.redis.om.spring.annotations.EnableRedisEnhancedRepositories;
import com.redis.om.spring.autocomplete.Suggestion;
import dev.cinnabar.server.CinnabarServer;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Metrics;
import org.springframework.data.geo.Point;

class RedisOmTest {
    private static CinnabarServer server;
    private static ConfigurableApplicationContext context;

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @EnableRedisDocumentRepositories(
            basePackages = "dev.cinnabar.search.clients.om",
            includeFilters = @Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Shops.class))
    @EnableRedisEnhancedRepositories(
            basePackages = "dev.cinnabar.search.clients.om",
            includeFilters = @Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Customers.class))
    static class Application {}

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        context = new SpringApplicationBuilder(Application.class)
                .properties(
                        "spring.data.redis.host=" + server.host(),
                        "spring.data.redis.port=" + server.port(),
                        "spring.data.redis.timeout=60s",
                        "spring.main.banner-mode=off",
                        "logging.level.root=warn")
                .run();
    }

    @AfterAll
    static void stop() {
        context.close();
        server.close();
    }

    @Test
    void documentRepository() {
        Shops shops = context.getBean(Shops.class);
        shops.save(new Shop(
                "Green Tea House", "tea@shop.example", 1890, new Point(120.15, 30.28), Set.of("tea", "gifts")));
        shops.save(new Shop("Running Shoes", "run@shop.example", 1999, new Point(13.41, 52.52), Set.of("sport")));
        shops.save(
                new Shop("Tea and Books", "books@shop.example", 2015, new Point(13.39, 52.51), Set.of("tea", "books")));

        assertThat(shops.count()).isEqualTo(3);
        assertThat(shops.findAll()).hasSize(3);
        assertThat(shops.findByName("tea")).hasSize(2);
        assertThat(shops.findByNameStartingWith("runn"))
                .extracting(Shop::getFounded)
                .containsExactly(1999);
        assertThat(shops.findByEmail("tea@shop.example"))
                .extracting(Shop::getName)
                .containsExactly("Green Tea House");
        assertThat(shops.findByOpen(false)).extracting(Shop::getFounded).containsExactly(1890);
        assertThat(shops.findByFoundedBetweenOrderByFoundedDesc(1900, 2020))
                .extracting(Shop::getFounded)
                .containsExactly(2015, 1999);
        assertThat(shops.findByLocationNear(new Point(13.4, 52.5), new Distance(10, Metrics.KILOMETERS)))
                .hasSize(2);
        assertThat(shops.findByTagsContainingAll(Set.of("tea", "books")))
                .extracting(Shop::getFounded)
                .containsExactly(2015);
        assertThat(shops.getAllTags()).containsExactlyInAnyOrder("tea", "gifts", "sport", "books");
        assertThat(shops.autoCompleteName("gre"))
                .extracting(Suggestion::getValue)
                .containsExactly("Green Tea House");
        Page<Shop> page = shops.findByFoundedGreaterThan(0, PageRequest.of(1, 2, Sort.by("founded")));
        assertThat(page.getTotalElements()).isEqualTo(3);
        assertThat(page).extracting(Shop::getFounded).containsExactly(2015);
        assertThat(shops.findAll(PageRequest.of(0, 2, Sort.by("name"))))
                .extracting(Shop::getFounded)
                .containsExactly(1890, 1999);

        assertThat(shops.deleteByEmail("run@shop.example")).isOne();
        assertThat(shops.count()).isEqualTo(2);
        shops.deleteAll();
        assertThat(shops.findByName("tea")).isEmpty();
    }

    @Test
    void hashRepository() {
        Customers customers = context.getBean(Customers.class);
        Customer ada = customers.save(new Customer("Ada Lovelace", "London", 36));
        customers.save(new Customer("Grace Hopper", "New York", 85));

        assertThat(customers.findByCityAndAgeLessThan("New York", 90))
                .extracting(Customer::getName)
                .containsExactly("Grace Hopper");
        assertThat(customers.findByNameOrCity("ada", "New York")).hasSize(2);
        customers.deleteById(ada.getId());
        assertThat(customers.findByNameOrCity("ada", "Paris")).isEmpty();
    }
}
