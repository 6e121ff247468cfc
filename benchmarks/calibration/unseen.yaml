# Designs written to break the test of adding.
name: unseen
design: suites:draw
suite: unseen
case:
- tariff
- length of stay
- calendar
- doctors in hospitals
- delivery
- registry
- vegetation
- clearance
- gene panel
- wells
seeds: 40
tests:
- adds
importances: []
job_seconds: 60
