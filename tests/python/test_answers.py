"""What follows the labels, from Python: spreading, cuts, summaries, new points and kept columns."""

import json
import pickle
import struct

import hdbscan
import mst_cluster
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mst_cluster.estimators import HDBSCAN
from sklearn.datasets import make_blobs

ALL, _ = make_blobs(700, centers=5, random_state=4)
POINTS, NEW = ALL[:600], ALL[600:]


def test_spread_labels_tell_assigned_points_from_members():
    points = np.random.default_rng(1).random((500, 2))
    plain = mst_cluster.cluster(points, min_cluster_size=8)
    spread = mst_cluster.cluster(points, min_cluster_size=8, assign_noise=True)
    spread = pickle.loads(pickle.dumps(spread))
    assert spread.min() == 0 and spread.is_assigned.any()
    assert (np.where(spread.is_assigned, -1, spread) == plain).all()

    path = ([0, 1, 2, 3], [1, 2, 3, 4], [1, 5, 2, 1])
    assert mst_cluster.cluster(path, seeds=[8, -1, -1, -1, 3]).tolist() == [8, 8, 3, 3, 3]
    with pytest.raises(ValueError, match="2 seeds for 5"):
        mst_cluster.cluster(path, seeds=[0, 1])


def test_a_frames_rows_are_found_by_name(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 1, 10, 11]}, index=list("abcd"))
    (tmp_path / "seeds.csv").write_text("name,label\nd,east\na,west\n")
    seeded = mst_cluster.cluster(frame, seeds=tmp_path / "seeds.csv").to_pandas()
    assert seeded.to_dict() == {"a": "west", "b": "west", "c": "east", "d": "east"}
    mst_cluster.cluster(frame, height=1, output=tmp_path / "old.h5")
    assert mst_cluster.cluster(frame[::-1], height=1, keep_names=tmp_path / "old.h5").tolist() == [
        1,
        1,
        0,
        0,
    ]


def test_several_cuts_have_the_validity_that_hdbscan_gives(tmp_path):
    sizes, path = [8, 30], tmp_path / "cuts.h5"
    table = mst_cluster.cluster(
        POINTS, min_cluster_size=sizes, min_samples=2, output=path
    ).to_pandas()
    result = mst_cluster.load(path)
    assert list(table) == ["cluster_8", "cluster_30"] and set(table) < set(result.to_pandas())
    summary = result.cluster_summary(POINTS)
    for size, figures in zip(sizes, result.summary["cuts"], strict=True):
        peer = hdbscan.HDBSCAN(size, 1, gen_min_span_tree=True, approx_min_span_tree=False).fit(
            POINTS
        )
        assert figures["validity"] == pytest.approx(peer.relative_validity_)
        rows, labels = summary[summary["cut"] == size], table[f"cluster_{size}"]
        assert sorted(rows["persistence"]) == pytest.approx(sorted(peer.cluster_persistence_))
        means = pd.DataFrame(POINTS).groupby(labels.to_numpy()).mean().loc[0:]
        assert rows[["center_0", "center_1"]].to_numpy() == pytest.approx(means.to_numpy())
        assert (labels[rows["exemplar"]].to_numpy() == rows["cluster"]).all()


def test_a_saved_result_predicts_as_the_estimator_does(tmp_path):
    expected, path = HDBSCAN(10).fit(POINTS).predict(NEW), tmp_path / "result.h5"
    mst_cluster.cluster(POINTS, min_cluster_size=10, output=path)
    result = mst_cluster.load(path)
    assert (result.predict(NEW, points=POINTS) == expected).all()
    with pytest.raises(ValueError, match="not in a file.*points"):
        result.predict(NEW)
    with pytest.raises(ValueError, match="not the points"):
        result.predict(NEW, points=POINTS[::-1])

    pd.DataFrame(POINTS, columns=["x", "y"]).to_parquet(tmp_path / "points.parquet")
    mst_cluster.cluster(tmp_path / "points.parquet", min_cluster_size=10, output=path)
    with pytest.raises(ValueError, match="replaced"):
        result.predict(NEW)
    new = pd.DataFrame(NEW, [f"n{it}" for it in range(len(NEW))], ["x", "y"])
    found = mst_cluster.load(path).predict(new).to_pandas()
    assert (found == expected).all() and found.index.equals(new.index)


