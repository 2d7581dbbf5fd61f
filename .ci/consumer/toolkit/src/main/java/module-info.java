open module example {
    requires dev.cinnabar.toolkit;
}
