"""One call at a time, on a small store and a large one by turns."""

import statistics
from contextlib import ExitStack, closing

from tests.bench.scale import interfaces, operations

WAYS = {
    "HTTP": interfaces.Http,
    "TLS": interfaces.Http,
    "batch": interfaces.Batch,
    "KMS": interfaces.Kms,
    "client": interfaces.Python,
    "CLI": interfaces.Command,
}


def measure(stores, ways, matching):
    every = operations.searches() | operations.reads() | operations.uses() | operations.changes()
    print("Median milliseconds on the large store, and their ratio to the small store's")
    print(" " * 33 + "".join(f"{way:>15}" for way in ways))
    with ExitStack() as stack:
        both, served, pairs = (stack.enter_context(stores.small()), stores.large), {}, []
        for way in ways:
            if (tls := way == "TLS") not in served:
                served[tls] = [stack.enter_context(store.serving(tls=tls)) for store in both]
            pairs.append([stack.enter_context(closing(WAYS[way](each))) for each in served[tls]])
        for label, prepare in every.items():
            if matching.search(label):
                print(
                    f"{label:33}" + "".join(_compare(pair, prepare) for pair in pairs), flush=True
                )


def _compare(pair, prepare):
    rounds = []
    while len(rounds) < pair[0].rounds:
        rounds.append([way.time(prepare) for way in pair])
        if None in rounds[-1]:
            return f"{'-':>15}"
    small, large = map(statistics.median, zip(*rounds, strict=True))
    return f"{1000 * large:9.3f} {large / small:4.2f}x"
