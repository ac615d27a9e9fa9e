"""What each measure and each column of a report's tables means, in a sentence. docs/measures.md has the formulas."""

from gbic_cli.plots.measuring import MEASURE_TITLES

INTERNAL_TITLES = MEASURE_TITLES | {"log10_p": "p", "log10_p_corrected": "Corrected p"}

_INTERNAL = {
    "coherence": "The pattern that fits the cells best, or none.",
    "variance": "The variance of the cells. It is 0 for a constant bicluster.",
    "msr": "The mean squared residue, in the square of the data's unit. It is 0 for an additive pattern.",
    "hv": "The mean squared residue over the variance within rows. It is 0 for an additive pattern.",
    "smsr": "The scaled mean squared residue. It is 0 for a multiplicative pattern.",
    "acv": "The mean absolute correlation of pairs of rows, or of columns if that is greater. 1 is best.",
    "asr": "The mean Spearman correlation of pairs of rows, or of columns if that is greater. 1 is best.",
    "pearson": "The mean Pearson correlation of pairs of rows. 1 is best.",
    "ve": "The mean distance of the standardised rows from their mean. It is 0 for a shift-scale pattern.",
    "vet": "The virtual error of the columns. 0 is best.",
    "mismatch": "The share of symbols that break the pattern that fits best. 0 is best.",
    "log10_p": "The p-value of a bicluster that was named before the data were seen.",
    "log10_p_corrected": "The p-value of a bicluster that was searched for. It allows for every possible submatrix.",
}
_SCORES = {
    "ce_similarity": "The cells that found and planted biclusters share when paired one to one, over those in either.",
    "csi": "How far the found and the planted biclusters agree on which pairs of cells lie together.",
    "rnia_similarity": "The cells that both solutions cover, over those that either does. Splitting does not lower it.",
    "consensus": "The Jaccard indices of the best one-to-one pairs, summed and divided by the larger solution's size.",
    "jaccard_relevance": "How well each found bicluster's cells match its best planted one, on average.",
    "jaccard_recovery": "How well each planted bicluster's cells match its best found one, on average.",
    "prelic_relevance": "How well each found bicluster's rows, and its columns, match those of a planted one.",
    "prelic_recovery": "How well each planted bicluster's rows, and its columns, match those of a found one.",
    "prelic_row_relevance": "How well each found bicluster's rows match those of a planted one. Columns are ignored.",
    "prelic_row_recovery": "How well each planted bicluster's rows match those of a found one. Columns are ignored.",
    "liu_wang": "The share of rows and columns that each found bicluster has in common with its best planted one.",
    "cell_precision": "The share of the found cells that were planted.",
    "cell_recall": "The share of the planted cells that were found.",
    "cell_f1": "The harmonic mean of the precision and the recall of cells.",
    "significant_share": "The share of the found biclusters whose corrected p-value is at most 0.05.",
    "enriched_share": "The share of the found biclusters in which some gene set is enriched.",
}
_OTHERS = {
    "seconds": "The time that a run took. That of a run which was stopped is a lower bound.",
    "cpu_seconds": "The processor time of a run, summed over all cores.",
    "peak_mb": "The most memory that a run held, in MB.",
    "Pattern": "The pattern that was planted, of the rows and of the columns.",
    "Jaccard index": "The cells in both biclusters, over the cells in either. It is 1 if they are the same.",
    "Outcome": "Biclusters are paired one to one. A pair is exact at a Jaccard index of 1, good from 0.5, and poor "
    "below that. A planted bicluster without a partner is missed, and a found one is extra.",
    "Mean": "The mean of the replicates' means. In a score, a run that failed or was stopped counts as 0.",
    "95% from": "The lower end of the mean's 95% confidence interval.",
    "Mean rank": "The algorithm's mean place among the algorithms on one dataset. 1 is best.",
    "Stopped": "The runs that were ended at their limit of time or memory.",
    "Ceiling": "How well any algorithm could do on these datasets.",
    "Chance level": "The score of biclusters that are placed at random.",
    "Difference": "The mean lead of the better algorithm. From and To are the ends of its interval.",
    "Adjusted p": "The p-value, which like the interval allows for all the comparisons of this measure.",
    "Verdict": "A pair is different at the 5% level. An undecided pair may still differ: the replicates are too few.",
    "Agree": "Whether the files hold what was asked, within rounding and chance. A dash marks a line that only "
    "describes, and “cannot tell” one that the cells do not settle.",
}
MEANINGS = {
    **_INTERNAL,
    **{INTERNAL_TITLES[key]: meaning for key, meaning in _INTERNAL.items()},
    **{name: f"{meaning} It runs from 0 to 1." for name, meaning in _SCORES.items()},
    **_OTHERS,
}
