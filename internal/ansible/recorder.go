package ansible

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/progress"
)

// These bound the result's log.
const (
	recordsKept      = 200
	recordsOnFailure = 20
	longestText      = 2000 // bytes in one field
)

type record = map[string]any

// recorder is where the logger's records go: masked, to the result, the log file and the action plugin.
type recorder struct {
	hidden func() secrets

	mu             sync.Mutex
	level          hclog.Level
	labels         record
	file, progress *logFile // each may be nil
	latest         []record
}

func (r *recorder) Write(line []byte) (int, error) { return r.LevelWrite(hclog.Info, line) }

// LevelWrite implements hclog.LevelWriter. Progress is shown whatever the level.
func (r *recorder) LevelWrite(level hclog.Level, line []byte) (int, error) {
	var entry record
	if err := decodeExactly(line, &entry); err != nil {
		return 0, err
	}
	isProgress, hidden := entry["@message"] == progress.Message, r.hidden()
	for key, v := range entry {
		if !strings.HasPrefix(key, "@") { // those are constants and the time, which a password such as 2026 must not spoil
			entry[key] = clip(hidden.maskAll(v)) // in this order, as the start of a secret would not be found
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if isProgress && r.progress != nil {
		r.progress.add(r.encode(entry))
	}
	if level >= r.level {
		if last := len(r.latest) - 1; isProgress && last >= 0 && r.latest[last]["@message"] == progress.Message {
			r.latest = r.latest[:last] // or a long wait would push all else out
		}
		r.latest = append(r.latest[max(0, len(r.latest)-recordsKept+1):], entry)
		if r.file != nil {
			r.file.add(r.encode(entry))
		}
	}
	return len(line), nil
}

func clip(v any) any {
	if text, ok := v.(string); ok && len(text) > longestText {
		return strings.ToValidUTF8(text[:longestText], "") + "..."
	}
	return v
}

func (r *recorder) encode(entry record) []byte {
	labelled := maps.Clone(entry)
	maps.Copy(labelled, r.labels)
	var line bytes.Buffer
	_ = encode(&line, labelled) // it came from JSON
	return line.Bytes()
}

func (r *recorder) open(level hclog.Level, path string, from origin) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.level, r.labels = level, from.labels()
	if path != "" {
		r.file = appendTo(path)
	}
	if from.ProgressFile != "" {
		r.progress = appendTo(from.ProgressFile)
	}
}

// close returns why the log file is incomplete, if it is.
func (r *recorder) close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		err = r.file.close()
	}
	if r.progress != nil {
		_ = r.progress.close() // it is a convenience, which the user did not ask for
	}
	r.file, r.progress = nil, nil
	return err
}

func (r *recorder) last(n int) []record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]record{}, r.latest[max(0, len(r.latest)-n):]...)
}

func decodeExactly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}
