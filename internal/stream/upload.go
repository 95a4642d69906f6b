package stream

import (
	"encoding/binary"
	"sync"
	"time"
)

const (
	minFrameSize = 16 << 10
	maxFrameSize = 1 << 20
	// pipeSafeBytes fit into the pipe to the command, so they block nothing if they stay unread.
	pipeSafeBytes = 32 << 10
	// runtimeWorkers take turns at pings, and one of them also delivers stdin. So when that many pings in
	// a row are answered, all input before them was delivered.
	runtimeWorkers = 5
)

// uploadTracker numbers the pings, and makes sure that pongs keep coming during an upload. Buffers on the way can
// hold minutes of a slow link's data, so a ping that is sent once the link is idle would come too late. Instead one
// goes between frames, and a frame is about a second's worth of what the pongs have confirmed.
type uploadTracker struct {
	mu         sync.Mutex
	lastPingID uint32

	bytesSent      int64
	bytesSincePing int
	unconfirmed    map[uint32]int  // by ping, the bytes that its pong confirms
	finalPings     map[uint32]bool // those after the last byte that have no pong yet; nil until they are sent

	size        int // of the next frame
	periodStart time.Time
	periodBytes int // confirmed since periodStart
}

func newUploadTracker() *uploadTracker {
	// SPDY gives a client the odd numbers; this one is before the first.
	return &uploadTracker{lastPingID: ^uint32(0), unconfirmed: map[uint32]int{}, size: minFrameSize}
}

func (u *uploadTracker) nextPing() frame {
	u.lastPingID += 2
	return frame{pingFrame, binary.BigEndian.AppendUint32(nil, u.lastPingID)}
}

// livenessPing returns a ping that confirms no data.
func (u *uploadTracker) livenessPing() frame {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.nextPing()
}

// dataFrames returns the frames that carry data. The ping comes first, so that none trails the input's last byte.
func (u *uploadTracker) dataFrames(data []byte) []frame {
	u.mu.Lock()
	defer u.mu.Unlock()
	var frames []frame
	if u.bytesSincePing >= minFrameSize {
		frames = append(frames, u.nextPing())
		u.unconfirmed[u.lastPingID] = u.bytesSincePing
		u.bytesSincePing = 0
	}
	u.bytesSent += int64(len(data))
	u.bytesSincePing += len(data)
	return append(frames, frame{stdinFrame, data})
}

// endFrames returns the frames that close stdin. With confirmDelivery, pings among them will show when all input
// was delivered.
func (u *uploadTracker) endFrames(confirmDelivery bool) []frame {
	u.mu.Lock()
	defer u.mu.Unlock()
	var frames []frame
	if confirmDelivery && u.bytesSent > pipeSafeBytes {
		u.finalPings = map[uint32]bool{}
		for range runtimeWorkers {
			frames = append(frames, u.nextPing())
			u.finalPings[u.lastPingID] = true
		}
	}
	return append(frames, frame{kind: stdinEndFrame})
}

func (u *uploadTracker) onPong(data []byte, now time.Time) {
	if len(data) != 4 {
		return
	}
	id := binary.BigEndian.Uint32(data)
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.finalPings, id)
	confirmed, ok := u.unconfirmed[id]
	if !ok {
		return
	}
	delete(u.unconfirmed, id)
	u.periodBytes += confirmed
	if elapsed := now.Sub(u.periodStart); elapsed >= time.Second {
		u.size = int(float64(u.periodBytes) / elapsed.Seconds())
		u.periodStart = now
		u.periodBytes = 0
	}
	u.size = min(max(u.size, u.periodBytes, minFrameSize), maxFrameSize)
}

func (u *uploadTracker) frameSize() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.size
}

// mayBlockRuntime reports whether enough input may be unread to keep the runtime from answering pings.
func (u *uploadTracker) mayBlockRuntime() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	allDelivered := u.finalPings != nil && len(u.finalPings) == 0
	return u.bytesSent > pipeSafeBytes && !allDelivered
}
