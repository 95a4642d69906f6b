package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
)

// These bound the result's log.
const (
	recordsKept      = 200
	recordsOnFailure = 20
	maxFieldLength   = 2000 // in bytes

	// Ansible prints the log ahead of msg, so a failure without -v gets only a brief one.
	briefRecords     = 6
	briefFieldLength = 200
)

type record = map[string]any

// recorder is where the logger's records go: masked, to the result, the log file and the action plugin.
type recorder struct {
	secrets func() secrets // what to mask, which grows while the task runs

	mu             sync.Mutex
	level          hclog.Level
	labels         record
	file, progress *LogFile // each may be nil
	latest         []record

	endsWithProgress bool // the last of latest is a progress record
}

func (r *recorder) Write(line []byte) (int, error) { return r.LevelWrite(hclog.Info, line) }

// LevelWrite implements hclog.LevelWriter.
func (r *recorder) LevelWrite(level hclog.Level, line []byte) (int, error) {
	return r.add(level, line, false)
}

// progressWriter takes the records of progress reporters, which are shown whatever the log's level.
type progressWriter struct{ recorder *recorder }

func (w progressWriter) Write(line []byte) (int, error) {
	return w.recorder.add(hclog.Info, line, true)
}

func (r *recorder) add(level hclog.Level, line []byte, isProgress bool) (int, error) {
	var entry record
	if err := decodeExactly(line, &entry); err != nil {
		return 0, err
	}
	roundDuration(entry)
	maskAndClip(entry, r.secrets())
	r.mu.Lock()
	defer r.mu.Unlock()
	if isProgress && r.progress != nil {
		r.progress.add(r.encode(entry))
	}
	if level < r.level {
		return len(line), nil
	}
	r.keep(entry, isProgress)
	if r.file != nil {
		r.file.add(r.encode(entry))
	}
	return len(line), nil
}

// keep adds a record to the result's log. Consecutive progress records replace each other, or a long wait would push
// all else out.
func (r *recorder) keep(entry record, isProgress bool) {
	if isProgress && r.endsWithProgress {
		r.latest = r.latest[:len(r.latest)-1]
	}
	r.endsWithProgress = isProgress
	r.latest = append(lastN(r.latest, recordsKept-1), entry)
}

func lastN[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// roundDuration drops what is below a millisecond, which is noise. A duration is in seconds.
func roundDuration(entry record) {
	if duration, ok := entry["duration"].(json.Number); ok {
		seconds, _ := duration.Float64()
		entry["duration"] = math.Round(seconds*1000) / 1000
	}
}

// maskAndClip masks first, because the start of a clipped secret would not be found.
func maskAndClip(entry record, hidden secrets) {
	for key, v := range entry {
		// hclog's own fields are constants and the time, which a password such as 2026 must not spoil.
		if !strings.HasPrefix(key, "@") {
			entry[key] = clip(hidden.maskAll(v), maxFieldLength)
		}
	}
}

func clip(v any, length int) any {
	if text, ok := v.(string); ok {
		return clipText(text, length)
	}
	return v
}

func clipText(text string, length int) string {
	if len(text) > length {
		return strings.ToValidUTF8(text[:length], "") + "..."
	}
	return text
}

func (r *recorder) isFollowed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.progress != nil
}

// show gives a line to the action plugin alone.
func (r *recorder) show(line []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.progress != nil {
		r.progress.add(line)
	}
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
	r.level = level
	r.labels = from.labels()
	if path != "" {
		r.file = startLogFile(path, queuedRecords)
	}
	if from.ProgressFile != "" {
		r.progress = startLogFile(from.ProgressFile, queuedRecords)
	}
}

// close returns why the log file is incomplete, if it is.
func (r *recorder) close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		err = r.file.Close()
	}
	if err != nil {
		err = fmt.Errorf("The log file %s (log_file or FERRY_LOG_FILE) cannot be written: %w", r.file.path, err)
	}
	if r.progress != nil {
		_ = r.progress.Close() // it is a convenience, which the user did not ask for
	}
	r.file = nil
	r.progress = nil
	return err
}

func (r *recorder) last(n int) []record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]record{}, lastN(r.latest, n)...)
}

// brief returns the last few records that tell of trouble, with short texts. It leaves out the task's warnings, which
// Ansible prints anyway.
func (r *recorder) brief() []record {
	troubles := slices.DeleteFunc(r.last(recordsKept), func(entry record) bool {
		isTrouble := entry["@level"] == hclog.Warn.String() || entry["@level"] == hclog.Error.String()
		return !isTrouble || entry["@message"] == warningMessage
	})
	brief := []record{}
	for _, entry := range lastN(troubles, briefRecords) {
		short := record{}
		for key, v := range entry {
			short[key] = clip(v, briefFieldLength)
		}
		brief = append(brief, short)
	}
	return brief
}

// decodeExactly keeps the digits of numbers, which a float64 could lose.
func decodeExactly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}
