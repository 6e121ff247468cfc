# Effects with no average slope.
name: blind
design: suites:draw
suite: blind
case:
- slope by site, correlation 0
- slope by site, correlation 0.6
- slope by a band, correlation 0
- slope by a band, correlation 0.6
- sign of three, correlation 0
- sign of three, correlation 0.6
seeds: 100
tests:
- adds
importances: []
job_seconds: 60
