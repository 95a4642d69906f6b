package connect

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ferry.kube/internal/kube"
)

func TestExtraArgsWinOverOptions(t *testing.T) {
	given := HostOptions{
		Connection: Connection{Context: "old", Kubeconfig: map[string]any{"a": 1}, ImpersonateGroups: []string{"old"}},
		Namespace:  "old",
	}
	for args, edit := range map[string]func(*HostOptions){
		"":                          func(*HostOptions) {},
		" --request-timeout=5s\r\n": func(*HostOptions) {},
		"-c app":                    func(o *HostOptions) { o.Container = "app" },
		"--context new -nshop":      func(o *HostOptions) { o.Context, o.Namespace = "new", "shop" },
		"--kubeconfig='/a b' -s h":  func(o *HostOptions) { o.Kubeconfig, o.Host = "/a b", "h" },
		"--as=u --as-group a,b --as-group c --as-uid 7": func(o *HostOptions) {
			o.ImpersonateUser, o.ImpersonateGroups, o.flagsOnly.ImpersonateUID = "u", []string{"a,b", "c"}, "7"
		},
		"--insecure-skip-tls-verify":       func(o *HostOptions) { o.ValidateCerts = new(false) },
		"--insecure-skip-tls-verify=false": func(o *HostOptions) { o.ValidateCerts = new(true) },
		"--cluster c --user u --tls-server-name n": func(o *HostOptions) {
			o.flagsOnly = kube.Config{Cluster: "c", User: "u", TLSServerName: "n"}
		},
		"--token t --username u --password p": func(o *HostOptions) {
			o.APIKey, o.Username, o.Password = "t", "u", "p"
		},
		"--certificate-authority a --client-certificate c --client-key k": func(o *HostOptions) {
			o.CACert, o.ClientCert, o.ClientKey = "a", "c", "k"
		},
	} {
		given.ExtraArgs = args
		want := given
		edit(&want)
		got, err := given.withExtraArgs()
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(HostOptions{})); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", args, err, diff)
		}
	}
}

func TestOtherExtraArgsAreRefusedByNameAlone(t *testing.T) {
	for args, want := range map[string]string{
		"--as u --cache-dir=secret": "--cache-dir is not supported",
		"-v=secret":                 "-v is not supported",
		"-h":                        "--help is not supported",
		"--token a secret":          "it has a word that is neither a flag nor a flag's value",
		"--=secret":                 "it has a flag without a name",
		"--as":                      "flag needs an argument: --as",
		"--token 'secret":           "No closing quotation",

		"--insecure-skip-tls-verify=secret": "--insecure-skip-tls-verify takes only true or false",
	} {
		_, err := HostOptions{ExtraArgs: args}.withExtraArgs()
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

func FuzzExtraArgs(f *testing.F) {
	f.Add("-n shop --token", " --as 'a b'")
	f.Add("--insecure-skip-tls-verify -v", "")
	f.Add("--insecure-skip-tls-verify=false --cache-dir", " -h")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "hush7"
		args := before + "=" + secret + after
		got, err := HostOptions{ExtraArgs: args}.withExtraArgs()
		if err != nil && strings.Contains(err.Error(), secret) && !strings.Contains(before+after, "hush") {
			t.Errorf("%q: got %v", args, err)
		}
		unquoted := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(args)
		if got.ValidateCerts != nil && !strings.Contains(unquoted, "--insecure-skip-tls-verify") {
			t.Errorf("%q changes validate_certs", args)
		}
	})
}
