"""Points in the files of machine learning, maps and single cells."""

import json
import struct

import h5py
import mst_cluster
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse

POINTS = np.random.default_rng(2).integers(-80, 80, (300, 3)) / 2


def weight(points, **options):
    return mst_cluster.minimum_spanning_tree(points, points=True, **options).total_weight


@pytest.mark.parametrize("kind", ["f2", "f4", "f8", "i1", "i8"])
def test_a_tensor_or_a_dense_array_is_chosen_by_its_name(tmp_path, refusal, kind):
    points = (2 * POINTS).astype(kind) // 2
    arrays = {"text": points, "image": points[:, :2].copy(), "ids": np.arange(300)}
    safetensors.numpy.save_file(arrays, tmp_path / "a.safetensors")
    np.savez(tmp_path / "a.npz", **arrays)
    for name in ("a.safetensors", "a.npz"):
        assert weight(tmp_path / name, dataset="text") == weight(points)
        assert "image, text; give --dataset" in refusal("mst", name, "--points")
        assert "no array `x` among ids, image, text" in refusal("knn", name, "-k1", "--dataset=x")
        assert "--points" in refusal("mst", name)


def test_bfloat16_in_a_file_without_an_extension(tmp_path):
    data = (POINTS.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
    header = json.dumps({"t": {"dtype": "BF16", "shape": [300, 3], "data_offsets": [0, 1800]}})
    (tmp_path / "t").write_bytes(struct.pack("<Q", len(header)) + header.encode() + data)
    assert weight(tmp_path / "t") == weight(POINTS)


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_arrow_of_pyarrow_and_polars(tmp_path, compression):
    names = [f"p{it}" for it in range(300)]
    frame = pl.DataFrame({"name": pl.Series(names, dtype=pl.Categorical), "embedding": POINTS})
    frame.write_ipc(tmp_path / "file", compression=compression)
    frame.write_ipc_stream(tmp_path / "stream", compression=compression)
    pa.feather.write_feather(frame.to_arrow(), tmp_path / "feather", compression, chunksize=70)
    for name in ("file", "stream", "feather"):
        tree = mst_cluster.minimum_spanning_tree(tmp_path / name, points=True)
        assert (tree.total_weight, list(tree.names)) == (weight(POINTS), names)


def test_damaged_files_are_refused_without_a_panic(tmp_path):
    frame = pl.DataFrame({"name": pl.Series(list("abcd"), dtype=pl.Categorical), "v": POINTS[:4]})
    wholes = {
        "a.feather": frame.write_ipc(None, compression="lz4").getvalue(),
        "a.arrow": frame.write_ipc_stream(None).getvalue(),
        "a.safetensors": safetensors.numpy.save({"t": POINTS[:4]}),
    }
    for name, whole in wholes.items():
        refusals = 0
        for at in range(1, len(whole), 3):
            for content in (whole[:at], whole[:at] + b"\xf7" + whole[at + 1 :]):
                (tmp_path / name).write_bytes(content)
                try:
                    weight(tmp_path / name)
                except ValueError:
                    refusals += 1
        assert refusals > len(whole) / 4


def test_sparks_dense_and_sparse_vectors(tmp_path):
    dense = {"type": 1, "size": None, "indices": None}
    rows = [dense | {"values": list(it)} for it in POINTS]
    rows[7] = {"type": 0, "size": 3, "indices": [2], "values": [4.5]}
    members = [("type", pa.int8()), ("size", pa.int32()), ("indices", pa.list_(pa.int32()))]
    vectors = pa.array(rows, pa.struct([*members, ("values", pa.list_(pa.float64()))]))
    for number in range(2):
        pq.write_table(
            pa.table({"features": vectors[150 * number :][:150]}), tmp_path / f"{number}.parquet"
        )
    assert weight(tmp_path) == weight(np.vstack([POINTS[:7], [0, 0, 4.5], POINTS[8:]]))


def write_geometry(path, points, encoding="WKB", **notes):
    kind, code = ("Point", 1) if points.shape[1] == 2 else ("Point Z", 1001)
    if encoding == "WKB":
        geometry = [struct.pack(f"<BI{len(it)}d", 1, code, *it) for it in points]
    else:
        geometry = [dict(zip("xyz", it, strict=False)) for it in points]
    column = {"encoding": encoding, "geometry_types": [kind], **notes}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    table = pa.table({"people": np.arange(300.0) ** 2, "geometry": geometry})
    pq.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)}), path)


@pytest.mark.parametrize("encoding", ["WKB", "point"])
def test_geoparquet_is_measured_by_its_geometry_alone(tmp_path, refusal, encoding):
    path = tmp_path / "places.parquet"
    for points in (POINTS, POINTS[:, :2]):
        write_geometry(path, points, encoding, crs={"type": "ProjectedCRS"})
        assert weight(path) == weight(points)
        write_geometry(path, points, encoding)
        assert weight(path, metric="haversine") == weight(points[:, 1::-1], metric="haversine")
    assert "--metric haversine" in refusal("mst", path, "--points")
    assert weight(path, columns=["people"]) == 299**2


def test_anndata_names_its_cells(tmp_path, refusal):
    path, cells = tmp_path / "cells.h5ad", [f"AAC-{it}" for it in range(300)]
    with h5py.File(path, "w") as file:
        file.update({"obsm/X_pca": POINTS, "obsm/X_umap": POINTS[:, :2], "obs/barcode": cells})
        file.update({f"X/{name}": [1] for name in ("data", "indices", "indptr")})
        file["obs"].attrs["_index"] = "barcode"
    for dataset in ("obsm/X_pca", "X_pca"):
        tree = mst_cluster.minimum_spanning_tree(path, points=True, dataset=dataset)
        assert (tree.total_weight, list(tree.names)) == (weight(POINTS), cells)
    assert "--dataset /obsm/X_pca" in refusal("cluster", path)


@pytest.mark.parametrize("ending", ["npz", "mtx"])
def test_hashed_features_take_no_memory_for_their_columns(tmp_path, ending):
    columns = np.array([5, 2**32 - 9, 5, 2**31])
    rows = scipy.sparse.coo_array(([3.0, 4, 3, 1], ([0, 0, 1, 2], columns)), (3, 2**32 - 2))
    path = tmp_path / f"hashed.{ending}"
    (scipy.sparse.save_npz if ending == "npz" else scipy.io.mmwrite)(path, rows)
    found = mst_cluster.knn(path, 1, metric="manhattan")
    assert found.distances.ravel().tolist() == [4, 4, 4]
