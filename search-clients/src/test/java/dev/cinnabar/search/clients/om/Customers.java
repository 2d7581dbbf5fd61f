package dev.cinnabar.search.clients.om;

import com.redis.om.spring.repository.RedisEnhancedRepository;
import java.util.List;

public interface Customers extends RedisEnhancedRepository<Customer, String> {
    List<Customer> findByCityAndAgeLessThan(String city, int age);

    List<Customer> findByNameOrCity(String name, String city);
}
