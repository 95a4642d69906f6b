package main

import (
	"bytes"
	"io"
)

// maxHeldLine is the length from which a line is broken, as it would otherwise be held in memory until it ends.
const maxHeldLine = 64 << 10

// prefixWriter begins each line with a text. It writes only whole lines, so that those of several pods do not mix.
type prefixWriter struct {
	out        io.Writer
	prefix     string
	unfinished []byte
}

func (w *prefixWriter) Write(data []byte) (int, error) {
	var lines []byte
	for part := range bytes.Lines(data) {
		w.unfinished = append(w.unfinished, part...)
		if part[len(part)-1] == '\n' || len(w.unfinished) >= maxHeldLine {
			lines = w.appendLine(lines)
		}
	}
	_, err := w.out.Write(lines)
	return len(data), err
}

// Close ends a last line that has no line break.
func (w *prefixWriter) Close() error {
	if len(w.unfinished) == 0 {
		return nil
	}
	_, err := w.out.Write(w.appendLine(nil))
	return err
}

func (w *prefixWriter) appendLine(lines []byte) []byte {
	lines = append(lines, w.prefix...)
	lines = append(lines, bytes.TrimSuffix(w.unfinished, []byte("\n"))...)
	w.unfinished = w.unfinished[:0]
	return append(lines, '\n')
}
