package ansible

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestAResultInChunksIsTheSameJSON(t *testing.T) {
	for _, special := range []string{"é€😀", "\u2028<\"\\\n\x00", "😀\x80\x80\x80\x80\x80", "\xf0\x9f\x98a\xff"} {
		for before := range len(special) + 1 {
			text := strings.Repeat("x", chunkSize-before) + special
			result := Result{
				"stdout": text, "stderr": "", "end": nil, "cmd": []any{"<", 1},
				"none": []Result{}, "pods": []Result{{"stdout": text + text}, {}},
			}
			var got, want strings.Builder
			err := errors.Join(writeResult(&got, result), encode(&want, result))
			if err != nil || got.String() != want.String() {
				t.Errorf("with %d bytes of %q in the first chunk, the JSON differs, or the error is %v",
					before, special, err)
			}
		}
	}
}

func TestAResultThatCannotBeWrittenIsAnError(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := writeResult(writer, Result{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
