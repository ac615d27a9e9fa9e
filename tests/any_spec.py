"""The Hypothesis strategy that ranges over the whole spec schema. The generator refuses some of what it makes."""

from hypothesis import strategies as st

from gbic_cli.model.patterns import PATTERNS

RANGES = [
    (-100, 100),
    (0, 100),
    (1, 5),
    (0, 1),
    (-1, 1),
    (-3, 3),
    (50, 100),
    (-90, -10),
    (-1, 60),
    (-(10**6), 10**6),
    (10**8, 10**8 + 3),
    (-(10**13), 10**13),
]
ALPHABETS = [
    2,
    3,
    5,
    12,
    300,
    ["low", "middling", "a rather long symbol", "NA", "é"],
    ["yes", "01", "1.10", 'q"]]', "b\\", "größer als sieben", "-"],
    ['a"', "]],", ",", "\\", "],[", "Data"],
]
NUMERIC = [(kind.rows, kind.columns) for kind in PATTERNS]
SYMBOLIC = [(kind.rows, kind.columns) for kind in PATTERNS if kind.symbolic]
PLAIDS = ["additive", "multiplicative", "interpolated", "last", "coherent"]
COUNTS = ("poisson", "negative_binomial", "discrete")
one_of = st.sampled_from


@st.composite
def mostly(draw, usual, *others):
    return draw(st.one_of(*others)) if draw(st.integers(0, 9)) >= 7 else usual


