# Designs from insurance, surveys and medicine.
name: fresh
design: suites:draw
suite: fresh
case:
- insurance claims
- questionnaire
- ratio and threshold
seeds: 100
tests:
- adds
importances: []
job_seconds: 60
