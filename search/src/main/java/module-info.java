/** Full-text and vector search for the server. It is enough to have this module on the path. */
@SuppressWarnings("requires-automatic") // JTS has no descriptor.
module dev.cinnabar.search {
    requires com.dynatrace.hash4j;
    requires dev.cinnabar.json;
    requires transitive dev.cinnabar.server;
    requires org.apache.commons.codec;
    requires org.apache.lucene.analysis.common;
    requires org.apache.lucene.analysis.smartcn;
    requires org.apache.lucene.core;
    requires org.apache.lucene.memory;
    requires org.apache.lucene.queries;
    requires org.locationtech.jts;
    requires static org.jspecify;

    exports dev.cinnabar.search;

    provides dev.cinnabar.server.extension.Extension with
            dev.cinnabar.search.SearchExtension;
}
