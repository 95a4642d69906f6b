package kube

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
)

// CredentialKind names a kind of credential, in the log and in messages.
type CredentialKind string

// These are the kinds of credentials. A plugin or an auth provider gives one of the others for each request.
const (
	NoCredential CredentialKind = "none"
	Certificate  CredentialKind = "certificate"
	Token        CredentialKind = "token"
	Password     CredentialKind = "password"
	Plugin       CredentialKind = "plugin"
	AuthProvider CredentialKind = "auth provider"
)

// CredentialOrigin says where a credential was configured.
type CredentialOrigin int

// FromConfig is for a credential in a field of Config, which overrides the other two.
const (
	FromKubeconfig CredentialOrigin = iota
	FromServiceAccount
	FromConfig
)

// Credential describes what a client authenticates with. It holds no secret.
type Credential struct {
	Kind   CredentialKind
	Origin CredentialOrigin
	// Provider is the name of the plugin or the auth provider.
	Provider string
	// User and Context are the names in the kubeconfig.
	User, Context string
	// Subject and Expiry are set if the credential itself tells them, as a JWT and a certificate do.
	Subject string
	Expiry  time.Time
}

// credential describes the endpoint's credential, as far as that can be told before a call.
func (e *Endpoint) credential() Credential {
	config := e.restConfig
	c := Credential{Kind: NoCredential, User: e.context.userName, Context: e.context.name}
	if e.context.source == serviceAccountSource {
		c.Origin = FromServiceAccount
	}
	isOverridden := false
	switch {
	case len(config.CertData) > 0 || config.CertFile != "": // the server prefers it to a token
		c = c.withCertificate(config.TLSClientConfig)
		isOverridden = e.config.CertFile != ""
	case config.BearerToken != "":
		c.Kind = Token
		c = c.withClaimsOf(config.BearerToken)
		isOverridden = e.config.Token != ""
	case config.Username != "":
		c.Kind = Password
		isOverridden = e.config.Password != ""
	case config.ExecProvider != nil:
		c.Kind = Plugin
		c.Provider = filepath.Base(config.ExecProvider.Command)
	case config.AuthProvider != nil:
		c.Kind = AuthProvider
		c.Provider = config.AuthProvider.Name
	}
	if isOverridden {
		c.Origin = FromConfig
	}
	return c
}

// logName is the credential's kind in the log. An auth provider goes by its own name.
func (c Credential) logName() string {
	if c.Kind == AuthProvider {
		return c.Provider
	}
	return strings.TrimSpace(string(c.Kind) + " " + c.Provider)
}

// withCertificate tells nothing of a bad certificate, which the transport reports.
func (c Credential) withCertificate(config rest.TLSClientConfig) Credential {
	c.Kind = Certificate
	text := config.CertData
	if len(text) == 0 {
		text, _ = os.ReadFile(config.CertFile)
	}
	if chain, err := certutil.ParseCertsPEM(text); err == nil {
		c.Subject = chain[0].Subject.CommonName
		c.Expiry = chain[0].NotAfter
	}
	return c
}

func (c Credential) withClaimsOf(token string) Credential {
	claims := claimsOf(token)
	c.Subject = claims.Sub
	c.Expiry = time.Time{}
	if claims.Exp > 0 {
		c.Expiry = time.Unix(int64(claims.Exp), 0)
	}
	return c
}

// tokenClaims are those of a JWT, as a service account's token is one.
type tokenClaims struct {
	Sub        string
	Exp        float64
	Kubernetes struct{ Pod struct{ UID types.UID } } `json:"kubernetes.io"`
}

// claimsOf returns the zero value for a token that is not a JWT.
func claimsOf(token string) (claims tokenClaims) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	return claims
}
