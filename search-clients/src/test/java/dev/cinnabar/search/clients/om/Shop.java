package dev.cinnabar.search.clients.om;

import com.redis.om.spring.annotations.AutoComplete;
import com.redis.om.spring.annotations.Document;
import com.redis.om.spring.annotations.Indexed;
import com.redis.om.spring.annotations.Searchable;
import java.util.Set;
import org.springframework.data.annotation.Id;
import org.springframework.data.geo.Point;

/** Stored as JSON. */
@Document
public class Shop {
    @Id
    private String id;

    @Searchable(sortable = true)
    @AutoComplete
    private String name;

    @Indexed
    private String email;

    @Indexed(sortable = true)
    private int founded;

    @Indexed
    private boolean open;

    @Indexed
    private Point location;

    @Indexed
    private Set<String> tags;

    Shop() {}

    Shop(String name, String email, int founded, Point location, Set<String> tags) {
        this.name = name;
        this.email = email;
        this.founded = founded;
        this.location = location;
        this.tags = tags;
        open = founded > 1900;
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

    public void setName(String name) {
        this.name = name;
    }

    public String getEmail() {
        return email;
    }

    public int getFounded() {
        return founded;
    }

    public boolean isOpen() {
        return open;
    }

    public Point getLocation() {
        return location;
    }

    public Set<String> getTags() {
        return tags;
    }
}
