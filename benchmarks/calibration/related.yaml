# The test of being related, on noise of 2 to 1000 levels.
name: related
design: suites:draw
suite: related
case:
- noise alone
- beside strong signal
- 3% positives
- regression
- three classes
- 40 subjects of 10 rows
- the same, not declared
- 40 uneven subjects
- wide, 202 columns
- power on weak factors
- pure interaction
seeds: 100
tests:
- audit
importances: []
job_seconds: 60
