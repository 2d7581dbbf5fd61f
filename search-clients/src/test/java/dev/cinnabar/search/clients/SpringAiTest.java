package dev.cinnabar.search.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.DocExamples;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.Embedding;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingRequest;
import org.springframework.ai.embedding.EmbeddingResponse;
import org.springframework.ai.vectorstore.SearchRequest;
import org.springframework.ai.vectorstore.redis.RedisVectorStore;
import org.springframework.ai.vectorstore.redis.RedisVectorStore.MetadataField;
import redis.clients.jedis.JedisPooled;

@SuppressWarnings("deprecation") // Spring AI takes a JedisPooled.
class SpringAiTest {
    private final EmbeddingModel embeddingModel = new EmbeddingModel() {
        @Override
        public EmbeddingResponse call(EmbeddingRequest request) {
            List<String> texts = request.getInstructions();
            return new EmbeddingResponse(IntStream.range(0, texts.size())
                    .mapToObj(i -> new Embedding(WordEmbeddings.of(texts.get(i)), i))
                    .toList());
        }

        @Override
        public float[] embed(Document document) {
            return WordEmbeddings.of(document.getText());
        }
    };

    private final CinnabarServer server = CinnabarServer.start();
    private final JedisPooled jedis = new JedisPooled(URI.create(server.uri()), 60_000);

    @AfterEach
    void stop() {
        jedis.close();
        server.close();
    }

    @Test
    void theManualsExample() throws IOException {
        RedisVectorStore store = RedisVectorStore.builder(jedis, embeddingModel)
                .initializeSchema(true)
                .build();
        store.afterPropertiesSet();
        store.add(List.of(new Document("Green tea from Hangzhou"), new Document("A cast iron pan")));
        List<Document> found = store.similaritySearch("tea");

        assertThat(found.get(0).getText()).isEqualTo("Green tea from Hangzhou");
        DocExamples.assertAllIn(Path.of("../docs/server/search.md"), Path.of("src/test/java"));
    }

    @ParameterizedTest
    @EnumSource(RedisVectorStore.Algorithm.class)
    void vectorStore(RedisVectorStore.Algorithm algorithm) {
        RedisVectorStore store = RedisVectorStore.builder(jedis, embeddingModel)
                .vectorAlgorithm(algorithm)
                .metadataFields(MetadataField.tag("country"), MetadataField.numeric("year"), MetadataField.text("note"))
                .initializeSchema(true)
                .build();
        store.afterPropertiesSet();
        store.add(List.of(
                new Document("1", "green tea", Map.of("country", "CN", "year", 2020, "note", "fresh leaves")),
                new Document("2", "black tea with milk", Map.of("country", "UK", "year", 2023)),
                new Document("3", "strong coffee", Map.of("country", "IT", "year", 2024))));

        List<Document> all = store.similaritySearch(
                SearchRequest.builder().query("green tea").build());
        assertThat(all).extracting(Document::getId).containsExactly("1", "2", "3");
        assertThat(all.get(0).getScore()).isGreaterThan(0.999);
        assertThat(all.get(0).getMetadata()).containsEntry("country", "CN").containsEntry("year", "2020");
        assertThat(ids(store, "country in ['UK', 'IT'] && year < 2024")).containsExactly("2");
        assertThat(ids(store, "country != 'CN' || note == 'leaves'")).containsExactly("1", "2", "3");
        assertThat(ids(store, "NOT(country == 'CN' || year >= 2024)")).containsExactly("2");
        assertThat(store.searchByText("milk", "content"))
                .extracting(Document::getId)
                .containsExactly("2");
        assertThat(store.searchByRange("green tea", 0.6))
                .extracting(Document::getId)
                .contains("1")
                .doesNotContain("3");
        assertThat(store.count()).isEqualTo(3);

        store.delete(List.of("1"));
        store.delete("year > 2023");
        assertThat(ids(store, "year > 0")).containsExactly("2");
    }

    private static List<String> ids(RedisVectorStore store, String filter) {
        return store
                .similaritySearch(SearchRequest.builder()
                        .query("green tea")
                        .filterExpression(filter)
                        .build())
                .stream()
                .map(Document::getId)
                .toList();
    }
}
