---
# Each way to install, into an empty home folder outside the checkout, with all three modules. Needs "make dist".
scenario:
  test_sequence: [create, prepare, converge, idempotence, verify, destroy]
