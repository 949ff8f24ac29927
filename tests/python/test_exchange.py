"""GraphML, workbooks and Newick, with NetworkX, openpyxl, pyarrow and Biopython at the other end."""

import datetime
import io
import itertools
import re
import zipfile

import h5py
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from Bio import Phylo
from scipy.cluster import hierarchy
from scipy.spatial import distance

NAMES = ["=1+1", "O'Neil", 'a "b"', "<b>&amp;</b>", "x[1]", "(a:1,b);", "Zürich", "a_b", "007", "7"]


@pytest.fixture
def graph():
    made = nx.Graph()
    weights = np.random.default_rng(1).permutation(99) / 7
    for ends, weight in zip(itertools.combinations(NAMES, 2), weights, strict=False):
        made.add_edge(*ends, weight=float(weight), lanes=2, open=True)
    return made


def weighted(edges):
    return {frozenset((u, v)): weight for u, v, weight in edges}


def tree_of(graph):
    return weighted(nx.minimum_spanning_tree(graph).edges(data="weight"))


def listed(path):
    table = pd.read_parquet(path)
    return weighted(zip(table["source"], table["target"], table["weight"], strict=True))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in itertools.chain(*sheet.iter_rows()):
            cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
    book.save(path)


@pytest.mark.parametrize("name", ["in.graphml", "in.graphml.gz", "unnamed"])
def test_graphml_both_ways(run, tmp_path, graph, name):
    graph.add_node("alone")
    nx.write_graphml(graph, tmp_path / name)
    run("mst", name, "--cpu", "-o", "out.graphml")
    forest = nx.read_graphml(tmp_path / "out.graphml")
    assert set(forest) == set(graph)
    assert weighted(forest.edges(data="weight")) == tree_of(graph)


@pytest.mark.parametrize("name", ["copy.graphml", "copy.parquet"])
def test_convert_keeps_the_graph(run, tmp_path, graph, name, command):
    nx.write_graphml(graph, tmp_path / "in.graphml")
    command("convert", "in.graphml", "-o", name)
    run("mst", name, "--cpu", "-o", "out.parquet")
    assert listed(tmp_path / "out.parquet") == tree_of(graph)


def test_graphml_with_labels_defaults_and_mixed_types(run, tmp_path):
    graph = nx.MultiDiGraph(edge_default={"length": 5})
    graph.add_nodes_from((it, {"label": f"stop {it}"}) for it in range(3))
    graph.add_edges_from([(0, 1, {"length": 9}), (1, 0, {"length": 2.5}), (1, 2)])
    nx.write_graphml(graph, tmp_path / "in.graphml")
    run("mst", "in.graphml", "--name-column", "label", "--cpu", "-o", "out.parquet")
    expected = [("stop 0", "stop 1", 2.5), ("stop 1", "stop 2", 5)]
    assert listed(tmp_path / "out.parquet") == weighted(expected)


def test_nodes_and_edges_may_share_a_key(run, tmp_path, graph):
    nx.set_node_attributes(graph, 1.0, "weight")
    nx.write_graphml(graph, tmp_path / "in.graphml", named_key_ids=True)
    run("mst", "in.graphml", "--cpu", "-o", "out.parquet")
    assert listed(tmp_path / "out.parquet") == tree_of(graph)


@pytest.mark.parametrize(("label", "weight"), [("9", 9), ("", 1)])
def test_labels_in_drawings(run, tmp_path, label, weight):
    def drawing(key, text):
        return f'<data key="{key}">\n <y:Shape>\n  <y:Label>{text}<y:Model/></y:Label></y:Shape></data>'

    (tmp_path / "in.graphml").write_text(f"""<graphml xmlns:y="y">
        <key for="node" id="n" yfiles.type="nodegraphics"/>
        <key for="edge" id="u" attr.name="url" attr.type="string"/>
        <key for="edge" id="e" yfiles.type="edgegraphics"/>
        <graph><node id="n0">{drawing("n", "Oslo")}</node><node id="n1">{drawing("n", "Bern")}</node>
        <edge source="n0" target="n1">{drawing("e", label)}</edge></graph></graphml>""")
    flags = ["--weight-column", "label"] if label else []
    run("mst", "in.graphml", "--name-column", "label", *flags, "--cpu", "-o", "out.parquet")
    assert listed(tmp_path / "out.parquet") == weighted([("Oslo", "Bern", weight)])


