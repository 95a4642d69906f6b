//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ferry.kube/tests/relay"
)

// plainUserID is the module's user and group, in the rounds in which it is not root.
const plainUserID = 1002

// publicDir is t.TempDir for every user.
func publicDir(t testing.TB) string {
	openTempDirs(t)
	return t.TempDir()
}

// openTempDirs lets other users enter the parent of all the test's temporary directories.
func openTempDirs(t testing.TB) { must(0, os.Chmod(filepath.Dir(t.TempDir()), 0o755)) }

// localOwner is the module's user, as chown takes it.
func (r round) localOwner() string {
	id := plainUserID * oneIf(r.plainUser)
	return fmt.Sprint(id, ":", id)
}

func chown(owner, path string) { must(exec.Command("chown", "-hR", owner, path).Output()) }

// writeLocalFile returns a new file of the module's user.
func (r round) writeLocalFile(content string) string {
	path := publicDir(r.t) + "/file"
	must(0, os.WriteFile(path, []byte(content), 0o600))
	chown(r.localOwner(), path)
	return path
}

// start starts a module as the round's user. The last of its arguments is the file of options.
func (r round) start(module string, options ...args) *task {
	r.t.Helper()
	all := merged(args{"kubeconfig": kubeconfigDict(r.t)}, merged(options...))
	argv := []string{filepath.Join(r.programs, module), r.writeLocalFile(string(must(json.Marshal(all))))}
	if r.plainUser {
		id := fmt.Sprint(plainUserID)
		argv = append([]string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"}, argv...)
	}
	return launch(r.t, argv)
}

// connect returns the options that send a task over a link, with the round's protocol.
func (r round) connect(link relay.Link) (args, *relay.Relay) {
	r.t.Helper()
	if r.protocol == spdy {
		return viaRelay(r.t, link)
	}
	gateway := webSocketGateway(r.t, r.protocol)
	connection, relayed := viaRelayTo(r.t, gateway["host"].(string), link)
	return merged(gateway, connection), relayed
}

// runWithoutFault runs a task without a fault, and returns the bytes that it took too.
func (r round) runWithoutFault(module string, options ...args) (result, int64) {
	r.t.Helper()
	connection, link := r.connect(relay.Link{})
	return r.start(module, connection, merged(options...)).wait(), link.Carried()
}
