# Columns computed from others. With part: 0.4 they add, and with blur: 0 they are exact.
name: derived
design: suites:derived
rule:
- obesity flag
- points score
- three of five
- tree of five leaves
- two thresholds
- larger of two
- diversity
- sum of 50
- sum of 200
rows: 500
seeds: 200
tests:
- adds
importances: []
job_seconds: 60
