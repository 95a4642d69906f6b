package stream

// frameKind says what a frame carries.
type frameKind byte

// The first four are the channel numbers of the WebSocket protocols.
const (
	stdinFrame frameKind = iota
	stdoutFrame
	stderrFrame
	statusFrame
	stdinEndFrame
	outputEndFrame // of stdout or stderr; only SPDY has it
	pingFrame
	pongFrame
	ignoredFrame
)

// frame is one unit of either protocol. The data of a ping or pong identifies it.
type frame struct {
	kind frameKind
	data []byte
}

// codec reads and writes the frames of one protocol. One goroutine may read while one writes.
type codec interface {
	// open returns when the command was started.
	open(withStdin bool) error
	// read returns data that is valid until the next call.
	read() (frame, error)
	// write may overwrite the frame's data.
	write(frame) error
}
