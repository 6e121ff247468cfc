# A real table's columns under a simulated target. Give your own file and target.
name: table
design: suites:simulated_target
file: ../examples/patients.csv
target: readmitted
seeds: 200
tests:
- adds
importances: []
job_seconds: 60
