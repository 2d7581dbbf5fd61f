package dev.cinnabar.toolkit.internal.exact;

import static dev.cinnabar.toolkit.internal.exact.Twins.hits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Version;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.hibernate.SessionFactory;
import org.hibernate.boot.registry.BootstrapServiceRegistryBuilder;
import org.hibernate.bytecode.enhance.spi.DefaultEnhancementContext;
import org.hibernate.bytecode.internal.bytebuddy.BytecodeProviderImpl;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class HibernateValuesTest {
    @Entity(name = "Owner")
    public static class Owner {
        @Id
        long id;

        @Version
        int version;

        String name;

        @OneToMany(mappedBy = "owner")
        List<Pet> pets = new ArrayList<>();

        @ElementCollection
        Set<String> tags = new HashSet<>();

        public long getId() {
            return id;
        }

        public String getName() {
            return name;
        }
    }

    @Entity(name = "Pet")
    public static class Pet {
        @Id
        long id;

        @ManyToOne(fetch = FetchType.LAZY)
        Owner owner;
    }

    private static final class Enhanced extends ClassLoader {
        Enhanced() {
            super(HibernateValuesTest.class.getClassLoader());
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    private static SessionFactory database;
    private static Class<?> visitClass;

    @BeforeAll
    static void start() throws Exception {
        try (InputStream plain = HibernateValuesTest.class.getResourceAsStream("Visit.class")) {
            byte[] enhanced = new BytecodeProviderImpl()
                    .getEnhancer(new DefaultEnhancementContext())
                    .enhance(HibernateValuesTest.class.getPackageName() + ".Visit", plain.readAllBytes());
            visitClass = new Enhanced().define(enhanced);
        }
        Object visit = visitClass.getConstructor().newInstance();
        database = new Configuration(new BootstrapServiceRegistryBuilder()
                        .applyClassLoader(visitClass.getClassLoader())
                        .build())
                .addAnnotatedClass(visitClass)
                .addAnnotatedClass(Owner.class)
                .addAnnotatedClass(Pet.class)
                .setProperty("hibernate.connection.url", "jdbc:h2:mem:entities;DB_CLOSE_DELAY=-1")
                .setProperty("hibernate.hbm2ddl.auto", "create-drop")
                .setProperty("hibernate.generate_statistics", "true")
                .setProperty("hibernate.session.events.log", "false")
                .buildSessionFactory();
        database.inTransaction(session -> {
            session.persist(visit);
            for (long id = 1; id <= 2; id++) {
                Pet pet = new Pet();
                pet.id = id;
                pet.owner = new Owner();
                pet.owner.id = id;
                pet.owner.name = "ann";
                pet.owner.tags.add("new");
                session.persist(pet.owner);
                session.persist(pet);
            }
        });
    }

    @AfterAll
    static void stop() {
        database.close();
    }

    private static <T> List<T> hitsWithoutAQuery(T value) {
        long before = database.getStatistics().getPrepareStatementCount();
        assertThat(Twins.codec().isImmutable(value)).isFalse();
        List<T> hits = hits(value);
        assertThat(database.getStatistics().getPrepareStatementCount()).isEqualTo(before);
        return hits;
    }

    @Test
    void aCollectionThatWasNotLoadedIsNeitherLoadedNorEmpty() {
        database.inSession(session -> {
            Owner owner = session.find(Owner.class, 1L);
            assertThat(hitsWithoutAQuery(owner)).allSatisfy(hit -> {
                assertThat(hit.name).isEqualTo("ann");
                assertThatThrownBy(hit.pets::size).isInstanceOf(LazyInitializationException.class);
                assertThatThrownBy(hit.tags::isEmpty).isInstanceOf(LazyInitializationException.class);
            });
            for (List<Pet> hit : hitsWithoutAQuery(Collections.unmodifiableList(owner.pets))) {
                assertThatThrownBy(hit::size).isInstanceOf(LazyInitializationException.class);
            }
        });
    }

    @Test
    void aReferenceThatWasNotLoadedKnowsOnlyItsId() {
        database.inSession(session -> assertThat(hitsWithoutAQuery(session.find(Pet.class, 1L)))
                .allSatisfy(hit -> {
                    assertThat(Hibernate.isInitialized(hit.owner)).isFalse();
                    assertThat(hit.owner.getId()).isEqualTo(1);
                    assertThatThrownBy(hit.owner::getName).isInstanceOf(LazyInitializationException.class);
                }));
    }

    @Test
    void whatWasLoadedComesBackWithItsCycles() {
        database.inSession(session -> {
            Pet pet = session.find(Pet.class, 1L);
            Owner owner = (Owner) Hibernate.unproxy(pet.owner);
            Hibernate.initialize(owner.pets);
            Hibernate.initialize(owner.tags);
            assertThat(hitsWithoutAQuery(pet)).allSatisfy(hit -> {
                assertThat(hit.owner.pets).containsExactly(hit);
                assertThat(hit.owner.tags).containsExactly("new");
            });
        });
    }

    @Test
    void anEnhancedEntityIsStoredOnlyOnceItIsLoaded() {
        database.inSession(session -> {
            Supplier<?> visit = (Supplier<?>) session.find(visitClass, 1L);
            assertThatThrownBy(() -> Twins.codec().encode(visit)).hasMessageContaining("not loaded");
            assertThatThrownBy(() -> Twins.codec().copy(visit)).hasMessageContaining("not loaded");
            assertThat(visit.get()).isEqualTo("healthy");
            Codec<Object> codec = Twins.codec();
            assertThat(List.of(codec.decode(codec.encode(visit)), codec.copy(visit)))
                    .allMatch(hit -> ((Supplier<?>) hit).get().equals("healthy"));
        });
    }

    @Test
    void aHitCanBeChangedAndSaved() {
        database.inTransaction(session -> session.find(Owner.class, 2L).name = "bea");
        Owner hit = database.fromSession(
                session -> hits(session.find(Owner.class, 2L)).get(0));
        hit.name = "cat";
        database.inTransaction(session -> session.merge(hit));
        database.inSession(session -> {
            Owner saved = session.find(Owner.class, 2L);
            assertThat(saved.name + saved.version + saved.tags).isEqualTo("cat2[new]");
        });
    }

    @Test
    void aProxyIsTheSameKeyAsItsEntityWhateverIsLoaded() {
        String ofProxy = database.fromSession(session -> CacheKeyText.of(session.getReference(Owner.class, 1L)));
        database.inSession(session -> {
            Pet pet = session.find(Pet.class, 1L);
            assertThat(CacheKeyText.of(pet)).endsWith("Pet[id,1]");
            assertThat(Hibernate.isInitialized(pet.owner)).isFalse();
        });
        database.inSession(session -> {
            Owner owner = session.find(Owner.class, 1L);
            assertThat(CacheKeyText.of(owner)).isEqualTo(ofProxy);
            assertThat(Hibernate.isInitialized(owner.pets)).isFalse();
            Hibernate.initialize(owner.pets);
            assertThat(CacheKeyText.of(owner)).isEqualTo(ofProxy);
            assertThat(CacheKeyText.of(session.find(Owner.class, 2L))).isNotEqualTo(ofProxy);
        });
    }
}
