// Package relay is a loopback TCP relay that makes a link slow, far or unreliable, for tests.
package relay

import (
	"context"
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Cut is a way for a link to break.
type Cut string

// The far end sees a FIN or RST too. Under Silence neither end receives anything again.
const (
	FIN     Cut = "FIN"
	RST     Cut = "RST"
	Silence Cut = "silence"
)

// Link describes the faults. The zero value has none.
type Link struct {
	BytesPerSecond int // each way, shared by all connections
	RoundTrip      time.Duration
	Cut            Cut // what happens to a connection that has carried CutAfter bytes, both ways together
	CutAfter       int64
	Cuts           int64 // how many connections that happens to, if more than one
	HoldAfter      int64 // all traffic waits for Resume once the link has carried this many bytes
}

// Relay is a running relay. It stops when the test ends.
type Relay struct {
	Address string

	link        Link
	up, down    throttle
	due         atomic.Int64 // how many connections have carried CutAfter bytes
	silentUpTo  atomic.Int64 // the number of the last connection that is silent
	resumed     chan struct{}
	carried     atomic.Int64
	connections atomic.Int64
}

// Start relays to the address of a server on this machine.
func Start(t testing.TB, to string, link Link) *Relay {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &Relay{Address: listener.Addr().String(), link: link, resumed: make(chan struct{})}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(t.Context(), r.connections.Add(1), near, to)
		}
	}()
	return r
}

// Carried is the number of bytes relayed so far.
func (r *Relay) Carried() int64 { return r.carried.Load() }

// Connections is the number that were opened so far.
func (r *Relay) Connections() int64 { return r.connections.Load() }

// Cuts is the number of connections that were cut so far.
func (r *Relay) Cuts() int64 { return min(r.due.Load(), max(r.link.Cuts, 1)) }

// GoSilent drops all traffic from now on.
func (r *Relay) GoSilent() { r.silentUpTo.Store(math.MaxInt64) }

// SilenceOpenConnections lets only new connections through, as a NAT gateway does that has lost its table.
func (r *Relay) SilenceOpenConnections() { r.silentUpTo.Store(r.connections.Load()) }

// Resume ends the wait that HoldAfter has begun.
func (r *Relay) Resume() { close(r.resumed) }

func (r *Relay) awaitResume(ctx context.Context) {
	if r.link.HoldAfter == 0 || r.Carried() < r.link.HoldAfter {
		return
	}
	select {
	case <-r.resumed:
	case <-ctx.Done():
	}
}

// throttle limits the rate of one direction of the link.
type throttle struct {
	mu     sync.Mutex
	freeAt time.Time
}

// send returns after the time that size bytes take, behind those sent earlier.
func (t *throttle) send(size, bytesPerSecond int) {
	if bytesPerSecond == 0 {
		return
	}
	t.mu.Lock()
	// A sleep that took too long is made up for, or the rate would fall with the machine's load.
	if earliest := time.Now().Add(-10 * time.Millisecond); t.freeAt.Before(earliest) {
		t.freeAt = earliest
	}
	t.freeAt = t.freeAt.Add(time.Duration(size) * time.Second / time.Duration(bytesPerSecond))
	wait := time.Until(t.freeAt)
	t.mu.Unlock()
	time.Sleep(wait)
}

// packet is data on its way. An empty one is the end.
type packet struct {
	data []byte
	due  time.Time
}

type connection struct {
	*Relay
	number         int64
	passed         atomic.Int64
	muted, counted atomic.Bool
}

func (r *Relay) serve(ctx context.Context, number int64, near net.Conn, to string) {
	defer near.Close()
	time.Sleep(r.link.RoundTrip) // the TCP handshake
	far, err := (&net.Dialer{}).DialContext(ctx, "tcp", to)
	if err != nil {
		return
	}
	defer far.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	c := &connection{Relay: r, number: number}
	client, server := near.(*net.TCPConn), far.(*net.TCPConn)
	var pipes sync.WaitGroup
	pipes.Go(func() { c.deliver(ctx, c.receive(ctx, client, &r.up), client, server) })
	pipes.Go(func() { c.deliver(ctx, c.receive(ctx, server, &r.down), server, client) })
	pipes.Wait()
}

func (c *connection) receive(ctx context.Context, from net.Conn, limiter *throttle) <-chan packet {
	inFlight := make(chan packet, 8*c.link.RoundTrip.Milliseconds())
	go func() {
		buffer := make([]byte, 32<<10)
		for {
			n, _ := from.Read(buffer) // it returns data or an error
			limiter.send(n, c.link.BytesPerSecond)
			select {
			case inFlight <- packet{slices.Clone(buffer[:n]), time.Now().Add(c.link.RoundTrip / 2)}:
			case <-ctx.Done():
				return
			}
			if n == 0 {
				return
			}
		}
	}()
	return inFlight
}

func (c *connection) deliver(ctx context.Context, inFlight <-chan packet, from, to *net.TCPConn) {
	for {
		var p packet
		select {
		case p = <-inFlight:
		case <-ctx.Done():
			return
		}
		time.Sleep(time.Until(p.due))
		c.awaitResume(ctx)
		if c.muted.Load() || c.number <= c.silentUpTo.Load() {
			<-ctx.Done()
			return
		}
		data, cut := c.truncateAtCut(p.data)
		n, err := to.Write(data)
		c.carried.Add(int64(n))
		if cut {
			c.muted.Store(c.link.Cut == Silence)
			c.link.Cut.apply(from, to)
		} else if err != nil || n == 0 {
			_ = to.CloseWrite()
			return
		}
	}
}

// truncateAtCut returns what of data comes before the cut, and whether that is now.
func (c *connection) truncateAtCut(data []byte) (_ []byte, cut bool) {
	beyond := c.passed.Add(int64(len(data))) - c.link.CutAfter
	if c.link.Cut == "" || beyond < 0 || c.counted.Swap(true) || c.due.Add(1) > max(c.link.Cuts, 1) {
		return data, false
	}
	return data[:max(int64(len(data))-beyond, 0)], true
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
