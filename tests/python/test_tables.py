"""Tables that are easy to misread. Every case holds for every source of its cells."""

import random

import mst_cluster
import pytest
from sources import GRAPHS, TABLES, Stop, outcome, table_of, total

HAMMING, JACCARD = {"metric": "hamming"}, {"metric": "jaccard"}
POINTS, MATRIX = {"points": True}, {"metric": "precomputed"}
ENDS = {"source_column": "a", "target_column": "b"}
STOPS = object()


def stop(*mentions, offers=()):
    """`offers` has each advice, with the total that it gives."""
    return mentions, offers


def assert_case(source, text, settings, right, folder, call=total):
    found = outcome(call, source(table_of(text), folder), settings)
    if not isinstance(right, tuple):
        assert found == pytest.approx(right, rel=1e-5)
        return
    mentions, offers = right
    assert isinstance(found, Stop) and all(it in found.message for it in mentions), found
    pasted = [(advice, STOPS if isinstance(it, Stop) else it) for advice, it in found.pasted]
    offers = [
        (it, value if value is STOPS else pytest.approx(value, rel=1e-4)) for it, value in offers
    ]
    assert len(pasted) == len(offers) and all(it in pasted for it in offers), found


def marks(*listed, **more):
    return {"missing": list(listed)} | more


