package inventory

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"ferry.kube/internal/kube"
)

// addressOrder is the order in which a node's addresses are taken for ansible_host.
var addressOrder = []corev1.NodeAddressType{
	corev1.NodeInternalIP, corev1.NodeExternalIP, corev1.NodeInternalDNS, corev1.NodeExternalDNS, corev1.NodeHostName,
}

func (i *inventory) addNodes(nodes []corev1.Node) {
	parent := i.addGroup(nodesGroup, "the nodes", "")
	for _, node := range nodes {
		addresses := usableAddresses(node)
		zone := node.Labels[corev1.LabelTopologyZone]
		added := host{Name: node.Name, Groups: []string{parent}, Vars: map[string]any{
			"addresses": addresses,
			"cordoned":  node.Spec.Unschedulable,
			"labels":    orEmpty(node.Labels),
			"ready":     kube.NodeReadiness(&node).Status == corev1.ConditionTrue,
			"zone":      zone,
		}}
		for _, kind := range addressOrder {
			if address, ok := addresses[kind]; ok {
				added.Vars["ansible_host"] = address
				break
			}
		}
		if zone != "" {
			added.Groups = append(added.Groups, i.addGroup("zone_"+zone, "zone "+zone, parent))
		}
		i.addHost(added)
	}
}

// usableAddresses returns the first of each type. The API server lets a kubelet report any text, and ssh would take one
// that begins with a dash for an option.
func usableAddresses(node corev1.Node) map[corev1.NodeAddressType]string {
	addresses := map[corev1.NodeAddressType]string{}
	for _, address := range node.Status.Addresses {
		ip, err := netip.ParseAddr(address.Address)
		isIP := err == nil && ip.Zone() == ""
		isName := len(validation.IsDNS1123Subdomain(address.Address)) == 0
		if addresses[address.Type] == "" && (isIP || isName) {
			addresses[address.Type] = address.Address
		}
	}
	return addresses
}
