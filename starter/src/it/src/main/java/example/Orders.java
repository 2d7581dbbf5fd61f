package example;

import dev.cinnabar.spring.Idempotent;
import dev.cinnabar.spring.Locked;
import dev.cinnabar.spring.QueueListener;
import dev.cinnabar.spring.RateLimited;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.MessageQueue;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class Orders {
    static final List<String> SENT = new CopyOnWriteArrayList<>();

    private final AtomicInteger numbers = new AtomicInteger();
    private final MessageQueue<Receipt> receipts;

    public record Receipt(int number, long product) {}

    Orders(Cinnabar cinnabar) {
        receipts = cinnabar.queue("receipts", Receipt.class);
    }

    @PostMapping("/orders")
    @RateLimited(key = "request.remoteAddr", limit = 3, window = "1h")
    @Idempotent(key = "{request.remoteAddr, #requestId}", fingerprint = "#product")
    @Locked(name = "product", key = "#product")
    @Transactional
    public ResponseEntity<Receipt> order(@RequestHeader("Idempotency-Key") String requestId, @RequestParam long product) {
        return ResponseEntity.status(201).body(place(product));
    }

    @QueueListener(value = "receipts", concurrency = "4")
    public void mail(Receipt receipt) {
        send(receipt);
    }

    private Receipt place(long product) {
        Receipt receipt = new Receipt(numbers.incrementAndGet(), product);
        receipts.send(receipt);
        return receipt;
    }

    private void send(Receipt receipt) {
        SENT.add("receipt " + receipt.number());
    }
}
