package ansible

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxQuoteLength bounds a line of output in a message, in bytes.
const maxQuoteLength = 200

// MaskOutput hides secrets wherever a command's output is shown or logged. The result's own output keeps them.
func (t *Task) MaskOutput(values ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inOutput = t.inOutput.with(values...)
}

func (t *Task) outputSecrets() secrets {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.secrets.with(slices.Concat(t.credentials, t.inOutput)...)
}

// MaskingWriter hides the task's secrets in a command's output, also one that comes in several writes. Close passes on
// what only looked like the beginning of one.
func (t *Task) MaskingWriter(out io.Writer) io.WriteCloser {
	return &maskingWriter{out: out, secrets: t.outputSecrets}
}

type maskingWriter struct {
	out     io.Writer
	secrets func() secrets // they grow while the task runs
	held    string
}

func (w *maskingWriter) Write(data []byte) (int, error) {
	hidden := w.secrets()
	text := hidden.maskWithin(w.held + string(data))
	end := len(text) - hidden.partialAtEnd(text)
	w.held = text[end:]
	_, err := io.WriteString(w.out, text[:end])
	return len(data), err
}

func (w *maskingWriter) Close() error {
	_, err := io.WriteString(w.out, w.held)
	return err
}

// OutputLine is a line of a command's output, without its line break.
type OutputLine struct {
	Output string `json:"output"` // stdout or stderr
	Text   string `json:"text"`
}

// HidesOutput reports whether the task has no_log.
func (t *Task) HidesOutput() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.noLog
}

// CanShowOutput reports whether an action plugin follows the task, to print what ShowOutput gets.
func (t *Task) CanShowOutput() bool { return t.recorder.isFollowed() }

// ShowOutput has the action plugin print lines, with the name of a pod if that is not empty. They reach no log.
func (t *Task) ShowOutput(pod string, lines []OutputLine) {
	hidden := t.outputSecrets()
	shown := make([]OutputLine, len(lines))
	for i, line := range lines {
		shown[i] = OutputLine{Output: line.Output, Text: showable(line.Text, hidden, maxFieldLength)}
	}
	entry := record{"lines": shown}
	if pod != "" {
		entry["pod"] = pod
	}
	var encoded bytes.Buffer
	_ = encode(&encoded, entry) // it has only texts
	t.recorder.show(encoded.Bytes())
}

// WithStderr ends a message with the last line of a command's stderr, if there is one. The log never has a command's
// output, so it masks that part of the message.
func (t *Task) WithStderr(text, stderr string) string {
	hidden := t.outputSecrets()
	rest := hidden.maskWithin(stderr) // a secret may have several lines
	for rest != "" {
		start := strings.LastIndexAny(rest[:len(rest)-1], "\r\n") + 1
		line := clipText(rest[start:], maxFieldLength) // It may be huge.
		line = strings.TrimSpace(showable(line, hidden, maxQuoteLength))
		if line != "" {
			quote := "(stderr: " + line + ")"
			t.hideInLog(quote)
			return text + " " + quote
		}
		rest = rest[:start]
	}
	return text
}

func (t *Task) hideInLog(quote string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.quotes = t.quotes.with(quote)
}

// controlSequence matches those of ECMA-48: one with parameters, such as a colour; one with a text, such as a window's
// title; and any other.
var controlSequence = regexp.MustCompile(
	`\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b]*(\x07|\x1b\\)?|\x1b[ -/]*[0-~]`)

// showable returns a line that cannot steer a terminal. It masks afterwards, as a colour may lie inside a secret.
func showable(line string, hidden secrets, length int) string {
	plain := strings.Map(func(c rune) rune {
		if c == '\t' || unicode.IsGraphic(c) {
			return c
		}
		return -1
	}, controlSequence.ReplaceAllString(line, ""))
	return clipText(hidden.maskWithin(plain), length)
}
