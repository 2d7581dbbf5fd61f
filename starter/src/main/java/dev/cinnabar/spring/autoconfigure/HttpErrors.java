package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.spring.RateLimitExceededException;
import dev.cinnabar.spring.internal.MissingKeyException;
import dev.cinnabar.toolkit.idempotent.InDoubtException;
import dev.cinnabar.toolkit.idempotent.InProgressException;
import dev.cinnabar.toolkit.idempotent.KeyReusedException;
import dev.cinnabar.toolkit.lock.LockTimeoutException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Turns refusals into HTTP statuses. It comes just before advice without an order, which often catches everything. */
@RestControllerAdvice
@Order(Ordered.LOWEST_PRECEDENCE - 1)
final class HttpErrors {
    @ExceptionHandler
    ResponseEntity<ProblemDetail> tooMany(RateLimitExceededException refusal) {
        long seconds = Math.max(1, (refusal.retryAfter().toMillis() + 999) / 1000);
        return ResponseEntity.status(HttpStatus.TOO_MANY_REQUESTS)
                .header("Retry-After", Long.toString(seconds))
                .body(ProblemDetail.forStatusAndDetail(HttpStatus.TOO_MANY_REQUESTS, "Try again in " + seconds + " s"));
    }

    @ExceptionHandler({InProgressException.class, LockTimeoutException.class})
    ProblemDetail busy() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "Another request is working on this");
    }

    @ExceptionHandler(InDoubtException.class)
    ProblemDetail inDoubt() {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.CONFLICT, "An earlier request with this idempotency key failed, but may have taken effect");
    }

    @ExceptionHandler(MissingKeyException.class)
    ProblemDetail missingKey(MissingKeyException missing) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, "This request needs " + missing.what());
    }

    @ExceptionHandler(KeyReusedException.class)
    ProblemDetail reused() {
        ProblemDetail problem = ProblemDetail.forStatus(422);
        problem.setDetail("This idempotency key was used for another request");
        return problem;
    }
}
