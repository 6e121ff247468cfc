# False alarms and power of the test of adding, on the designs that shaped it.
name: adds
design: suites:draw
suite: adds
case:
- Blesch
- Toeplitz
- Strobl 2008
- proxies
- weak factors
- Adler and Painsky
- 2% exposure, 3% positives
- heavy tails
- unequal variance
- 1000 levels
- missing values
- three classes
- 40 groups
- 8 groups
- uneven groups
- censoring by column
- 300 columns, 150 rows
seeds: 200
tests:
- adds
importances: []
job_seconds: 60
