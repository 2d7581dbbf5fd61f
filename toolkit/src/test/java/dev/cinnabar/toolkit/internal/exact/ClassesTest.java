package dev.cinnabar.toolkit.internal.exact;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.Codecs;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Type;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Vector;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each class loader stands for one version of an application. */
@SuppressWarnings("JdkObsolete")
class ClassesTest {
    private static final List<String> VERSIONS = List.of(
            "int cents = 5; Object part = new Part(); static class Part { int a; }",
            "Object part = new Part(); int cents = 5; static class Part { int a; } int twice() { return 2 * cents; }",
            "int cents = 5; Object part = new Part(); static class Part { int a; } int added = 1;",
            "long cents = 5; Object part = new Part(); static class Part { int a; }",
            "int cents = 5; Object part = new Part(); static class Part { int b; }");

    @TempDir
    static Path folder;

    private static final class Application extends URLClassLoader {
        final List<String> asked = new ArrayList<>();

        Application(int version) throws Exception {
            super(new URL[] {folder.resolve("v" + version).toUri().toURL()}, ClassesTest.class.getClassLoader());
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            asked.add(name);
            return super.findClass(name);
        }

        Object order() throws Exception {
            return loadClass("shop.Order").getConstructor().newInstance();
        }

        Codec<Object> codec(String... allowed) {
            return Codecs.exact(this, List.of(allowed)).of(Object.class);
        }
    }

    @BeforeAll
    static void compile() throws Exception {
        for (int i = 0; i < VERSIONS.size(); i++) {
            Path source =
                    Files.createDirectories(folder.resolve("v" + i + "/shop")).resolve("Order.java");
            Files.writeString(source, "package shop; public class Order { " + VERSIONS.get(i) + " }");
            assertThat(ToolProvider.getSystemJavaCompiler()
                            .run(null, null, null, "-proc:none", "-cp", folder.toString(), source.toString()))
                    .isZero();
        }
    }

    @Test
    void changedFieldsAreAMissAndChangedMethodsAreNot() throws Exception {
        byte[] stored;
        try (Application old = new Application(0)) {
            stored = old.codec().encode(old.order());
        }
        try (Application same = new Application(1)) {
            assertThat(same.codec("shop").decode(stored))
                    .hasSameClassAs(same.order())
                    .hasFieldOrPropertyWithValue("cents", 5);
        }
        for (int version = 2; version < VERSIONS.size(); version++) {
            try (Application changed = new Application(version)) {
                assertThatThrownBy(() -> changed.codec("shop").decode(stored))
                        .isInstanceOf(CodecException.class)
                        .hasMessageContaining("has changed");
            }
        }
    }

    @Test
    void bytesCannotLoadAClassThatIsNotAllowed() throws Exception {
        try (Application writer = new Application(0);
                Application reader = new Application(0)) {
            Object order = writer.order();
            for (Object value : List.of(
                    order,
                    order.getClass(),
                    order.getClass().arrayType(),
                    new Vector<>(List.of(order)),
                    new Vector<>(List.of(order.getClass())),
                    EnumSet.allOf(Graphs.Shape.class))) {
                byte[] stored = writer.codec().encode(value);
                assertThatThrownBy(() -> reader.codec("sho", "shop.Ord").decode(stored))
                        .isInstanceOf(CodecException.class)
                        .hasMessageContaining("not an allowed class");
            }
            assertThat(reader.asked).isEmpty();
        }
    }

    @Test
    void aClassIsAllowedByTheDeclaredTypeByNameOrByBeingStored() throws Exception {
        try (Application writer = new Application(0);
                Application reader = new Application(0)) {
            byte[] stored = writer.codec().encode(writer.order());
            Class<?> type = reader.loadClass("shop.Order");
            Codec<Object> learning = reader.codec();
            assertThat(learning.encode(reader.order())).isEqualTo(stored);
            for (Codec<?> codec :
                    List.of(Codec.exact(type), reader.codec("shop.Order"), reader.codec(" shop.* "), learning)) {
                assertThat(codec.decode(stored)).isInstanceOf(type);
            }
        }
        assertThatThrownBy(() -> Codecs.exact("*")).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aStoppedApplicationCanBeUnloaded() throws Exception {
        WeakReference<ClassLoader> loader = runAndStop();
        await().until(() -> {
            System.gc();
            return loader.get() == null;
        });
    }

    @Test
    void aToolkitThatStartsByReadingWritesTheSameBytesAndCanBeUnloaded() throws Exception {
        WeakReference<ClassLoader> loader = readAndWriteInAFreshToolkit();
        await().until(() -> {
            System.gc();
            return loader.get() == null;
        });
    }

    private static WeakReference<ClassLoader> readAndWriteInAFreshToolkit() throws Exception {
        byte[] stored = Twins.codec().encode(List.of(Optional.of(1), new ArrayList<>(), new Vector<>(List.of("a"))));
        URL[] toolkit = {Codec.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(toolkit, ClassLoader.getPlatformClassLoader())) {
            Class<?> type = loader.loadClass(Codecs.class.getName());
            Object codecs =
                    type.getMethod("exact", ClassLoader.class, Collection.class).invoke(null, loader, List.of());
            Object codec = type.getMethod("forType", Type.class).invoke(codecs, Object.class);
            Class<?> api = loader.loadClass(Codec.class.getName());
            Object value = api.getMethod("decode", byte[].class).invoke(codec, (Object) stored);
            assertThat(api.getMethod("encode", Object.class).invoke(codec, value))
                    .isEqualTo(stored);
            return new WeakReference<>(loader);
        }
    }

    private static WeakReference<ClassLoader> runAndStop() throws Exception {
        try (Application application = new Application(0)) {
            Codec<Object> codec = application.codec("shop");
            Object value = new ArrayList<>(List.of(application.order()));
            assertThat(codec.isImmutable(codec.copy(codec.decode(codec.encode(value)))))
                    .isFalse();
            return new WeakReference<>(application);
        }
    }

    @Test
    void storingAnEmptyArrayAllowsItsClass() throws Exception {
        try (Application application = new Application(0)) {
            Object array = Array.newInstance(application.loadClass("shop.Order"), 0, 0);
            Codec<Object> codec = application.codec();
            assertThat(codec.decode(codec.encode(array))).hasSameClassAs(array);
        }
    }
}
