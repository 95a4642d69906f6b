// Package relay is a loopback TCP relay that makes a link slow or unreliable, for tests.
package relay

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Cut is a way for a link to break.
type Cut string

// The far end sees a FIN or RST too. Under Silence neither end hears anything again.
const (
	FIN     Cut = "FIN"
	RST     Cut = "RST"
	Silence Cut = "silence"
)

// Link describes the faults. The zero value has none.
type Link struct {
	BytesPerSecond int // each way, for each connection
	Cut            Cut // what happens to a connection that has carried CutAfter bytes
	CutAfter       int64
	Cuts           int64 // how many connections that happens to, if more than one
}

// Relay is a running relay. It stops when the test ends.
type Relay struct {
	Address string

	link    Link
	due     atomic.Int64 // how many connections have carried CutAfter bytes
	silent  atomic.Bool
	carried atomic.Int64
}

// Start relays to the address of a server on this machine.
func Start(t testing.TB, to string, link Link) *Relay {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &Relay{Address: listener.Addr().String(), link: link}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(t, near, to)
		}
	}()
	return r
}

// Carried is the number of bytes relayed so far.
func (r *Relay) Carried() int64 { return r.carried.Load() }

// Cuts is the number of connections that were cut so far.
func (r *Relay) Cuts() int64 { return min(r.due.Load(), max(r.link.Cuts, 1)) }

// GoSilent drops all traffic from now on.
func (r *Relay) GoSilent() { r.silent.Store(true) }

func (r *Relay) serve(t testing.TB, near net.Conn, to string) {
	defer near.Close()
	far, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", to)
	if err != nil {
		return
	}
	defer far.Close()
	var carried atomic.Int64
	var silent, counted atomic.Bool
	var pipes sync.WaitGroup
	pipe := func(from, to *net.TCPConn) {
		buffer := make([]byte, 32<<10)
		for {
			n, err := from.Read(buffer)
			if silent.Load() || r.silent.Load() {
				<-t.Context().Done()
				return
			}
			if r.link.BytesPerSecond > 0 {
				time.Sleep(time.Duration(n) * time.Second / time.Duration(r.link.BytesPerSecond))
			}
			if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
				_ = to.CloseWrite()
				return
			}
			r.carried.Add(int64(n))
			if r.link.Cut != "" && carried.Add(int64(n)) >= r.link.CutAfter && !counted.Swap(true) && r.due.Add(1) <= max(r.link.Cuts, 1) {
				silent.Store(r.link.Cut == Silence)
				r.link.Cut.apply(from, to)
			}
		}
	}
	a, b := near.(*net.TCPConn), far.(*net.TCPConn)
	pipes.Go(func() { pipe(a, b) })
	pipes.Go(func() { pipe(b, a) })
	pipes.Wait()
}

func (c Cut) apply(conns ...*net.TCPConn) {
	for _, conn := range conns {
		if c == RST {
			_ = conn.SetLinger(0)
		}
		if c != Silence {
			_ = conn.Close()
		}
	}
}
