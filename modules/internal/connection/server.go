// Package connection is the process behind the connection plugin. Ansible makes a new plugin in a new process for each
// task, so only this process can keep a stream between tasks. It serves one set of options, on a Unix socket.
package connection

import (
	"context"
	"crypto/sha256"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/ansible"
)

// socketVariable has the socket's path, which is kept out of the argument list.
const socketVariable = "FERRY_KUBE_SOCKET"

// firstClientTimeout is for a plugin that has died between starting this process and connecting to it.
const firstClientTimeout = 10 * time.Second

// memoryDelay is how long after the last client unused memory is returned. Go would keep it for minutes.
const memoryDelay = time.Second

// Serve works until no client has come for the time of the option persist. The plugin passes the listening socket as
// stdin, so that it can connect without waiting for this process.
func Serve() error {
	listener, err := net.FileListener(os.Stdin)
	if err != nil {
		return err
	}
	_ = os.Stdin.Close() // The listener has a copy.
	plugin, err := ansible.StartPlugin("kubectl")
	if err != nil {
		return err
	}
	defer plugin.CloseLog()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	newServer(plugin, listener, os.Getenv(socketVariable)).serve(ctx)
	return nil
}

type server struct {
	plugin   *ansible.Plugin
	listener net.Listener
	// stopListening lets the clients that are connected finish. The next plugin starts a new process.
	stopListening func()
	work          sync.WaitGroup

	mu          sync.Mutex
	clients     int
	idleTimer   *time.Timer
	memoryTimer *time.Timer
	current     *session // nil until a client has opened it
	fingerprint [sha256.Size]byte
}

func newServer(plugin *ansible.Plugin, listener net.Listener, path string) *server {
	s := &server{plugin: plugin, listener: listener}
	s.stopListening = sync.OnceFunc(func() {
		// A plugin replaces a socket that refuses it. In the other order, this could remove that new one.
		_ = os.Remove(path)
		_ = listener.Close()
	})
	s.idleTimer = time.AfterFunc(firstClientTimeout, s.stopListening)
	s.memoryTimer = time.AfterFunc(memoryDelay, debug.FreeOSMemory)
	return s
}

func (s *server) serve(ctx context.Context) {
	context.AfterFunc(ctx, s.stopListening)
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			break
		}
		s.addClient()
		s.work.Go(func() {
			defer utilruntime.HandleCrash()
			defer s.removeClient()
			newClient(s, conn).serve(ctx)
		})
	}
	s.stopListening()
	s.work.Wait()
	<-s.closeSession()
}

func (s *server) addClient() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients++
	s.idleTimer.Stop()
	s.memoryTimer.Stop()
}

func (s *server) removeClient() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients--
	if s.clients > 0 {
		return
	}
	var persist time.Duration
	if s.current != nil {
		persist = ansible.Seconds(s.current.options.Persist)
	}
	s.idleTimer.Reset(persist)
	s.memoryTimer.Reset(memoryDelay)
}

// open reads the kubeconfig for each client. If that now leads elsewhere, as after "kubectl config use-context", the
// kept streams must not be used any more.
func (s *server) open(options []byte) (*session, error) {
	resolved, err := resolve(s.plugin.Task, options)
	if err != nil {
		return nil, err
	}
	fingerprint := resolved.Endpoint.Fingerprint()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.fingerprint == fingerprint {
		return s.current, nil
	}
	next, err := newSession(s.plugin.Task, resolved)
	if err != nil {
		return nil, err
	}
	if s.current != nil {
		s.work.Go(s.current.host.Close)
	}
	s.current = next
	s.fingerprint = fingerprint
	return next, nil
}

// closeSession returns a channel that is closed when the idle streams are.
func (s *server) closeSession() <-chan struct{} {
	s.mu.Lock()
	current := s.current
	s.mu.Unlock()
	closed := make(chan struct{})
	go func() {
		defer utilruntime.HandleCrash()
		defer close(closed)
		if current != nil {
			current.host.Close()
		}
	}()
	return closed
}
