package stream

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestMarkerFilterAtAnySplit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var sent, want []byte
		var markers, wantMarkers []string
		for range random.IntN(12) {
			if c := "\036ab\nN"[random.IntN(5)]; c != 'N' {
				sent = append(sent, c)
				want = append(want, c)
				continue
			}
			marker := "text"[:random.IntN(5)]
			sent = fmt.Appendf(sent, "\036abc%s\n", marker)
			wantMarkers = append(wantMarkers, marker)
		}
		var got bytes.Buffer
		filter := NewMarkerFilter(&got, "abc", func(marker string) { markers = append(markers, marker) })
		for piece := range slices.Chunk(sent, 1+random.IntN(20)) {
			_, _ = filter.Write(piece)
		}
		err := filter.Flush()
		if err != nil || !slices.Equal(markers, wantMarkers) || !bytes.Equal(got.Bytes(), want) {
			t.Fatalf("%q: got %q and the markers %q", sent, &got, markers)
		}
	}
}

func FuzzMarkerFilter(f *testing.F) {
	f.Add("out\036abcended 0\n\036\036abc\n\036ab", uint8(0))
	f.Add("\036a\036abc\036abc\nbc\n\036abccut short", uint8(4))
	marker := regexp.MustCompile("\036abc(.*)(\n|$)")
	f.Fuzz(func(t *testing.T, sent string, pieceSize uint8) {
		var markers, wantMarkers []string
		for _, match := range marker.FindAllStringSubmatch(sent, -1) {
			if match[2] == "\n" {
				wantMarkers = append(wantMarkers, match[1])
			}
		}
		var got bytes.Buffer
		filter := NewMarkerFilter(&got, "abc", func(marker string) { markers = append(markers, marker) })
		for piece := range slices.Chunk([]byte(sent), int(pieceSize)+1) {
			_, _ = filter.Write(piece)
		}
		err := filter.Flush()
		if err != nil || !slices.Equal(markers, wantMarkers) || got.String() != marker.ReplaceAllString(sent, "") {
			t.Errorf("%q: got %q and the markers %q", sent, &got, markers)
		}
	})
}
