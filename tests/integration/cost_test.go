//go:build integration

package integration

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

// callsOf runs a task, and counts its requests by the last element of their paths.
func callsOf(t *testing.T, task func(connection args) result) string {
	t.Helper()
	connection, requests := gateway(t, "")
	task(connection).succeeded()
	calls := map[string]int{}
	for _, request := range requests() {
		if name := path.Base(request.Path); request.Query().Has("watch") {
			calls["watch "+name]++
		} else {
			calls[name]++
		}
	}
	return strings.TrimPrefix(fmt.Sprint(calls), "map")
}

func manyFiles() tree.Tree {
	files := tree.Tree{"large": tree.File(tree.Random(1, 3<<20))}
	for i := range 1000 {
		dir := fmt.Sprint("dir", i%20)
		files[dir], files[fmt.Sprint(dir, "/", i)] = tree.Dir, tree.File(fmt.Sprint(i))
	}
	return files
}

func TestACopyTakesOneCallAndOneStream(t *testing.T) {
	t.Parallel()
	p := newPod(t, busybox)
	source := manyFiles().Write(t, t.TempDir())
	back := t.TempDir()
	for i, options := range []args{
		{"content": "text", "remote_path": "/tmp/f"},
		merged(up(source+"/", "/tmp/d"), checkMode, args{"_ansible_diff": true}),
		up(source+"/", "/tmp/d"),
		merged(up(source+"/", "/tmp/d"), args{"delete": true, "mode": "0600", "owner": "1"}),
		merged(down("/tmp/d/", back), args{"verify": "checksum"}),
		down("/tmp/d/", back),
	} {
		calls := callsOf(t, func(connection args) result { return p.copy(options, connection) })
		equal(t, fmt.Sprint("the calls of copy ", i), calls, "[app:1 exec:1]")
	}
}

func TestAStreamTakesOverTheConnectionThatReadItsPod(t *testing.T) {
	t.Parallel()
	needsThrowaway(t) // another cluster's address may be a proxy's, which closes connections
	p := newPod(t, busybox)
	for module, options := range map[string]args{
		"k8s_exec": {"command": "true", "timeout": 600},
		"k8s_cp":   {"content": "text", "remote_path": "/tmp/f"},
	} {
		connection, link := viaRelay(t, relay.Link{})
		run(t, module, p.ref(), options, connection).succeeded()
		equal(t, "the connections of "+module, link.Connections(), 1)
	}
}

func TestAPlainCommandOpensItsStreamWhileItsPodIsRead(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	who := func(name string) string { return container(name, busybox, "env: [{name: WHO, value: "+name+"}]") }
	n.startPod("one", "main", "containers: ["+who("main")+"]")
	n.startPod("two", "main", "containers: ["+who("main")+", "+who("sidecar")+"]").awaitMain()
	n.startPod("init", "setup", "initContainers: ["+who("setup")+"], containers: ["+who("main")+"]")
	n.startPod("aside", "main", "containers: ["+who("main")+"], initContainers: ["+
		container("sidecar", busybox, "restartPolicy: Always, env: [{name: WHO, value: sidecar}]")+"]")
	n.kubectl("annotate", "pod/init", "kubectl.kubernetes.io/default-container=setup")
	n.kubectl("annotate", "pod/aside", "kubectl.kubernetes.io/default-container=sidecar")

	for name, want := range map[string]string{"one": "main", "two": "main", "init": "setup", "aside": "sidecar"} {
		// The pod is not answered until the handshake has come.
		handshake := make(chan struct{})
		var handshakes, reads atomic.Int32
		connection := interceptingGateway(t, spdy, func(_ http.ResponseWriter, r *http.Request) bool {
			if path.Base(r.URL.Path) != "exec" {
				reads.Add(1)
				select {
				case <-handshake:
				case <-r.Context().Done():
				}
			} else if handshakes.Add(1) == 1 {
				close(handshake)
			}
			return false
		})
		p := pod{n, name, want}
		r := p.exec(`sh -c 'echo $WHO | tee -a /tmp/runs'`, connection).succeeded()
		equal(t, name+": the container, and the runs", r.Container+"\n"+r.Stdout+p.sh("cat /tmp/runs"),
			strings.Repeat(want+"\n", 3))
		equal(t, name+": the reads and the handshakes", fmt.Sprint(reads.Load(), handshakes.Load()),
			fmt.Sprint(1, 1+oneIf(name != "one")))
	}
	equal(t, "what the dropped handshake has started", pod{n, "aside", "main"}.sh("ls /tmp"), "")
}

// The container's shell finds each program through a script that notes its start.
func TestACopyStartsNoProgramForEachFile(t *testing.T) {
	t.Parallel()
	needsThrowaway(t) // for the image's PATH
	p := newNamespace(t).startPod("app", "main", mainContainer(debian, "env: [{name: PATH, value: '/tmp/bin:/bin'}]"))
	p.sh(`mkdir /tmp/bin && cd /bin && for name in *; do
		printf '#!/bin/sh\necho %s >>/tmp/started\nexec /bin/%s "$@"\n' "$name" "$name" >"/tmp/bin/$name"
	done && /bin/rm /tmp/bin/sh && /bin/chmod +x /tmp/bin/*`)
	files := manyFiles()
	source := files.Write(t, t.TempDir())
	back := t.TempDir()
	upload, download := up(source+"/", "/tmp/d"), down("/tmp/d/", back)
	for i, options := range []args{upload, upload, download, download} {
		if i == 2 {
			time.Sleep(fstree.DefaultStampRules.RacyAge) // fresh files are read twice
		}
		p.copy(options, args{"compress": "never"}).changed(i%2 == 0) // auto goes by timing
		if started := strings.Fields(p.sh("/bin/cat /tmp/started; /bin/rm /tmp/started")); len(started) > 40 {
			t.Errorf("copy %d of 1,000 files started %d programs: %.500s", i, len(started), fmt.Sprint(started))
		}
	}
	equal(t, "that the files came back", maps.Equal(files, tree.Read(t, back)), true)
}
