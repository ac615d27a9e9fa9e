"""Reading what is known of a matrix's rows or columns: gene sets, an ontology, classes and a network."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, pairwise, zip_longest
from math import inf, nan
from pathlib import Path
from typing import NamedTuple

from gbic_cli.formats.matrices.cells import MISSING, is_number, is_text
from gbic_cli.formats.matrices.dialect import SEPARATORS, common_separator
from gbic_cli.formats.text import folded, numbered_lines, read_text, split_line
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted

Edge = tuple[str, str, float]
Row = tuple[int, list[str]]
# Counts the matrix's rows that some identifiers name. It tells which of a file's columns holds the genes.
Coverage = Callable[[Iterable[str]], int]

# The separator, the titles and the header are told from this many first lines.
SAMPLE_LINES = 200
# More lines than this above a table are taken for rows, so that a ragged file does not lose its start.
MAX_TITLES = 5
_WEIGHT_HEADINGS = ("weight", "combined_score", "score", "confidence")
# STRING's web export and its API name each node twice, by a symbol and by an id.
_STRING_NODES = (
    ("node1", "node2"),
    ("node1_string_id", "node2_string_id"),
    ("preferredname_a", "preferredname_b"),
    ("stringid_a", "stringid_b"),
)
_STRING_HEADER = re.compile(r"# ?(?=node1\b)", re.IGNORECASE)
GAF_FIELDS = 12  # Up to the kind of gene product. The later ones are not used, and may have been cut off.
SYNONYM_GAIN = 2  # Synonyms are less sure than symbols, so they are used only if they name this many times the rows.
MAX_DESCRIPTIONS = 5  # A GMT file has one for each set, or a few if it was joined from several.
_COMMENTS = ("#", "!", "```")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_TERM_ID = re.compile(r"[A-Za-z]+:\d+")
_TERM_IDS = re.compile(rf"{_TERM_ID.pattern}(?:[ ,;|]+{_TERM_ID.pattern})+[ ,;|]*")


class GeneSet(NamedTuple):
    name: str
    members: list[str]


class IdMap(NamedTuple):
    """The columns of a table of identifiers. The cells of one line name the same gene."""

    source: object
    columns: list[list[str]]


class ClassesInOrder(NamedTuple):
    """The class of each sample in turn, from a file that does not name the samples."""

    classes: list[str]


@dataclass(frozen=True)
class Ontology:
    """An ontology, by the ids of its terms.

    `parents` follow is_a and part_of. `current` maps each id, alternative and replaced ones too, to the one in use.
    """

    names: dict[str, str] = field(default_factory=dict)
    parents: dict[str, list[str]] = field(default_factory=dict)
    current: dict[str, str] = field(default_factory=dict)

    def lineage(self, term: str) -> set[str]:
        """Give the term and all its ancestors."""
        seen, waiting = {term}, [term]
        while waiting:
            new = [parent for parent in self.parents.get(waiting.pop(), ()) if parent not in seen]
            seen.update(new)
            waiting += new
        return seen


@dataclass(frozen=True)
class _TextFile:
    """A file that is read once: its first lines, by which its format is told, and the lines after them."""

    path: Path
    first: list[tuple[int, str]]
    later: Iterator[tuple[int, str]]

    @classmethod
    def of(cls, path: Path) -> "_TextFile":
        lines = ((number, line.replace("\xa0", " ")) for number, line in numbered_lines(path) if not line.isspace())
        first, content = [], 0
        for each in lines:
            first.append(each)
            if (content := content + (not each[1].startswith(_COMMENTS))) == SAMPLE_LINES:
                break
        return cls(path, first, lines)

    def has_suffix(self, suffix: str) -> bool:
        return self.path.name.lower().removesuffix(".gz").endswith(suffix)

    def separator(self, candidates: str = SEPARATORS) -> str:
        sample = [line for _, line in self.first if line.strip(candidates + "\n") and not line.startswith(_COMMENTS)]
        return common_separator([line.strip(" \n") for line in sample], candidates, default="\t")

    def rows(self, separator: str, split: Callable[[str, str], list[str]] = split_line) -> Iterator[Row]:
        """Yield each line's number and cells, without comments, empty rows and the cells that spreadsheets append."""
        for number, line in chain(self.first, self.later):
            cells = [] if line.startswith(_COMMENTS) else split(line, separator)
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield number, cells


