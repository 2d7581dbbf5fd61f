open module example {
    requires dev.cinnabar.lua;
}
