import sys

import pytest

# Only the planted rows vary much, and they are 100 in the planted columns.
FLAT = {"rows": 40, "columns": 10, "numeric": {"range": [0, 100], "decimals": 0}}
FLAT["numeric"]["background"] = {"distribution": "normal", "mean": 10, "std": 2}
STEPS = ["top=15", "binarize=90"]
ONES = """import sys, json
head, *lines = [line.split() for line in open(sys.argv[1])]
rows = [line[0] for line in lines] if sys.argv[2] == "labels" else list(range(1, int(sys.argv[3]) + 1))
columns = [at for at in range(1, len(head)) if lines[0][at] == "1"]
json.dump([dict(rows=rows, cols=columns), dict(rows=rows[:9], cols=columns)], sys.stdout)
"""


def ones(members, **more):
    command = [sys.executable, "-S", "-c", ONES, "{data}", members, "{rows}"]
    return {"command": command, "prepare": STEPS, "filter": {"overlap": "25%"}, **more}


def test_results_on_a_prepared_matrix_refer_to_the_original_rows(study, no_summary):
    algorithms = {
        "built-in": {"use": "bibit", "prepare": STEPS, "filter": {"top": "{count}"}},
        "labels": ones("labels", index_base=1),
        "positions": ones("positions"),
    }
    done = study(algorithms, dataset=FLAT)
    assert done.column("status") == ["ok", "ok", "failed"], done.err
    algorithms["positions"]["index_base"] = 1
    done = study(algorithms, dataset=FLAT)
    assert (done.made, done.column("ce_similarity"), done.column("found")) == (0, ["1.0"] * 3, ["1"] * 3)
    algorithms["labels"]["filter"] = {"min_rows": 2}
    done = study(algorithms, dataset=FLAT)
    assert (done.made, done.column("found")) == (1, ["1", "2", "1"])


def test_a_step_that_the_matrix_refuses_fails_only_its_run(study):
    done = study({"a": {"use": "bibit", "prepare": ["center=rows", "log"]}})
    assert done.column("status") == ["failed"] and "logarithms already" in done.logs[0]


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"prepare": ["zscore"]}, "Write zscore=rows"), ({"filter": {"overlap": 25}}, "such as 0.25 or 25%")],
)
def test_a_faulty_entry_is_refused_before_any_run(study, entry, message):
    done = study({"a": {"use": "bibit", **entry}})
    assert done.status == 2 and message in done.err and f"algorithms.a.{next(iter(entry))}" in done.err