def some(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def distributions(low, high):
    middle, width = (low + high) / 2, high - low
    named = [
        {"distribution": "normal", "mean": middle, "std": width / 6},
        {"distribution": "normal", "mean": high, "std": width / 3},
        {"distribution": "normal", "mean": middle, "std": 0},
        {"distribution": "uniform", "min": low, "max": middle + 0.5},
        {"distribution": "empirical", "quantiles": [low, low, middle, high]},
        {"distribution": "constant", "value": high},
    ]
    if low <= 1 and high >= 3:
        named += [
            {"distribution": "poisson", "mean": 2},
            {"distribution": "negative_binomial", "mean": 2, "dispersion": 0.5},
            {"distribution": "lognormal", "mean": 0.5, "std": 0.7},
        ]
    if width < 12:
        named.append({"distribution": "discrete", "probabilities": [0.5, *[0] * (width - 1), 0.5]})
    return one_of(named)


def structures(drawn, width, symbols):
    """The keys of a structure that suit these draws. Effects are mild, since they must keep to the range."""
    keys = {}
    if drawn["distribution"] != "constant":
        keys["factors"] = one_of([{"rank": 2, "strength": "40%"}, {"strength": [0.7, 0, 0.3]}, {"strength": 0.9}])
        keys |= {} if "density" in drawn else {"autocorrelation": one_of([0.8, -0.3, 0.999])}
    if not symbols and drawn["distribution"] not in COUNTS:
        shifts = [{"distribution": "normal", "mean": 0, "std": width / 200}, {"min": -width / 100, "max": 0}]
        scales = [{"distribution": "empirical", "quantiles": [0.98, 1, 1]}, {"distribution": "constant", "value": 1}]
        keys |= dict.fromkeys(("row_effects", "column_effects"), some(shift=one_of(shifts), scale=one_of(scales)))
    return some(**keys)


observations = some(
    dispersion=one_of([0, 0.4, 20]),
    library_size=one_of([{"distribution": "lognormal", "mean": 0, "std": 0.5}, {"min": 0, "max": 2}]),
    dropout=one_of(["20%", 1, {"midpoint": 2}, {"midpoint": 0.5, "steepness": 3}]),
)


@st.composite
def backgrounds(draw, low, high, alphabet=None):
    def one():
        drawn = dict(draw(distributions(low, high)))
        if alphabet and "value" in drawn:
            drawn["value"] = alphabet[-1]
        fills = one_of(["missing", alphabet[0] if alphabet else low])
        drawn |= draw(mostly({}, some({"density": one_of([0, 0.02, 0.5, "90%"])}, fill=fills)))
        return drawn | draw(mostly({}, structures(drawn, high - low, alphabet)))

    def several():
        first = one()
        return [first, first if first["distribution"] in COUNTS else "uniform", *draw(one_of([[], ["missing"]]))]

    return draw(one_of([lambda: "uniform", one, one, one, lambda: "missing", several]))()


@st.composite
def patterns(draw, pairs, width=1):
    rows, columns = draw(one_of(pairs))
    options = {}
    if columns == "order_preserving":
        options |= {"time_profile": one_of(["random", "increasing", "decreasing"]), "reversed": one_of([0, 0.3, 1])}
    if rows in ("additive", "shift_scale"):
        options["shift"] = one_of(
            [{"distribution": "normal", "mean": 0, "std": width / 8}, {"min": 0, "max": width / 3}]
        )
    if rows in ("multiplicative", "shift_scale"):
        options["scale"] = one_of([{"distribution": "normal", "mean": 0.5, "std": 1}, {"min": 0.5, "max": 2}])
    return {"rows": rows, "columns": columns} | draw(some(**options))


def sizes(most):
    return st.one_of(
        st.integers(1, most),
        st.integers(2, most).map(lambda size: {"distribution": "uniform", "min": max(2, size - 3), "max": size}),
        st.integers(3, most).map(lambda size: {"distribution": "normal", "mean": size, "std": 1}),
        one_of(["15%", "20%"]),
    )


@st.composite
def with_options(draw, entry, dataset, alone):
    """An entry of `biclusters`, at times with a place, a lag, an effect or maximality."""
    options = [{"maximal": True}]
    if "numeric" not in dataset or "symbolic" not in dataset:
        runs = st.builds(lambda first, length: [*range(first, first + length)], st.integers(0, 5), st.integers(2, 5))
        places = [some({"at": some({"rows": st.permutations([0, 3, 4, 9]) | runs, "columns": runs})})]
        places += [some({"checkerboard": some({"rows": st.integers(1, 4), "columns": st.integers(2, 3)})})] * alone
        if place := draw(mostly(None, st.none(), *places)):
            entry = {key: value for key, value in entry.items() if key not in ("count", "rows", "columns")} | place
        if "checkerboard" not in entry:
            options += [{"lag": 2, "contiguous": True}, {"lag": 1, "contiguous": True, "maximal": True}]
    if "symbolic" not in dataset and not any(word in str(dataset) for word in ("missing", "density")):
        low, high = dataset["numeric"]["range"]
        small = {"values": "uniform", "range": [-max(1, (high - low) // 300), 0]}
        small |= draw(some(damping=one_of([0.3, "100%"])))
        options += [small | {"effect": "add"}, small | {"effect": "multiply", "range": [0.5, 1]}] * 2
    return entry | draw(mostly({}, one_of(options)))


@st.composite
def specs(draw, scale=1, types=("numeric", "numeric", "symbolic", "numeric symbolic")):
    """`scale` multiplies the sides of the matrix, which makes room for more biclusters at the cost of time."""
    types = draw(one_of(types)).split()
    dataset = {"rows": scale * draw(st.integers(12, 45)), "columns": scale * draw(st.integers(12, 36))}
    planted = {
        "count": draw(one_of([3, 0, 1, 2, 4, 5, 7])),
        "rows": draw(sizes(5 + 3 * scale)),
        "columns": draw(sizes(4 + 2 * scale)),
    }
    planted |= draw(
        some(contiguous=st.booleans(), disjoint=mostly("cells", one_of(["rows", "columns", "both", "none"])))
    )
    rates = st.one_of(one_of([0, 0.1, "25%"]), some(background=one_of([0.05, 0.3]), biclusters=one_of([0.01, "33.3%"])))
    quality = draw(some(missing=rates, noise=rates, errors=rates, deviation=mostly(1, one_of([0, 0.5, 2]))))
    parts = {}
    if "numeric" in types:
        low, high = draw(one_of(RANGES))
        dataset["numeric"] = {
            "range": [low, high],
            "decimals": draw(one_of([2, 0, 0, 1, 6] if high < 10**9 else [0])),
            "background": draw(backgrounds(low, high)),
        }
        planted |= draw(mostly({}, some(range=one_of([[low, low], [low, (low + high) // 2]]))))
        planted["values"] = draw(mostly("uniform", st.just("background"), distributions(low, high)))
        quality["jitter"] = draw(mostly(0, one_of([0.3, (high - low) / 4])))
        if low >= 0 and "symbolic" not in types and draw(st.booleans()):
            dataset["observe"] = draw(observations)
        parts["numeric"] = patterns(NUMERIC, high - low)
    if "symbolic" in types:
        alphabet = draw(one_of(ALPHABETS))
        symbols = [str(position) for position in range(alphabet)] if isinstance(alphabet, int) else alphabet
        dataset["symbolic"] = {"alphabet": alphabet, "background": draw(backgrounds(0, len(symbols) - 1, symbols))}
        planted |= draw(mostly({}, some(symbols=one_of([symbols[-1:], symbols[::-2]]), values=st.just("background"))))
        parts["symbolic"] = patterns(SYMBOLIC)
    if len(types) == 2:
        dataset |= draw(some(numeric_share=one_of([0.3, "70%", 0, 1])))
        entries = st.one_of(some(parts), patterns(SYMBOLIC), *(some({kind: own}) for kind, own in parts.items()))
    else:
        entries = parts[types[0]]
    planted["patterns"] = draw(st.lists(entries, min_size=1, max_size=3))
    entries = [planted]
    for _ in range(draw(mostly(0, one_of([1, 2])))):
        entries.append(planted | {"count": 1, "contiguous": draw(st.booleans()), "patterns": planted["patterns"][::-1]})
    entries = [draw(with_options(entry, dataset, len(entries) == 1)) for entry in entries]
    shared = one_of([1, 2, "50%", "70%", "100%"])
    overlap = draw(
        some(
            {"plaid": one_of(PLAIDS)},
            share=one_of([0.4, "75%", 1]),
            max_layers=st.integers(2, 4),
            layout=one_of(["core", "chain"]),
        )
    ) | draw(st.one_of(some(rows=shared, columns=shared), some(cells=one_of([0.25, "40%", 1]))))
    overlap = {"plaid": overlap["plaid"]} if planted.get("disjoint") == "none" else overlap
    overlap = None if any("lag" in entry for entry in entries) else overlap
    seed = draw(st.integers(0, 2**64 - 1))
    return {
        "seed": seed,
        "dataset": dataset,
        "biclusters": entries if len(entries) > 1 else entries[0],
        "overlap": draw(one_of([overlap, None, overlap])),
        "quality": quality,
    }


@st.composite
def specs_on_files(draw):
    """A spec that plants into real.npy, and the spec of the matrix to save there."""
    spec = draw(specs(types=["numeric"]))
    dataset = dict(spec["dataset"])
    kept = {"observe": dataset.pop("observe")} if "observe" in dataset else {}
    if draw(st.booleans()):
        kept["numeric"] = {key: dataset["numeric"][key] for key in ("range", "decimals")}
    on_file = {"file": "real.npy", "shuffle": draw(one_of([False, "rows", "columns", "cells"]))} | kept
    return spec | {"dataset": on_file}, {"dataset": dataset, "biclusters": {"count": 0}}
