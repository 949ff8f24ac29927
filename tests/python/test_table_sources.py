"""What only some sources of tables can hold, and advice as the command line words it."""

import datetime
import decimal
import json
import re

import h5py
import mst_cluster
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from conftest import flags_offered
from sources import Stop, outcome, total

XY = {"x": [0.0, 3.0, 6.0], "y": [0.0, 4.0, 8.0]}


def both_forms(frame, folder):
    frame.to_parquet(folder / "in.parquet")
    return frame, folder / "in.parquet"


@pytest.mark.parametrize("names", [["site", "visit"], [None, None]])
def test_the_levels_of_an_index_are_no_coordinates(names, tmp_path):
    index = pd.MultiIndex.from_arrays([[70, 70, 900], [1, 55, 1]], names=names)
    frame, path = both_forms(pd.DataFrame(XY, index), tmp_path)
    assert total(frame, points=True) == total(path, points=True) == 10
    assert mst_cluster.cluster(path, clusters=1).names.tolist() == ["70, 1", "70, 55", "900, 1"]


def test_an_index_stays_one_when_polars_saves_the_file_again(tmp_path):
    _, path = both_forms(pd.DataFrame(XY, [500, 3, 90]), tmp_path)
    pl.read_parquet(path).write_parquet(again := tmp_path / "again.parquet")
    tree = mst_cluster.minimum_spanning_tree(again, points=True)
    assert (tree.total_weight, tree.names.tolist()) == (10, [500, 3, 90])


def test_the_ends_may_be_in_the_index_as_osmnx_has_them(tmp_path):
    edges = pd.DataFrame(
        {
            "u": [11, 12, 11],
            "v": [12, 13, 13],
            "key": 0,
            "osmid": [7, 8, 9],
            "highway": "path",
            "oneway": False,
            "length": [100.0, 2.0, 9.0],
        }
    )
    for data in both_forms(edges.set_index(["u", "v", "key"]), tmp_path):
        assert total(data) == 11


@pytest.mark.parametrize("kind", [pa.timestamp, pa.duration])
def test_times_are_seconds_whatever_their_unit(kind, tmp_path):
    for unit, each in (("ms", 1), ("us", 1000), ("ns", 10**6)):
        times = pa.array([1_600_000_000_123 * each, 1_600_000_060_123 * each], kind(unit))
        pq.write_table(pa.table({"t": times}), tmp_path / f"{unit}.parquet")
    frame = pd.read_parquet(tmp_path / "ns.parquet")
    for queries in (tmp_path / "us.parquet", frame, pl.from_pandas(frame), frame.astype(object)):
        near = mst_cluster.knn(tmp_path / "ms.parquet", 2, queries=queries, columns=["t"])
        assert near.distances[:, 0].tolist() == [0, 0]
        assert near.distances[:, 1] == pytest.approx(60)


