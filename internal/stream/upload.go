package stream

import (
	"encoding/binary"
	"sync"
	"time"
)

const (
	minFrame = 16 << 10
	maxFrame = 1 << 20
	// harmlessInput fits into the pipe to the command, so it holds up nothing if it stays unread.
	harmlessInput = 32 << 10
	// runtimeWorkers take turns at pings, and one of them also delivers stdin. So when that many pings in
	// a row are answered, all input before them was delivered.
	runtimeWorkers = 5
)

// upload numbers the pings and keeps an upload audible. Buffers on the way can hold minutes of a slow
// link's data, so a ping sent on silence would come too late. Instead one goes between frames, and a frame
// is about a second's worth of what the answers have confirmed.
type upload struct {
	mu       sync.Mutex
	lastID   uint32
	sent     int64
	unpinged int
	awaited  map[uint32]int // by ping, the bytes that its answer confirms
	closing  map[uint32]bool

	size        int
	window      time.Time
	windowBytes int
}

func newUpload() *upload {
	// SPDY gives a client the odd numbers; this one is before the first.
	return &upload{lastID: ^uint32(0), awaited: map[uint32]int{}, size: minFrame}
}

func (u *upload) nextPing() frame {
	u.lastID += 2
	return frame{ping, binary.BigEndian.AppendUint32(nil, u.lastID)}
}

// probe returns a ping that only asks for a sign of life.
func (u *upload) probe() frame {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.nextPing()
}

// data returns the frames that carry p. The ping comes first, so that none trails the input's last byte.
func (u *upload) data(p []byte) []frame {
	u.mu.Lock()
	defer u.mu.Unlock()
	var frames []frame
	if u.unpinged >= minFrame {
		frames = append(frames, u.nextPing())
		u.awaited[u.lastID], u.unpinged = u.unpinged, 0
	}
	u.sent += int64(len(p))
	u.unpinged += len(p)
	return append(frames, frame{stdin, p})
}

// end returns the frames that close stdin, and with ask those that will show when it was delivered.
func (u *upload) end(ask bool) []frame {
	u.mu.Lock()
	defer u.mu.Unlock()
	var frames []frame
	if ask && u.sent > harmlessInput {
		u.closing = map[uint32]bool{}
		for range runtimeWorkers {
			frames = append(frames, u.nextPing())
			u.closing[u.lastID] = true
		}
	}
	return append(frames, frame{kind: stdinEnd})
}

func (u *upload) confirm(pong []byte, now time.Time) {
	if len(pong) != 4 {
		return
	}
	id := binary.BigEndian.Uint32(pong)
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.closing, id)
	confirmed, ok := u.awaited[id]
	if !ok {
		return
	}
	delete(u.awaited, id)
	u.windowBytes += confirmed
	if elapsed := now.Sub(u.window); elapsed >= time.Second {
		u.size = int(float64(u.windowBytes) / elapsed.Seconds())
		u.window, u.windowBytes = now, 0
	}
	u.size = min(max(u.size, u.windowBytes, minFrame), maxFrame)
}

func (u *upload) frameSize() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.size
}

// mayClog reports whether enough input may be unread to keep the runtime from answering.
func (u *upload) mayClog() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.sent > harmlessInput && (u.closing == nil || len(u.closing) > 0)
}
