package dev.cinnabar.toolkit;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.board.Leaderboard;
import dev.cinnabar.toolkit.board.Standing;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import dev.cinnabar.toolkit.counter.CountSink;
import dev.cinnabar.toolkit.counter.IdGenerator;
import dev.cinnabar.toolkit.counter.WriteBehindCounters;
import dev.cinnabar.toolkit.idempotent.IdempotentOperation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Script;
import dev.cinnabar.toolkit.job.Candidate;
import dev.cinnabar.toolkit.limit.Decision;
import dev.cinnabar.toolkit.limit.RateLimiter;
import dev.cinnabar.toolkit.limit.WhenDown;
import dev.cinnabar.toolkit.lock.DistributedLock;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.queue.Worker;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.sale.Offer;
import dev.cinnabar.toolkit.sale.Reservation;
import dev.cinnabar.toolkit.sale.ReserveResult;
import dev.cinnabar.toolkit.session.Session;
import dev.cinnabar.toolkit.session.Sessions;
import dev.cinnabar.toolkit.topic.Topic;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** The examples of docs/toolkit, with just enough of an application around them to compile. See {@link DocsTest}. */
@SuppressWarnings({"UnusedVariable", "ClassCanBeStatic"}) // An example shows a result's type, and a top-level class.
record Examples(Cinnabar cinnabar, Repository repository) {
    record Product(long id, String category) {}

    record Receipt() {}

    record Email(String address) {}

    record Price(String item, int cents) {}

    record Post(String id) {}

    record Device() {}

    interface Store<T> {
        void save(T row);
    }

    interface Repository extends Store<Product> {
        Product findOrNull(long id);

        Map<Long, Product> findAll(Set<Long> ids);

        Stream<Long> streamAllIds();
    }

    interface Payments {
        Receipt charge(Object order);
    }

    interface Job {
        void cancel();
    }

    interface Jdbc {
        void update(String sql, Object... values);
    }

    interface Mailer {
        void send(Email email);
    }

    interface Board {
        void show(Price price);

        void reload();
    }

    static final class MoneyModule extends SimpleModule {
        private static final long serialVersionUID = 1;
    }

    static final class TooManyRequests extends RuntimeException {
        private static final long serialVersionUID = 1;

        TooManyRequests(Duration retryAfter) {
            super("Retry after " + retryAfter);
        }
    }

    final class Tally {
        private static final Script ADD = Script.beside(Tally.class, "add.lua");
        private final Redis redis;
        private final Key key;

        Tally(Redis client, String name) {
            redis = client.refusingEviction("tallies", false);
            key = redis.keys("tally").key(name);
        }

        long add(long amount) {
            return redis.eval(ADD, key, amount).asLong();
        }
    }

    void bloomFilter() {
        BloomFilter ids = cinnabar.bloomFilter("products", 10_000_000)
                .falsePositiveRate(0.01)
                .source(repository::streamAllIds)
                .build();

        Cache<Long, Product> products = cinnabar.<Long, Product>cache("products", Product.class)
                .bloomFilter(ids)
                .build();

        ids.add(42L); // on its own, after the row is committed
        ids.mightContain(43L); // false: there is no need to ask the database
    }

    void cache(List<Long> ids, Product changed) {
        Cache<Long, Product> products = cinnabar.<Long, Product>cache("products", Product.class)
                .expireAfterWrite(Duration.ofMinutes(30))
                .tags((id, product) -> List.of("category:" + product.category()))
                .build();

        Product one = products.get(42L, repository::findOrNull); // null if there is no such row
        Map<Long, Product> page = products.getAll(ids, repository::findAll); // one query for the missing ids

        repository.save(changed);
        products.invalidate(changed.id());
        products.invalidateTag("category:tea");
    }

    void withoutBlocking(Cache<Long, Product> products, Function<Long, CompletionStage<Product>> findWithoutBlocking) {
        CompletionStage<Product> one = products.getAsync(42L, findWithoutBlocking);
        CompletionStage<Boolean> confirmed = products.invalidateAsync(42L);
    }

    void put(Cache<Long, Product> products, Product changed) {
        Moment begun = Moment.now(); // before the transaction
        repository.save(changed);
        products.put(changed.id(), changed, begun);
    }

    Product lookup(Cache<Long, Product> products, long id, Moment transactionBegan) {
        try (Lookup<Product> lookup = products.lookup(id, transactionBegan)) {
            if (lookup.isHit()) {
                return lookup.value();
            }
            Product loaded = repository.findOrNull(id);
            lookup.fill(loaded);
            return loaded;
        }
    }

    void connect() {
        try (Cinnabar cinnabar =
                Cinnabar.builder("redis://localhost:6379").keyPrefix("shop:").connect()) {
            System.out.println(cinnabar.health());
        }
    }

    void hosted() {
        Cinnabar cinnabar = Cinnabar.builder("rediss://state.example.com")
                .cachesOn("rediss://cache.example.com")
                .connect();
    }

    void codecs() {
        Codec<Product> one = Codec.json(Product.class);
        Codec<List<Product>> many = Codec.json(new TypeOf<List<Product>>() {});
        Codecs custom = Codecs.json(mapper -> mapper.addModule(new MoneyModule()));
    }

