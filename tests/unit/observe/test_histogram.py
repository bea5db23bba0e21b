import prometheus_client as library

from ibex_formatter.observe.histogram import Histogram


def test_it_is_scraped_as_the_librarys_is():
    buckets, registries = (0.5, 1, 4**12), [library.CollectorRegistry() for _ in range(2)]
    ours = Histogram("size", "Sizes.", buckets, registries[0])
    theirs = library.Histogram(
        "ibex_formatter_size", "Sizes.", buckets=buckets, registry=registries[1]
    )
    for value in (0, 0.5, 0.75, 1, 2, 4**12, 4**13):
        ours.observe(value)
        theirs.observe(value)
    scraped, expected = (library.generate_latest(each).splitlines() for each in registries)
    assert scraped == [line for line in expected if b"_created" not in line]
