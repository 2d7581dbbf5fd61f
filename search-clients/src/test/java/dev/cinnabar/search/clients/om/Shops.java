package dev.cinnabar.search.clients.om;

import com.redis.om.spring.autocomplete.Suggestion;
import com.redis.om.spring.repository.RedisDocumentRepository;
import java.util.List;
import java.util.Set;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Point;

public interface Shops extends RedisDocumentRepository<Shop, String> {
    List<Shop> findByName(String words);

    List<Shop> findByNameStartingWith(String prefix);

    List<Shop> findByEmail(String email);

    List<Shop> findByOpen(boolean open);

    List<Shop> findByFoundedBetweenOrderByFoundedDesc(int from, int to);

    Page<Shop> findByFoundedGreaterThan(int year, Pageable page);

    List<Shop> findByLocationNear(Point point, Distance distance);

    List<Shop> findByTagsContainingAll(Set<String> tags);

    List<Suggestion> autoCompleteName(String prefix);

    Iterable<String> getAllTags();

    Long deleteByEmail(String email);
}
