package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Method;
import java.time.DateTimeException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.ConstructorResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.OperatorOverloader;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypeComparator;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.ClassUtils;

/** Reads the text of annotations and properties: placeholders, durations and SpEL. */
public final class Expressions {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();

    public final Tenants tenants;
    private final ConfigurableBeanFactory beans;

    /** One context for all calls, because its resolvers cache their reflective lookups. */
    private final StandardEvaluationContext shared = new StandardEvaluationContext();

    /** A parsed expression. It takes the values of its variables in the order of their names. */
    public interface Formula {
        @Nullable
        Object evaluate(@Nullable Object... values);
    }

    /** The root object of every expression. */
    public static final class Root {
        private final @Nullable Object[] arguments;

        private Root(@Nullable Object[] arguments) {
            this.arguments = arguments;
        }

        /** The current HttpServletRequest, or on WebFlux the ServerHttpRequest. */
        public Object getRequest() {
            return HttpRequests.request(arguments);
        }
    }

    public Expressions(ConfigurableBeanFactory beans) {
        this.beans = beans;
        tenants = Tenants.of(beans);
        shared.setBeanResolver(new BeanFactoryResolver(beans));
        shared.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
    }

    /** Resolves {@code ${...}} and {@code #{...}}, as Spring does for its own annotations. */
    public String text(String attribute) {
        return requireNonNullElse(new EmbeddedValueResolver(beans).resolveStringValue(attribute), "")
                .strip();
    }

    public Duration duration(String name, String attribute) {
        return read(name, attribute, "a duration such as 500ms, 30s, 5m, 1h or 1d", DurationStyle::detectAndParse);
    }

    public int number(String name, String attribute) {
        return read(name, attribute, "a whole number", Integer::parseInt);
    }

    public boolean flag(String name, String attribute) {
        return read(
                name,
                attribute,
                "true or false",
                text -> requireNonNull(
                        DefaultConversionService.getSharedInstance().convert(text, boolean.class)));
    }

    /** Parses an attribute's text, and names the attribute if that fails. */
    public <T> T read(String name, String attribute, String expected, Function<String, T> parser) {
        String text = text(attribute);
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException | DateTimeException | ConversionException e) {
            throw new IllegalArgumentException(name + " must be " + expected + ", but is '" + text + "'", e);
        }
    }

    public Formula parse(String expression, String... variables) {
        Map<String, Integer> positions = new LinkedHashMap<>();
        for (String variable : variables) {
            positions.put(variable, positions.size());
        }
        return parse(expression, positions);
    }

    /** An expression over a method's arguments: as {@code #p0} or {@code #a0}, or by name. */
    public Formula parse(String expression, GuardedMethod guarded) {
        Map<String, Integer> positions = new LinkedHashMap<>();
        for (int index = 0; index < guarded.method().getParameterCount(); index++) {
            positions.put("p" + index, index);
            positions.put("a" + index, index);
        }
        // An implementation may rename or swap the names. Those that the annotation was written beside come last, and
        // win.
        for (Method method : List.of(guarded.method(), guarded.declaration())) {
            String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
            for (int index = 0; names != null && index < names.length; index++) {
                positions.put(names[index], index);
            }
        }
        return parse(expression, positions);
    }

    /** The text of a key. A missing one is refused, since all such calls would share a lock, a limit or a result. */
    public Function<Object[], String> key(String expression, GuardedMethod guarded, String what) {
        Formula formula = parse(expression, guarded);
        Method method = guarded.method();
        return arguments -> {
            Object key = formula.evaluate(arguments);
            if (key == null) {
                throw new MissingKeyException(
                        what,
                        "The key " + expression + " of " + ClassUtils.getQualifiedMethodName(method) + " is null");
            }
            return CacheKeys.text(key);
        };
    }

    public Formula parse(String expression, Map<String, Integer> positions) {
        SpelExpression parsed = PARSER.parseRaw(expression);
        requireKnownNames(parsed.getAST(), positions.keySet());
        Integer position = parsed.getAST() instanceof VariableReference variable
                ? positions.get(variable.toStringAST().substring(1))
                : null;
        if (position != null) {
            return values -> values[position];
        }
        return values -> parsed.getValue(new Scope(positions, values));
    }

    /** SpEL would take a misspelt variable for null, and would miss a bean only at the first call. */
    private void requireKnownNames(SpelNode node, Set<String> known) {
        if (node instanceof VariableReference) {
            String name = node.toStringAST().substring(1);
            if (!known.contains(name) && !name.equals("this") && !name.equals("root")) {
                throw new IllegalArgumentException("#" + name + " is none of the variables " + known);
            }
        } else if (node instanceof BeanReference) {
            String name = node.toStringAST().substring(1).replace("'", "");
            if (!beans.containsBean(name)) {
                throw new IllegalArgumentException("there is no bean named '" + name + "'");
            }
        }
        for (int index = 0; index < node.getChildCount(); index++) {
            requireKnownNames(node.getChild(index), known);
        }
    }

    private final class Scope implements EvaluationContext {
        private final Map<String, Integer> positions;
        private final @Nullable Object[] values;

        Scope(Map<String, Integer> positions, @Nullable Object[] values) {
            this.positions = positions;
            this.values = values;
        }

        @Override
        public @Nullable Object lookupVariable(String name) {
            Integer position = positions.get(name);
            return position == null ? null : values[position];
        }

        @Override
        public void setVariable(String name, @Nullable Object value) {
            throw new UnsupportedOperationException("An expression cannot assign to #" + name);
        }

        @Override
        public TypedValue getRootObject() {
            return new TypedValue(new Root(values));
        }

        @Override
        public List<PropertyAccessor> getPropertyAccessors() {
            return shared.getPropertyAccessors();
        }

        @Override
        public List<ConstructorResolver> getConstructorResolvers() {
            return shared.getConstructorResolvers();
        }

        @Override
        public List<MethodResolver> getMethodResolvers() {
            return shared.getMethodResolvers();
        }

        @Override
        public @Nullable BeanResolver getBeanResolver() {
            return shared.getBeanResolver();
        }

        @Override
        public TypeLocator getTypeLocator() {
            return shared.getTypeLocator();
        }

        @Override
        public TypeConverter getTypeConverter() {
            return shared.getTypeConverter();
        }

        @Override
        public TypeComparator getTypeComparator() {
            return shared.getTypeComparator();
        }

        @Override
        public OperatorOverloader getOperatorOverloader() {
            return shared.getOperatorOverloader();
        }
    }
}
