package connect

import "slices"

// secretKeys are the keys of an inline kubeconfig under which every string is a secret.
var secretKeys = []string{
	"token", "password", "secret", "api_key", "access-token", "refresh-token", "id-token", "client-secret",
	"client-key-data", "client-certificate-data", "certificate-authority-data",
}

// secrets lists what must reach no result. It needs options whose variables are filled in.
func (o Connection) secrets() []string {
	inKubeconfig := secretsIn(o.Kubeconfig, false)
	return append(inKubeconfig, o.APIKey, o.Password, o.ProxyHeaders.ProxyBasicAuth, o.ProxyHeaders.BasicAuth)
}

func secretsIn(v any, isSecret bool) []string {
	var found []string
	switch v := v.(type) {
	case string:
		if isSecret {
			found = append(found, v)
		}
	case []any:
		for _, item := range v {
			found = append(found, secretsIn(item, isSecret)...)
		}
	case map[string]any:
		for key, item := range v {
			found = append(found, secretsIn(item, isSecret || slices.Contains(secretKeys, key))...)
		}
	}
	return found
}
