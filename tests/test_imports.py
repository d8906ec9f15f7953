"""No module imports itself by way of others."""

from graphlib import TopologicalSorter

import grimp


def test_no_circle_of_imports():
    graph = grimp.build_graph(
        "fairseq_mixlingual", exclude_type_checking_imports=True, cache_dir=None
    )
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("fairseq_mixlingual.errors") < order.index("fairseq_mixlingual.cli")