def test_durations_weigh_their_seconds(tmp_path):
    minutes = [datetime.timedelta(minutes=it) for it in (1, 90)]
    edges = pd.DataFrame({"u": [1, 2], "v": [2, 3], "weight": minutes})
    with xlsxwriter.Workbook(tmp_path / "in.xlsx", {"default_date_format": "[h]:mm:ss"}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([list(edges), [1, 2, minutes[0]], [2, 3, minutes[1]]]):
            sheet.write_row(row, 0, cells)
    assert [total(it) for it in (*both_forms(edges, tmp_path), tmp_path / "in.xlsx")] == [5460] * 3


@pytest.mark.parametrize("kind", [pa.decimal128(9, 2), pa.decimal256(50, 2)])
def test_decimals_are_numbers(kind, tmp_path):
    table = pa.table(
        {"u": [1, 2], "v": [2, 3], "weight": pa.array(map(decimal.Decimal, ["1.25", "2.50"]), kind)}
    )
    pq.write_table(table, tmp_path / "in.parquet")
    frames = [table, table.to_pandas(), *([pl.from_arrow(table)] if kind.precision < 39 else [])]
    assert {total(it) for it in [tmp_path / "in.parquet", *frames]} == {3.75}


def test_ids_that_are_stored_as_text_stay_text_in_the_order_of_numbers():
    forest = mst_cluster.minimum_spanning_tree(pl.DataFrame({"u": ["10", "2"], "v": ["2", "1"]}))
    assert forest.names.tolist() == ["1", "2", "10"]


def test_a_first_column_of_lists_of_text_can_be_left_out(tmp_path):
    for data in both_forms(pd.DataFrame({"tags": [["a", "b"], [], ["c"]]} | XY), tmp_path):
        assert outcome(total, data, {"points": True}).pasted == [({"columns": ["x", "y"]}, 10)]
        assert total(data, points=True, ignore_columns=["tags"]) == 10


def test_an_error_shows_a_lists_own_values(tmp_path):
    frame = pd.DataFrame({"vector": [[7.25, 1.0], [10.25, 5.0]], "score": [1.5, 1.5]})
    for data in both_forms(frame, tmp_path):
        found = outcome(total, data, {"points": True})
        assert "[7.25, 1.0]" in found.message
        assert found.pasted == [({"columns": ["vector"]}, 5), ({"columns": ["vector", "score"]}, 5)]


@pytest.mark.parametrize("is_sparse", [False, True])
def test_sparks_vectors_are_their_values(is_sparse, tmp_path):
    members = {
        "type": pa.int8(),
        "size": pa.int32(),
        "indices": pa.list_(pa.int32()),
        "values": pa.list_(pa.float64()),
    }
    last = {"type": 0, "size": 3, "indices": [0, 2], "values": [3.0, 4.0]}
    vectors = [
        {"type": 1, "values": [0.0, 0.0, 0.0]},
        last if is_sparse else {"type": 1, "values": [3.0, 0.0, 4.0]},
    ]
    pq.write_table(
        pa.table({"features": pa.array(vectors, pa.struct(members))}), tmp_path / "in.parquet"
    )
    assert total(tmp_path / "in.parquet", points=True) == 5


def test_the_members_of_a_struct_are_columns():
    places = pl.DataFrame(XY).select(pl.struct("x", "y").alias("at"))
    assert total(places, points=True) == 10
    assert total(places, points=True, columns=["at.y"]) == 8


def test_a_sparse_matrix_in_hdf5_is_no_point_set(refusal, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for name in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{name}"] = [1, 2]
    for flags in ([], ["--dataset", "/matrix/data"], ["--dataset", "matrix"]):
        error = refusal("mst", "in.h5", "--points", *flags)
        assert "sparse matrix" in error and "give" not in error


def test_formulas_that_were_never_calculated(refusal, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["u", "v", "weight"], [1, 2, "=2*3"]]):
            sheet.write_row(row, 0, cells)
    assert "recalculate" in refusal("mst", "in.xlsx")


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16"])
def test_graphml_as_cytoscape_writes_it(encoding, tmp_path):
    edges = (("Köln", "b", 9), ("b", "c", 1), ("Köln", "c", 2))
    body = "".join(
        f'<edge source="{u}" target="{v}"><data key="weight">{it}</data></edge>'
        for u, v, it in edges
    )
    (path := tmp_path / "in.graphml").write_text(
        f'<?xml version="1.0" encoding="{encoding}"?><graphml>'
        f'<key id="weight" for="node" attr.name="weight" attr.type="double"/><graph>{body}</graph></graphml>',
        encoding,
    )
    forest = mst_cluster.minimum_spanning_tree(path)
    assert (forest.total_weight, forest.names[0]) == (3, "Köln")


def test_bytes_may_be_packed_bits(tmp_path):
    bits = np.random.default_rng(1).random((30, 64)) < 0.2
    # Only their type shows that these may be packed, since none is above 127.
    bits[:, ::8] = False
    right, packed = total(bits, metric="jaccard"), np.packbits(bits, axis=1)
    np.save(tmp_path / "in.npy", packed)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["bits"] = packed
    for data in (packed, tmp_path / "in.npy", tmp_path / "in.h5", pl.DataFrame({"fp": packed})):
        assert outcome(total, data, {"metric": "tanimoto"}).pasted == [
            ({"packed_bits": True}, right),
            ({"packed_bits": False}, total(packed > 0, metric="jaccard")),
        ]


def test_bare_arrays_have_no_marks_but_their_zeros_may_be_no_links():
    assert total(np.array([[1, 2, 3, 4], [1, 0, 0, 4], [1, 2, 3, 5]]), metric="hamming") == 3
    path = np.diag([4, 2, 7], 1)
    found = outcome(total, path + path.T, {"metric": "precomputed"})
    assert isinstance(found, Stop) and found.pasted[0] == ({"missing": ["0"]}, 13)


@pytest.mark.parametrize("flags", [[], ["--metric", "precomputed"]])
def test_named_pairs_without_headings(flags, run, refusal, tmp_path):
    (tmp_path / "in.txt").write_text("a b 1\nb c 2\na c 9\n")
    job = "cluster", "in.txt", "--height", 1, *flags
    (ends,) = flags_offered(refusal(*job))
    run(*job, *ends, "--verify", "-o", "out.h5")
    run("verify", "out.h5", "in.txt")
    assert mst_cluster.load(tmp_path / "out.h5").cluster.tolist() == [0, 0, 1]


@pytest.mark.parametrize("rows", ["A\nB         \t12\nC         \t30\t5", "A\t\nB  12\nC  30\t5"])
def test_lower_phylip_with_tabs_among_blanks(rows, run, refusal, tmp_path):
    (tmp_path / "in.phy").write_text(f"    3\n{rows}\n")
    assert run("mst", "in.phy", *flags_offered(refusal("mst", "in.phy"))[0])["total_weight"] == 17


def test_advice_takes_only_flags_that_the_command_has(refusal, tmp_path):
    (tmp_path / "in.csv").write_text("x,y\n0.5,1.5\n2.5,0.5\n")
    assert "--points" in refusal("mst", "in.csv") and "--points" not in refusal("color", "in.csv")


def saved(write):
    def save(graph, path):
        path.write_text(json.dumps(write(graph)))

    return save


def gml_without_labels(graph, path):
    nx.set_node_attributes(graph, {it: {"x": 1.0} for it in graph}, "graphics")
    path.write_text(re.sub(r' *label ".*"\n', "", "\n".join(nx.generate_gml(graph))))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("in.gml", nx.write_gml),
        ("in.gml", gml_without_labels),
        ("in.net", nx.write_pajek),
        ("in.json", saved(lambda it: nx.node_link_data(it, edges="links"))),
        ("in.json", saved(lambda it: nx.node_link_data(it, edges="edges"))),
        ("in.json", saved(lambda it: nx.to_pandas_edgelist(it).to_dict("records"))),
        (
            "in.jsonl",
            lambda it, path: nx.to_pandas_edgelist(it).to_json(path, orient="records", lines=True),
        ),
    ],
)
def test_the_steps_for_another_format_run(name, write, run, refusal, tmp_path, monkeypatch):
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 9.0), (1, 2, 1.0), (0, 2, 2.0)])
    write(graph, tmp_path / name)
    steps = re.search(r"convert it with [^:]*: (.*)", refusal("mst", name))[1]
    monkeypatch.chdir(tmp_path)
    exec(steps, {"nx": nx, "pd": pd, "json": json, "FILE": name})  # noqa: S102
    assert run("mst", re.findall(r"'(\w+\.\w+)'", steps)[-1])["total_weight"] == 3


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("in.fastq", b"@a\nACGT\n+\nIIII\n", "FASTQ"),
        ("in.laz", b"LASF" + bytes(300), "LAZ"),
        ("in.gpkg", b"SQLite format 3" + bytes(300), "GeoPackage"),
        ("in.safetensors", b"\x40" + bytes(7) + b'{"a":{"dtype":"F32"}}\xff\x01', "safetensors"),
        ("in.bin", b"\x40" + bytes(7) + b"\xff\x01,2", "no text"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, called, refusal, tmp_path):
    (tmp_path / name).write_bytes(content)
    for flags in ([], ["--metric", "hamming"]):
        error = refusal("mst", name, *flags)
        assert called in error and "column " not in error.replace("a column for", "")


