---
# ansible-runner in a pod as docs/operators.md describes it, with the roles of docs/rbac.md.
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
