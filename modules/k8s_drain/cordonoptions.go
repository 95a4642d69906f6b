package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain/limit"
)

const maxOwnerLength = 253

// cordonTerms holds the options that say when a node may be cordoned, and whose the cordon is.
type cordonTerms struct {
	CordonOwner       *string `option:"cordon_owner" suggestFor:"owner"`
	MaxUnavailable    *string `option:"max_unavailable"`
	MaxUnavailablePer string  `option:"max_unavailable_per"`
}

// owner returns "" if the option is omitted.
func (o cordonTerms) owner() string {
	if o.CordonOwner == nil {
		return ""
	}
	return ansible.Trim(*o.CordonOwner)
}

func (o cordonTerms) validateOwner() error {
	switch {
	case o.CordonOwner != nil && o.owner() == "":
		// A template of an empty variable must not turn into an uncordon that lifts anybody's cordon.
		return errors.New("cordon_owner must not be empty; omit it for a cordon without an owner")
	case len(o.owner()) > maxOwnerLength:
		return fmt.Errorf("cordon_owner has %d bytes; the most is %d", len(o.owner()), maxOwnerLength)
	default:
		return nil
	}
}

// limit returns nil if max_unavailable is omitted.
func (o cordonTerms) limit() (*limit.Limit, error) {
	label := ansible.Trim(o.MaxUnavailablePer)
	if o.MaxUnavailable == nil && label != "" {
		return nil, errors.New("missing parameter(s) required by 'max_unavailable_per': max_unavailable")
	}
	if o.MaxUnavailable == nil {
		return nil, nil
	}
	if label != "" && len(validation.IsQualifiedName(label)) > 0 {
		return nil, fmt.Errorf("max_unavailable_per: %q is not the key of a label, like topology.kubernetes.io/zone",
			label)
	}
	value, ok := parseNumberOrPercentage(*o.MaxUnavailable)
	if !ok {
		return nil, fmt.Errorf("max_unavailable: %q is neither a whole number from 1, "+
			"nor a percentage from 1%% to 100%%", *o.MaxUnavailable)
	}
	return &limit.Limit{Max: value, Label: label}, nil
}

// parseNumberOrPercentage also takes 2.0, which is what a template's arithmetic gives.
func parseNumberOrPercentage(text string) (value intstr.IntOrString, ok bool) {
	digits, isPercentage := strings.CutSuffix(ansible.Trim(text), "%")
	number, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(digits), ".0"), 10, 32)
	if err != nil || number < 1 {
		return intstr.IntOrString{}, false
	}
	if isPercentage {
		return intstr.FromString(fmt.Sprint(number, "%")), number <= 100
	}
	return intstr.FromInt32(int32(number)), true
}
