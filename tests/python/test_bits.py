"""Fingerprints, alignments and sparse rows in each of their forms, against SciPy."""

from pathlib import Path
from typing import Any

import mst_cluster
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from mst_cluster.estimators import DBSCAN, HDBSCAN, KNeighborsTransformer, MSTkNN, SingleLinkage
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist

RANDOM = np.random.default_rng(5)
BITS = RANDOM.random((90, 166)) < 0.2
NAMES = [f"mol {row}" for row in range(len(BITS))]
COUNTS = sparse.csr_array(RANDOM.poisson(0.15, (80, 120)) * RANDOM.random((80, 120)))
MTX = "%%MatrixMarket matrix coordinate real general\n"


def heights(data: Any, **options: Any) -> Any:
    return np.sort(mst_cluster.minimum_spanning_tree(data, cpu=True, **options).weight)


def fps_of(bits: Any) -> str:
    rows = np.packbits(bits, axis=1, bitorder="little")
    lines = (
        f"{row.tobytes().hex()}\t{name}\tmore\n" for row, name in zip(rows, NAMES, strict=True)
    )
    return f"#FPS1\n#num_bits={bits.shape[1]}\n#type=test\n" + "".join(lines)


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
def test_every_form_of_bits_gives_scipys_tree(tmp_path: Path, metric: str) -> None:
    right = linkage(pdist(BITS, metric), "single")[:, 2] * (166 if metric == "hamming" else 1)
    packed = np.packbits(BITS, axis=1)
    cells = [row.tobytes() for row in packed]
    (tmp_path / "a.fps").write_text(fps_of(BITS))
    (tmp_path / "no_ending").write_text(fps_of(BITS).replace("\n", "\r\n"))
    strings = ["".join(map(str, row)) for row in BITS.astype(int)]
    (tmp_path / "a.csv").write_text("id,fp\n" + "".join(map("{},{}\n".format, NAMES, strings)))
    for name, array in [("bool", BITS), ("bytes", BITS.astype("u1")), ("packed", packed)]:
        np.save(tmp_path / f"{name}.npy", array)
    kinds = [pa.binary(), pa.binary(21), pa.dictionary(pa.int32(), pa.binary())]
    tables = [pa.table({"id": NAMES, "fp": pa.array(cells, kind)}) for kind in kinds]
    pq.write_table(tables[0], tmp_path / "a.parquet", row_group_size=40)

    files = ["a.fps", "no_ending", "a.csv", "bool.npy", "bytes.npy", "a.parquet"]
    for form in [BITS, np.asfortranarray(BITS), *tables, *(tmp_path / it for it in files)]:
        np.testing.assert_allclose(heights(form, metric=metric), right, rtol=1e-14)
    for form in [packed, packed.astype(int), tmp_path / "packed.npy"]:
        np.testing.assert_allclose(
            heights(form, metric=metric, packed_bits=True), right, rtol=1e-14
        )


def test_the_bits_of_fps_are_in_the_order_of_their_columns(tmp_path: Path) -> None:
    (tmp_path / "a.fps").write_text(fps_of(BITS))
    near = mst_cluster.knn(tmp_path / "a.fps", 1, queries=BITS, metric="tanimoto", cpu=True)
    assert not near.distances.any()
    columns = heights(tmp_path / "a.fps", metric="jaccard", transpose=True)
    assert np.array_equal(columns, heights(BITS.T, metric="jaccard"))


@pytest.mark.parametrize("letters,unknown", [("ACGT", "N-R?"), ("ACDEFGHIKLMNPQ", "X-")])
def test_gaps_and_unknown_letters_of_an_alignment_are_missing(
    tmp_path: Path, letters: str, unknown: str
) -> None:
    sites = RANDOM.choice(list(letters * 3 + unknown), (40, 130))
    is_known = np.isin(sites, list(letters))
    mismatches = ((sites[:, None] != sites) & is_known[:, None] & is_known).sum(2)
    with (tmp_path / "a.aln").open("w") as file:
        for row, sequence in enumerate(map("".join, sites)):
            sequence = sequence.lower() if row % 2 else sequence
            file.write(f">s{row} some words, and more\n{sequence[:60]}\n{sequence[60:]}\n")
    right = linkage(mismatches[np.triu_indices(40, 1)].astype(float), "single")[:, 2]
    assert np.array_equal(heights(tmp_path / "a.aln", metric="hamming"), right)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "jaccard"])
def test_every_form_of_sparse_rows_gives_scipys_tree(tmp_path: Path, metric: str) -> None:
    dense = COUNTS.toarray() > 0 if metric == "jaccard" else COUNTS.toarray()
    right = heights(dense, metric=metric)
    np.testing.assert_allclose(right, linkage(pdist(dense, metric), "single")[:, 2], rtol=1e-12)
    for form in ["csr", "csc", "coo", "lil", "bsr"]:
        assert np.array_equal(heights(COUNTS.asformat(form), metric=metric), right)
    for matrix, transpose in [(COUNTS, False), (COUNTS.T, True)]:
        sparse.save_npz(tmp_path / "a.npz", matrix)
        scipy.io.mmwrite(tmp_path / "a.mtx", matrix)
        for name in ["a.npz", "a.mtx"]:
            found = heights(tmp_path / name, metric=metric, transpose=transpose)
            assert np.array_equal(found, right)


