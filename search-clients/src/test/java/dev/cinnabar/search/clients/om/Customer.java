package dev.cinnabar.search.clients.om;

import com.redis.om.spring.annotations.Indexed;
import com.redis.om.spring.annotations.Searchable;
import org.springframework.data.annotation.Id;
import org.springframework.data.redis.core.RedisHash;

/** Stored as a hash. */
@RedisHash
public class Customer {
    @Id
    private String id;

    @Searchable
    private String name;

    @Indexed
    private String city;

    @Indexed
    private int age;

    Customer() {}

    Customer(String name, String city, int age) {
        this.name = name;
        this.city = city;
        this.age = age;
    }

    public String getId() {
        return id;
    }

    public void setId(String id) {
        this.id = id;
    }

    public String getName() {
        return name;
    }

    public String getCity() {
        return city;
    }

    public int getAge() {
        return age;
    }
}