def test_a_forest_keeps_its_edges_types_gaps_and_geometry(tmp_path, run):
    lines = [
        struct.pack("<BII4d", 1, 2, 2, it, 0, 32, 1e-300) + b" " * (it == 0) for it in range(3)
    ]
    kept = {
        "lanes": [None, 2, 4],
        "speed": [1.5, 9.0, None],
        "name": ["High", "x", None],
        "geometry": lines,
    }
    note = {
        "version": "1.1.0",
        "primary_column": "geometry",
        "columns": {"geometry": {"encoding": "WKB", "geometry_types": ["LineString"]}},
    }
    table = pa.table({"u": [0, 1, 2], "v": [1, 2, 0], "length": [1, 9, 2], **kept})
    pq.write_table(
        table.replace_schema_metadata({"geo": json.dumps(note)}), tmp_path / "in.parquet"
    )
    run(
        "mst",
        "in.parquet",
        "--weight-column",
        "length",
        "--keep-columns",
        ",".join(kept),
        "-o",
        "out.h5",
    )
    run("export", "out.h5", "-o", "out.parquet")
    forest = pq.read_table(tmp_path / "out.parquet")
    assert (
        forest.select(list(kept)).to_pydict() == table.select(list(kept)).take([0, 2]).to_pydict()
    )
    assert json.loads(pq.read_metadata(tmp_path / "out.parquet").metadata[b"geo"]) == note


def test_kept_numbers_stay_numbers_and_spellings_stay_text(tmp_path, run):
    (tmp_path / "in.csv").write_text(
        "x,y,p,price,version,cluster\n0,0,1e-05,1.50,1.1,-3\n1,0,0.25,2.25,1.10,few\n"
    )
    kept = ["--columns=x,y", "--keep-columns=p,price,version,cluster"]
    for output in ("out.parquet", "out.csv"):
        run("cluster", "in.csv", "--height=2", *kept, "-o", output)
    found = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (found["p"], found["price"]) == ([1e-5, 0.25], [1.5, 2.25])
    assert (found["version"], found["cluster"]) == (["1.1", "1.10"], [0, 0])
    assert pd.read_csv(tmp_path / "out.csv").input_cluster.tolist() == ["-3", "few"]


def test_a_seed_that_may_be_a_label_or_a_gap_is_refused(tmp_path):
    frame, path = pd.DataFrame({"x": [0.0, 1, 10, 11]}, list("abcd")), tmp_path / "seeds.csv"
    path.write_text("name,label\na,EU\nd,NA\n")
    with pytest.raises(ValueError, match="`NA` may be a label"):
        mst_cluster.cluster(frame, seeds=path)
    path.write_text("name,label\na,4\nb,NA\nd,7\n")
    assert mst_cluster.cluster(frame, seeds=path).tolist() == [4, 4, 7, 7]


def test_kept_names_outlast_the_same_cut_again(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 1, 10, 11]}, list("abcd"))
    old, new = tmp_path / "old.h5", tmp_path / "new.h5"
    mst_cluster.cluster(frame, height=1, output=old)
    mst_cluster.cluster(frame[::-1], height=1, keep_names=old, output=new)
    assert mst_cluster.cluster(new, height=1).tolist() == [1, 1, 0, 0]
    mst_cluster.cluster(frame, height=[0.5, 1], output=old)
    mst_cluster.cluster(frame[::-1], height=[0.5, 1], keep_names=old, output=new)
    assert mst_cluster.cluster(new, height=1).tolist() == [1, 1, 0, 0]
    assert mst_cluster.cluster(new, height=[20, 0.5])[:, 1].tolist() == [3, 2, 1, 0]
    with pytest.raises(TypeError, match="path of an .h5 result"):
        mst_cluster.cluster(frame, height=1, keep_names=mst_cluster.load(old))


def test_new_points_may_come_in_another_format(tmp_path, command):
    pd.DataFrame(POINTS, None, ["x", "y"]).to_csv(tmp_path / "old.csv", sep=";", index=False)
    np.save(tmp_path / "new.npy", NEW)
    (tmp_path / "results").mkdir()
    command("cluster", "old.csv", "--delimiter=;", "-o", "results/old.h5")
    expected = HDBSCAN().fit(POINTS).predict(NEW)
    result = mst_cluster.load(tmp_path / "results/old.h5")
    assert result.predict(tmp_path / "new.npy").tolist() == expected.tolist()


def test_a_picture_refuses_colours_that_it_would_not_show(tmp_path, command, refusal):
    mst_cluster.cluster(POINTS, output=tmp_path / "result.h5")
    plot = ["plot", "result.h5", "-o", "picture.svg"]
    assert "colours of its own" in refusal(*plot, "--kind=dendrogram", "--color-by=cluster")
    seeds = np.where(np.arange(600) < 2, [7, 900] * 300, -1)
    mst_cluster.cluster(POINTS, seeds=seeds, output=tmp_path / "result.h5")
    command(*plot, "--kind=classes")
    assert "2 clusters" in (tmp_path / "picture.svg").read_text()


