# A boosted risk score beside a real table's columns. Give your own file and target.
name: risk
design: suites:scored_risk
file: ../examples/patients.csv
target: readmitted
rows: 500
seeds: 200
tests:
- adds
importances: []
job_seconds: 60