def test_graphml_without_a_weight_on_one_edge(refusal, tmp_path, graph):
    graph.add_edge("p", "q")
    nx.write_graphml(graph, tmp_path / "in.graphml")
    assert "the edge `p` to `q`, `weight`: the value is missing" in refusal(
        "mst", "in.graphml", "--cpu"
    )


def test_damaged_graphml(refusal, tmp_path, graph):
    whole = "\n".join(nx.generate_graphml(graph))
    for length in range(400, len(whole) - 1, 397):
        (tmp_path / "in.graphml").write_text(whole[:length])
        assert "cut off or damaged" in refusal("mst", "in.graphml", "--cpu")

    entities = "".join(f'<!ENTITY e{it + 1} "{f"&e{it};" * 10}">' for it in range(12))
    body = '<graphml><graph><node id="&e12;"/></graph></graphml>'
    (tmp_path / "in.graphml").write_text(f'<!DOCTYPE g [<!ENTITY e0 "ha">{entities}]>{body}')
    assert "entity" in refusal("mst", "in.graphml", "--cpu")

    (tmp_path / "in.graphml").write_text("<graphml><graph>" + "<a>" * 10**6)
    assert "nested" in refusal("mst", "in.graphml", "--cpu")


def test_edges_in_a_workbook(run, refusal, tmp_path, graph):
    rows = [["Routes"], [], ["from", "to", "cost"], *graph.edges(data="weight")]
    workbook(tmp_path / "in.xlsx", routes=rows)
    run("mst", "in.xlsx", "--cpu", "-o", "out.parquet")
    assert listed(tmp_path / "out.parquet") == pytest.approx(tree_of(graph), rel=1e-15)

    workbook(tmp_path / "in.xlsx", notes=[["read me"]], routes=rows)
    assert "several sheets: `notes`, `routes`" in refusal("mst", "in.xlsx", "--cpu")
    assert run("mst", "in.xlsx", "--dataset", "routes", "--cpu")["vertices"] == len(NAMES)


def test_profiles_in_a_workbook(run, tmp_path):
    day = datetime.date(2020, 3, 1)
    rows = [["strain", "abc", "adk", "aro"], ["a", 1, None, 4], [day, 1, 2, 5], ["c", 3, "-", 5]]
    workbook(tmp_path / "in.xlsx", profiles=rows)
    run("mst", "in.xlsx", "--metric", "hamming", "--cpu", "-o", "out.parquet")
    expected = [("a", "2020-03-01", 1), ("c", "2020-03-01", 1)]
    assert listed(tmp_path / "out.parquet") == weighted(expected)


def test_formulas_need_their_values(run, refusal, tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "y"], [0.5, 0], [3.5, "=2+2"], ["=T(1)", None]]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    assert "row 3 of `Sheet` has no saved value" in refusal("mst", "in.xlsx", "--points", "--cpu")

    with (
        zipfile.ZipFile(tmp_path / "in.xlsx") as old,
        zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as new,
    ):
        for name in old.namelist():
            text = re.sub(r"(2\+2</f>)<v ?/?>(</v>)?", r"\1<v>4</v>", old.read(name).decode())
            new.writestr(name, text.replace('<c r="A4"', '<c r="A4" t="str"'))
    assert run("mst", "saved.xlsx", "--points", "--cpu")["total_weight"] == 5


def test_damaged_workbooks(refusal, tmp_path):
    path = tmp_path / "in.xlsx"
    workbook(path, edges=[["u", "v", "weight"], [1, 2, 3], [2, 3, "#DIV/0!"]])
    assert "line 3" in refusal("mst", path, "--cpu")

    whole = path.read_bytes()
    for length in (10, len(whole) // 2, len(whole) - 9):
        path.write_bytes(whole[:length])
        assert "cut off" in refusal("mst", path, "--cpu")

    path.write_bytes(whole)
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/more.xml", "w") as member,
    ):
        for _ in range(300):
            member.write(b" " * 2**20)
    assert "expands past the limit" in refusal("mst", path, "--cpu")

    book = openpyxl.Workbook()
    for row in range(1, 20_000):
        book.active.cell(row * 50, 1 + 16383 * (row % 2), 1)
    book.save(path)
    assert "expands past the limit" in refusal("mst", path, "--cpu")