def test_a_series_of_seeds_goes_by_its_index_and_masked_seeds_are_none():
    frame = pd.DataFrame({"id": [1, 2, 3, 0], "x": [0.0, 1, 10, 11]})
    labels = pd.Series([4, np.nan, np.nan, 7])
    masked = np.ma.masked_equal([4, 0, 0, 7], 0)
    for seeds in (labels, labels[::-1], labels.dropna(), labels.astype("UInt8"), masked):
        assert mst_cluster.cluster(frame, seeds=seeds).tolist() == [4, 4, 7, 7]
    points = frame[["x"]].to_numpy()
    assert mst_cluster.cluster(points, seeds=labels).tolist() == [4, 4, 7, 7]
    with pytest.raises(ValueError, match="none to match it with"):
        mst_cluster.cluster(points, seeds=labels[::-1])
    with pytest.raises(ValueError, match="lacks the seeds' 'q'"):
        mst_cluster.cluster(frame, seeds=pd.Series({"q": 1}))
    graph = nx.Graph([(2, 0, {"weight": 1}), (0, 1, {"weight": 5})])
    assert mst_cluster.cluster(graph, seeds=pd.Series({1: 7, 0: 4})).tolist() == [4, 4, 7]


@pytest.mark.parametrize(
    "table",
    [
        ",vertex,label\n0,3,7\n1,0,4\n",
        ",point,label\n0,3,7\n1,0,4\n",
        '"","vertex","label"\n"1",3,7\n"2",0,4\n',
        ",label,vertex\n2,7,3\n1,4,0\n",
        ",x,label\n3,1,7\n0,2,4\n",
        "Two seeds\n\nvertex,label\n3,7\n0,4\n",
    ],
)
def test_a_saved_index_or_a_title_is_no_name_of_a_seed(tmp_path, table):
    (tmp_path / "seeds.csv").write_text(table)
    labels = mst_cluster.cluster([[0.0], [1], [10], [11]], seeds=tmp_path / "seeds.csv")
    assert labels.tolist() == [4, 4, 7, 7]


def test_metadata_goes_by_its_names_and_not_by_a_saved_index(tmp_path, command):
    mst_cluster.cluster([[0.0], [1], [10], [11]], height=1, output=tmp_path / "result.h5")
    metadata, pictures = pd.DataFrame({"vertex": [3, 1, 0, 2], "site": list("abbb")}), []
    for has_index in (False, True):
        metadata.to_csv(tmp_path / "sites.csv", index=has_index)
        command("plot", "result.h5", "--metadata=sites.csv", "--color-by=site", "-o", "tree.svg")
        pictures.append((tmp_path / "tree.svg").read_text())
    assert pictures[0] == pictures[1]


def test_a_damaged_table_beside_the_input_gets_advice_that_applies(tmp_path, refusal):
    mst_cluster.cluster([[0.0], [1], [10], [11]], height=1, output=tmp_path / "result.h5")
    (tmp_path / "old.csv").write_text("vertex,label\n0,Zürich\n", encoding="latin-1")
    assert "save the file as UTF-8" in refusal("cluster", "result.h5", "--seeds=old.csv")
    plot = ["plot", "result.h5", "--metadata=old.csv", "--color-by=label", "-o", "tree.svg"]
    assert "save the file as UTF-8" in refusal(*plot)
    (tmp_path / "sheet.csv").write_text("vertex,label\n0,west\n3,#DIV/0!\n")
    assert "spreadsheet's error" in refusal("cluster", "result.h5", "--seeds=sheet.csv")


def test_new_points_may_lack_the_names_and_the_ignored_columns(tmp_path, command):
    frame = pd.DataFrame({"tag": list("abcd"), "x": [0.0, 1, 10, 11], "kind": 5, "note": "old"})
    frame.to_csv(tmp_path / "old.csv", index=False)
    flags = ["--name-column=tag", "--ignore-columns=kind,note", "--height=1"]
    command("cluster", "old.csv", *flags, "-o", "old.h5")
    result, new = mst_cluster.load(tmp_path / "old.h5"), pd.DataFrame({"x": [10.5, 0.5], "kind": 9})
    new.to_csv(tmp_path / "new.csv", index=False)
    new.to_parquet(tmp_path / "new.parquet")
    for given in (new, tmp_path / "new.csv", tmp_path / "new.parquet"):
        assert result.predict(given).tolist() == [1, 0]


def test_a_new_row_that_is_set_aside_has_no_nearest(tmp_path, command):
    (tmp_path / "old.csv").write_text("id,p,q,r\na,1,1,1\nb,1,1,2\nc,5,5,5\n")
    (tmp_path / "new.csv").write_text("id,p,q,r\nd,,,1\ne,5,5,4\n")
    flags = ["--metric=hamming", "--min-present=0.6", "--height=1"]
    command("cluster", "old.csv", *flags, "-o", "old.h5")
    command("predict", "old.h5", "new.csv", "-o", "found.csv")
    found = pd.read_csv(tmp_path / "found.csv").fillna("")
    assert (found.cluster.tolist(), found.nearest.tolist()) == ([-1, 1], ["", "c"])
