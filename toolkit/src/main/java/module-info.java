/** Caches, locks, limiters, sales, queues and boards. Start with {@link dev.cinnabar.toolkit.Cinnabar}. */
// Lettuce is an automatic module, and the binlog and Spring modules are built after this one.
@SuppressWarnings({"requires-transitive-automatic", "module"})
module dev.cinnabar.toolkit {
    requires transitive com.fasterxml.jackson.databind;
    requires transitive java.sql;
    requires transitive lettuce.core;
    requires com.fasterxml.jackson.datatype.jdk8;
    requires com.fasterxml.jackson.datatype.jsr310;
    requires com.fasterxml.jackson.module.paramnames;
    requires com.github.benmanes.caffeine;
    requires io.github.resilience4j.circuitbreaker;
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.resolver;
    requires io.netty.transport;
    requires java.management;
    requires jdk.unsupported;
    requires org.reactivestreams;
    requires org.slf4j;
    requires reactor.core;
    requires static micrometer.commons;
    requires static micrometer.core;
    requires static micrometer.observation;
    requires static transitive org.jspecify;

    // Lettuce needs these, and an automatic module cannot ask for them itself.
    requires io.netty.resolver.dns;

    exports dev.cinnabar.toolkit;
    exports dev.cinnabar.toolkit.bloom;
    exports dev.cinnabar.toolkit.board;
    exports dev.cinnabar.toolkit.cache;
    exports dev.cinnabar.toolkit.cart;
    exports dev.cinnabar.toolkit.counter;
    exports dev.cinnabar.toolkit.idempotent;
    exports dev.cinnabar.toolkit.job;
    exports dev.cinnabar.toolkit.limit;
    exports dev.cinnabar.toolkit.lock;
    exports dev.cinnabar.toolkit.queue;
    exports dev.cinnabar.toolkit.sale;
    exports dev.cinnabar.toolkit.session;
    exports dev.cinnabar.toolkit.social;
    exports dev.cinnabar.toolkit.topic;

    // For Cinnabar's own modules.
    exports dev.cinnabar.toolkit.internal to
            dev.cinnabar.binlog,
            dev.cinnabar.spring;
    exports dev.cinnabar.toolkit.internal.async to
            dev.cinnabar.spring;
    exports dev.cinnabar.toolkit.internal.base to
            dev.cinnabar.binlog,
            dev.cinnabar.spring;
    exports dev.cinnabar.toolkit.internal.codec to
            dev.cinnabar.spring;
    exports dev.cinnabar.toolkit.internal.key to
            dev.cinnabar.binlog,
            dev.cinnabar.spring;
    exports dev.cinnabar.toolkit.internal.metrics to
            dev.cinnabar.binlog,
            dev.cinnabar.spring;
    exports dev.cinnabar.toolkit.internal.protocol to
            dev.cinnabar.binlog,
            dev.cinnabar.spring;
}
