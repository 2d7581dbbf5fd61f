package dev.cinnabar.shop;

import static java.util.Objects.requireNonNull;
import static org.springframework.http.HttpStatus.UNAUTHORIZED;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.session.Sessions;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.ResponseCookie;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.util.WebUtils;

/** Sessions in Redis, so that any instance can serve any customer. */
@Component
class Logins implements HandlerMethodArgumentResolver, WebMvcConfigurer {
    static final String COOKIE = "shop-session";

    private final Sessions<Customer> sessions;

    Logins(Cinnabar cinnabar) {
        sessions = cinnabar.sessions("customers", Customer.class);
    }

    ResponseCookie logIn(Customer customer) {
        return cookie(sessions.login(customer.name(), customer)).build();
    }

    ResponseCookie logOut(@Nullable String token) {
        sessions.logout(token);
        return cookie("").maxAge(0).build();
    }

    /** Strict keeps other sites from acting in a customer's name. Behind HTTPS, add {@code secure(true)}. */
    private static ResponseCookie.ResponseCookieBuilder cookie(String token) {
        return ResponseCookie.from(COOKIE, token).path("/").httpOnly(true).sameSite("Strict");
    }

    @Override
    public @Nullable Customer resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer model,
            NativeWebRequest request,
            @Nullable WebDataBinderFactory binders) {
        Cookie cookie = WebUtils.getCookie(requireNonNull(request.getNativeRequest(HttpServletRequest.class)), COOKIE);
        var session = sessions.find(cookie == null ? null : cookie.getValue());
        if (session.isEmpty() && !parameter.isOptional()) {
            throw new ResponseStatusException(UNAUTHORIZED, "Please log in.");
        }
        return session.map(found -> found.data()).orElse(null);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == Customer.class;
    }

    @Override
    public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
        resolvers.add(this);
    }
}
