package example;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import static org.assertj.core.api.Assertions.assertThat;

@SpringBootTest
class CatalogTest {
    @Test
    void aChangedPriceShows(@Autowired Catalog catalog) {
        assertThat(catalog.find(1).orElseThrow().price()).isEqualTo(250);
        catalog.changePrice(1, 300);
        assertThat(catalog.find(1).orElseThrow().price()).isEqualTo(300);
    }
}
