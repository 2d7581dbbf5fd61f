package dev.cinnabar.shop;

import static org.springframework.http.HttpStatus.SERVICE_UNAVAILABLE;

import dev.cinnabar.toolkit.UnavailableException;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

@RestControllerAdvice
class Outages {
    @ExceptionHandler(UnavailableException.class)
    ProblemDetail redisIsDown() {
        return ProblemDetail.forStatusAndDetail(SERVICE_UNAVAILABLE, "The shop is unavailable. Please try again.");
    }
}