ALLELES = [
    (
        "FILE,l1,l2,l3,l4 / A,1,2,3,4 / B,1,0,0,4 / C,1,2,3,5",
        stop("`0`", offers=[(marks("0", min_present=0.5), 1), (marks("none"), 3)]),
    ),
    (
        "FILE,l1,l2,l3 / A,1,2,3 / B,1,-1,3 / C,1,2,4",
        stop("`-1`", offers=[(marks("-1"), 1), (marks("none"), 2)]),
    ),
    (
        "id,a,b,c / A,0,2,1 / B,0,-9,1 / C,1,2,1",
        stop("`-9`", offers=[(marks("-9"), 1), (marks("none"), 2)]),
    ),
    ("id,a,b,c / A,0,2,1 / B,0,0,1 / C,1,2,1", 2),
    (
        "id,p1,p2,p3 / s1,A,C,G / s2,A,N,G / s3,T,C,G",
        stop("`N`", offers=[(marks("N"), 1), (marks("none"), 2)]),
    ),
    ("id,p1,p2,p3 / s1,A,C,G / s2,a,c,G / s3,T,C,G", 1),
    (
        "id,p1,p2,p3 / s1,AA,CT,GG / s2,AA,NN,GG / s3,AT,CT,GG",
        stop(offers=[(marks("NN"), 1), (marks("none"), 2)]),
    ),
    ("id,q1,q2,q3 / s1,Y,N,Y / s2,Y,Y,Y / s3,N,N,Y", 2),
    ("id,smokes,kids,pets / s1,True,3,1 / s2,False,3,1 / s3,False,4,1", 2),
    (
        "FILE,l1,l2,l3 / A,1,1,LNF / B,1,1,LNF / C,1,1,LNF / D,1,2,1 / E,1,2,2",
        stop("`LNF`", offers=[(marks("LNF"), 2), (marks("none"), 3)]),
    ),
    (
        "FILE,l1,l2,l3 / A,9f1c,77ab,LNF / B,9f1c,77ab,03de / C,9f1c,c2c2,03de",
        stop("`LNF`", offers=[(marks("LNF"), 1), (marks("none"), 2)]),
    ),
    ("FILE,l1,l2,l3 / A,INF-7,1,1 / B,7,1,1 / C,7,1,2", 1),
]
PLACES = "name,lat,lon / a,60,10 / b,60,11"
GENES = "gene,Length,s1,s2 / g1,900,0,0 / g2,4100,3,4 / g3,1500,6,8"
PATH = "name,A,B,C,D / A,0,4,0,0 / B,4,0,2,0 / C,0,2,0,7 / D,0,0,7,0"
OF_POINTS = [
    *((text, HAMMING, right) for text, right in ALLELES),
    ("id,fp / m1,110010 / m2,110011 / m3,001100", JACCARD, 1.25),
    (
        "id,fp / m1,110010 / m2,110011 / m3,1100",
        JACCARD,
        stop("zeros"),
    ),
    ("id,seq / a,ACGTAC / b,ACGTAA / c,TCGTAA", HAMMING, 2),
    ("id,a,b,c / m1,True,True,False / m2,True,False,False / m3,False,False,True", JACCARD, 1.5),
    (
        "id,low,high / m1,192,1 / m2,128,1 / m3,3,128",
        JACCARD,
        stop(offers=[({"packed_bits": True}, 4 / 3), ({"packed_bits": False}, 0)]),
    ),
    ("id,oak,elm / s1,12,0 / s2,3,5", JACCARD, 0.5),
    ('id,embedding / a,"[1.0, 0.0]" / b,"[4.0, 4.0]"', POINTS, 5),
    ("id,embedding / a,[1. 0.] / b,[4. 4.]", POINTS, 5),
    (PATH, MATRIX, stop("not copies", offers=[(marks("0"), 13), (marks("none"), 0)])),
    (
        "name,A,B,C,D,E / A,0,2,0,6,0 / B,2,0,3,8,5 / C,0,3,0,0,7 / D,6,8,0,0,9 / E,0,5,7,9,0",
        MATRIX,
        stop("not copies", offers=[(marks("0"), 16), (marks("none"), 2)]),
    ),
    ("name,A,B,C,D / A,0,0,0,7 / B,0,0,0,7 / C,0,0,0,7 / D,7,7,7,0", MATRIX, 7),
    ("name,C,A,B / A,5,0,1 / B,3,1,0 / C,0,5,3", MATRIX, 4),
    (
        "name,address,A,B,C / A,1 High St,0,, / B,2 Low St,1,0, / C,3 Mid St,2,5,0",
        MATRIX | {"ignore_columns": [1]},
        3,
    ),
    ("a,b,dist / x,y,1 / y,z,2 / x,z,9 / z,w,4 / x,w,9", MATRIX, stop("edges", offers=[(ENDS, 7)])),
    (
        PLACES,
        POINTS,
        stop(
            "degrees", offers=[({"metric": "haversine"}, 0.0087266), ({"metric": "euclidean"}, 1)]
        ),
    ),
    (
        "id,RA,DEC / a,10,60 / b,11,60",
        {"metric": "haversine"},
        stop(offers=[({"columns": ["DEC", "RA"]}, 0.0087266)]),
    ),
    (
        "Nr,Haus,Breitengrad,Längengrad / 1,17,60,10 / 2,4,60,11",
        {"metric": "haversine"},
        stop("filled in", offers=[({"columns": ["LAT", "LON"]}, STOPS)]),
    ),
    (
        GENES,
        POINTS,
        stop(
            "`Length`",
            offers=[
                ({"columns": ["s1", "s2"]}, 10),
                ({"columns": ["Length", "s1", "s2"]}, 3200.09),
            ],
        ),
    ),
    ("name,length,width,height / a,0,0,0 / b,3,4,0", POINTS, 5),
    (
        "id,x,y,z / a,0,0,1 / b,3,4, / c,6,8,2",
        POINTS | {"columns": ["x", "y", "z"], "ignore_columns": [3]},
        10,
    ),
    (
        "id,x,y,z,t / a,0,0,1, / b,3,4,,1 / c,6,8,2,1",
        POINTS | {"ignore_columns": ["t"]},
        stop("missing", offers=[({"ignore_columns": ["t", "z"]}, 10)]),
    ),
    ("id,t / a,2020-01-01 00:00:00 / b,2020-01-01T00:01:00.5", POINTS | {"columns": ["t"]}, 60.5),
    ("name,x / a,1.5 / b,2 / Total,3.5", POINTS, stop("`Total`")),
]
NAMES = marks("none")
OF_ENDS = [
    ("from,to,cost / A,B,1 / B ,C,2 / A,C,9", 3),
    ("from,to,cost / A,B,1 / B\u00a0,C,2 / A,C,9", 3),
    ("from,to,cost / A,#N/A,1 / C,#N/A,2", stop("`#N/A`")),
    ("from,to,cost / A,#REF!,1 / C,D,2", stop("`#REF!`")),
    ("from,to,cost / A,NULL,1 / C,NULL,2", stop("`NULL`", offers=[(NAMES, 3)])),
    ("from,to,cost / 1,2,1 / 3,NA,2 / 4,NA,2", stop("`NA`", offers=[(NAMES, 5)])),
    ("from,to,cost / ZA,BW,1 / ZA,NA,2", 3),
    ("from,to,cost / A,B,1 / C,,2", stop("missing")),
    (
        "gene,kind,partner,rank / a,x,b,4 / b,y,c,2 / a,x,c,9",
        stop(
            offers=[({"source_column": "gene", "target_column": "partner"}, STOPS), (POINTS, STOPS)]
        ),
    ),
]
UNWEIGHTED = {"weight_column": "none"}
OF_WEIGHTS = [
    ("u,v,length / a,b,100.0 / b,c,2.0 / a,c,9.0", 11),
    ("u,v,oneway,lanes,length / 1,2,True,2,100 / 2,3,False,1,2 / 1,3,True,1,9", 11),
    ("u,v,oneway / 1,2,True / 2,3,False", 2),
    ("u,v,weight / a,b,1 / b,c,", stop("missing", offers=[(UNWEIGHTED, 2)])),
    ("u,v,weight / a,b,1 / b,c,9 km", stop("`9 km`", offers=[(UNWEIGHTED, 2)])),
    (
        "u,v,time,price / a,b,5,6 / b,c,7,8",
        stop(
            offers=[
                ({"weight_column": "time"}, 12),
                ({"weight_column": "price"}, 14),
                (UNWEIGHTED, 2),
            ]
        ),
    ),
    ('u,v,weight / a,b,"1,5" / b,c,"2,25"', 3.75),
]
CASES = OF_POINTS + [(text, {}, right) for text, right in OF_ENDS + OF_WEIGHTS]


