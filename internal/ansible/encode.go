package ansible

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"unicode/utf8"
)

// chunkSize is how much of a string is encoded at a time.
const chunkSize = 64 << 10

func encode(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// writeResult writes what encode would, but in chunks. encoding/json builds its whole output in a buffer
// that grows by copying, which takes several times the memory of a command's output.
func writeResult(w io.Writer, r Result) error {
	out := resultWriter{Writer: bufio.NewWriterSize(w, chunkSize)}
	out.value(r)
	out.put("\n")
	return cmp.Or(out.err, out.Flush())
}

type resultWriter struct {
	*bufio.Writer // keeps its first error for Flush

	chunk bytes.Buffer
	err   error // the first in encoding
}

func (w *resultWriter) put(s string) { _, _ = w.WriteString(s) }

func (w *resultWriter) value(v any) {
	switch v := v.(type) {
	case Result:
		w.put("{")
		for i, key := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				w.put(",")
			}
			w.text(key)
			w.put(":")
			w.value(v[key])
		}
		w.put("}")
	case []Result:
		w.put("[")
		for i, part := range v {
			if i > 0 {
				w.put(",")
			}
			w.value(part)
		}
		w.put("]")
	case string:
		w.text(v)
	default:
		_, _ = w.Write(w.encoded(v))
	}
}

func (w *resultWriter) text(s string) {
	w.put(`"`)
	for s != "" {
		end := min(len(s), chunkSize)
		// Each half of a character would be replaced as invalid.
		for end < min(len(s), chunkSize+utf8.UTFMax-1) && !utf8.RuneStart(s[end]) {
			end++
		}
		literal := w.encoded(s[:end])
		_, _ = w.Write(literal[1 : len(literal)-1])
		s = s[end:]
	}
	w.put(`"`)
}

// encoded returns bytes that last until its next call.
func (w *resultWriter) encoded(v any) []byte {
	w.chunk.Reset()
	w.err = cmp.Or(w.err, encode(&w.chunk, v))
	return bytes.TrimSuffix(w.chunk.Bytes(), []byte("\n"))
}
