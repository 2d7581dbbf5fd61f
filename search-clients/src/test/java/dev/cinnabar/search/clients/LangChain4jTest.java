package dev.cinnabar.search.clients;

import static dev.langchain4j.store.embedding.filter.MetadataFilterBuilder.metadataKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.langchain4j.community.store.embedding.redis.RedisEmbeddingStore;
import dev.langchain4j.data.document.Metadata;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.store.embedding.EmbeddingMatch;
import dev.langchain4j.store.embedding.EmbeddingSearchRequest;
import dev.langchain4j.store.embedding.filter.Filter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.search.schemafields.NumericField;
import redis.clients.jedis.search.schemafields.TagField;
import redis.clients.jedis.search.schemafields.TextField;

class LangChain4jTest {
    @Test
    void embeddingStore() {
        try (CinnabarServer server = CinnabarServer.start();
                RedisClient jedis = Connections.patient(server)) {
            RedisEmbeddingStore store = RedisEmbeddingStore.builder()
                    .unifiedJedis(jedis)
                    .dimension(WordEmbeddings.DIMENSIONS)
                    .metadataConfig(Map.of(
                            "kind", TagField.of("$.kind").as("kind"),
                            "year", NumericField.of("$.year").as("year"),
                            "author", TextField.of("$.author").as("author")))
                    .build();
            String first = add(store, "green tea", Map.of("kind", "tea", "year", 2020, "author", "Lu Yu"));
            add(store, "black tea with milk", Map.of("kind", "tea", "year", 2023, "author", "Grey"));
            add(store, "strong coffee", Map.of("kind", "coffee", "year", 2024));

            EmbeddingMatch<TextSegment> best = search(store, null).get(0);
            assertThat(best.embeddingId()).isEqualTo(first);
            assertThat(best.score()).isGreaterThan(0.999);
            assertThat(best.embedding().vector()).isEqualTo(WordEmbeddings.of("green tea"));
            assertThat(best.embedded().metadata().getInteger("year")).isEqualTo(2020);
            assertThat(texts(
                            store,
                            metadataKey("kind")
                                    .isEqualTo("tea")
                                    .and(metadataKey("year").isGreaterThan(2020))))
                    .containsExactly("black tea with milk");
            assertThat(texts(
                            store,
                            metadataKey("kind")
                                    .isNotIn("tea", "juice")
                                    .or(metadataKey("author").isEqualTo("Lu Yu"))))
                    .containsExactly("green tea", "strong coffee");

            store.remove(first);
            store.removeAll(metadataKey("year").isGreaterThanOrEqualTo(2024));
            assertThat(texts(store, null)).containsExactly("black tea with milk");
            store.removeAll();
            assertThat(texts(store, null)).isEmpty();
        }
    }

    private static String add(RedisEmbeddingStore store, String text, Map<String, Object> metadata) {
        return store.add(Embedding.from(WordEmbeddings.of(text)), TextSegment.from(text, Metadata.from(metadata)));
    }

    private static List<EmbeddingMatch<TextSegment>> search(RedisEmbeddingStore store, Filter filter) {
        Embedding query = Embedding.from(WordEmbeddings.of("green tea"));
        return store.search(EmbeddingSearchRequest.builder()
                        .queryEmbedding(query)
                        .filter(filter)
                        .maxResults(5)
                        .build())
                .matches();
    }

    private static List<String> texts(RedisEmbeddingStore store, Filter filter) {
        return search(store, filter).stream()
                .map(match -> match.embedded().text())
                .toList();
    }
}