@pytest.mark.parametrize(("text", "settings", "right"), CASES, ids=[it[0] for it in CASES])
def test_a_case_holds_for_every_table(text, settings, right, tmp_path, subtests):
    for name, source in TABLES.items():
        with subtests.test(name):
            assert_case(source, text, settings, right, tmp_path)


@pytest.mark.parametrize(("text", "right"), OF_WEIGHTS, ids=[it[0] for it in OF_WEIGHTS])
@pytest.mark.parametrize("source", GRAPHS)
def test_a_case_holds_for_the_attributes_of_a_graph(source, text, right, tmp_path):
    assert_case(GRAPHS[source], text, {}, right, tmp_path)


@pytest.mark.parametrize("source", TABLES)
def test_named_pairs_are_clustered_as_edges(source, tmp_path):
    def groups(data, **settings):
        return mst_cluster.cluster(data, height=1, cpu=True, **settings).tolist()

    data = TABLES[source](table_of("a,b,dist / x,y,1 / y,z,2 / x,z,9 / z,w,4 / x,w,9"), tmp_path)
    for settings in ({}, MATRIX):
        assert outcome(groups, data, settings).pasted == [(ENDS, [0, 1, 1, 2])]


@pytest.mark.parametrize("source", TABLES)
def test_a_nearly_empty_profile_joins_no_unrelated_ones(source, tmp_path, caplog):
    def groups(data, **settings):
        return mst_cluster.cluster(data, height=0, verify=True, **HAMMING, **settings).tolist()

    text = "id,l1,l2,l3,l4 / A,1,1,1,1 / B,1,1,-,- / C,-,-,9,9 / D,9,9,9,9"
    data = TABLES[source](table_of(text), tmp_path)
    found = outcome(groups, data, {})
    assert "`B`, `C`" in found.message and found.pasted == [({"min_present": 0.5}, [0, 0, 1, 1])]
    assert groups(data, min_present=0.75) == [0, -1, -1, 1]
    assert "set aside for too few values: `B`, `C`" in caplog.text


