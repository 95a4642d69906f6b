#!/bin/sh
# Stands in for the upgrade of node $1: notes the cordons and the node's pods in the file $2, and restarts the kubelet.
set -e
cordons=$(kubectl get nodes --output 'jsonpath={range .items[*]}{.spec.unschedulable},{end}')
pods=$(kubectl get pods --all-namespaces --field-selector "spec.nodeName=$1" \
  --output 'jsonpath={.items[*].metadata.labels.app}')
echo "$1 $cordons $pods" >>"$2"
"$FERRY_TEST_CLUSTER" signal "$1" kubelet KILL