def _split_at_tabs(line: str, separator: str) -> list[str]:
    """Split a line of a format that has no quoting. Only a spreadsheet's quotes, around a whole cell, are taken off."""
    if separator != "\t" or '"' not in line:
        return split_line(line, separator)
    cells = map(str.strip, line.split("\t"))
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def read_gene_sets(path: Path, coverage: Coverage) -> dict[str, GeneSet]:
    """Read a GAF, a table with a gene and a term on each line, or a GMT file. Lines of one term are joined."""
    file = _TextFile.of(path)
    separator = file.separator("\t;, ")
    rows = file.rows(separator, _split_at_tabs)
    first = list(islice(rows, SAMPLE_LINES))
    declared = file.has_suffix(".gaf") or any("!gaf-version" in line for _, line in file.first)
    if declared or (first and _is_gaf_row(first[-1][1])):
        sets = _gaf_sets(path, chain(first, rows), coverage)
    else:
        # Unlike lists, tuples of text cost the garbage collector nothing.
        lines = [tuple(map(sys.intern, cells)) for _, cells in chain(first, rows) if len(cells) > 1]
        widest = max(map(len, lines[MAX_TITLES:] or lines[-1:]), default=0)
        genes_at = max(range(widest), key=lambda at: (coverage(_field(lines, at)), at)) if 1 < widest <= 3 else 2
        if genes_at < 2:
            sets = _paired_sets([cells for cells in lines if len(cells) <= widest], genes_at, coverage)
        else:
            sets = _gmt_sets(path, lines) if separator != " " else {}
    if not sets:
        raise InputError(
            f"{path} holds no gene set. Give a GAF, a table with a gene and a term on each line, or a GMT file, "
            "whose lines hold a name, a description and genes, separated by tabs"
        )
    return sets


def _field(lines: Iterable[Sequence[str]], at: int) -> Iterator[str]:
    return (cells[at] for cells in lines if len(cells) > at)


def _gmt_sets(path: Path, lines: list[tuple[str, ...]]) -> dict[str, GeneSet]:
    sets: dict[str, GeneSet] = {}
    for term, name, *members in lines:
        if members:
            sets.setdefault(term, GeneSet(name, [])).members.extend(filter(None, members))
    # Many lines under one name, with descriptions that differ, are the rows of some other table.
    if len({(cells[0], cells[1]) for cells in lines if len(cells) > 3}) > MAX_DESCRIPTIONS * max(len(sets), 1):
        raise InputError(
            f"{path} is no GMT file: many of its lines begin with the same word, such as {quoted(lines[-1][0])}. "
            "If it is a table, keep only its columns of genes and of terms"
        )
    return sets


def _paired_sets(lines: list[tuple[str, ...]], genes_at: int, coverage: Coverage) -> dict[str, GeneSet]:
    """Take a gene, a term and perhaps the term's name from each line. A cell may list several terms by their ids."""
    sets: dict[str, GeneSet] = {}
    heading = lines[0][1 - genes_at]
    is_header = not coverage([lines[0][genes_at]]) and heading not in _field(lines[1:], 1 - genes_at)
    for cells in lines[is_header:]:
        gene, terms = cells[genes_at], cells[1 - genes_at]
        if gene and terms not in MISSING:
            for term in _TERM_ID.findall(terms) if _TERM_IDS.fullmatch(terms) else [terms]:
                if term not in sets:
                    sets[term] = GeneSet("".join(cells[2:]), [])
                sets[term].members.append(gene)
    return sets


def _is_gaf_row(cells: list[str]) -> bool:
    return len(cells) >= GAF_FIELDS and cells[8] in ("P", "F", "C") and _TERM_ID.fullmatch(cells[4]) is not None


def _gaf_sets(path: Path, rows: Iterable[Row], coverage: Coverage) -> dict[str, GeneSet]:
    """Read a GO Annotation File, without the lines that say NOT.

    Genes go by their symbols, by their ids or by their synonyms too, whichever name more of the matrix's rows.
    """
    genes: dict[tuple[str, str], str] = {}
    annotated: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for count, (number, cells) in enumerate(rows):
        if not _is_gaf_row(cells):
            if genes or count >= MAX_TITLES:
                wanted = "GAF's fields, with a term's id as the 5th and P, F or C as the 9th"
                raise InputError(f"{path}, line {number}: expected {wanted}, but found {quoted(cells, 120)}")
            continue
        gene = sys.intern(cells[1]), sys.intern(cells[2])
        genes[gene] = cells[10]
        if "NOT" not in cells[3].upper().replace(" ", "").split("|"):
            annotated[cells[4]].append(gene)
    symbols = {symbol for _, symbol in genes}
    owners = Counter(name for _, name in {(gene[1], name) for gene in genes for name in genes[gene].split("|")})
    # A synonym that several genes have, or that is another's symbol, does not tell which is meant.
    sound = {name for name, count in owners.items() if name and count == 1} - symbols
    namings = [
        {gene: [gene[1]] for gene in genes},
        {gene: [gene[0]] for gene in genes},
        {gene: [gene[1], *filter(sound.__contains__, synonyms.split("|"))] for gene, synonyms in genes.items()},
    ]
    scores = [coverage(chain.from_iterable(each.values())) for each in namings]
    scores[2] //= SYNONYM_GAIN
    names = namings[scores.index(max(scores))] if any(scores) else namings[2]
    return {term: GeneSet("", [name for gene in held for name in names[gene]]) for term, held in annotated.items()}


