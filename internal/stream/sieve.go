package stream

import (
	"bytes"
	"io"
	"slices"
)

// Sieve passes a command's output on without the notes that a script around it has mixed in. A note is the
// byte 036, the script's nonce, and the rest of that line.
type Sieve struct {
	to     io.Writer
	marker []byte // its first byte occurs in it only once
	note   func(string)
	held   []byte // what may be the beginning of a note
}

// NewSieve returns a sieve that gives each note's text to note.
func NewSieve(to io.Writer, nonce string, note func(string)) *Sieve {
	return &Sieve{to: to, marker: []byte("\036" + nonce), note: note}
}

func (s *Sieve) Write(p []byte) (int, error) {
	data := p
	if len(s.held) > 0 {
		data = slices.Concat(s.held, p)
	}
	for {
		start := s.firstNote(data)
		if err := writeSome(s.to, data[:start]); err != nil {
			return 0, err
		}
		line, rest, whole := bytes.Cut(data[start:], []byte("\n"))
		if !whole {
			s.held = slices.Clone(line)
			return len(p), nil
		}
		s.note(string(line[len(s.marker):]))
		data = rest
	}
}

// firstNote returns where a note begins or may begin, or else the length.
func (s *Sieve) firstNote(data []byte) int {
	if i := bytes.Index(data, s.marker); i >= 0 {
		return i
	}
	if i := bytes.LastIndexByte(data, s.marker[0]); i >= 0 && bytes.HasPrefix(s.marker, data[i:]) {
		return i
	}
	return len(data)
}

// Flush passes on what only looked like the beginning of a note.
func (s *Sieve) Flush() error {
	if bytes.HasPrefix(s.held, s.marker) {
		return nil
	}
	return writeSome(s.to, s.held)
}

func writeSome(w io.Writer, data []byte) (err error) {
	if len(data) > 0 {
		_, err = w.Write(data)
	}
	return err
}
