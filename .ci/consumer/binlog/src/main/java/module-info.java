open module example {
    requires com.github.luben.zstd_jni; // The binlog connector needs it, and as an automatic module cannot say so.
    requires dev.cinnabar.binlog;
    requires dev.cinnabar.toolkit;
}
