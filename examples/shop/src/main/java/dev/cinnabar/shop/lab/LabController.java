package dev.cinnabar.shop.lab;

import static org.springframework.http.HttpStatus.NOT_FOUND;

import dev.cinnabar.spring.Locked;
import dev.cinnabar.toolkit.Cinnabar;
import java.util.List;
import java.util.Map;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.MediaType;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/api/lab")
class LabController {
    record Comparison(Map<String, Long> without, Map<String, Long> with) {}

    private final JdbcClient database;
    private final Traffic traffic;
    private final List<Experiment> experiments;

    LabController(JdbcClient database, Traffic traffic, Cinnabar cinnabar, StringRedisTemplate redis) {
        this.database = database;
        this.traffic = traffic;
        experiments = List.of(
                new Penetration(cinnabar, redis),
                new Breakdown(cinnabar, redis),
                new Avalanche(cinnabar, redis),
                new Outage(),
                new Rush(cinnabar, database));
    }

    @GetMapping("/traffic")
    Traffic.Totals traffic() {
        return traffic.totals();
    }

    @GetMapping("/experiments")
    List<Experiment.About> experiments() {
        return experiments.stream().map(Experiment::about).toList();
    }

    /** One at a time across all instances, as they share tables. Another site's page cannot send JSON here. */
    @PostMapping(path = "/experiments/{id}", consumes = MediaType.APPLICATION_JSON_VALUE)
    @Locked(name = "lab", waitFor = "30s")
    Comparison run(@PathVariable String id) {
        Experiment experiment = experiments.stream()
                .filter(candidate -> candidate.about().id().equals(id))
                .findAny()
                .orElseThrow(() -> new ResponseStatusException(NOT_FOUND, "No such experiment."));
        try (Run first = new Run(database, traffic);
                Run second = new Run(database, traffic)) {
            return new Comparison(experiment.unprotected(first), experiment.withCinnabar(second));
        }
    }
}
