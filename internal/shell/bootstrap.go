// Package shell talks to sh in a container. A Bootstrap starts a script there, and a Session exchanges requests and
// framed replies with one.
//
// Each script has a random nonce. The nonce sets the script's own output apart from that of the programs it runs,
// and identifies its process if a later stream has to stop it.
package shell

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ferry.kube/internal/stream"
)

//go:embed bootstrap.sh
var bootstrapSource string

// Script is sh source for a container.
type Script struct {
	// Functions defines functions, and may set variables. Its comments and indentation are not sent.
	Functions string
	// Programs are looked for in the container. The ready line tells which of them exist. If dd is among them
	// and reads exactly, it reads the body. That starts two programs, which pays from a few KiB. A Session adds dd.
	Programs []string
}

// Bootstrap starts one run of a script. Proxies limit a URL to 8 KiB, so only a short loader goes into the exec
// request. The loader prints the ready line, reads the script's body from stdin, and calls its function _main.
type Bootstrap struct {
	// Nonce must be $0 of the shell that runs the loader.
	Nonce  string
	script Script
}

// NewBootstrap gives the script a new nonce.
func NewBootstrap(script Script) Bootstrap { return Bootstrap{Nonce: rand.Text(), script: script} }

// Loader returns the argument for sh -c. It prints the ready line on the file descriptor readyFD.
func (b Bootstrap) Loader(readyFD int) string {
	settings := fmt.Sprintf("_fd=%d;set -- %s\n", readyFD, strings.Join(b.script.Programs, " "))
	return settings + Compact(bootstrapSource)
}

// Body returns what must come first on stdin. It can go with the first input, and so costs no round trip.
//
// Nothing may be written before the ready line has arrived: a write to a shell that cannot start may destroy the
// runtime's message that says why.
func (b Bootstrap) Body() string {
	text := Compact(b.script.Functions) + "\n#" + b.Nonce + "\n"
	return strconv.Itoa(len(text)) + "\n" + text
}

// Filter is for a script that mixes marker lines into the output of another program. It gives the text of each
// marker to onMarker, and the other output to w. The ready line is such a marker.
func (b Bootstrap) Filter(w io.Writer, onMarker func(text string)) *stream.MarkerFilter {
	return stream.NewMarkerFilter(w, b.Nonce, onMarker)
}

// ReadyMarker is the first word of the ready line.
const ReadyMarker = "ready"

// exactFeature follows the programs in the ready line if dd can read an exact number of bytes.
const exactFeature = "exact"

// Ready is what the ready line tells of the shell and its container.
type Ready struct {
	PID      int
	Umask    uint32
	features []string
}

// ParseReady reads what follows ReadyMarker in the ready line. If that is not what a POSIX shell prints, ok is false
// and the numbers that cannot be read are 0.
func ParseReady(text string) (ready Ready, ok bool) {
	words := strings.Fields(text)
	if len(words) < 2 {
		return Ready{}, false
	}
	pid, pidErr := strconv.Atoi(words[0])
	umask, umaskErr := strconv.ParseUint(words[1], 8, 32)
	return Ready{PID: pid, Umask: uint32(umask), features: words[2:]}, pidErr == nil && umaskErr == nil
}

// Has reports whether the container has one of the script's Programs.
func (r Ready) Has(program string) bool { return slices.Contains(r.features, program) }
