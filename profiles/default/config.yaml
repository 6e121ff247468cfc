# Snakemake applies this by itself. Results are right without it; it only spares work.

# Paths already carry a hash of the settings and the code, so a reinstall need not re-run anything.
rerun-triggers: [mtime]
# Files appear whole or not at all, so a job that outlived a killed run has not worked in vain.
ignore-incomplete: true
scheduler: greedy
# rfbias locks the results' folder itself, and its lock ends with a killed run.
nolock: true
