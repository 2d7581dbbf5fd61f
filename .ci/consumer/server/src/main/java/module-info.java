open module example {
    requires dev.cinnabar.server;
}
