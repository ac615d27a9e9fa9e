description: Three built-in algorithms, as noise in the biclusters grows. All values are ours.
seed: 1
replicates: 5

dataset:
  rows: 150
  columns: 40
  numeric:
    range: [-100, 100]
    decimals: 1

biclusters:
  count: 3
  rows: {distribution: uniform, min: 30, max: 40}
  columns: 10
  patterns: [constant]
  range: [50, 60]         # high enough to stand out as ones when the data is cut at a threshold
  disjoint: both

quality:
  deviation: 40

grid:
  quality.noise.biclusters: [0, 0.05, 0.1, 0.2]

algorithms:
  cheng-church:
    use: cheng-church
    params: {count: "{count}"}
    grid: {delta: [5, 50]}
  bibit:
    use: bibit
    params: {threshold: 30, min_rows: 25, min_columns: 10}
  coherent:
    use: coherent
    params: {coherence: constant}
