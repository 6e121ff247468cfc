# Many more columns than rows.
name: wide
design: suites:draw
suite: wide
case:
- Degenhardt
- a pure pair in 1000
seeds: 10
tests:
- audit
importances: []
job_seconds: 60
