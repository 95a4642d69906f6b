# With -n, on the output of "kubectl get pods --watch": the fewest ready pods that $app had, once it had all $replicas.
[foreach (inputs | select(.metadata.labels.app == $app)) as $pod ({};
  .[$pod.metadata.uid] = ($pod.metadata.deletionTimestamp == null and any($pod.status.conditions[]?; .type == "Ready" and .status == "True"));
  map(select(.)) | length)]
| .[index($replicas):] | min