def read_ontology(path: Path) -> Ontology:
    """Read the terms of an OBO file."""
    ontology = Ontology()
    for stanza in re.split(r"^[ \t]*(?=\[\w+\])", read_text(path), flags=re.MULTILINE):
        term = re.search(r"^id: *(\S+)", stanza, re.MULTILINE)
        if not stanza.startswith("[Term]") or not term:
            continue
        name = re.search(r"^name: *(.*\S)", stanza, re.MULTILINE)
        replaced = re.search(r"^replaced_by: *(\S+)", stanza, re.MULTILINE)
        ontology.names[term[1]] = name[1] if name else ""
        ontology.parents[term[1]] = re.findall(r"^(?:is_a:|relationship: *part_of) *(\S+)", stanza, re.MULTILINE)
        for alias in (term[1], *re.findall(r"^alt_id: *(\S+)", stanza, re.MULTILINE)):
            ontology.current[alias] = (replaced or term)[1]
    if not ontology.names:
        raise InputError(f"{path} holds no [Term]. An ontology must be in OBO format, such as go-basic.obo")
    return ontology


def _table(file: _TextFile, line_holds: str) -> tuple[list[Row], Iterator[Row]]:
    """Give a sample of rows that starts below the titles, and the rows after it."""
    later = file.rows(file.separator())
    rows = list(islice(later, SAMPLE_LINES))
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    if not widths:
        raise InputError(f"{file.path} has no line with two cells. Each line holds {line_holds}")
    usual = widths.most_common(1)[0][0]
    titles = next(
        at for at, (_, cells) in enumerate(rows) if len(cells) == usual or at == MAX_TITLES or _is_pair(cells)
    )
    return rows[titles:], later


def _is_pair(cells: list[str]) -> bool:
    return len(cells) > 1 and not any(" " in cell for cell in cells[:2])


def read_id_map(path: Path) -> IdMap:
    """Read a table in which each line holds several names of one gene."""
    rows = [cells for _, cells in chain(*_table(_TextFile.of(path), "two names of one gene"))]
    # pandas writes 7157.0 in a column of numbers that has gaps.
    plain = ([cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell for cell in row] for row in rows)
    return IdMap(path, [list(column) for column in zip_longest(*plain, fillvalue="")])


def read_classes(path: Path, column: str | None = None) -> list[tuple[str, str]] | ClassesInOrder:
    """Read (label, class) pairs, or a CLS file. `column` is the heading of the classes in a wider table."""
    file = _TextFile.of(path)
    words = [(number, re.findall(r'#|[^\s,;#"]+', line)) for number, line in file.first if not line.startswith("```")]
    words = [(number, cells) for number, cells in words if cells]
    for at, ((_, counts), (_, names)) in enumerate(pairwise(words[: MAX_TITLES + 2])):
        if len(counts) == 3 and all(map(str.isdecimal, counts)) and counts[2] == "1" and names[0] == "#":
            later = ((number, line.split()) for number, line in file.later)
            return _cls_classes(path, [*words[at:], *later])
    if words and words[0][1] == ["#", "numeric"]:
        raise InputError(f"{path}, line {words[0][0]}: it holds a numeric phenotype. Give a CLS file of classes")
    rows = list(chain(*_table(file, "a label and its class")))
    headings, widest = rows[0][1], max(len(cells) for _, cells in rows)
    if len(headings) == widest - 1:  # R leaves out the corner.
        headings = ["", *headings]
    at, wanted, names = 1, folded(column or "class"), list(map(folded, headings))
    if wanted in names:
        at, rows = names.index(wanted), rows[1:]
    elif column is not None or widest > 2:
        raise InputError(
            f"{path} has the columns {quoted(headings, 200)}. Name the one with the classes by --class-column"
        )
    label = int(at == 0)
    return [(cells[label], cells[at]) for _, cells in rows if len(cells) > max(at, label) and cells[at] not in MISSING]


