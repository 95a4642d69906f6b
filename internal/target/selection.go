package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Selection holds the options that say which containers a task means.
type Selection struct {
	Namespace      string   `option:"namespace,required"`
	Pod            *string  `option:"pod"`
	LabelSelectors []string `option:"label_selectors"`
	Container      string   `option:"container"`
	AllPods        bool     `option:"all_pods" default:"false"`
	Parallel       int      `option:"parallel" default:"10"`
	Wait           bool     `option:"wait" default:"false"`
	WaitTimeout    int      `option:"wait_timeout" default:"120"`
}

// Validate makes no call.
func (o Selection) Validate() error {
	switch {
	case o.Pod != nil && len(o.LabelSelectors) > 0:
		return errors.New("parameters are mutually exclusive: pod|label_selectors")
	case o.Pod == nil && len(o.LabelSelectors) == 0:
		return errors.New("one of the following is required: pod, label_selectors")
	case tidy(o.Namespace) == "": // a list without one would span the cluster
		return errors.New("namespace must not be empty")
	case o.Parallel < 1:
		return errors.New("parallel must be at least 1")
	case o.WaitTimeout < 0:
		return errors.New("wait_timeout must not be negative; 0 means no limit")
	}
	ref, err := o.reference()
	switch {
	case err != nil || !o.Wait: // without a wait, the server's answer comes at once and is the one that playbooks know
		return err
	case len(validation.IsDNS1123Label(tidy(o.Namespace))) > 0:
		return fmt.Errorf("namespace: %q can never exist; a name has up to 63 of a-z, 0-9 and an inner '-'", o.Namespace)
	case ref.kind != nil && len(validation.IsDNS1123Subdomain(ref.name)) > 0:
		return fmt.Errorf("pod: %q can never exist; a name has up to 253 of a-z, 0-9 and an inner '-' or '.'", ref.name)
	}
	return nil
}

// Subject names the pods as the task does, to follow the word "pod".
func (o Selection) Subject() string {
	ref, _ := o.reference() // Validate has checked it
	switch ref.kind {
	case nil:
		return "matching " + ref.selector
	case podKind:
		return ref.name
	default:
		return tidy(*o.Pod)
	}
}

// tidy drops what a value brings along from a file, or from another task's stdout.
func tidy(value string) string { return strings.TrimSpace(strings.TrimPrefix(value, "\uFEFF")) }

type kind struct{ name, group, short string }

var (
	podKind     = &kind{"Pod", "", "po"}
	deployment  = &kind{"Deployment", "apps", "deploy"}
	statefulSet = &kind{"StatefulSet", "apps", "sts"}
	daemonSet   = &kind{"DaemonSet", "apps", "ds"}
	replicaSet  = &kind{"ReplicaSet", "apps", "rs"}
	job         = &kind{"Job", "batch", "job"}
	service     = &kind{"Service", "", "svc"}
)

func (k *kind) resource() string { return strings.ToLower(k.name) + "s" }

// parseKind takes what kubectl does: "deploy", "Deployments", "deployment.apps" and "deployments.v1.apps".
func parseKind(written string) *kind {
	name, group, _ := strings.Cut(strings.ToLower(written), ".")
	for _, k := range []*kind{podKind, deployment, statefulSet, daemonSet, replicaSet, job, service} {
		if slices.Contains([]string{k.short, strings.ToLower(k.name), k.resource()}, name) && slices.Contains([]string{"", k.group, "v1." + k.group}, group) {
			return k
		}
	}
	return nil
}

// reference is an object, or without a kind a label selector.
type reference struct {
	kind           *kind
	name, selector string
}

func (o Selection) reference() (reference, error) {
	if o.Pod == nil {
		return parseSelectors(o.LabelSelectors)
	}
	ref := reference{kind: podKind, name: tidy(*o.Pod)}
	if written, name, ok := strings.Cut(ref.name, "/"); ok {
		if ref.kind, ref.name = parseKind(written), name; ref.kind == nil {
			return ref, fmt.Errorf("pod: %q is not a kind; use pod, deploy, sts, ds, rs, job or svc, and set the namespace apart", written)
		}
	}
	if ref.name == "" || strings.Contains(ref.name, "/") {
		return ref, fmt.Errorf("pod: %q is neither a name nor kind/name", *o.Pod)
	}
	return ref, nil
}

func parseSelectors(items []string) (reference, error) {
	terms := make([]string, len(items))
	for i, item := range items {
		if terms[i] = tidy(item); terms[i] == "" {
			return reference{}, errors.New("label_selectors has an empty item, which would match every pod")
		}
	}
	ref := reference{selector: strings.Join(terms, ",")}
	if _, err := labels.Parse(ref.selector); err != nil {
		return ref, fmt.Errorf("label_selectors: %q is not a selector like app=web: %w", ref.selector, err)
	}
	return ref, nil
}