def random_edges(draw):
    count, vertices = draw.randint(4, 30), range(draw.randint(1, 3), 14)
    ends = draw.choice([("source", "target"), ("From", "To"), ("u", "v"), ("gene_a", "gene_b")])
    name = draw.choice([int, int, "n{}".format, "Zürich {}".format, lambda it: 10**12 * it])
    table = {end: [name(draw.choice(vertices)) for _ in range(count)] for end in ends}
    # Distinct weights leave one forest, in whatever order a source lists the edges.
    weights = draw.sample(range(-20, 900), count)
    others = {
        draw.choice(["weight", "Cost", "length", "rating"]): draw.choice(
            [weights, [it / 8 for it in weights]]
        ),
        "kind": [draw.choice(["road", "rail"]) for _ in range(count)],
        "open": [draw.random() < 0.5 for _ in range(count)],
        "year": [draw.randint(1990, 2020) for _ in range(count)],
    }
    return table | dict(
        list(others.items())[:1] + draw.sample(list(others.items())[1:], draw.randint(0, 2))
    )


def random_points(draw, metric):
    count = draw.randint(4, 20)
    cells = {
        "hamming": draw.choice(
            [[1, 2, 3], [0, 1, 2], [0, 1, 5], list("ACGT"), list("ACGTN"), [1, 2, 3, 4, None]]
        ),
        "jaccard": draw.choice([[0, 1], [False, True], [0, 0, 7]]),
    }.get(metric, draw.choice([range(50), [it / 8 for it in range(-99, 99)]]))
    headings = draw.choice(
        [["x", "y", "z"], ["lat", "lon"], ["PC1", "PC2", "PC3", "PC4"], ["p", "q", "class"]]
    )
    table = {it: [draw.choice(cells) for _ in range(count)] for it in headings}
    names = draw.choice([[f"s{it}" for it in range(count)], [1000 + 7 * it for it in range(count)]])
    return {draw.choice(["name", "sample_id"]): names} | table


def spoil(table, draw, headings):
    """Puts into one cell what real tables have."""
    cells = table[draw.choice(headings)]
    row, mark = (
        draw.randrange(1, len(cells)),
        draw.choice([None, "NA", "#N/A", "-", "blank", "7 kg"]),
    )
    if mark is not None:
        cells[:] = [None if it is None else str(it) for it in cells]
    cells[row] = f"{cells[row]} " if mark == "blank" else mark


def forest_of(data, **settings):
    edges = mst_cluster.minimum_spanning_tree(data, cpu=True, **settings).to_pandas()
    if "points" not in settings and edges["weight"].duplicated().any():
        # NetworkX lists the edges in another order, which breaks ties in another way.
        return sorted(set(map(str, [*edges["source"], *edges["target"]]))), sorted(edges["weight"])
    return sorted(
        (*sorted(map(str, (u, v))), float(weight)) for u, v, weight in edges.itertuples(False)
    )


@pytest.mark.parametrize("seed", range(120))
def test_every_source_gives_one_answer_or_all_stop(seed, tmp_path):
    draw = random.Random(seed)
    metric = draw.choice(["edges", "edges", "edges", None, "manhattan", "hamming", "jaccard"])
    table = random_edges(draw) if metric == "edges" else random_points(draw, metric)
    # A graph knows its own ends, so only its attributes are cells.
    are_ends_clean = draw.random() < 0.7
    if draw.random() < 0.4:
        spoil(table, draw, list(table)[2:] if are_ends_clean else list(table)[1:2])
    sources = TABLES | (GRAPHS if metric == "edges" and are_ends_clean else {})
    settings = {} if metric == "edges" else {"points": True, "metric": metric}

    def summarised(found):
        return (
            {str(it): summarised(after) for it, after in found.pasted}
            if isinstance(found, Stop)
            else {"forest": found}
        )

    found = {
        name: outcome(forest_of, it(table, tmp_path), settings, depth=1)
        for name, it in sources.items()
    }
    for name in sources:
        assert summarised(found[name]) == summarised(found["csv"]), (
            name,
            table,
            found[name],
            found["csv"],
        )
