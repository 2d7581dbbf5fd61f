cinnabar:
  cache:
    defaults:
      expire-after-write: 30m
    caches:
      products:
        refresh-after-write: 5m
        stale-if-error: 1h
        warm-up:
          keys: "@catalog.bestSellerIds()"
          load: "@catalog.find(#key)"
