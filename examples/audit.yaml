# The audit of a table, here a generated one. Every option of `rfbias audit --help` works under
# `audit:`, with underscores for hyphens. Paths are relative to the working folder.
audit:
  file: examples/patients.csv
  target: readmitted
  out: results/audit
  # The column that names a subject or site with several rows, so that they stay together.
  group: ""
  # Columns to hold fixed in both questions, such as [age, sex].
  adjust: []
  # If the target is a length of follow-up, the column that says whether its event was seen.
  event: ""
  # Columns to leave out, such as those known only after the target.
  drop: []
  # Integer codes that are categories.
  categorical: []
  # Levels with an order, such as {stage: [I, II, III]}.
  ordered: {}
  # Columns to judge as one, such as {region: [region_*]}.
  together: {}
  # The share of "matters" verdicts that may be false.
  fdr: 0.05
  seed: 0
