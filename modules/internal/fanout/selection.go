package fanout

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/selector"
)

// Selection holds the options that say which containers a task means.
type Selection struct {
	Namespace      string        `option:"namespace,required"`
	Pod            *ansible.List `option:"pod" suggestFor:"name,pod_name,pods"`
	LabelSelectors []string      `option:"label_selectors" suggestFor:"selector,selectors,labels"`
	Container      string        `option:"container" suggestFor:"container_name"`
	AllPods        bool          `option:"all_pods" default:"false"`
	Parallel       int           `option:"parallel" default:"10" suggestFor:"serial"`
	MaxFailures    *int          `option:"max_failures" suggestFor:"max_fail_percentage,max_errors"`
	Wait           bool          `option:"wait" default:"false"`
	WaitTimeout    int           `option:"wait_timeout" default:"120"`
}

// IsForSeveral reports whether the task is written for several pods. Its result then has pods, even if there is only
// one today.
func (o Selection) IsForSeveral() bool { return o.AllPods || o.hasList() }

// IsEmpty reports whether pod is an empty list, so that the task has nothing to do.
func (o Selection) IsEmpty() bool { return o.hasList() && len(o.Pod.Items) == 0 }

func (o Selection) hasList() bool { return o.Pod != nil && !o.Pod.IsSingle }

// NamedPod returns the one pod that the task names, if it uses that without a wait.
func (o Selection) NamedPod() (namespace, pod string, ok bool) {
	if o.IsForSeveral() || o.Wait {
		return "", "", false
	}
	ref, _ := o.reference() // Validate has checked it
	return ansible.Trim(o.Namespace), ref.Name, ref.Kind == target.KindPod
}

// FirstClaim returns the first item of pod that names a claim, or "".
func (o Selection) FirstClaim() string {
	for _, part := range o.split() {
		if ref, _ := part.reference(); ref.Kind == target.KindClaim {
			return part.Subject()
		}
	}
	return ""
}

// split returns a selection for each item of a list in pod. Any other selection is its own only part.
func (o Selection) split() []Selection {
	if !o.hasList() {
		return []Selection{o}
	}
	parts := make([]Selection, len(o.Pod.Items))
	for i, item := range o.Pod.Items {
		parts[i] = o
		parts[i].Pod = &ansible.List{Items: []string{item}, IsSingle: true}
	}
	return parts
}

// Validate makes no API call.
func (o Selection) Validate() error {
	switch {
	case o.Pod != nil && len(o.LabelSelectors) > 0:
		return errors.New("parameters are mutually exclusive: pod|label_selectors")
	case o.Pod == nil && len(o.LabelSelectors) == 0:
		return errors.New("one of the following is required: pod, label_selectors")
	case ansible.Trim(o.Namespace) == "": // a list without one would span the cluster
		return errors.New("namespace must not be empty")
	case o.Parallel < 1:
		return errors.New("parallel must be at least 1")
	case o.MaxFailures != nil && *o.MaxFailures < 0:
		return errors.New("max_failures must not be negative; omit it to try every pod")
	case o.WaitTimeout < 0:
		return errors.New("wait_timeout must not be negative; 0 means no limit")
	}
	for _, part := range o.split() {
		if err := part.validateReference(); err != nil {
			return err
		}
	}
	return nil
}

func (o Selection) validateReference() error {
	ref, err := o.reference()
	if err != nil {
		return err
	}
	if !o.Wait {
		// The server refuses an impossible name at once, and in the words that playbooks know.
		return nil
	}
	if len(validation.IsDNS1123Label(ansible.Trim(o.Namespace))) > 0 {
		return fmt.Errorf("namespace: %q can never exist; a name has up to 63 of a-z, 0-9 and an inner '-'",
			o.Namespace)
	}
	if ref.Kind != "" && len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		return fmt.Errorf("pod: %q can never exist; a name has up to 253 of a-z, 0-9 and an inner '-' or '.'", ref.Name)
	}
	return nil
}

// Subject names the pods as the task does, to follow the word "pod".
func (o Selection) Subject() string {
	if o.hasList() {
		return NamePods(ansible.TrimAll(o.Pod.Items))
	}
	ref, _ := o.reference() // Validate has checked it
	switch ref.Kind {
	case "":
		return "matching " + ref.Selector
	case target.KindPod:
		return ref.Name
	default:
		return ansible.Trim(o.Pod.Items[0])
	}
}

func (o Selection) query(use target.Use) (target.Query, error) {
	ref, err := o.reference()
	if err != nil {
		return target.Query{}, err
	}
	return target.Query{
		Namespace:   ansible.Trim(o.Namespace),
		Reference:   ref,
		Container:   ansible.Trim(o.Container),
		Use:         use,
		AllPods:     o.AllPods,
		Wait:        o.Wait,
		WaitTimeout: ansible.Seconds(o.WaitTimeout),
	}, nil
}

// reference is for a selection without a list.
func (o Selection) reference() (target.Reference, error) {
	if o.Pod == nil {
		return selector.PodsMatching(o.LabelSelectors)
	}
	return selector.Pod(o.Pod.Items[0])
}
