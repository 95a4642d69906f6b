package selector

import (
	"errors"
	"fmt"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
)

// Pod reads the option pod, which is a pod's name or kind/name.
func Pod(option string) (target.Reference, error) {
	ref := target.Reference{Kind: target.KindPod, Name: ansible.Trim(option)}
	// An item that is no text has become one, as Python prints it.
	if strings.HasPrefix(ref.Name, "{'") || strings.HasPrefix(ref.Name, "[") {
		return target.Reference{}, errors.New("pod takes names, and got a dict or a list in the place of one; " +
			"of another task's result, pass changed_pods")
	}
	if prefix, name, hasKind := strings.Cut(ref.Name, "/"); hasKind {
		kind, ok := target.ParseKind(prefix)
		if !ok {
			return target.Reference{}, fmt.Errorf("pod: %q is not a kind; "+
				"use pod, deploy, sts, ds, rs, job, svc or pvc, and set the namespace apart", prefix)
		}
		ref = target.Reference{Kind: kind, Name: name}
	}
	if ref.Name == "" || strings.Contains(ref.Name, "/") {
		return target.Reference{}, fmt.Errorf("pod: %q is neither a name nor kind/name", option)
	}
	return ref, nil
}

var podSelectors = Option{Name: "label_selectors", Selects: "pod", Example: "app=web"}

// PodsMatching reads the option label_selectors.
func PodsMatching(items []string) (target.Reference, error) {
	_, text, err := podSelectors.Parse(items)
	return target.Reference{Selector: text}, err
}