    void cachedValues() {
        record Account(String name, @JsonIgnore boolean banned, Set<String> roles) {}

        Codec<Account> codec = Codec.exact(Account.class); // what a cache uses by default
        Account same = codec.decode(codec.encode(new Account("ann", true, Set.of())));

        Codecs codecs = Codecs.exact("com.acme.billing"); // allows the classes of one more package
    }

    void counters(String fileId, String visitorId, String user, ZoneId zone) {
        cinnabar.counters("downloads").expiringAfter(Duration.ofDays(1)).add(fileId, 1);
        IdGenerator orderIds = cinnabar.ids("orders"); // Keep it in a field.
        long orderId = orderIds.next();
        cinnabar.uniqueVisitors("site", zone, Duration.ofDays(90)).visit(visitorId);
        boolean firstToday = cinnabar.checkIns("app", zone).checkIn(user);
    }

    void writeBehind(DataSource dataSource, String productId) {
        WriteBehindCounters views = cinnabar.writeBehindCounters(
                "views",
                Duration.ofSeconds(5),
                CountSink.jdbc(dataSource, "UPDATE product SET views = views + ? WHERE id = ?"));
        views.add(productId, 1);
    }

    void flashSale(Instant start, Instant end, String buyer, String requestId, Store<Reservation> orderTable) {
        FlashSale sale = cinnabar.flashSale("spring");
        sale.offer("tv", Offer.of(100).limitPerBuyer(2).between(start, end).timeToPay(Duration.ofMinutes(5)));

        ReserveResult result = sale.reserve("tv", buyer, requestId);
        if (result.isReserved() && !sale.confirm(requestId)) {
            // It expired or was cancelled first: refund any payment.
        }

        sale.orders().consume(event -> orderTable.save(event.value()));
    }

    void idempotency(String requestId, Payments payments, Object order) {
        IdempotentOperation<Receipt> pay = cinnabar.idempotency().operation("pay", Receipt.class);

        Receipt receipt = pay.run(requestId, () -> payments.charge(order));
    }

    void leaderboard(String orderId, LocalDate yesterday) {
        Leaderboard sellers = cinnabar.leaderboard("sellers").daily(ZoneId.of("Europe/Paris"), Duration.ofDays(7));
        sellers.increment("tea", 3, orderId);
        List<Standing> best = sellers.top(10);
        List<Standing> nearby = sellers.around("tea", 2);
        List<Standing> before = sellers.on(yesterday).page(10, 10);
    }

    void lock(long id, String state, Job job, Jdbc jdbc) throws InterruptedException {
        try (Hold hold = cinnabar.locks().lock("order:" + id).acquire(Duration.ofSeconds(5))) {
            hold.onLost(job::cancel);
            jdbc.update(
                    "UPDATE orders SET state = ?, fence = ? WHERE id = ? AND fence <= ?",
                    state,
                    hold.fencingToken(),
                    id,
                    hold.fencingToken());
        }
    }

    void quorumLock() {
        List<Cinnabar> servers = Stream.of("redis://a", "redis://b", "redis://c")
                .map(uri -> Cinnabar.builder(uri).startWhileDown(true).connect())
                .toList();
        DistributedLock lock = cinnabar.locks().quorumLock("billing", servers);
    }

    void queue(Mailer mailer) {
        MessageQueue<Email> emails = cinnabar.queue("emails", Email.class);
        emails.send(new Email("ann@example.com"));
        emails.send("reminder-42", new Email("bob@example.com"), Duration.ofHours(1));
        emails.cancel("reminder-42");

        Worker worker = emails.worker().concurrency(8).start(message -> mailer.send(message.value()));
    }

    void topic(Board board) {
        Topic<Price> prices = cinnabar.topic("prices", Price.class);
        Topic.Subscriber subscriber = prices.subscribe(board::show, board::reload);
        prices.publish(new Price("tea", 250));
    }

    void rateLimiter(String userName) {
        RateLimiter logins =
                cinnabar.rateLimiters().whenDown(WhenDown.REFUSE).slidingWindow("login", 5, Duration.ofMinutes(1));

        Decision decision = logins.tryAcquire(userName);
        if (!decision.allowed()) {
            throw new TooManyRequests(decision.retryAfter());
        }
    }

    void social(
            String product,
            String user,
            String seller,
            List<String> followers,
            Post post,
            String address,
            String requestId,
            Device device,
            String cookie) {
        boolean liked = cinnabar.likes("products").toggle(product, user);
        cinnabar.follows("users").follow(user, seller);
        cinnabar.tags("products").add(product, "tea", "organic");
        cinnabar.feeds("home", Post.class, 200).addToAll(followers, post, post.id());
        cinnabar.accessList("api").denied().add(address, Duration.ofHours(1));
        cinnabar.carts("web").add(user, product, 2, requestId);

        Sessions<Device> sessions = cinnabar.sessions("web", Device.class);
        String token = sessions.login(user, device);
        Optional<Session<Device>> session = sessions.find(cookie);
    }

    interface Feed {
        void follow(long fencingToken);

        void stop();
    }

    void jobs(Runnable rebuildIndex, Feed feed) {
        boolean ranHere = cinnabar.jobs().job("rebuild-index").runAtRate(Duration.ofMinutes(5), rebuildIndex);

        Candidate candidate = cinnabar.leaderElection("price-feed")
                .onElected(feed::follow)
                .onRevoked(feed::stop)
                .start();
    }
}
