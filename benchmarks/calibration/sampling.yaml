# Sampling weights, exposures, late entry and matched sets.
name: sampling
design: suites:draw
suite: sampling
case:
- weights by columns
- weights by columns, two classes
- informative weights
- informative weights, two classes
- informative weights, grouped
- matched pairs
- matched sets of four
- Poisson counts
- rare counts
- overdispersed counts
- overdispersed counts, 100 rows
- late entry
- start/stop rows
- start/stop rows, grouped
seeds: 400
tests:
- audit
- adds
importances: []
job_seconds: 60
