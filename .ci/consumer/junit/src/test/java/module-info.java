open module example {
    requires dev.cinnabar.junit;
}
