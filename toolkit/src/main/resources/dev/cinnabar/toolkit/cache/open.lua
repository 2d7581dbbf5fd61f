-- Makes sure that the bucket exists, so that its journal covers transactions that begin from now on.
open()
return {now}
