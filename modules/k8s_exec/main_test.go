package main

import (
	"testing"

	"ferry.kube/modules/internal/doccheck"
)

func TestDocumentation(t *testing.T) { doccheck.Agree[options](t, "k8s_exec") }
