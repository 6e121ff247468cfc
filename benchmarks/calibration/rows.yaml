# Rows that depend on each other, or only look so. Nothing is declared.
name: rows
design: suites:draw
suite: rows
case:
- autocorrelation 0.8
- autocorrelation 0.4
- random walks
- random walks of 60 rows
- shuffled, with a date
- oversampled
- subjects with an ID
- subjects under another name
- subjects known by their traits
- subjects known by their order
- sorted by class
- sorted by target
- sorted by x
- sorted by ward
- chance repeats
- factors with effects
seeds: 40
tests:
- audit
importances: []
job_seconds: 60
