"""The files that the manual's guides start from.

Each is the real one if `MST_CLUSTER_DATA/uses` has it. Otherwise a small one of the same form is made up,
so that the guide's commands still run.
"""

import gzip
import lzma
import os
import re
import shutil
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer


def published(name):
    folder = os.environ.get("MST_CLUSTER_DATA")
    return path if folder and (path := Path(folder, "uses", name)).exists() else None


def topics(folder, page, random):
    if path := published("banking77-train.csv.gz"):
        texts = pd.read_csv(path)["text"]
    else:
        words = 10 * random.integers(8, size=(600, 1)) + random.integers(12, size=(600, 8))
        texts = pd.Series([" ".join(f"word{it}" for it in row) for row in words])
    # A model of sentences would take minutes here.
    vectors = TruncatedSVD(32, random_state=0).fit_transform(TfidfVectorizer().fit_transform(texts))
    questions = pd.DataFrame({"text": texts, "embedding": list(vectors)})
    questions.to_parquet(folder / "questions.parquet")
    questions.tail(20).to_parquet(folder / "new-questions.parquet", index=False)


def outbreak(folder, page, random):
    if path := published("Listeria_alleles.tsv.xz"):
        (folder / "alleles.tsv").write_bytes(lzma.decompress(path.read_bytes()))
        metadata = published("Listeria_metadata.tsv.gz").read_bytes()
        (folder / "metadata.tsv").write_bytes(gzip.decompress(metadata))
        return
    names = pd.Index([f"sample_{it}" for it in range(830)], name="FILE")
    alleles = random.integers(1, 9, (40, 30))[random.integers(40, size=830)]
    alleles = np.where(
        random.random(alleles.shape) < 0.1, random.integers(9, size=alleles.shape), alleles
    )
    pd.DataFrame(alleles, names).add_prefix("lmo").to_csv(folder / "alleles.tsv", sep="\t")
    sources = pd.DataFrame({"source": random.choice(["clinical", "food"], 830)}, names)
    sources.to_csv(folder / "metadata.tsv", sep="\t")


def halos(folder, page, random):
    if path := published("snapshot_004.hdf5"):
        shutil.copy(path, folder)
        return
    particles = random.uniform(0, 50_000, (20, 3)).repeat(100, axis=0) + random.normal(
        0, 200, (2000, 3)
    )
    with h5py.File(folder / "snapshot_004.hdf5", "w") as snapshot:
        snapshot["PartType1/Coordinates"] = particles % 50_000


def streets(folder, page, random):
    if path := published("piedmont.graphml"):
        shutil.copy(path, folder)
        return
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6))
    for node, data in graph.nodes(data=True):
        data.update(x=node // 6, y=node % 6)
    for _, _, data in graph.edges(data=True):
        data.update(length=random.uniform(50, 200), name="Rose", highway="residential", geometry="")
    exchanges = dict(enumerate(re.findall(r"^(\d+),\w+$", page, re.MULTILINE)))
    nx.write_graphml(nx.relabel_nodes(graph, exchanges), folder / "piedmont.graphml")


def prepare(page, folder):
    for guide in (topics, outbreak, halos, streets):
        if page.stem == guide.__name__:
            guide(folder, page.read_text(), np.random.default_rng(1))
