package stream

// kind says what a frame carries. The first four are the channel numbers of the WebSocket protocols.
type kind byte

const (
	stdin kind = iota
	stdout
	stderr
	status
	stdinEnd
	outputEnd // of stdout or stderr; only SPDY tells
	ping
	pong
	other
)

// frame is one unit on either wire. The data of a ping or pong identifies it.
type frame struct {
	kind kind
	data []byte
}

// wire encodes frames. One goroutine may read while one writes.
type wire interface {
	// open returns when the command was started.
	open(withStdin bool) error
	// read returns data that is valid until the next call.
	read() (frame, error)
	// write may overwrite the frame's data.
	write(frame) error
}