def test_places_go_by_their_headings(command, refusal, tmp_path):
    (tmp_path / "in.csv").write_text("u,v\n11,12\n12,15\n")
    command("mst", "in.csv", "-o", "out.h5")

    def picture(places, *flags):
        (tmp_path / "places.csv").write_text(places)
        command("plot", "out.h5", "--coordinates", "places.csv", "-o", "out.svg", *flags)
        return (tmp_path / "out.svg").read_text()

    right = picture("id,x,y\n11,0,0\n12,9,1\n15,20,3\n")
    assert picture("osmid,y,x\n11,0,0\n12,1,9\n15,3,20\n") == right
    assert picture("osmid,lat,kind,lon,floors\n11,0,a,0,5\n12,1,a,9,70\n15,3,b,20,1\n") == right
    unclear = "id,east,north,kind\n11,0,0,a\n12,9,1,a\n15,20,3,b\n"
    (tmp_path / "places.csv").write_text(unclear)
    (flags,) = flags_offered(
        refusal("plot", "out.h5", "--coordinates", "places.csv", "-o", "out.svg")
    )
    assert picture(unclear, *flags) == right


def test_a_saved_tree_keeps_its_rows_aside(run, tmp_path):
    (tmp_path / "in.csv").write_text("id,a,b,c\nA,1,1,1\nB,1,-,-\nC,1,1,2\nD,3,3,3\n")
    run("mst", "in.csv", "--metric", "hamming", "--min-present", 0.6, "-o", "tree.h5")
    assert run("cluster", "tree.h5", "--clusters", 2, "-o", "out.h5")["noise"] == 1
    assert mst_cluster.load(tmp_path / "out.h5").cluster.tolist() == [0, -1, 0, 1]
    for name in ("tree.h5", "out.h5"):
        run("verify", name, "in.csv")