def _cls_classes(path: Path, lines: list[Row]) -> ClassesInOrder:
    """Read GSEA's CLS: the counts of samples and of classes, `#` and the classes' names, and each sample's class."""
    (start, counts), (named_on, (_, *names)), *rest = lines
    given = [word for _, words in rest for word in words]
    kinds = list(dict.fromkeys(given))
    if (len(given), len(names)) != (int(counts[0]), int(counts[1])) or len(kinds) > len(names):
        raise InputError(
            f"{path}, line {start} announces {counts[0]} samples in {counts[1]} classes, and the lines below name "
            f"{len(names)} classes and list {len(given)} samples in {len(kinds)}. A name may hold no space"
        )
    if set(kinds) <= set(names):
        return ClassesInOrder(given)
    if set(kinds) <= set(map(str, range(len(names)))) and kinds != list(map(str, range(len(kinds)))):
        raise InputError(
            f"{path}, line {rest[0][0]}: the classes' numbers first appear in the order {' '.join(kinds)}. GSEA gives "
            f"the names on line {named_on} in that order, and GenePattern from 0 up. Write the names in their place"
        )
    return ClassesInOrder([names[kinds.index(word)] for word in given])


def _sif_edges(file: _TextFile) -> list[Edge]:
    """Read Cytoscape's SIF: a node, a kind of interaction and its targets. If it has a tab, only tabs separate."""
    lines = [*file.first, *file.later]
    separator = "\t" if any("\t" in line.strip() for _, line in lines) else file.separator(" ;,")
    edges: list[Edge] = []
    for number, cells in _TextFile(file.path, lines, iter(())).rows(separator, _split_at_tabs):
        if len(cells) == 2 and edges:
            wanted = "a node, an interaction and its targets"
            raise InputError(f"{file.path}, line {number}: expected {wanted}, but found {quoted(cells)}")
        edges += ((sys.intern(cells[0]), sys.intern(target), 1.0) for target in cells[2:] if target)
    if not edges:
        raise InputError(f"{file.path} holds no edge. A SIF line is a node, an interaction and its targets")
    return edges


def read_edges(path: Path, coverage: Coverage) -> list[Edge]:
    """Read two nodes and an optional weight from each line, STRING's tables, or Cytoscape's SIF.

    In a file without weights a header cannot be told from an edge, so it is returned as one.
    """
    file = _TextFile.of(path)
    if file.has_suffix(".sif"):
        return _sif_edges(file)
    file.first[:] = [(number, _STRING_HEADER.sub("", line)) for number, line in file.first]
    rows, later = _table(file, "two nodes and, optionally, a weight")
    widest = max(len(cells) for _, cells in rows)
    headings = [[cell.lower() for cell in cells] for _, cells in rows[:2]]
    named = [(top, line.index(name)) for name in _WEIGHT_HEADINGS for top, line in enumerate(headings) if name in line]
    if widest > 3 and not named:
        raise InputError(f"{path} has {widest} columns. Keep the two nodes and the weight, or head that one `weight`")
    unnamed_header = len(headings[0]) > 2 and is_text(headings[0][2])
    top, at = named[0] if named and widest > 2 else (0 if unnamed_header else -1, 2)
    one, two = [field for field in range(3) if field != at][:2]
    if pairs := [tuple(map(headings[top].index, pair)) for pair in _STRING_NODES if set(pair) <= set(headings[top])]:
        one, two = max(pairs, key=lambda pair: coverage(_field((cells for _, cells in rows[top + 1 :]), pair[0])))
    edges = []
    for number, cells in chain(rows[top + 1 :], later):
        weight = _weight(cells[at]) if len(cells) > at else 1.0
        fits = len(cells) == 2 if widest == 2 else len(cells) > max(at, one, two)
        if not (fits and cells[one] and cells[two] and 0 <= weight < inf):
            wanted = "two nodes and a weight of 0 or more" if widest > 2 else "two nodes"
            raise InputError(f"{path}, line {number}: expected {wanted}, but found {quoted(cells)}")
        edges.append((sys.intern(cells[one]), sys.intern(cells[two]), weight))
    return edges


@lru_cache(maxsize=4096)
def _weight(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-")) if is_number(cell) else nan
