---
# What a run writes to the log and shows as progress, and what it never does.
scenario:
  name: logging
