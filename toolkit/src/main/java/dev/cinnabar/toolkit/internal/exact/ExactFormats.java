package dev.cinnabar.toolkit.internal.exact;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.internal.codec.Format;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Type;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The formats behind {@code Codecs.exact}. They hold on to the classes that they have met, and nothing static does. */
public final class ExactFormats {
    private final ClassLoader loader;
    private final List<String> allowed;
    private final Map<String, Class<?>> written = new ConcurrentHashMap<>();

    public ExactFormats(@Nullable ClassLoader loader, Collection<String> allowed) {
        this.loader = loader == null ? ExactFormats.class.getClassLoader() : loader;
        this.allowed = allowed.stream().map(ExactFormats::packageName).toList();
    }

    /** Allows the package of the code that called the toolkit as well. */
    public static ExactFormats forCaller(String... allowed) {
        List<String> packages = new ArrayList<>(List.of(allowed));
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.<Class<?>>map(StackWalker.StackFrame::getDeclaringClass)
                        .filter(type -> !Form.isJdk(type) && !type.getName().startsWith("dev.cinnabar.toolkit."))
                        .findFirst())
                .map(Class::getPackageName)
                .filter(name -> !name.isEmpty())
                .ifPresent(packages::add);
        return new ExactFormats(Thread.currentThread().getContextClassLoader(), packages);
    }

    private static String packageName(String given) {
        String name = given.strip().replaceFirst("\\.\\*{0,2}$", "");
        if (!name.matches("[\\p{javaJavaIdentifierPart}.]+")) {
            throw new IllegalArgumentException(
                    "\"" + given + "\" is not the name of a package or a class, such as com.acme.shop");
        }
        return name;
    }

    public static boolean isImmutable(Object value) {
        try {
            return new Immutability().test(value);
        } catch (Throwable e) {
            rethrowIfFatal(e);
            return false;
        }
    }

    public Format forType(Type type) {
        return new ExactFormat(type);
    }

    private static void rethrowIfFatal(Throwable e) {
        if (e instanceof VirtualMachineError fatal && !(e instanceof StackOverflowError)) {
            throw fatal;
        }
    }

    private static CodecException failure(String what, Throwable thrown) {
        Throwable cause = thrown;
        while (cause instanceof InvocationTargetException || cause instanceof UndeclaredThrowableException) {
            cause = Objects.requireNonNullElse(cause.getCause(), Refusal.damaged());
        }
        rethrowIfFatal(cause);
        if (cause instanceof StackOverflowError) {
            return new CodecException(what + ": its objects are nested too deeply for this thread's stack", null);
        }
        return cause instanceof Refusal
                ? new CodecException(what + ": " + cause.getMessage(), null)
                : new CodecException(what + ": " + cause, cause);
    }

    private final class ExactFormat implements Format {
        private final String name;
        private final TypeCheck.Expected expected;
        private final AllowList classes;

        ExactFormat(Type type) {
            name = type.getTypeName();
            expected = TypeCheck.Expected.of(type, Map.of());
            classes = new AllowList(type, loader, allowed, written);
        }

        @Override
        public byte[] encode(Object value) {
            requireNonNull(value, "value");
            try {
                return new GraphWriter(classes).entry(name.hashCode(), value);
            } catch (Throwable e) {
                throw failure("Cannot store a " + value.getClass().getName(), e);
            }
        }

        @Override
        public Object decode(byte[] bytes, int offset, int length) {
            try {
                GraphReader in = new GraphReader(classes, bytes, offset, length);
                Object value = in.entry();
                if (in.declaredType != name.hashCode() || !expected.raw().isInstance(value)) {
                    new TypeCheck().require(expected, value);
                }
                return value;
            } catch (Throwable e) {
                throw failure("Cannot read the stored value as " + name, e);
            }
        }

        @Override
        public Object copy(Object value) {
            try {
                Copier copier = new Copier();
                Object copy = requireNonNull(copier.copy(value));
                copier.repair();
                return copy;
            } catch (Throwable e) {
                throw failure("Cannot copy a " + value.getClass().getName(), e);
            }
        }
    }
}
