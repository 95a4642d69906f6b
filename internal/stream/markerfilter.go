package stream

import (
	"bytes"
	"io"
	"slices"
)

// MarkerFilter passes a command's output on, without the markers that a script around the command has mixed in. A
// marker is the byte 036, the script's nonce, and the rest of that line.
type MarkerFilter struct {
	out      io.Writer
	prefix   []byte // Its first byte occurs in it only once.
	onMarker func(text string)
	pending  []byte // what may be the beginning of a marker
}

// NewMarkerFilter returns a filter that gives the text of each marker to onMarker, and all else to out.
func NewMarkerFilter(out io.Writer, nonce string, onMarker func(text string)) *MarkerFilter {
	return &MarkerFilter{out: out, prefix: []byte("\036" + nonce), onMarker: onMarker}
}

func (f *MarkerFilter) Write(p []byte) (int, error) {
	data := p
	if len(f.pending) > 0 {
		data = slices.Concat(f.pending, p)
	}
	for {
		start := f.markerStart(data)
		if err := writeNonEmpty(f.out, data[:start]); err != nil {
			return 0, err
		}
		line, rest, complete := bytes.Cut(data[start:], []byte("\n"))
		if !complete {
			f.pending = slices.Clone(line)
			return len(p), nil
		}
		f.onMarker(string(line[len(f.prefix):]))
		data = rest
	}
}

// markerStart returns where a marker begins or may begin, or else the length of data.
func (f *MarkerFilter) markerStart(data []byte) int {
	if i := bytes.Index(data, f.prefix); i >= 0 {
		return i
	}
	if i := bytes.LastIndexByte(data, f.prefix[0]); i >= 0 && bytes.HasPrefix(f.prefix, data[i:]) {
		return i
	}
	return len(data)
}

// Flush passes on what only looked like the beginning of a marker.
func (f *MarkerFilter) Flush() error {
	if bytes.HasPrefix(f.pending, f.prefix) {
		return nil
	}
	return writeNonEmpty(f.out, f.pending)
}

func writeNonEmpty(w io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := w.Write(data)
	return err
}
