package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

// need is a right, beyond those of a plain drain, and the option that calls for it.
type need struct {
	kube.Right
	option string
	pod    *account
}

func (n need) writes() bool { return n.Verb == "patch" || n.Verb == "delete" }

// everywhere is the right for all objects of the kind.
func (n need) everywhere() kube.Right {
	return kube.Right{Verb: n.Verb, Group: n.Group, Resource: n.Resource}
}

func needsOf(a *account, o Options) (needs []need) {
	pod := a.pod
	add := func(option, verb, group, resource, name string) {
		needs = append(needs, need{kube.Right{Verb: verb, Group: group, Resource: resource, Namespace: pod.Namespace, Name: name}, option, a})
	}
	if o.DisableEviction && o.affects(pod) {
		add("disable_eviction", "delete", "", "pods", pod.Name)
	}
	surges := o.Surge && maySurge(pod)
	if surges {
		if kube.DeploymentOf(pod) == "" {
			add("surge", "get", "apps", "replicasets", kube.ControllerOf(pod).Name)
		}
		add("surge", "get", "apps", "deployments", kube.DeploymentOf(pod))
		add("surge", "patch", "apps", "deployments", kube.DeploymentOf(pod))
	}
	for _, claim := range claimsOf(pod) {
		if surges {
			add("surge", "get", "", "persistentvolumeclaims", claim.Name)
		}
		if o.WaitForVolumeDetach {
			add("wait_for_volume_detach", "get", "", "persistentvolumeclaims", claim.Name)
			needs = append(needs, need{kube.Right{Verb: "list", Group: "storage.k8s.io", Resource: "volumeattachments"}, "wait_for_volume_detach", a})
		}
	}
	return needs
}

// missingRights lists what the options may need for these pods, and the user lacks.
func (r *run) missingRights(ctx context.Context, pods []*account) (needs []need) {
	for _, a := range pods {
		needs = append(needs, needsOf(a, r.Options)...)
	}
	// Most who drain have their rights everywhere, which takes one question for each kind.
	needs = r.lacking(ctx, needs, need.everywhere)
	return r.lacking(ctx, needs, func(n need) kube.Right { return n.Right })
}

// demand names all the missing rights at once. Check mode only warns of those to write, as it is often run without any.
func (r *run) demand(needs []need) error {
	needs = pick.Where(needs, func(n need) bool { return n.Verb != "patch" || !n.pod.surge.ruledOut() })
	switch {
	case len(needs) == 0:
		return nil
	case r.CheckMode && onlyToWrite(needs):
		r.Warn("With this user's rights the drain would fail: " + describeNeeds(needs) + ".")
		return nil
	default:
		return fmt.Errorf("No pod was touched, because the user lacks rights: %s. Grant them, or leave the option out.", describeNeeds(needs))
	}
}

func onlyToWrite(needs []need) bool { return len(pick.Where(needs, need.writes)) == len(needs) }

func describeNeeds(needs []need) string {
	namespaces := map[need][]string{}
	for _, n := range needs {
		kind := need{Right: n.everywhere(), option: n.option}
		namespaces[kind] = append(namespaces[kind], n.Namespace)
	}
	var lacks []string
	for kind, where := range namespaces {
		lack := fmt.Sprintf("delete_options.%s needs %s on %s", kind.option, kind.Verb, strings.TrimSuffix(kind.Resource+"."+kind.Group, "."))
		if slices.Sort(where); where[0] != "" {
			lack += " in namespace " + some(slices.Compact(where))
		}
		lacks = append(lacks, lack)
	}
	slices.Sort(lacks)
	return strings.Join(lacks, "; ")
}

// lacking takes a question without an answer for a yes. Behind a proxy that passes no reviews, the call itself will tell.
func (r *run) lacking(ctx context.Context, needs []need, ask func(need) kube.Right) []need {
	denied, err := byKey(pick.Each(needs, ask), func(right kube.Right) (bool, error) {
		has, err := fetch(ctx, func() (bool, error) { return r.API.Has(ctx, right) })
		return err == nil && !has, err
	})
	if err != nil {
		r.Log.Warn("rights could not be checked", "error", err)
	}
	return pick.Where(needs, func(n need) bool { return denied[ask(n)] })
}
