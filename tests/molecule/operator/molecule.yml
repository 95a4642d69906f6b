---
# ansible-runner in a pod as docs/operators.md describes it, with the rights listed there.
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