def test_a_forest_as_newick(run, tmp_path, graph):
    graph.add_edge("p", "q", weight=1.5)
    nx.write_graphml(graph, tmp_path / "in.graphml")
    run("mst", "in.graphml", "--cpu", "-o", "out.nwk")
    paths = dict(nx.all_pairs_dijkstra_path_length(nx.minimum_spanning_tree(graph)))
    trees = Phylo.read(io.StringIO((tmp_path / "out.nwk").read_text()), "newick").root.clades
    leaves = [tree.get_terminals() for tree in trees]
    assert sorted(sorted(it.name for it in own) for own in leaves) == [sorted(NAMES), ["p", "q"]]
    for tree, own in zip(trees, leaves, strict=True):
        for a, b in itertools.combinations(own, 2):
            assert tree.distance(a, b) == pytest.approx(paths[a.name][b.name])


def test_a_maximum_forest_has_no_newick_dendrogram(run, refusal, tmp_path, graph):
    nx.write_graphml(graph, tmp_path / "in.graphml")
    run("mst", "in.graphml", "--maximum", "--cpu", "-o", "out.h5")
    assert "needs a minimum forest" in refusal("cluster", "out.h5", "--clusters", 2, "-o", "o.nwk")


def test_a_dendrogram_as_newick(run, tmp_path):
    points = np.random.default_rng(2).random((len(NAMES), 3))
    pd.DataFrame(points, NAMES, list("xyz")).to_parquet(tmp_path / "in.parquet")
    run("cluster", "in.parquet", "--clusters", 2, "--cpu", "-o", "out.nwk")
    tree = Phylo.read(tmp_path / "out.nwk", "newick")
    leaves = {it.name: it for it in tree.get_terminals()}
    found = [tree.distance(leaves[a], leaves[b]) / 2 for a, b in itertools.combinations(NAMES, 2)]
    assert found == pytest.approx(hierarchy.cophenet(hierarchy.linkage(distance.pdist(points))))


@pytest.mark.parametrize("extension", ["csv", "parquet", "graphml", "nwk", "mtx"])
def test_export_writes_what_the_job_would_have(run, command, tmp_path, graph, extension):
    nx.write_graphml(graph, tmp_path / "in.graphml")
    for name in ("saved.h5", f"direct.{extension}"):
        run("mst", "in.graphml", "--cpu", "-o", name)
    command("export", "saved.h5", "-o", f"exported.{extension}")
    direct, exported = (tmp_path / f"{it}.{extension}" for it in ("direct", "exported"))
    assert exported.read_bytes() == direct.read_bytes()


def test_export_chooses_among_tables(run, command, refusal, tmp_path):
    command("generate", "blobs", "--points", 500, "--dimensions", 3, "-o", "points.npy")
    assert np.load(tmp_path / "points.npy").shape == (500, 3)
    run("cluster", "points.npy", "--min-cluster-size", 10, "--cpu", "-o", "saved.h5")
    command("export", "saved.h5", "--table", "vertices", "-o", "vertices.parquet")
    command("export", "saved.h5", "-o", "tree.graphml")
    table, tree = (
        pd.read_parquet(tmp_path / "vertices.parquet"),
        nx.read_graphml(tmp_path / "tree.graphml"),
    )
    with h5py.File(tmp_path / "saved.h5") as saved:
        assert table["cluster"].tolist() == saved["clusters/label"][:].tolist()
        assert table["probability"].tolist() == saved["clusters/probability"][:].tolist()
    assert [it for _, it in tree.nodes(data="cluster")] == table["cluster"].tolist()
    assert nx.is_tree(tree)
    assert "has no colour" in refusal("export", "saved.h5", "--table", "colors", "-o", "no.csv")


@pytest.mark.parametrize(
    ("name", "write", "advice"),
    [("in.gml", nx.write_gml, "nx.read_gml"), ("in.net", nx.write_pajek, "nx.read_pajek")],
)
def test_other_formats_get_advice(refusal, tmp_path, name, write, advice):
    write(nx.path_graph(5), tmp_path / name)
    assert advice in refusal("mst", name, "--cpu")