def test_half_of_a_symmetric_matrix_stands_for_all_of_it(tmp_path: Path) -> None:
    square = COUNTS[:, :80]
    for symmetry, matrix in [
        ("symmetric", square + square.T),
        ("skew-symmetric", square - square.T),
    ]:
        scipy.io.mmwrite(tmp_path / "a.mtx", matrix, symmetry=symmetry)
        right = heights(matrix.toarray(), metric="euclidean")
        assert np.array_equal(heights(tmp_path / "a.mtx", metric="euclidean"), right)
    with pytest.raises(ValueError, match="may be a graph"):
        heights(tmp_path / "a.mtx", points=True)


@pytest.mark.filterwarnings("ignore:Data was converted to boolean")
def test_estimators_take_sparse_rows() -> None:
    dense, options = COUNTS.toarray(), {"cpu": True}
    for make in [HDBSCAN, DBSCAN, SingleLinkage, MSTkNN]:
        labels = [make(metric="cosine", options=options).fit(it).labels_ for it in (COUNTS, dense)]
        assert np.array_equal(*labels)
    for metric in ["cosine", "jaccard"]:
        make_model = HDBSCAN(2, metric=metric, store_centers="both", options=options).fit
        ours = make_model(COUNTS)
        found = ours.predict(COUNTS[:9]), ours.membership_vectors(), ours.centroids_, ours.medoids_
        ours = make_model(dense)
        right = ours.predict(dense[:9]), ours.membership_vectors(), ours.centroids_, ours.medoids_
        for one, other in zip(found, right, strict=True):
            np.testing.assert_allclose(one, other)
    distances = KNeighborsTransformer(options=options).fit(COUNTS[9:]).kneighbors(COUNTS[:9])[0]
    np.testing.assert_allclose(distances, np.sort(cdist(dense[:9], dense[9:]))[:, :5])
    broken = COUNTS.copy()
    broken.data[broken.indptr[3]] = np.nan
    assert HDBSCAN(options=options).fit(broken).labels_[3] == -3


@pytest.mark.parametrize(
    "name,content,metric,mention",
    [
        ("a.fps", "#FPS1\n#num_bits=16\n0a0b\ta\n0a\tb\n", "jaccard", "4.*digits, and this has 2"),
        ("a.fps", "0a0b\ta\n0x0b\tb\n", "jaccard", "`0x` is no pair"),
        ("a.fps", "#num_bits=9\n0a01\ta\n0a02\tb\n", "jaccard", "beyond the 9"),
        ("a.fps", "0a0b\ta\n0a0b", "jaccard", "cut off"),
        ("a.fps", "#FPS1\n#num_bits=x\n0a\ta\n", "jaccard", "num_bits"),
        ("a.fps", "#FPS1\n", "jaccard", "no fingerprints"),
        ("a.fps", "0a\ta\n0b\tb\n", "cosine", "tanimoto"),
        ("a.fa", ">a\nACGT\n>b\nACG\n", "hamming", "`b` has 3 sites.*align"),
        ("a.fa", ">a\nACGT\n>b\n", "hamming", "`b` has no sequence"),
        ("a.fa", ">a\nACGT\n>b\nAC1T\n", "hamming", "`1`, which is no letter"),
        ("a.fa", ">a\nACGT\n>\nACTT\n", "hamming", "no name"),
        ("a.fa", "ACGT\n>b\nACTT\n", "hamming", "starts with"),
        ("a.fa", ">a\nACGT\n>b\nNN-T\n", "hamming", "`b`.*min_present"),
        ("a.mtx", MTX + "2 3 2\n1 1 1\n", "cosine", "2"),
        ("a.mtx", MTX + "2 3 2\n1 1 1\n3 1 1\n", "cosine", r"\(3, 1\)"),
        ("a.mtx", MTX + "2 3 2\n1 1 1\n2 1 inf\n", "cosine", "row 1, column 0.*inf"),
        ("a.mtx", MTX + "2 3 1\n1 1 1\n", "cosine", "row 1.*no direction"),
        ("a.mtx", MTX + "2 3 2\n1 1 1\n2 1 -1\n", "jaccard", "row 1.*negative"),
        ("a.mtx", MTX + "2 3 2\n1 1 1\n2 1 -1.7e308\n", "euclidean", "row 1.*no data"),
    ],
)
def test_a_damaged_file_is_named(
    tmp_path: Path, name: str, content: str, metric: str, mention: str
) -> None:
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=f"(?s){mention}"):
        heights(tmp_path / name, metric=metric)


def test_damaged_arrays_are_named() -> None:
    ragged = pa.table({"fp": [b"\x01\x02", b"\x01\x03", b"\x04"]})
    with pytest.raises(ValueError, match=r"row 2.*1 bytes"):
        heights(ragged, metric="jaccard")
    for part, value, mention in [("indices", 120, "120 columns"), ("indptr", 9999, "starts")]:
        broken = COUNTS.copy()
        getattr(broken, part)[5] = value
        with pytest.raises(ValueError, match=mention):
            heights(broken, metric="cosine")
